//! Data that no reviewer can read: long runs of literals, and embedded files.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use arh_contract::Config;
use arh_contract::text::commas;
use arh_contract::tree::FOLDER;

use super::lexer::{Kind, Lexer, Token};
use super::places::{MAX_ROWS, place};
use super::reach::Sources;
use super::splices::Joined;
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
    let (key, limit) = limit(&audit.challenge.config);
    let mut part = Part::new(Check::OpaqueTable, "Opaque tables", &["place", "bytes"]);
    let found = tables(subject);
    found.iter().take(MAX_ROWS).for_each(|table| part.row(&[&table.place, &commas(table.bytes)]));
    let total: u64 = found.iter().map(|table| table.bytes).sum();
    let summary = format!(
        "the sources hold {} bytes of tables and embedded files, and {key} is {}",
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
    report_doubts(subject, beside, &mut part);
    part
}

/// A table cannot hold files that its author never saw, so with those, all that fits the decompressor is fair.
fn limit(config: &Config) -> (&'static str, u64) {
    let cap = config.limits.max_decompressor_bytes;
    if config.held_out.is_some() && cap > config.audit.max_table_bytes {
        return ("max_decompressor_bytes", cap);
    }
    ("max_table_bytes", config.audit.max_table_bytes)
}

/// Behind a line that has two readings, neither check of the sources can be sure of what it read.
fn report_doubts(subject: &Sources, beside: &Sources, part: &mut Part) {
    let is_new = |path: &str| beside.code.get(path).is_none_or(|code| code.text != subject.code[path].text);
    let first_new = subject.doubts.iter().find(|(path, _)| is_new(path));
    if let Some((path, line)) = first_new.or(subject.doubts.iter().next()) {
        part.find(
            "ambiguous",
            first_new.is_some(),
            format_args!(
                "ambiguous source: where a comment or a literal starts at {} depends on the language or on an `#if`; \
                 write that line more plainly",
                place(path, *line, *line)
            ),
        );
    }
}

/// The largest first.
fn tables(sources: &Sources) -> Vec<Table> {
    let code = sources.code.iter().filter(|(path, _)| !sources.embedded.contains_key(*path));
    let mut found: Vec<Table> = code.flat_map(|(path, code)| in_code(path, code)).collect();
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

fn in_code(path: &str, code: &Joined) -> Vec<Table> {
    let mut found = Vec::new();
    // A directive does not end the table that it stands in.
    let mut runs = [Run::default(), Run::default()];
    for token in Lexer::new(code) {
        let run = &mut runs[usize::from(token.is_aside)];
        match token.kind {
            Kind::Number | Kind::Text => {
                run.lines = Some((run.lines.map_or(token.line, |(first, _)| first), token.line));
                run.bytes += stored_bytes(&token);
                run.words_since_literal = 0;
                token.text.hash(&mut run.hasher);
            }
            Kind::Word if run.words_since_literal < MAX_WORDS_BETWEEN => run.words_since_literal += 1,
            Kind::Sign if b",{}()[]=.+-".contains(&token.text[0]) => {}
            _ => found.extend(std::mem::take(run).table(path)),
        }
    }
    found.extend(runs.into_iter().filter_map(|run| run.table(path)));
    found
}

impl Run {
    fn table(self, path: &str) -> Option<Table> {
        let (first, last) = self.lines?;
        let table =
            || Table { place: place(path, first, last), bytes: self.bytes, hash: self.hasher.finish() };
        (self.bytes >= MIN_TABLE_BYTES).then(table)
    }
}

/// About how many bytes it takes to hold a literal.
fn stored_bytes(literal: &Token) -> u64 {
    match literal.kind {
        Kind::Number => literal.integer().map_or(4, |value| u64::from(value.max(1).ilog2() / 8 + 1)),
        _ => literal.content().len() as u64,
    }
}
