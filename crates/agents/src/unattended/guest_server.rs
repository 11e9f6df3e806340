//! Serves the local history to one agent, on loopback. The agent is then a participant, as on any server.

use std::net::{Ipv4Addr, TcpListener};
use std::time::{Duration, Instant};

use arh_api::{Caller, Result, Role};
use arh_contract::OrHost;
use arh_contract::digest::sha256;
use arh_engine::Challenge;
use arh_fleet::local::drain_in_background;
use arh_ledger::{Ledger, new_secret};
use arh_server::{Guest, Site};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::plan::Server;

/// The process that works through the queue may have been killed.
const CHECK_EVERY: Duration = Duration::from_secs(10);

/// Its token is in no history, and ends with it.
pub struct GuestServer {
    pub address: Server,
    ledger: Ledger,
    runtime: Runtime,
}

impl GuestServer {
    pub fn start(challenge: Challenge, author: &str) -> Result<Self> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().or_host("start a runtime")?;
        let ledger = runtime.block_on(Ledger::open(challenge))?;
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)
        };
        let listener = listen().or_host("listen on loopback")?;
        let url = format!("http://{}", listener.local_addr().or_host("listen on loopback")?);

        let token = new_secret()?;
        let caller = Caller { name: author.into(), role: Role::Agent };
        let site = Site::for_guest(Guest { token_hash: sha256(token.as_bytes()), caller });
        let (checked, last_check) = watch::channel(Instant::now());
        runtime.spawn(arh_server::serve(ledger.clone(), listener, site, last_check, std::future::pending()));
        runtime.spawn(keep_queue_moving(ledger.clone(), checked));
        Ok(Self { address: Server { url, token: Some(token) }, ledger, runtime })
    }
}

impl Drop for GuestServer {
    fn drop(&mut self) {
        self.runtime.block_on(async {
            // An entry may have come just now.
            let _ = start_work(&self.ledger).await;
            self.ledger.close().await;
        });
    }
}

async fn keep_queue_moving(ledger: Ledger, checked: watch::Sender<Instant>) {
    let mut commits = ledger.commits();
    loop {
        if start_work(&ledger).await.is_ok() {
            checked.send_replace(Instant::now());
        }
        let _ = tokio::time::timeout(CHECK_EVERY, commits.changed()).await;
    }
}

/// The work is done outside the turn, so it outlasts the agent's commands.
async fn start_work(ledger: &Ledger) -> Result<()> {
    if ledger.queue().await?.is_empty() {
        return Ok(());
    }
    drain_in_background(ledger.challenge())
}
