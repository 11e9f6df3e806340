//! Files' names as headers spell them.

use arh_contract::tree::FOLDER;

use crate::paths::TREE_FOLDERS;
use crate::text::Line;

/// How many spaces are tried as the one between two names.
const MAX_SPLITS: usize = 32;

/// What follows `--- ` or `+++ `.
pub struct Side<'a> {
    /// `None` for a file that does not exist on this side.
    pub name: Option<String>,
    /// A date or a revision.
    pub label: &'a [u8],
}

impl<'a> Side<'a> {
    pub fn of(line: Line<'a>) -> Self {
        let text = line.text[4..].trim_ascii_start();
        // Pasting turns the tab into spaces.
        let is_date = |text: &[u8]| {
            matches!(text, [b' ', b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b' ', _, _, b':'])
        };
        let tab = text.iter().position(|byte| *byte == b'\t');
        let (name, label) =
            text.split_at(tab.or_else(|| text.windows(15).position(is_date)).unwrap_or(text.len()));
        let name = Some(path(name)).filter(|name| name != "/dev/null" && name != "NUL");
        Self { name, label: label.trim_ascii() }
    }

    /// `diff -N` dates a missing file at the start of 1970, in the local zone.
    pub fn is_dated_as_missing(&self) -> bool {
        let label = String::from_utf8_lossy(self.label);
        let on_that_day = label.starts_with("1970-01-01 ")
            || label.starts_with("1969-12-31 ")
            || label.ends_with(" 1970")
            || label.ends_with(" 1969");
        on_that_day && label.get(16..19) == Some(":00")
    }
}

pub fn path(text: &[u8]) -> String {
    let text = text.trim_ascii();
    let path = match text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\"")) {
        Some(quoted) => String::from_utf8_lossy(&unquote(quoted)).into_owned(),
        None => String::from_utf8_lossy(text).into_owned(),
    };
    path.replace('\\', "/").replace("/./", "/").trim_start_matches("./").to_owned()
}

/// Undoes git's octal escapes. Its others stand for characters that no path may hold, and so does a quote.
fn unquote(mut quoted: &[u8]) -> Vec<u8> {
    let octal = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 8).ok();
    let mut name = Vec::new();
    while let Some(&byte) = quoted.split_off_first() {
        if byte != b'\\' {
            name.push(byte);
        } else if let Some(escaped) = quoted.get(..3).and_then(octal) {
            name.push(escaped);
            quoted = &quoted[3..];
        } else {
            name.push(b'"');
        }
    }
    name
}

/// The ways to read what follows `diff --git ` as two names, which may hold spaces.
pub fn git_pairs(text: &[u8]) -> Vec<[String; 2]> {
    // The middle comes first, since one name mostly stands twice.
    let places = std::iter::once(text.len() / 2).chain(0..text.len());
    let spaces = places.filter(|at| text.get(*at) == Some(&b' ')).take(MAX_SPLITS);
    spaces.map(|at| [path(&text[..at]), path(&text[at..])]).collect()
}

/// The length of the whole parts with which both names end.
pub fn shared_end([old, new]: &[String; 2]) -> usize {
    let shared = old.rsplit('/').zip(new.rsplit('/')).take_while(|(old, new)| old == new);
    shared.map(|(part, _)| part.len() + 1).sum::<usize>().saturating_sub(1)
}

/// The folders in which two names of one file differ. Only those are a tool's and not the path's own.
pub fn prefixes(names: &[String; 2]) -> Option<[String; 2]> {
    let shared = shared_end(names);
    let prefixes = names.each_ref().map(|name| name[..name.len() - shared].to_owned());
    let is_inside_tree = |prefix: &String| {
        prefix.split('/').any(|part| TREE_FOLDERS.contains(&part))
            || prefix.rsplit('/').skip(2).any(|part| part == FOLDER)
    };
    (shared > 0 && !prefixes.iter().any(is_inside_tree)).then_some(prefixes)
}
