//! The pinned compiler, and the libraries that it builds once.

mod fetch;
mod integrity;
mod language;
mod parts;
mod runtime;
mod trusted;

use std::path::{Path, PathBuf};
use std::process::Command;

use arh_cache::Cache;
use arh_contract::recipe::{C_INCLUDES, ZIG_VERSION};
use arh_contract::{HostError, OrHost, Stage, Watch};
use nix::sys::statvfs::{FsFlags, statvfs};

pub(crate) use integrity::Check;
pub use language::Language;
use parts::Part;

#[derive(Clone, Debug)]
pub struct Toolchain {
    folder: PathBuf,
    /// It is the one in `ARH_ZIG`, which arh never changes.
    is_the_owners: bool,
    cache: Cache,
}

/// Two of these are equal only if no file that a build reads was touched between them.
#[derive(PartialEq)]
pub(crate) struct Stamp(Vec<String>);

impl Toolchain {
    /// `ARH_ZIG`, else the cache's copy; `None` if that has yet to be fetched.
    pub fn find(cache: &Cache) -> Result<Option<Self>, HostError> {
        if let Some(path) = std::env::var_os("ARH_ZIG").filter(|path| !path.is_empty()) {
            let folder = named_by_owner(Path::new(&path))?;
            return Ok(Some(Self { folder, is_the_owners: true, cache: cache.for_toolchain() }));
        }
        let cached = Self::in_cache(cache);
        Ok(cached.cache.root().join(cached_name()).is_dir().then_some(cached))
    }

    pub fn find_or_fetch(cache: &Cache, egress: &[String], watch: &dyn Watch) -> Result<Self, HostError> {
        if let Some(found) = Self::find(cache)? {
            return Ok(found);
        }
        let cached = Self::in_cache(cache);
        let fetch = |staging: &Path| {
            check_runnable(staging)?;
            fetch::install(&cached.cache, staging, egress, watch)
        };
        cached.cache.folder(&cached_name(), Stage::FetchToolchain, watch, fetch)?;
        Ok(cached)
    }

