//! Whether this host can run jobs.

use std::sync::{Mutex, PoisonError};

use arh_api::Result;
use arh_contract::{Failure, OrHost, Stage, Tree, Watch};
use arh_engine::{Challenge, Data};
use arh_harness::Variant;

use crate::notice::Notice;

/// Tries all that a job needs, and so fetches the corpus and the toolchain and builds libc ahead of the first.
pub async fn check_host(challenge: &Challenge) -> Result<()> {
    let challenge = challenge.clone();
    let stages = StageLog::default();
    let check = move || -> Result<(), Failure> {
        arh_sandbox::check_host()?;
        arh_sandbox::check_launch(&challenge.config.limits)?;
        arh_audit::check_named_paths(&challenge)?;
        challenge.dataset(&Data::Pinned, &stages)?;
        if challenge.config.held_out.is_some() {
            challenge.dataset(&Data::HeldOut, &stages)?;
        }
        let empty =
            ["compress", "decompress"].map(|side| (format!("{side}/main.c"), b"int main(void) {}\n".into()));
        let tree = Tree::new(empty.into(), u64::MAX).or_host("make a trial program")?;
        challenge.build(&tree, &Variant::default(), &stages).map(drop)
    };
    Ok(tokio::task::spawn_blocking(check).await.or_host("check this host")??)
}

#[derive(Default)]
struct StageLog(Mutex<Notice>);

impl Watch for StageLog {
    fn progress(&self, stage: Stage, _share: Option<f64>) {
        let is_slow = stage != Stage::Build;
        self.0.lock().unwrap_or_else(PoisonError::into_inner).set(is_slow.then_some(stage));
    }
}
