//! Work that goes on without its caller, in a process of its own.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use arh_api::Result;
use arh_contract::OrHost;
use arh_engine::Challenge;

use super::claims::{Claim, Claims};

/// The hidden verb with which `arh` works through the queue in the background.
pub const DRAIN_VERB: &str = "drain";
const DRAINING: &str = "draining";
const NEXT_TO_DRAIN: &str = "next-to-drain";

pub struct Process(Child);

pub fn start(challenge: &Challenge) -> Result<Process> {
    let mut command = Command::new(std::env::current_exe().or_host("find arh itself")?);
    command.arg("-C").arg(&challenge.root).arg(DRAIN_VERB).env_remove("ARH_SERVER");
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(Process(command.spawn().or_host("start the background work")?))
}

/// Starts a process that works until the queue is empty, and does not wait for it.
pub fn drain_in_background(challenge: &Challenge) -> Result<()> {
    start(challenge).map(Process::detach)
}

impl Process {
    pub fn has_ended(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(Some(_)))
    }

    /// A long-lived caller would otherwise collect zombies.
    pub fn detach(mut self) {
        std::thread::spawn(move || self.0.wait());
    }
}

/// However often agents poll, one process drains, and one waits to see what came as the first was leaving.
pub struct Turn {
    _draining: Claim,
}

impl Turn {
    /// `None` if another process is waiting for it already.
    pub async fn take(claims: &Claims, poll: Duration) -> Result<Option<Self>> {
        let Some(_next) = claims.try_claim(NEXT_TO_DRAIN)? else { return Ok(None) };
        loop {
            match claims.try_claim(DRAINING)? {
                Some(claim) => return Ok(Some(Self { _draining: claim })),
                None => tokio::time::sleep(poll).await,
            }
        }
    }

    pub fn is_taken(claims: &Claims) -> Result<bool> {
        Ok(claims.try_claim(DRAINING)?.is_none())
    }
}
