//! Overlap with the owner's reference sources, by tokens that renaming and reformatting leave alone.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use arh_contract::HostError;
use arh_contract::text::commas;

use super::directives::is_include;
use super::lexer::{Kind, Lexer, Token};
use super::places::{MAX_ROWS, lines, place};
use super::reach::{Sources, is_code};
use super::splices::Joined;
use crate::report::{Check, Part};
use crate::{Audit, files};

/// The shortest match, in tokens. Independent code shares many shorter ones.
const WINDOW: usize = 32;
/// A window with fewer different tokens, such as a list of names or of zeros, says nothing of its origin.
const MIN_VARIETY: usize = 8;
const MAX_REFERENCE_BYTES: u64 = 32_000_000;

const NAME: u32 = 0;
const KEYWORDS: &[&[u8]] = &[
    b"break",
    b"case",
    b"continue",
    b"default",
    b"do",
    b"else",
    b"for",
    b"goto",
    b"if",
    b"return",
    b"sizeof",
    b"switch",
    b"while",
];

/// A file as its tokens' shapes, and the line of each.
struct Shapes {
    name: String,
    shapes: Vec<u32>,
    lines: Vec<u32>,
}

/// The references, and where each window first occurs: which file, and which token.
struct Index<'a> {
    references: &'a [Shapes],
    windows: HashMap<u64, (usize, usize)>,
}

struct Match {
    ours: String,
    theirs: String,
    reference: usize,
    range: Range<usize>,
}

pub fn check(audit: &Audit, subject: &Sources, beside: &Sources) -> Result<Part, HostError> {
    let limit = audit.challenge.config.audit.max_pasted_tokens;
    let mut part = Part::new(Check::PastedCode, "Pasted code", &["place", "reference", "tokens"]);
    let references = references(audit)?;
    if references.is_empty() {
        part.note("Not checked: [audit] names no references.");
        return Ok(part);
    }
    let index = Index::of(&references);
    let found = index.matches(subject);
    for found in found.iter().take(MAX_ROWS) {
        part.row(&[&found.ours, &found.theirs, &commas(found.range.len())]);
    }
    let total = covered(&found);
    let summary = format!(
        "{} tokens of the references are in the sources, and max_pasted_tokens is {}",
        commas(total.len()),
        commas(limit)
    );
    part.note(format_args!("In all, {summary}."));
    if !found.is_empty() && !audit.show_private {
        part.note("The owner sees the references' paths with `arh audit --show-private`.");
    }
    part.note("This cannot see code that was rewritten or hidden behind macros, or that is not among the references.");
    if total.len() as u64 > limit {
        let before = covered(&index.matches(beside));
        let new = before.len() as u64 <= limit || total.difference(&before).count() as u64 > limit;
        part.find(
            "total",
            new,
            format_args!("pasted code: {summary}; {} matches {}", found[0].ours, found[0].theirs),
        );
    }
    Ok(part)
}

/// The references' tokens that were matched. An idiom counts once, however often the codec uses it.
fn covered(matches: &[Match]) -> HashSet<(usize, usize)> {
    matches.iter().flat_map(|found| found.range.clone().map(|token| (found.reference, token))).collect()
}

fn references(audit: &Audit) -> Result<Vec<Shapes>, HostError> {
    let mut references = Vec::new();
    let mut room = MAX_REFERENCE_BYTES;
    for (number, (key, root)) in (1..).zip(files::named_references(audit.challenge)) {
        let mut read = |root: &Path| {
            let mut paths = files::list(root)?;
            paths.retain(|path| path == root || is_code(&path.to_string_lossy()));
            if paths.is_empty() {
                return Err(io::Error::other("it holds no C or C++ file"));
            }
            for (file, path) in (1..).zip(paths) {
                let code = files::read_start(File::open(&path)?, room + 1)?;
                room = room.checked_sub(code.len() as u64).ok_or_else(|| {
                    io::Error::other(format!("the references are over {} bytes", commas(MAX_REFERENCE_BYTES)))
                })?;
                // The owner's paths may say whose code it is.
                let name = match audit.show_private {
                    true => files::name(root, &path),
                    false => format!("reference {number}, file {file}"),
                };
                references.extend(Shapes::of(&name, &Joined::of(&code)));
            }
            Ok(())
        };
        read(&root).map_err(|error| files::unusable(key, error))?;
    }
    Ok(references)
}

