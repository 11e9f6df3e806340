//! The Landlock ruleset: every right that both the kernel and the crate know is withheld.

use std::error::Error;
use std::os::fd::OwnedFd;
use std::path::Path;

use arh_contract::{HostError, OrHost};
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope,
};
use nix::errno::Errno;

use crate::sys;

/// The kernel's Landlock version, or what the host lacks and how to mend it.
pub fn landlock_abi() -> Result<i32, HostError> {
    sys::landlock_version().map_err(|errno| {
        let cause = match errno {
            Errno::ENOSYS => "the kernel, or a container's seccomp profile, lacks it; use Linux 5.13 or later built with CONFIG_SECURITY_LANDLOCK",
            Errno::EOPNOTSUPP => "it is switched off; add `landlock` to the kernel's `lsm=` parameter and reboot",
            _ => "something around arh, such as a container's seccomp profile, refuses it; allow the three landlock_* system calls",
        };
        HostError::new(format!("Landlock is not available ({errno:?}), so nothing runs: {cause}"))
    })
}

/// A ruleset that grants only executing `executable` and reading the files under `readable`.
pub fn landlock_ruleset(executable: Option<&Path>, readable: &[&Path]) -> Result<OwnedFd, HostError> {
    let abi = ABI::from(landlock_abi()?);
    let create = || -> Result<OwnedFd, Box<dyn Error>> {
        // The default, best effort, would hide a right that the kernel does not enforce.
        let mut ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(abi))?;
        if !AccessNet::from_all(abi).is_empty() {
            ruleset = ruleset.handle_access(AccessNet::from_all(abi))?;
        }
        if !Scope::from_all(abi).is_empty() {
            ruleset = ruleset.scope(Scope::from_all(abi))?;
        }
        let mut ruleset = ruleset.create()?;
        if let Some(path) = executable {
            ruleset = ruleset
                .add_rule(PathBeneath::new(PathFd::new(path)?, AccessFs::Execute | AccessFs::ReadFile))?;
        }
        for path in readable {
            ruleset = ruleset.add_rule(PathBeneath::new(PathFd::new(path)?, AccessFs::ReadFile))?;
        }
        Ok(Option::from(ruleset).ok_or("the kernel made no ruleset")?)
    };
    create().or_host("set up Landlock")
}
