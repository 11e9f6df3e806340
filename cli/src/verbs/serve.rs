use std::time::{Duration, Instant};

use arh_contract::OrHost;
use arh_engine::Challenge;
use arh_fleet::{DEFAULT_LEASE_S, SHORTEST_LEASE_S, Settings};
use arh_ledger::Ledger;
use arh_server::{PublicUrl, Site};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::{oneshot, watch};

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::ui::logging::Logging;

#[derive(clap::Args)]
pub struct Options {
    /// The address and port; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8000")]
    listen: String,
    /// Where a proxy offers the server, such as https://contest.example
    #[arg(long, value_name = "URL", env = "ARH_PUBLIC_URL")]
    public_url: Option<PublicUrl>,
    /// In a container: the host's address that the port is published on
    #[arg(long, value_name = "ADDR")]
    published_on: Option<String>,
    #[command(flatten)]
    database: Database,
    /// How many jobs the server runs itself [default: as many as the machine holds; 0 with --database-url]
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    /// How long a runner may be silent before its jobs go to others
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_LEASE_S)]
    #[arg(value_parser = clap::value_parser!(u64).range(SHORTEST_LEASE_S..=86_400))]
    lease: u64,
    #[command(flatten)]
    logging: Logging,
}

#[derive(clap::Args)]
pub struct Database {
    /// Keep the history in PostgreSQL, as postgres://USER:PASSWORD@HOST/NAME, and not in .arh/
    #[arg(long = "database-url", value_name = "URL", global = true)]
    #[arg(env = "ARH_DATABASE_URL", hide_env_values = true)]
    pub url: Option<String>,
}

impl Database {
    /// Runs `work` on the challenge's ledger. An empty database is given one first.
    pub fn with_ledger(
        &self,
        context: &Context,
        work: impl AsyncFnOnce(&Ledger) -> Result<(), Stop>,
    ) -> Result<Exit, Stop> {
        let open_shared = async |challenge, url: &str| {
            let (ledger, news) = Ledger::open_shared(challenge, url).await?;
            news.iter().for_each(|news| context.ui.note(news));
            Ok(ledger)
        };
        self.work_on(context, open_shared, work)
    }

    /// The same, but an empty database is refused.
    pub fn with_existing_ledger(
        &self,
        context: &Context,
        work: impl AsyncFnOnce(&Ledger) -> Result<(), Stop>,
    ) -> Result<Exit, Stop> {
        if self.url.is_none()
            && context.server()?.is_some()
            && !Ledger::exists(&context.challenge_or_default()?)
        {
            return Err(Stop::usage("this is done on the server's own machine, in its challenge's folder"));
        }
        self.work_on(context, async |challenge, url| Ledger::open_in(challenge, url).await, work)
    }

    fn work_on(
        &self,
        context: &Context,
        open_in_database: impl AsyncFnOnce(Challenge, &str) -> arh_api::Result<Ledger>,
        work: impl AsyncFnOnce(&Ledger) -> Result<(), Stop>,
    ) -> Result<Exit, Stop> {
        let challenge = context.challenge()?;
        Runtime::new().or_host("start a runtime")?.block_on(async {
            let ledger = match &self.url {
                Some(url) => open_in_database(challenge, url).await?,
                None => Ledger::open(challenge).await?,
            };
            let done = work(&ledger).await;
            ledger.close().await;
            done.map(|()| Exit::Good)
        })
    }
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let Options { listen, public_url, published_on, database, jobs, lease, logging } = options;
    logging.start();
    let settings = Settings { database_url: database.url.clone(), jobs, lease: Duration::from_secs(lease) };
    database.with_ledger(context, async |ledger| {
        let cannot_listen = |error| Stop::usage(format!("cannot listen on {listen}: {error}; see --listen"));
        let listener = TcpListener::bind(&listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().or_host("listen")?.to_string();
        let site = Site::new(published_on.as_ref().unwrap_or(&address), public_url);
        let url = format!("http://{address}");
        let shutdown = crate::ui::drain_on_signal()?;
        context.ui.note(&format!("listening on {url}"));
        if context.ui.json {
            context.ui.answer(&serde_json::json!({"url": url}), |_| String::new());
        }

        // It answers until the last job is done, so that those who wait get their verdicts.
        let (drained, when_drained) = oneshot::channel::<()>();
        let (passed, last_pass) = watch::channel(Instant::now());
        let serving =
            arh_server::serve(ledger.clone(), listener, site, last_pass, async { _ = when_drained.await });
        let working = async {
            let _drained = drained;
            arh_fleet::dispatch(ledger.clone(), settings, passed, shutdown).await
        };
        let (served, worked) = tokio::join!(serving, working);
        served.or_host("serve")?;
        Ok(worked?)
    })
}
