//! A runner: measures the entries of a history in PostgreSQL, and decides nothing.

use std::pin::pin;
use std::time::Duration;

use arh_api::{Error, Result};
use arh_engine::Challenge;
use arh_ledger::Ledger;
use arh_store::database_name;
use tokio::sync::watch;
use tokio::time::sleep;

use crate::handler::Handler;
use crate::host::check_host;
use crate::lane::Lane;
use crate::local::default_jobs;
use crate::notice::Notice;
use crate::queue::Queue;
use crate::slot;

const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_secs(1);

/// Works until `shutdown` or a change of the round's rules, and then finishes the jobs in hand.
pub async fn run(
    challenge: Challenge,
    database_url: &str,
    jobs: Option<usize>,
    shutdown: impl Future<Output = ()>,
) -> Result<()> {
    let jobs = jobs.map_or_else(|| default_jobs(&challenge), Ok)?;
    let mut shutdown = pin!(shutdown);
    let (ledger, queue) = tokio::select! {
        ready = get_ready(challenge, database_url) => ready?,
        () = &mut shutdown => return Ok(()),
    };
    let class = &ledger.challenge().config.runner.class;
    tracing::info!("taking jobs of class {class} from {}, {jobs} at a time", database_name(database_url)?);

    let (drain, draining) = watch::channel(false);
    let stopping = async {
        let ending = tokio::select! {
            () = shutdown => Ok(()),
            changed = follow_round(&ledger, &queue) => Err(changed),
        };
        drain.send_replace(true);
        ending
    };
    let handler = Handler { ledger: ledger.clone(), claims: None, draining };
    tokio::join!(stopping, slot::work(&queue, handler, jobs)).0
}

/// The rules come first, so that nothing is downloaded for the wrong challenge.
async fn get_ready(challenge: Challenge, url: &str) -> Result<(Ledger, Queue)> {
    let ledger = Ledger::connect(challenge, Some(url)).await?;
    let mut waiting = Notice::default();
    while ledger.head().await?.entries == 0 {
        waiting.set(Some(
            "this database has no history yet; waiting for `arh serve --database-url` to start it",
        ));
        sleep(PAUSE_BETWEEN_LOOKS).await;
    }
    check_rules(&ledger, &ledger.head().await?.fingerprint)?;
    check_host(ledger.challenge()).await?;
    Ok((ledger, Queue::open(Some(url)).await?))
}

fn check_rules(ledger: &Ledger, of_round: &str) -> Result<()> {
    let here = ledger.challenge().fingerprint();
    if here == of_round {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "the rules here (fingerprint {here:.12}) are not those of the current round ({of_round:.12}); give this \
         runner the server's autoresearch.toml and the server's version of arh"
    )))
}

/// Returns when the round's rules are no longer this runner's. An outage is for the slots to report.
async fn follow_round(ledger: &Ledger, queue: &Queue) -> Error {
    let lane = Lane::of_runner(ledger.challenge());
    let mut idle = Notice::default();
    loop {
        if let Ok(head) = ledger.head().await
            && let Err(changed) = check_rules(ledger, &head.fingerprint)
        {
            return changed;
        }
        let tasks = queue.tasks().await.unwrap_or_default();
        if let Some(task) = tasks.iter().find(|task| task.lane != lane) {
            idle.set(Some(lane.difference_from(&task.lane)));
        }
        sleep(PAUSE_BETWEEN_LOOKS).await;
    }
}
