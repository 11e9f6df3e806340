//! libc and libc++ as plain archives.
//!
//! `zig cc` builds them into a cache that it must be able to write. It is run once, on a program of our own,
//! and the archives are copied out; submissions are then compiled and linked by tools that can write nothing.

use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use arh_contract::recipe::ZIG_VERSION;
use arh_contract::{HostError, OrHost, Stage, Watch};
use arh_sandbox::die_with_parent;

use super::{Language, Toolchain};

/// About how many entries zig's cache gains while it builds libc. Only for the progress bar.
const LIBC_OBJECTS: f64 = 1060.0;

pub(crate) struct Runtime {
    name: &'static str,
    driver: &'static str,
    pub seed: &'static str,
    stage: Stage,
    /// In link order.
    pub files: &'static [&'static str],
}

impl Language {
    pub(crate) fn runtime(self) -> Runtime {
        match self {
            Self::C => Runtime {
                name: "libc",
                driver: "cc",
                seed: "seed.c",
                stage: Stage::BuildLibc,
                files: &["crt1.o", "libc.a", "libzigc.a", "libcompiler_rt.a"],
            },
            Self::Cxx => Runtime {
                name: "libcxx",
                driver: "c++",
                seed: "seed.cpp",
                stage: Stage::BuildLibcxx,
                files: &["libc++abi.a", "libc++.a", "libunwind.a"],
            },
        }
    }
}

impl Runtime {
    /// zig's arguments to build the seed program.
    pub fn command(&self) -> [&'static str; 7] {
        [self.driver, "-target", "x86_64-linux-musl", "-mcpu=x86_64_v3", "-O2", "-s", self.seed]
    }

    fn cached_name(&self) -> String {
        format!("{}-{ZIG_VERSION}", self.name)
    }
}

impl Toolchain {
    pub fn has_libraries(&self, language: Language) -> bool {
        self.cache.root().join(language.runtime().cached_name()).is_dir()
    }

    /// What `language` adds to a link, in order, built on first use.
    pub fn libraries(&self, language: Language, watch: &dyn Watch) -> Result<Vec<PathBuf>, HostError> {
        let runtime = language.runtime();
        let build = |staging: &Path| self.build_runtime(&runtime, staging, watch);
        let folder = self.cache.folder(&runtime.cached_name(), runtime.stage, watch, build)?;
        Ok(runtime.files.iter().map(|file| folder.join(file)).collect())
    }

    fn build_runtime(&self, runtime: &Runtime, staging: &Path, watch: &dyn Watch) -> Result<(), HostError> {
        let unwritable = |error| self.cache.unwritable(error);
        // Kept, so that an interrupted build resumes and libc++ does not build libc again.
        let zig_cache = self.cache.root().join(format!("zig-cache-{ZIG_VERSION}"));
        fs::write(staging.join(runtime.seed), "int main(void) { return 0; }\n").map_err(unwritable)?;
        let mut command = Command::new(self.zig());
        command.args(runtime.command());
        command.current_dir(staging).env_clear().env("ZIG_VERBOSE_LINK", "1").stdout(Stdio::null());
        command.env("ZIG_GLOBAL_CACHE_DIR", &zig_cache).env("ZIG_LOCAL_CACHE_DIR", &zig_cache);
        let share = || {
            let built = fs::read_dir(zig_cache.join("o")).ok()?.count();
            (runtime.stage == Stage::BuildLibc).then_some(built as f64 / LIBC_OBJECTS)
        };
        let doing = format!("build {} in the cache {}", runtime.name, self.cache.root().display());
        let log = run_trusted(&mut command, runtime.stage, share, watch).or_host(&doing)?;

        let link_line = log.lines().rfind(|line| line.starts_with("ld.lld")).unwrap_or_default();
        for file in runtime.files {
            // Only the last two parts of a path are read: the cache's own may hold spaces.
            let entry = link_line
                .split(' ')
                .find_map(|word| word.strip_suffix(file)?.strip_suffix('/')?.rsplit('/').next());
            let entry = entry.ok_or(format!("zig did not link {file}")).or_host(&doing)?;
            fs::copy(zig_cache.join("o").join(entry).join(file), staging.join(file)).map_err(unwritable)?;
        }
        Ok(())
    }
}

/// Runs a program that sees nothing of any submission, and gives its stderr, or the end of it as the error.
pub(super) fn run_trusted(
    command: &mut Command,
    stage: Stage,
    share: impl Fn() -> Option<f64>,
    watch: &dyn Watch,
) -> Result<String, String> {
    let mut run = || -> std::io::Result<_> {
        let mut log = tempfile::tempfile()?;
        let mut child = die_with_parent(command).stdin(Stdio::null()).stderr(log.try_clone()?).spawn()?;
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if watch.cancelled() => child.kill()?,
                None => watch.progress(stage, share()),
            }
            std::thread::sleep(Duration::from_millis(100));
        };
        let mut said = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut said)?;
        Ok((status, String::from_utf8_lossy(&said).into_owned()))
    };
    let (status, said) = run().map_err(|error| error.to_string())?;
    if status.success() {
        return Ok(said);
    }
    let lines: Vec<&str> = said.trim_end().lines().collect();
    Err(format!("{} ({status})", lines[lines.len().saturating_sub(3)..].join("\n")))
}
