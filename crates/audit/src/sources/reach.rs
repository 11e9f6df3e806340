//! The files of a tree that can reach an executable. Folders are ignored, so that holds for any include path.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use arh_contract::Tree;

use super::lexer::{Kind, Lexer, Token};
use super::splices::Joined;

const CODE_ENDINGS: &[&str] = &["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "s"];

#[derive(Default)]
pub struct Sources<'a> {
    pub code: BTreeMap<&'a str, Joined>,
    /// Taken whole, by `#embed` or by the assembler.
    pub embedded: BTreeMap<&'a str, &'a [u8]>,
    /// The first line of a file that the compiler may read otherwise than the audit.
    pub doubts: BTreeMap<&'a str, u32>,
}

/// What one file says of others.
#[derive(Default)]
struct Uses {
    included: HashSet<Vec<u8>>,
    embedded: HashSet<Vec<u8>>,
    /// The names in other strings, which a macro or the assembler may take.
    mentioned: HashSet<Vec<u8>>,
    includes_by_macro: bool,
    embeds_indirectly: bool,
    doubt: Option<u32>,
    doubt_as_assembly: Option<u32>,
}

impl<'a> Sources<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut by_name: BTreeMap<&[u8], Vec<&str>> = BTreeMap::new();
        for path in tree.files().keys() {
            by_name.entry(base_name(path.as_bytes())).or_default().push(path);
        }
        let names: HashSet<&[u8]> = by_name.keys().copied().collect();
        let mut sources = Self::default();
        let mut uses = BTreeMap::new();
        let mut read = |path: &'a str| {
            let code = sources.code.entry(path).or_insert_with(|| Joined::of(&tree.files()[path]));
            let file = uses.entry(path).or_insert_with(|| Uses::of(path, code, &names));
            (!file.includes_by_macro).then(|| file.included.clone())
        };
        let paths = || tree.files().keys().map(String::as_str);
        included_from(paths().filter(|path| is_code(path)), by_name.clone(), &mut read);
        let assembly =
            included_from(paths().filter(|path| has_ending(path, &["s"])), by_name.clone(), &mut read);

        let embeds_indirectly = uses.values().any(|file| file.embeds_indirectly);
        let mut embedded: HashSet<&Vec<u8>> = uses.values().flat_map(|file| &file.embedded).collect();
        if embeds_indirectly {
            embedded.extend(uses.values().flat_map(|file| &file.mentioned));
        }
        for (path, content) in tree.files() {
            let is_data = || !is_code(path) || str::from_utf8(content).is_err();
            if embedded.contains(&base_name(path.as_bytes()).to_vec()) || (embeds_indirectly && is_data()) {
                sources.embedded.insert(path, content);
            }
        }
        // An embedded file counts whole, so nothing can hide in it.
        for (path, file) in uses.iter().filter(|(path, _)| !sources.embedded.contains_key(*path)) {
            let doubt =
                if assembly.contains(path) { file.doubt.or(file.doubt_as_assembly) } else { file.doubt };
            sources.doubts.extend(doubt.map(|line| (*path, line)));
        }
        sources
    }
}

/// The roots and all that they include. `read` gives the names that a file includes, or `None` if it may be any.
fn included_from<'a>(
    roots: impl Iterator<Item = &'a str>,
    mut by_name: BTreeMap<&[u8], Vec<&'a str>>,
    read: &mut impl FnMut(&'a str) -> Option<HashSet<Vec<u8>>>,
) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut unread: Vec<&str> = roots.collect();
    while let Some(path) = unread.pop() {
        if !reached.insert(path) {
            continue;
        }
        match read(path) {
            Some(names) => unread.extend(names.iter().filter_map(|name| by_name.remove(&name[..])).flatten()),
            None => unread.extend(std::mem::take(&mut by_name).into_values().flatten()),
        }
    }
    reached
}

impl Uses {
    /// `names` are those of the tree's files. Others are not kept.
    fn of(path: &str, code: &Joined, names: &HashSet<&[u8]>) -> Self {
        let mut uses = Self::default();
        let mut lexer = Lexer::new(code);
        // Strings that follow one another are one.
        let mut string = Vec::new();
        let mut after_include = false;
        let mut after_dot = false;
        for token in &mut lexer {
            if token.is_file {
                uses.take_file(&token);
            } else if token.kind == Kind::Text {
                string.extend(token.content());
            } else {
                if !string.is_empty() {
                    uses.take_string(&std::mem::take(&mut string), names);
                }
                uses.embeds_indirectly |= token.text.eq_ignore_ascii_case(b"incbin");
            }
            if matches!(token.text, b"__FILE__" | b"__FILE_NAME__" | b"__BASE_FILE__") {
                uses.mentioned.insert(base_name(path.as_bytes()).to_vec());
            }
            // In C, a field named `include` is followed by a sign.
            uses.embeds_indirectly |= after_include && token.kind != Kind::Sign;
            after_include = after_dot && is_assemblers_include(token.text);
            after_dot = token.text == b".";
        }
        uses.take_string(&string, names);
        Self { doubt: lexer.doubt, doubt_as_assembly: lexer.doubt_as_assembly, ..uses }
    }

    fn take_file(&mut self, token: &Token) {
        let embeds = token.directive == Some(b"embed");
        if token.kind == Kind::Text {
            let names = if embeds { &mut self.embedded } else { &mut self.included };
            names.insert(base_name(&token.content()).to_vec());
        } else if embeds {
            self.embeds_indirectly = true;
        } else {
            self.includes_by_macro = true;
        }
    }

    fn take_string(&mut self, string: &[u8], names: &HashSet<&[u8]>) {
        let mut directives = string.split(|byte| *byte == b'.').skip(1);
        self.embeds_indirectly |= directives.any(|rest| {
            let (word, operand) =
                rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
            word.eq_ignore_ascii_case(b"incbin") || (is_assemblers_include(word) && operand.contains(&b'"'))
        });
        let parts = string.split(|byte| b"/\"".contains(byte));
        self.mentioned.extend(parts.filter(|part| names.contains(part)).map(<[u8]>::to_vec));
    }
}

/// The assembler reads such a file by rules of its own, so it counts whole.
fn is_assemblers_include(word: &[u8]) -> bool {
    word.eq_ignore_ascii_case(b"include")
}

fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

pub fn is_code(path: &str) -> bool {
    has_ending(path, CODE_ENDINGS)
}
