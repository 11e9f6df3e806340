//! The unrelated data: the owner's folders, or files from the toolchain.

use std::path::{Path, PathBuf};

use arh_contract::HostError;

use crate::bench::{Bench, LARGE_BYTES};
use crate::{Depth, files};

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

pub struct Set {
    pub category: String,
    pub private: bool,
    /// Each with the name that a report gives it.
    pub files: Vec<(String, PathBuf)>,
    pub files_left_out: usize,
    pub max_file_bytes: u64,
}

impl Set {
    /// In a table.
    pub fn label(&self) -> String {
        if self.private { format!("{} (private)", self.category) } else { self.category.clone() }
    }

    /// In a finding's key.
    pub fn key(&self) -> String {
        if self.private { format!("private/{}", self.category) } else { self.category.clone() }
    }
}

pub fn find(bench: &Bench) -> Result<Vec<Set>, HostError> {
    let challenge = bench.audit.challenge;
    let full = bench.audit.depth == Depth::Full;
    let mut sets = Vec::new();
    if challenge.config.audit.unrelated.is_empty() {
        let toolchain = challenge.toolchain(bench.audit.watch)?;
        sets.extend(DEFAULT_SETS.iter().map(|(category, names)| Set {
            category: category.to_string(),
            private: false,
            files: names.iter().map(|name| (name.to_string(), toolchain.folder().join(name))).collect(),
            files_left_out: 0,
            max_file_bytes: if full { LARGE_BYTES } else { bench.short_bytes() } as u64,
        }));
    }
    let (max_files, bytes) = if full { FULL_SHARE } else { QUICK_SHARE };
    for folder in files::named_sets(challenge) {
        let all = files::list(&folder.path).map_err(|error| files::unusable(&folder.key, error))?;
        let files = spread(&folder.path, &all, max_files);
        sets.push(Set {
            category: folder.category.into(),
            private: folder.private,
            files_left_out: all.len() - files.len(),
            max_file_bytes: bytes / files.len() as u64,
            files,
        });
    }
    Ok(sets)
}

fn spread(root: &Path, all: &[PathBuf], max_files: usize) -> Vec<(String, PathBuf)> {
    let kept = all.len().min(max_files);
    (0..kept)
        .map(|index| &all[index * all.len() / kept])
        .map(|path| (files::name(root, path), path.clone()))
        .collect()
}
