//! A challenge whose codec's size is set by hand, to the byte.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::{Fixture, Ran, codec};

/// The baseline's total in [`Fixture::dial`]. With the default gate a step is 500 bytes.
pub const DIAL_BASELINE: u64 = 100_000;

/// A compressor that does this first waits until [`Fixture::release`], so that no test has to race it.
/// All that it can see of the world is its input, so the sign is a permission bit of the corpus.
pub const AWAIT_RELEASE: &str =
    "for (struct stat input; !fstat(0, &input) && !(input.st_mode & S_IXUSR);) usleep(10000);";

impl Fixture {
    /// A challenge with a history, on a corpus of zeros. Its decompressor needs nothing of the archive.
    pub fn dial(rules: &str) -> Self {
        Self::dial_from(DIAL_BASELINE, rules)
    }

    pub fn dial_from(baseline_total: u64, rules: &str) -> Self {
        let mut fixture = Self::on(vec![0; baseline_total as usize], rules);
        fixture.set_main("decompress", &zeros(baseline_total));
        fixture.dial_offset = fixture.arh(&["build", "--out", "bin", "--json"]).exits(0).json()["decompress"]
            ["bytes"]
            .as_u64()
            .unwrap();
        fixture.set_total(baseline_total).arh(&["init", "."]).exits(0);
        fixture
    }

    /// A compressor that does `first`, and then makes the score `total`.
    pub fn dial_compressor(&self, total: u64, first: &str) -> String {
        codec::program(&format!("{first}\n{}", zeros(total - self.dial_offset)))
    }

    pub fn set_total(&self, total: u64) -> &Self {
        self.write("src/compress/main.c", self.dial_compressor(total, ""))
    }

    /// Submits `src/` with this total, and gives the entry.
    pub fn submit_total(&self, total: u64) -> Value {
        self.set_total(total).submit().json()
    }

    /// `arh submit --json`
    pub fn submit(&self) -> Ran {
        self.arh(&["submit", "--json"])
    }

    /// Writes a copy of `src/` to `folder`, with this compressor.
    pub fn variant(&self, folder: &str, compressor: &str) -> &Self {
        self.write(&format!("{folder}/decompress/main.c"), self.read("src/decompress/main.c"));
        self.write(&format!("{folder}/compress/main.c"), compressor)
    }

    /// Lets go every compressor that does [`AWAIT_RELEASE`], until [`Fixture::hold_back`].
    pub fn release(&self) {
        self.set_corpus_mode(0o744);
    }

    pub fn hold_back(&self) {
        self.set_corpus_mode(0o644);
    }

    fn set_corpus_mode(&self, mode: u32) {
        std::fs::set_permissions(self.path("corpus.txt"), Permissions::from_mode(mode)).unwrap();
    }

    pub fn show(&self, id: u64) -> Value {
        self.arh(&["show", &id.to_string(), "--json"]).exits(0).json()
    }

    pub fn incumbent(&self) -> u64 {
        self.arh(&["status", "--json"]).exits(0).json()["incumbent"]["id"].as_u64().unwrap()
    }

    /// Of all entries, oldest first.
    pub fn statuses(&self) -> Vec<String> {
        let log = self.arh(&["log", "-n", "1000", "--json"]).exits(0).json();
        log.as_array().unwrap().iter().rev().map(|entry| entry["status"].as_str().unwrap().into()).collect()
    }
}

fn zeros(count: u64) -> String {
    format!(
        "static char zeros[1 << 16];\nfor (long left = {count}, n; left; left -= n)\n  \
         if ((n = write(1, zeros, left < 65536 ? left : 65536)) < 0) return 1;\nreturn 0;"
    )
}
