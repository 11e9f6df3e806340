//! The time that the codecs' runs in one audit may take together.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use arh_contract::config::Limits;
use arh_contract::{Fault, FaultKind};

/// A score takes at most two, which leaves the audit four.
const WALL_CAPS_A_JOB: u64 = 6;
const SHORTEST_JOB_S: u64 = 15;
/// For starting and stopping a run that goes to its cap.
const MARGIN: Duration = Duration::from_secs(1);

/// How long the programs may work or sleep in one job of the gate: in its score and in its audit.
///
/// Builds have their own cap, and time spent waiting for a slot or a core is the host's.
pub fn job_deadline(limits: &Limits) -> Duration {
    Duration::from_secs((WALL_CAPS_A_JOB * limits.wall_s).max(SHORTEST_JOB_S))
}

/// Each run's own time is added up, so the verdict is the same on any number of cores.
pub struct Deadline {
    allowed: Duration,
    spent: Mutex<Duration>,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { allowed, spent: Mutex::default() }
    }

    pub fn time_left(&self) -> Duration {
        self.allowed.saturating_sub(*self.spent.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn spend(&self, time: Duration) {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner) += time;
    }

    /// The longest wall cap under which both sides of a round trip end in time.
    pub fn max_wall_s(&self) -> Result<u64, Fault> {
        match self.time_left().saturating_sub(MARGIN).as_secs() / 2 {
            0 => Err(self.missed()),
            wall_s => Ok(wall_s),
        }
    }

    pub fn missed(&self) -> Fault {
        let detail = format!(
            "the audit is unfinished: its runs used up the {} s that the job had left, so make the codec faster on \
             other inputs, or ask the owner to run `arh audit`",
            self.allowed.as_secs()
        );
        Fault::new(FaultKind::CompressTimeout, detail)
    }
}
