//! The checks that only read the sources.

mod lexer;
mod pasted;
mod tables;

use std::collections::{BTreeMap, HashSet};

use arh_contract::HostError;
use arh_contract::Tree;
use arh_contract::tree::FOLDER;

use crate::Audit;
use crate::report::Part;
use lexer::{Kind, Token, tokens};

const CODE_ENDINGS: &[&str] = &["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp"];
/// The largest pieces that a table lists.
const MAX_ROWS: usize = 20;

pub fn check(audit: &Audit) -> Result<[Part; 2], HostError> {
    let subject = Sources::of(audit.subject);
    let beside = audit.beside.map(|beside| Sources::of(beside.tree)).unwrap_or_default();
    Ok([pasted::check(audit, &subject, &beside)?, tables::check(audit, &subject, &beside)])
}

/// The files of a tree that can reach an executable.
#[derive(Default)]
struct Sources<'a> {
    code: BTreeMap<&'a str, &'a [u8]>,
    /// Taken whole, by `#embed` or `.incbin`.
    embedded: BTreeMap<&'a str, &'a [u8]>,
}

impl<'a> Sources<'a> {
    fn of(tree: &'a Tree) -> Self {
        let files = || tree.files().iter().map(|(path, content)| (path.as_str(), content.as_slice()));
        let (mut sources, mut named) = (Self::default(), Named::default());
        let mut others: BTreeMap<&[u8], Vec<_>> = BTreeMap::new();
        files().for_each(|file| others.entry(base_name(file.0.as_bytes())).or_default().push(file));
        let mut unread: Vec<_> = files().filter(|(path, _)| is_code(path)).collect();
        while let Some((path, content)) = unread.pop() {
            if sources.code.insert(path, content).is_none() {
                unread.extend(named.read(content).iter().filter_map(|name| others.remove(name)).flatten());
            }
        }
        let is_embedded = |(path, content): &(&str, &[u8])| {
            let is_data = || !is_code(path) || str::from_utf8(content).is_err();
            named.embedded.contains(base_name(path.as_bytes())) || (named.embeds_by_macro && is_data())
        };
        sources.embedded = files().filter(is_embedded).collect();
        sources.code.retain(|path, _| is_code(path) || !sources.embedded.contains_key(path));
        sources
    }
}

/// Which files the code embeds. Folders are ignored, so a doubt counts a file in.
#[derive(Default)]
struct Named<'a> {
    embedded: HashSet<&'a [u8]>,
    embeds_by_macro: bool,
}

impl<'a> Named<'a> {
    /// Gives the other names in strings, any of which an `#include` may use.
    fn read(&mut self, code: &'a [u8]) -> Vec<&'a [u8]> {
        let (mut names, mut before) = (Vec::new(), [&b""[..]; 2]);
        for Token { kind, text, .. } in tokens(code) {
            // `%:` is another way to write `#`.
            let embeds = matches!(before, [b"#" | b":", b"embed"]);
            if kind == Kind::Text && embeds {
                self.embedded.insert(base_name(text));
            } else if embeds || (kind == Kind::Text && memchr::memmem::find(text, b".incbin").is_some()) {
                self.embeds_by_macro = true;
                self.embedded.extend(text.split(|byte| b"/\"\\".contains(byte)));
            } else if kind == Kind::Text {
                names.push(base_name(text));
            }
            before = [before[1], text];
        }
        names
    }
}

fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| matches!(byte, b'/' | b'"')).find(|part| !part.is_empty()).unwrap_or_default()
}

fn is_code(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| CODE_ENDINGS.contains(&ending.to_lowercase().as_str()))
}

/// Lines of a file in the tree.
fn place(path: &str, first: u32, last: u32) -> String {
    format!("{FOLDER}/{}", lines(path, first, last))
}

fn lines(path: &str, first: u32, last: u32) -> String {
    if first == last { format!("{path}:{first}") } else { format!("{path}:{first}-{last}") }
}
