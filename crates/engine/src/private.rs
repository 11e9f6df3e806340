//! The places that hold data which a codec's author may not see.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use arh_contract::{HostError, OrHost};

use crate::challenge::Challenge;

/// Where `init` puts the held-out files, from the challenge's folder.
pub const HELD_OUT_PATH: &str = ".arh/held-out";
/// Where it puts pieces of what a slice leaves out of a file.
pub const REST_PATH: &str = ".arh/rest";
/// The absolute paths that it took either from, each ended by a zero byte.
pub const ORIGINS_PATH: &str = ".arh/private-origins";

/// Notes the absolute paths that the private data of the challenge in `root` came from.
pub fn record_origins(root: &Path, origins: &[PathBuf]) -> io::Result<()> {
    let ended = origins.iter().flat_map(|origin| [origin.as_os_str().as_bytes(), b"\0"]);
    fs::write(root.join(ORIGINS_PATH), ended.collect::<Vec<_>>().concat())
}

impl Challenge {
    /// The held-out files, the audit's private sets, and the files and folders that `init` took them from.
    ///
    /// One may no longer exist, and one may hold the challenge's own folder.
    pub fn private_paths(&self) -> Result<Vec<PathBuf>, HostError> {
        let recorded = match fs::read(self.root.join(ORIGINS_PATH)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.or_host(format_args!("read {ORIGINS_PATH}"))?,
        };
        let origins = recorded.split(|byte| *byte == 0).filter(|origin| !origin.is_empty());
        let held_out = self.config.held_out.iter().filter_map(|pin| pin.path.clone());
        let audit = &self.config.audit;
        let sets = audit.private.values().chain(&audit.rest).map(|set| self.root.join(set));
        Ok(held_out.chain(sets).chain(origins.map(|origin| OsStr::from_bytes(origin).into())).collect())
    }
}
