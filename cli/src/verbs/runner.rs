use std::num::NonZeroUsize;

use arh_contract::OrHost;

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::ui::logging::Logging;

#[derive(clap::Args)]
pub struct Options {
    /// The server's database, as postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", env = "ARH_DATABASE_URL", hide_env_values = true)]
    database_url: String,
    /// How many jobs to run at a time [default: as many as the cores and the memory hold]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    logging: Logging,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    options.logging.start();
    let challenge = context.challenge()?;
    let shutdown = crate::ui::drain_on_signal()?;
    let jobs = options.jobs.map(usize::from);
    let runtime = tokio::runtime::Runtime::new().or_host("start a runtime")?;
    let ended = runtime.block_on(arh_fleet::run(challenge, &options.database_url, jobs, shutdown));
    // A check that was cut short may still be downloading.
    runtime.shutdown_background();
    ended?;
    context.ui.answer(&serde_json::json!({"drained": true}), |_| "Drained.".into());
    Ok(Exit::Good)
}
