//! Work that goes on without its caller, in a process of its own.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use arh_api::{Client, EntryId, Result};
use arh_contract::OrHost;

use super::{LocalClient, POLL};

/// The hidden verb with which `arh` works through the queue in the background.
pub const DRAIN_VERB: &str = "drain";
const DRAINING: &str = "draining";
const NEXT_TO_DRAIN: &str = "next-to-drain";

impl LocalClient {
    /// Works until the queue is empty, or all that is left is in other hands.
    pub fn drain(&self) -> Result<()> {
        self.block_on(self.drive(None))
    }

    /// However often agents poll, one process drains, and one waits to see what came as the first was leaving.
    pub fn drain_in_turn(&self) -> Result<()> {
        let Some(next) = self.claims.try_claim(NEXT_TO_DRAIN)? else { return Ok(()) };
        let _draining = loop {
            match self.claims.try_claim(DRAINING)? {
                Some(claim) => break claim,
                None => std::thread::sleep(POLL),
            }
        };
        drop(next);
        self.drain()
    }

    /// Has a background process do the work, and watches until the entry is decided or `deadline` passes.
    pub(super) fn watch_until(&self, id: EntryId, deadline: Instant) -> Result<()> {
        let mut background = self.detach()?;
        while Instant::now() < deadline && self.show(id)?.summary.pending {
            if matches!(background.try_wait(), Ok(Some(_))) && self.claims.try_claim(DRAINING)?.is_some() {
                break;
            }
            std::thread::sleep(POLL);
        }
        // A long-lived caller would otherwise collect zombies.
        std::thread::spawn(move || background.wait());
        self.block_on(self.check_baseline(Some(id)))
    }

    fn detach(&self) -> Result<Child> {
        let mut command = Command::new(std::env::current_exe().or_host("find arh itself")?);
        command.arg("-C").arg(&self.ledger.challenge().root).arg(DRAIN_VERB).env_remove("ARH_SERVER");
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command.spawn().or_host("start the background work")?)
    }
}
