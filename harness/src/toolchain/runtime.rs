//! libc and libc++ as plain archives.
//!
//! `zig cc` builds them into a cache that it must be able to write. It is run once, on a program of our own,
//! and the archives are copied out; submissions are then compiled and linked by tools that can write nothing.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use arh_cache::Cache;
use arh_contract::recipe::ZIG_VERSION;
use arh_contract::{HostError, OrHost, Stage, Watch};

use super::integrity::{Check, Files};
use super::language::Runtime;
use super::trusted::run_trusted;

/// About how many entries zig's cache gains while it builds libc. Only for the progress bar.
const LIBC_OBJECTS: f64 = 1060.0;
/// Beside the archives: their digest when they were built. They hold paths, so no one digest fits every host.
const RECORD: &str = "digest";

impl Runtime {
    /// The stamp of the archives in `folder`, if they are as they were built.
    pub(super) fn inspect(&self, folder: &Path, cache: &Cache, check: Check) -> Option<String> {
        let recorded = fs::read_to_string(folder.join(RECORD)).ok()?;
        let files = Files::list(folder, self.files).ok()?;
        (files.digest(cache, check).ok()? == recorded).then_some(files.stamp)
    }

    /// Leaves the archives and their record in `staging`.
    pub(super) fn build(
        &self,
        zig: &Path,
        cache: &Cache,
        staging: &Path,
        watch: &dyn Watch,
    ) -> Result<(), HostError> {
        // Kept, so that an interrupted build resumes and libc++ does not build libc again.
        let zig_cache = cache.root().join(format!("zig-cache-{ZIG_VERSION}"));
        let resumes = zig_cache.exists();
        let build = || {
            self.run_zig(zig, &zig_cache, staging, watch)?;
            Files::list(staging, self.files)
                .and_then(|files| files.digest(cache, Check::Thorough))
                .map_err(|error| cache.unwritable(error))
        };
        let mut built = build();

        // zig does not check what it finds in its cache, so that may be damaged too.
        let earlier = fs::read_to_string(cache.root().join(self.cached_name()).join(RECORD));
        let is_doubtful = match &built {
            Ok(digest) => earlier.is_ok_and(|earlier| earlier != *digest),
            Err(_) => !watch.cancelled(),
        };
        if resumes && is_doubtful {
            fs::remove_dir_all(&zig_cache).map_err(|error| cache.unwritable(error))?;
            built = build();
        }
        fs::write(staging.join(RECORD), built?).map_err(|error| cache.unwritable(error))
    }

    fn run_zig(
        &self,
        zig: &Path,
        zig_cache: &Path,
        staging: &Path,
        watch: &dyn Watch,
    ) -> Result<(), HostError> {
        let doing = format!("build {} in {} with {}", self.name, staging.display(), zig.display());
        fs::write(staging.join(self.seed), "int main(void) { return 0; }\n").or_host(&doing)?;
        let mut command = Command::new(zig);
        command.args(self.command());
        command.current_dir(staging).env_clear().env("ZIG_VERBOSE_LINK", "1").stdout(Stdio::null());
        // The local cache goes with this build, or zig would find the seed linked already and print no link line.
        let local_cache = tempfile::tempdir_in(staging).or_host(&doing)?;
        command.env("ZIG_GLOBAL_CACHE_DIR", zig_cache).env("ZIG_LOCAL_CACHE_DIR", local_cache.path());
        let share = || {
            let built = fs::read_dir(zig_cache.join("o")).ok()?.count();
            (self.stage == Stage::BuildLibc).then_some(built as f64 / LIBC_OBJECTS)
        };
        let log = run_trusted(&mut command, self.stage, share, watch).or_host(&doing)?;

        let link_line = log.lines().rfind(|line| line.starts_with("ld.lld")).unwrap_or_default();
        for file in self.files {
            // Only the last two parts of a path are read: the cache's own may hold spaces.
            let entry = link_line
                .split(' ')
                .find_map(|word| word.strip_suffix(file)?.strip_suffix('/')?.rsplit('/').next());
            let entry = entry.ok_or(format!("zig did not link {file}")).or_host(&doing)?;
            fs::copy(zig_cache.join("o").join(entry).join(file), staging.join(file)).or_host(&doing)?;
        }
        Ok(())
    }
}
