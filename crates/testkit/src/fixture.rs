//! A scratch challenge.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use arh_cache::{Cache, SHARED_LINK};
use arh_contract::digest::sha256;
use tempfile::TempDir;

use crate::{Ran, Running, binary, codec};

/// Seeded text with words of skewed frequency, so that a model has something to learn.
pub fn text(bytes: usize, seed: u64) -> Vec<u8> {
    let mut state = seed;
    let mut next = |below: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % below
    };
    let words: Vec<Vec<u8>> =
        (0..500).map(|_| (0..2 + next(7)).map(|_| b'a' + next(26) as u8).collect()).collect();
    let mut text = Vec::new();
    while text.len() < bytes {
        let rarity = 1 + next(words.len() as u64);
        text.extend(&words[next(rarity) as usize]);
        text.push(if next(12) == 0 { b'\n' } else { b' ' });
    }
    text.truncate(bytes);
    text
}

pub struct Fixture {
    folder: TempDir,
    /// Its own builds and runs. Only the toolchain and its libraries are shared.
    cache: TempDir,
    pub corpus: Vec<u8>,
    /// The size of a dial's decompressor.
    pub(crate) dial_offset: u64,
}

impl Fixture {
    /// A challenge on 20,000 bytes of text, whose codec copies. `rules` is more of autoresearch.toml.
    pub fn new(rules: &str) -> Self {
        Self::on(text(20_000, 1), rules)
    }

    pub fn on(corpus: Vec<u8>, rules: &str) -> Self {
        let fixture = Self { corpus, ..Self::bare() };
        fixture.write("corpus.txt", &fixture.corpus);
        fixture.set_rules(rules);
        fixture.write("src/compress/main.c", codec::copying());
        fixture.write("src/decompress/main.c", codec::copying());
        fixture
    }

    /// An empty folder.
    pub fn bare() -> Self {
        let cache = TempDir::new().unwrap();
        let shared = Cache::locate().unwrap().for_toolchain();
        std::os::unix::fs::symlink(shared.root(), cache.path().join(SHARED_LINK)).unwrap();
        Self { folder: TempDir::new().unwrap(), cache, corpus: Vec::new(), dial_offset: 0 }
    }

    pub fn set_rules(&self, rules: &str) {
        let (bytes, hash) = (self.corpus.len(), sha256(&self.corpus));
        let pin = format!(
            "[corpus]\nname = \"corpus.txt\"\npath = \"corpus.txt\"\nbytes = {bytes}\nsha256 = \"{hash}\"\n"
        );
        self.write("autoresearch.toml", format!("{pin}{rules}\n"));
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn cache(&self) -> &Path {
        self.cache.path()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, relative: &str) -> Vec<u8> {
        fs::read(self.path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// Makes `side`, which is `compress` or `decompress`, the [`codec::program`] with this body.
    pub fn set_main(&self, side: &str, body: &str) -> &Self {
        self.write(&format!("src/{side}/main.c"), codec::program(body))
    }

    /// One of the built binaries, to be run in the challenge's folder.
    pub fn command(&self, name: &str, arguments: &[&str]) -> Command {
        let mut command = self.program(binary(name));
        command.args(arguments);
        command
    }

    /// Any program, to be run in the challenge's folder with the fixture's cache, and with `$ARH` set.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .env("ARH", binary("arh"))
            .env("ARH_CACHE_DIR", self.cache())
            .env_remove("ARH_SERVER")
            .env_remove("ARH_TOKEN")
            .env_remove("ARH_DATABASE_URL");
        command
    }

    pub fn arh(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command("arh", arguments))
    }

    /// Runs `script` in the challenge's folder, with `$ARH` set.
    pub fn shell(&self, script: &str) -> Ran {
        Ran::of(self.program("sh").args(["-ec", script]))
    }

    /// `arh run --json`
    pub fn run(&self) -> Ran {
        self.arh(&["run", "--json"])
    }

    /// Builds `src/` into `bin/`, and serves that.
    pub fn worker(&self) -> (Running, String) {
        self.arh(&["build", "--out", "bin"]).exits(0);
        self.serve_bin()
    }

    pub fn serve_bin(&self) -> (Running, String) {
        Running::serve(&mut self.command("arh-worker", &["--bin", "bin", "--listen", "127.0.0.1:0"]))
    }
}