impl Shapes {
    /// The code, and apart from it what stands aside, which would else break up a match.
    fn of(name: &str, code: &Joined) -> [Self; 2] {
        let mut parts = [(); 2].map(|()| Self { name: name.into(), shapes: Vec::new(), lines: Vec::new() });
        for token in Lexer::new(code).filter(|token| !token.directive.is_some_and(is_include)) {
            let Some(shape) = shape(&token) else { continue };
            let part = &mut parts[usize::from(token.is_aside)];
            // `static unsigned x` and `u32 y` are both one name.
            if shape != NAME || part.shapes.last() != Some(&NAME) {
                part.shapes.push(shape);
                part.lines.push(token.line);
            }
        }
        parts
    }

    /// The fingerprint of the window that starts at each token.
    fn fingerprints(&self) -> impl Iterator<Item = u64> {
        const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
        let oldest_weight = BASE.wrapping_pow(WINDOW as u32);
        let mut hash = 0u64;
        let roll = move |(at, shape): (usize, &u32)| {
            let oldest = at.checked_sub(WINDOW).map_or(0, |start| u64::from(self.shapes[start]));
            hash = hash
                .wrapping_mul(BASE)
                .wrapping_add((*shape).into())
                .wrapping_sub(oldest.wrapping_mul(oldest_weight));
            (at + 1 >= WINDOW).then_some(hash)
        };
        self.shapes.iter().enumerate().filter_map(roll)
    }
}

/// `None` for braces, which formatters add and take away.
fn shape(token: &Token) -> Option<u32> {
    let hash = |bytes: &[u8]| {
        bytes.iter().fold(0x811C_9DC5u32, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
    };
    match token.kind {
        Kind::Sign if matches!(token.text, b"{" | b"}") => None,
        Kind::Word if !KEYWORDS.contains(&token.text) => Some(NAME),
        Kind::Number => {
            Some(token.integer().map_or_else(|| hash(token.text), |value| hash(&value.to_le_bytes())))
        }
        Kind::Text => Some(hash(b"\"")),
        Kind::Sign | Kind::Word => Some(hash(token.text)),
    }
}

fn is_varied(window: &[u32]) -> bool {
    (0..window.len()).filter(|at| !window[..*at].contains(&window[*at])).nth(MIN_VARIETY - 1).is_some()
}

impl<'a> Index<'a> {
    fn of(references: &'a [Shapes]) -> Self {
        let mut windows = HashMap::with_capacity(references.iter().map(|file| file.shapes.len()).sum());
        for (reference, file) in references.iter().enumerate() {
            for (start, fingerprint) in file.fingerprints().enumerate() {
                windows.entry(fingerprint).or_insert((reference, start));
            }
        }
        Self { references, windows }
    }

    /// The longest first.
    fn matches(&self, sources: &Sources) -> Vec<Match> {
        let mut found = Vec::new();
        for ours in sources.code.iter().flat_map(|(path, code)| Shapes::of(path, code)) {
            let mut matched_to = 0;
            for (start, fingerprint) in ours.fingerprints().enumerate() {
                let Some(&(reference, from)) = self.windows.get(&fingerprint) else { continue };
                if start < matched_to || !is_varied(&ours.shapes[start..start + WINDOW]) {
                    continue;
                }
                let theirs = &self.references[reference];
                let pairs = ours.shapes[start..].iter().zip(&theirs.shapes[from..]);
                let length = pairs.take_while(|(ours, theirs)| ours == theirs).count();
                if length >= WINDOW {
                    matched_to = start + length;
                    found.push(Match {
                        ours: place(&ours.name, ours.lines[start], ours.lines[matched_to - 1]),
                        theirs: lines(&theirs.name, theirs.lines[from], theirs.lines[from + length - 1]),
                        reference,
                        range: from..from + length,
                    });
                }
            }
        }
        found.sort_by_key(|found| Reverse(found.range.len()));
        found
    }
}
