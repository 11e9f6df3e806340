//! Follows the preprocessor's directives, as far as that needs no macros.

/// Where the lexer stands.
#[derive(Default)]
pub struct Directives<'a> {
    tokens_on_line: usize,
    /// On a directive's line, its name, which is empty until that is read.
    name: Option<&'a [u8]>,
    /// The directive's third token, while it is also the last.
    operand: Option<&'a [u8]>,
    groups: Vec<Group>,
}

/// From an `#if` to its `#endif`.
#[derive(Clone, Copy)]
struct Group {
    /// The current branch is known to be left out.
    is_skipped: bool,
    /// So are all the later ones.
    is_decided: bool,
}

impl<'a> Directives<'a> {
    pub fn name(&self) -> Option<&'a [u8]> {
        self.name
    }

    /// Whether the next token is the file that a directive takes in.
    pub fn expects_file(&self) -> bool {
        self.tokens_on_line == 2 && self.name.is_some_and(|name| is_include(name) || name == b"embed")
    }

    pub fn is_skipping(&self) -> bool {
        self.groups.last().is_some_and(|group| group.is_skipped)
    }

    pub fn see(&mut self, token: &'a [u8]) {
        match self.tokens_on_line {
            0 if token == b"#" => self.name = Some(b""),
            1 if self.name.is_some() => self.name = Some(token),
            _ => {}
        }
        self.operand = (self.tokens_on_line == 2).then_some(token);
        self.tokens_on_line += 1;
    }

    pub fn end_line(&mut self) {
        let is_false = self.operand == Some(b"0");
        let is_true = self.operand == Some(b"1");
        match self.name.take().unwrap_or_default() {
            b"if" | b"ifdef" | b"ifndef" => {
                let outside = self.is_skipping();
                self.groups.push(Group { is_skipped: outside || is_false, is_decided: outside || is_true });
            }
            name @ (b"elif" | b"elifdef" | b"elifndef" | b"else") => {
                if let Some(group) = self.groups.last_mut() {
                    group.is_skipped = group.is_decided || (name == b"elif" && is_false);
                    group.is_decided |= is_true;
                }
            }
            b"endif" => drop(self.groups.pop()),
            _ => {}
        }
        self.tokens_on_line = 0;
    }
}

pub fn is_include(directive: &[u8]) -> bool {
    matches!(directive, b"include" | b"include_next" | b"import")
}
