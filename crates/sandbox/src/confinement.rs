//! Confines a coding agent, which keeps its tools and its network. This is not the sandbox of a submission.

use std::error::Error;
use std::fs;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Command;

use arh_contract::{HostError, OrHost};
use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, Scope,
};
use nix::fcntl::{OFlag, open};
use nix::sys::stat::{Mode, SFlag, fstat};

use crate::landlock::landlock_abi;
use crate::sys;

/// Root owns the disks' devices, which hold every file. So of this folder only these are open.
const DEVICE_FOLDER: &str = "/dev";
const DEVICES: [&str; 8] = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"];
/// Folders of the sockets through which libc looks up hosts and users.
const NAME_SERVICES: [&str; 4] =
    ["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes"];

/// What a process and all that it starts may do with files. Every path is absolute and has no link in it.
#[derive(Clone, Debug, Default)]
pub struct Confinement {
    /// It reads everything but these, which need not exist yet.
    pub hidden: Vec<PathBuf>,
    /// Whether the names in hidden folders are secret too. The folders above them then cannot be listed.
    pub hides_names: bool,
    /// Exceptions within hidden folders.
    pub readable: Vec<PathBuf>,
    /// It writes nothing but these.
    pub writable: Vec<PathBuf>,
}

impl Confinement {
    /// The command also loses root's capabilities, and cannot signal or trace a process outside.
    pub fn apply_to(&self, command: &mut Command) -> Result<(), HostError> {
        let abi = ABI::from(landlock_abi()?);
        let ruleset = self.ruleset(abi).or_host("set up Landlock for the agent")?;
        sys::restrict(command, ruleset);
        Ok(())
    }

    fn ruleset(&self, abi: ABI) -> Result<OwnedFd, Box<dyn Error>> {
        let all = AccessFs::from_all(abi);
        let mut ruleset =
            Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(all)?;
        if !Scope::from_all(abi).is_empty() {
            ruleset = ruleset.scope(Scope::from_all(abi))?;
        }
        let devices = Path::new(DEVICE_FOLDER);
        let hidden = self.hidden.iter().map(PathBuf::as_path).chain([devices]).collect();
        let mut rules = Rules { ruleset: ruleset.create()?, abi, hidden };

        let root = Path::new("/");
        if !self.hides_names {
            rules.allow(root, AccessFs::ReadDir.into())?;
        }
        for path in self.readable.iter().map(PathBuf::as_path).chain([root]) {
            rules.allow_around_hidden(path, AccessFs::from_read(abi))?;
        }
        for path in &self.writable {
            rules.allow_around_hidden(path, all & !(AccessFs::MakeBlock | AccessFs::MakeChar))?;
        }
        for name in DEVICES {
            rules.allow(&devices.join(name), AccessFs::from_file(abi))?;
        }
        for folder in NAME_SERVICES {
            rules.allow(Path::new(folder), all & AccessFs::ResolveUnix)?;
        }
        Ok(Option::from(rules.ruleset).ok_or("the kernel made no ruleset")?)
    }
}

struct Rules<'a> {
    ruleset: RulesetCreated,
    abi: ABI,
    hidden: Vec<&'a Path>,
}

impl Rules<'_> {
    /// A rule covers all that is beneath its path, and none can deny. So a folder above a hidden path gets no rule,
    /// and each of its other members gets one.
    fn allow_around_hidden(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> Result<(), Box<dyn Error>> {
        if !self.hidden.iter().any(|hidden| *hidden != path && hidden.starts_with(path)) {
            return self.allow(path, rights);
        }
        for member in fs::read_dir(path).into_iter().flatten().flatten() {
            let member = member.path();
            if !self.hidden.contains(&member.as_path()) {
                self.allow_around_hidden(&member, rights)?;
            }
        }
        Ok(())
    }

    /// What is missing stays closed. A link gets no rule: what it leads to is judged where that stands.
    fn allow(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> Result<(), Box<dyn Error>> {
        let flags = OFlag::O_PATH | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
        let Ok(file) = open(path, flags, Mode::empty()) else { return Ok(()) };
        let rights = match SFlag::from_bits_truncate(fstat(&file)?.st_mode) & SFlag::S_IFMT {
            SFlag::S_IFLNK => BitFlags::EMPTY,
            SFlag::S_IFDIR => rights,
            _ => rights & AccessFs::from_file(self.abi),
        };
        if !rights.is_empty() {
            (&mut self.ruleset).add_rule(PathBeneath::new(file, rights))?;
        }
        Ok(())
    }
}
