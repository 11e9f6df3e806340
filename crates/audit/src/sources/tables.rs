//! Data that no reviewer can read: long runs of literals, and embedded files.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use arh_contract::text::commas;
use arh_contract::tree::FOLDER;

use super::lexer::{Kind, Token, tokens};
use super::{MAX_ROWS, Sources, place};
use crate::Audit;
use crate::report::{Check, Part};

/// Shorter runs are the arguments, messages and small tables of ordinary code.
const MIN_TABLE_BYTES: u64 = 128;
/// More names than this between two literals are code, not a table's macros or fields.
const MAX_WORDS_BETWEEN: usize = 2;

struct Table {
    place: String,
    bytes: u64,
    /// Of its values, so that it is known again after a move.
    hash: u64,
}

pub fn check(audit: &Audit, subject: &Sources, beside: &Sources) -> Part {
    let limit = audit.challenge.config.audit.max_table_bytes;
    let mut part = Part::new(Check::OpaqueTable, "Opaque tables", &["place", "bytes"]);
    let found = tables(subject);
    found.iter().take(MAX_ROWS).for_each(|table| part.row(&[&table.place, &commas(table.bytes)]));
    let total: u64 = found.iter().map(|table| table.bytes).sum();
    let summary = format!(
        "the sources hold {} bytes of tables and embedded files, and max_table_bytes is {}",
        commas(total),
        commas(limit)
    );
    part.note(format_args!("In all, {summary}."));
    if total > limit {
        let before = tables(beside);
        let known: HashSet<u64> = before.iter().map(|table| table.hash).collect();
        let added: u64 =
            found.iter().filter(|table| !known.contains(&table.hash)).map(|table| table.bytes).sum();
        let new = added > limit || before.iter().map(|table| table.bytes).sum::<u64>() <= limit;
        part.find("total", new, format_args!("opaque data: {summary}; the largest is {}", found[0].place));
    }
    part
}

/// The largest first.
fn tables(sources: &Sources) -> Vec<Table> {
    let mut found: Vec<Table> = sources.code.iter().flat_map(|(path, code)| in_code(path, code)).collect();
    found.extend(sources.embedded.iter().map(|(path, content)| {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        Table { place: format!("{FOLDER}/{path}"), bytes: content.len() as u64, hash: hasher.finish() }
    }));
    found.sort_by_key(|table| Reverse(table.bytes));
    found
}

#[derive(Default)]
struct Run {
    lines: Option<(u32, u32)>,
    bytes: u64,
    words_since_literal: usize,
    hasher: DefaultHasher,
}

fn in_code(path: &str, code: &[u8]) -> Vec<Table> {
    let (mut found, mut run) = (Vec::new(), Run::default());
    let end = Token { kind: Kind::Sign, text: b";", line: 0 };
    for token in tokens(code).chain([end]) {
        match token.kind {
            Kind::Number | Kind::Text => {
                run.lines = Some((run.lines.map_or(token.line, |(first, _)| first), token.line));
                run.bytes += stored_bytes(&token);
                run.words_since_literal = 0;
                token.text.hash(&mut run.hasher);
            }
            Kind::Word if run.words_since_literal < MAX_WORDS_BETWEEN => run.words_since_literal += 1,
            Kind::Sign if b",{}()[]=.+-".contains(&token.text[0]) => {}
            _ => {
                let Run { lines, bytes, hasher, .. } = std::mem::take(&mut run);
                if let Some((first, last)) = lines.filter(|_| bytes >= MIN_TABLE_BYTES) {
                    found.push(Table { place: place(path, first, last), bytes, hash: hasher.finish() });
                }
            }
        }
    }
    found
}

/// About how many bytes it takes to hold a literal.
fn stored_bytes(literal: &Token) -> u64 {
    if literal.kind == Kind::Number {
        return literal.integer().map_or(4, |value| u64::from(value.max(1).ilog2() / 8 + 1));
    }
    let (mut rest, mut bytes) = (literal.text, 0u64);
    while !rest.is_empty() {
        let length = match rest {
            [b'\\', b'x', _, _, ..] | [b'\\', b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => 4,
            [b'\\', _, ..] | [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        rest = &rest[length..];
        bytes += 1;
    }
    bytes.saturating_sub(2)
}