    fn in_cache(cache: &Cache) -> Self {
        let cache = cache.for_toolchain();
        Self { folder: cache.root().join(cached_name()).join("zig"), is_the_owners: false, cache }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn zig(&self) -> PathBuf {
        self.folder.join("zig")
    }

    pub fn has_libraries(&self, language: Language) -> bool {
        self.library_folder(language).is_dir()
    }

    /// What a build needs of the cache. Another cache can link to these under the same names, and only read them.
    pub fn folders_in_cache(&self) -> Vec<PathBuf> {
        let root = self.cache.root();
        let libraries = [Language::C, Language::Cxx].map(|language| self.library_folder(language));
        let all = [root.join(cached_name()), root.join(integrity::DIGESTS)].into_iter().chain(libraries);
        all.filter(|folder| folder.is_dir()).collect()
    }

    /// Reads all of it and of its libraries, and changes nothing.
    pub fn examine(&self) -> Result<(), HostError> {
        check_runnable(&self.folder)?;
        self.inspect(&parts::ALL, Check::Thorough).map_err(|damage| self.damaged(&damage))?;
        for language in [Language::C, Language::Cxx] {
            let folder = self.library_folder(language);
            if folder.exists() && language.runtime().inspect(&folder, &self.cache, Check::Thorough).is_none()
            {
                return Err(HostError::new(format!(
                    "the libraries in {} are damaged; the next build that needs them makes them again",
                    folder.display()
                )));
            }
        }
        Ok(())
    }

    /// Builds the libraries of `language`, which its first build would otherwise do.
    pub fn prepare(&self, language: Language, egress: &[String], watch: &dyn Watch) -> Result<(), HostError> {
        self.make_sound(language, Check::Quick, egress, watch).map(drop)
    }

    /// Checks all that a build of `language` reads, and fetches or builds what is missing or damaged.
    pub(crate) fn make_sound(
        &self,
        language: Language,
        check: Check,
        egress: &[String],
        watch: &dyn Watch,
    ) -> Result<Stamp, HostError> {
        check_runnable(&self.folder)?;
        let mut stamps = self.mend(parts::used_by(language), check, egress, watch)?;
        for language in language.linked_with().iter().rev() {
            let runtime = language.runtime();
            let is_sound = |folder: &Path| runtime.inspect(folder, &self.cache, check).is_some();
            let build = |staging: &Path| {
                self.mend(&[&parts::SOURCES], Check::Thorough, egress, watch)?;
                runtime.build(&self.zig(), &self.cache, staging, watch)
            };
            let folder =
                self.cache.sound_folder(&runtime.cached_name(), runtime.stage, watch, is_sound, build)?;
            stamps.extend(runtime.inspect(&folder, &self.cache, Check::Quick));
        }
        Ok(Stamp(stamps))
    }

    /// What a program in `language` is linked with, in order.
    pub(crate) fn libraries(&self, language: Language) -> Vec<PathBuf> {
        let mut libraries = Vec::new();
        for language in language.linked_with() {
            let folder = self.library_folder(*language);
            libraries.extend(language.runtime().files.iter().map(|file| folder.join(file)));
        }
        libraries
    }

    fn library_folder(&self, language: Language) -> PathBuf {
        self.cache.root().join(language.runtime().cached_name())
    }

    fn mend(
        &self,
        parts: &[&Part],
        check: Check,
        egress: &[String],
        watch: &dyn Watch,
    ) -> Result<Vec<String>, HostError> {
        let damage = match self.inspect(parts, check) {
            Ok(stamps) => return Ok(stamps),
            Err(damage) if self.is_the_owners => return Err(self.damaged(&damage)),
            Err(damage) => damage,
        };
        let is_sound = |_: &Path| self.inspect(parts, Check::Quick).is_ok();
        let fetch = |staging: &Path| fetch::install(&self.cache, staging, egress, watch);
        if let Err(error) =
            self.cache.sound_folder(&cached_name(), Stage::FetchToolchain, watch, is_sound, fetch)
        {
            return Err(HostError::new(format!("{}\n{}", self.damaged(&damage).detail(), error.detail())));
        }
        self.inspect(parts, Check::Quick).map_err(|damage| self.damaged(&damage))
    }

    fn inspect(&self, parts: &[&Part], check: Check) -> Result<Vec<String>, String> {
        // An owner may have built zig from its sources, which gives other bytes.
        let is_pinned = |part: &&&Part| !self.is_the_owners || part.name != parts::COMPILER.name;
        parts.iter().filter(is_pinned).map(|part| part.inspect(&self.folder, &self.cache, check)).collect()
    }

    fn damaged(&self, damage: &str) -> HostError {
        let remedy = match self.is_the_owners {
            true => "Unpack it again, or unset ARH_ZIG",
            false => "The next build that needs that file fetches the toolchain again, if it can",
        };
        HostError::new(format!("the toolchain in {} is damaged: {damage}. {remedy}", self.folder.display()))
    }
}

fn check_runnable(folder: &Path) -> Result<(), HostError> {
    if statvfs(folder).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_NOEXEC)) {
        return Err(HostError::new(format!(
            "no compiler can run from {}, whose file system is mounted noexec; set ARH_CACHE_DIR to a folder \
             on another",
            folder.display()
        )));
    }
    Ok(())
}

fn cached_name() -> String {
    format!("toolchain-{ZIG_VERSION}")
}

/// Takes the `zig` executable or its folder.
fn named_by_owner(path: &Path) -> Result<PathBuf, HostError> {
    let using = format!("use ARH_ZIG={}, which should name an unpacked zig {ZIG_VERSION}", path.display());
    let zig =
        if path.is_dir() { path.join("zig") } else { path.to_owned() }.canonicalize().or_host(&using)?;
    let answer = Command::new(&zig).arg("version").output().or_host(&using)?;
    let version = String::from_utf8_lossy(&answer.stdout);
    let folder = zig.parent().unwrap_or(&zig);
    if version.trim() != ZIG_VERSION {
        return Err(format!("its version is {:?}", version.trim())).or_host(using);
    }
    if !C_INCLUDES.iter().all(|include| folder.join(include).is_dir()) {
        return Err("it has no `lib` folder with the headers").or_host(using);
    }
    Ok(folder.to_owned())
}
