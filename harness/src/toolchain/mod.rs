//! The pinned compiler, and the libraries that it builds once.

mod fetch;
mod runtime;

use std::path::{Path, PathBuf};
use std::process::Command;

use arh_cache::Cache;
use arh_contract::recipe::{C_INCLUDES, CXX_INCLUDES, ZIG_VERSION};
use arh_contract::{HostError, OrHost, Stage, Watch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

#[derive(Clone, Debug)]
pub struct Toolchain {
    folder: PathBuf,
    cache: Cache,
}

impl Toolchain {
    /// `ARH_ZIG`, else the cache's copy; `None` if that has yet to be fetched.
    pub fn find(cache: &Cache) -> Result<Option<Self>, HostError> {
        let folder = match std::env::var_os("ARH_ZIG").filter(|path| !path.is_empty()) {
            Some(path) => Some(named_by_owner(Path::new(&path))?),
            None => Some(cache.root().join(cached_name()))
                .filter(|folder| folder.is_dir())
                .map(|folder| folder.join("zig")),
        };
        Ok(folder.map(|folder| Self { folder, cache: cache.clone() }))
    }

    pub fn find_or_fetch(cache: &Cache, egress: &[String], watch: &dyn Watch) -> Result<Self, HostError> {
        if let Some(found) = Self::find(cache)? {
            return Ok(found);
        }
        let fetch = |staging: &Path| fetch::install(cache, staging, egress, watch);
        let folder = cache.folder(&cached_name(), Stage::FetchToolchain, watch, fetch)?.join("zig");
        Ok(Self { folder, cache: cache.clone() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn zig(&self) -> PathBuf {
        self.folder.join("zig")
    }
}

impl Language {
    /// In search order.
    pub(crate) fn include_folders(self, toolchain: &Path) -> Vec<PathBuf> {
        let first = if self == Self::Cxx { CXX_INCLUDES } else { &[] };
        first.iter().chain(C_INCLUDES).map(|include| toolchain.join(include)).collect()
    }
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
