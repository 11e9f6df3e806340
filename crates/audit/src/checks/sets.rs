//! The data beyond the corpus: the owner's folders, files from the toolchain, and the rest of a sliced file.

use std::io;
use std::path::PathBuf;

use arh_contract::{HostError, OrHost};

use crate::Depth;
use crate::bench::{Bench, LARGE_BYTES};
use crate::files::{self, NamedSet, SetKind};

/// In the toolchain, so they are the same on every host.
const DEFAULT_SETS: &[(&str, &[&str])] = &[
    ("binary", &["zig", "lib/libc/glibc/abilists"]),
    (
        "code",
        &["lib/libcxx/include/regex", "lib/libc/musl/src/regex/regcomp.c", "lib/lldb/pretty_printers.py"],
    ),
    ("lists", &["lib/libc/darwin/libSystem.tbd", "lib/libc/mingw/lib64/netui2.def"]),
    ("prose", &["README.md", "lib/libcxx/LICENSE.TXT"]),
    ("web", &["lib/docs/index.html", "lib/docs/main.js"]),
];
/// How many of a folder's files are used, and how many bytes they share.
const QUICK_SHARE: (usize, u64) = (16, 1 << 20);
const FULL_SHARE: (usize, u64) = (256, 32 << 20);
/// At the gate, the rest of a file gets a quarter of the corpus's size, in pieces of this many bytes or more.
const REST_PIECE_BYTES: u64 = 4 << 10;
const MIN_REST_PIECES: usize = 4;

pub struct Set {
    pub category: String,
    pub kind: SetKind,
    /// Each with the name that a report gives it.
    pub files: Vec<(String, PathBuf)>,
    pub files_left_out: usize,
    pub max_file_bytes: u64,
    /// Of all its files, whole.
    pub bytes: u64,
    /// `None` where only a failed round trip is a finding.
    pub max_harm_percent: Option<u32>,
}

impl Set {
    pub fn is_private(&self) -> bool {
        self.kind != SetKind::Public
    }

    /// In a table.
    pub fn label(&self) -> String {
        match self.kind {
            SetKind::Public => self.category.clone(),
            SetKind::Private => format!("{} (private)", self.category),
            SetKind::Rest => "rest of the file (private)".into(),
        }
    }

    /// In a finding's key.
    pub fn key(&self) -> String {
        if self.is_private() { format!("private/{}", self.category) } else { self.category.clone() }
    }

    pub fn bytes_to_read(&self) -> u64 {
        self.bytes.min(self.files.len() as u64 * self.max_file_bytes)
    }
}

pub fn find(bench: &Bench) -> Result<Vec<Set>, HostError> {
    let challenge = bench.audit.challenge;
    let mut sets =
        if challenge.config.audit.unrelated.is_empty() { from_toolchain(bench)? } else { Vec::new() };
    for folder in files::named_sets(challenge) {
        sets.push(from_folder(bench, &folder).map_err(|error| files::unusable(&folder.key, error))?);
    }
    Ok(sets)
}

fn from_toolchain(bench: &Bench) -> Result<Vec<Set>, HostError> {
    let toolchain = bench.audit.challenge.toolchain(bench.audit.watch)?;
    let max_harm_percent = max_harm_percent(bench, SetKind::Public);
    // With no sizes to judge, one file of a kind is enough for the gate.
    let is_brief = bench.audit.depth == Depth::Gate && max_harm_percent.is_none();
    let max_files = if is_brief { 1 } else { usize::MAX };
    let max_file_bytes = if bench.audit.depth == Depth::Full { LARGE_BYTES } else { bench.short_bytes() };
    let set = |(category, names): &(&str, &[&str])| {
        let all: Vec<PathBuf> = names.iter().map(|name| toolchain.folder().join(name)).collect();
        let files: Vec<_> = names.iter().map(ToString::to_string).zip(all.clone()).take(max_files).collect();
        Ok(Set {
            category: category.to_string(),
            kind: SetKind::Public,
            files_left_out: all.len() - files.len(),
            files,
            max_file_bytes: max_file_bytes as u64,
            bytes: total_bytes(&all).or_host("read the toolchain's files")?,
            max_harm_percent,
        })
    };
    DEFAULT_SETS.iter().map(set).collect()
}

fn from_folder(bench: &Bench, folder: &NamedSet) -> io::Result<Set> {
    let mut all = files::list(&folder.path)?;
    if folder.kind == SetKind::Rest {
        // So that the last piece, which is least like the corpus, is always among them.
        all.reverse();
    }
    let (max_files, bytes) = share(bench, folder.kind);
    let named = |path: &PathBuf| (files::name(&folder.path, path), path.clone());
    let files: Vec<_> = files::spread(&all, max_files).map(named).collect();
    Ok(Set {
        category: folder.category.into(),
        kind: folder.kind,
        files_left_out: all.len() - files.len(),
        max_file_bytes: bytes / files.len() as u64,
        files,
        bytes: total_bytes(&all)?,
        max_harm_percent: max_harm_percent(bench, folder.kind),
    })
}

fn share(bench: &Bench, kind: SetKind) -> (usize, u64) {
    let (all_pieces, all_bytes) = FULL_SHARE;
    let for_gate = (bench.corpus.size() / 4).clamp(MIN_REST_PIECES as u64 * REST_PIECE_BYTES, all_bytes);
    let in_pieces =
        |bytes: u64| (((bytes / (4 * REST_PIECE_BYTES)) as usize).clamp(MIN_REST_PIECES, all_pieces), bytes);
    match (kind, bench.audit.depth) {
        // With room for the pieces' headers and last lines.
        (SetKind::Rest, Depth::Full) => (all_pieces, 2 * all_bytes),
        (SetKind::Rest, Depth::Quick) => in_pieces(for_gate.max(QUICK_SHARE.1)),
        (SetKind::Rest, _) => in_pieces(for_gate),
        (_, Depth::Full) => FULL_SHARE,
        _ => QUICK_SHARE,
    }
}

fn max_harm_percent(bench: &Bench, kind: SetKind) -> Option<u32> {
    let rules = &bench.audit.challenge.config.audit;
    if rules.allow_harm || kind == SetKind::Rest { None } else { Some(rules.max_harm_percent) }
}

fn total_bytes(paths: &[PathBuf]) -> io::Result<u64> {
    paths.iter().map(|path| Ok(path.metadata()?.len())).sum()
}
