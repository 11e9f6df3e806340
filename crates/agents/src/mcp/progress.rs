//! Tells a client that a long call is alive, so that it does not give up.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;

const FIRST_AFTER: Duration = Duration::from_secs(1);
const EVERY: Duration = Duration::from_secs(5);

/// Reports the seconds that have passed, if the call asked for progress.
pub async fn report_progress(call: RequestContext<RoleServer>, tool: String) -> Infallible {
    let Some(token) = call.meta.get_progress_token() else { return std::future::pending().await };
    let started = Instant::now();
    tokio::time::sleep(FIRST_AFTER).await;
    loop {
        let seconds = started.elapsed().as_secs();
        let progress = ProgressNotificationParam::new(token.clone(), seconds as f64);
        // A client that has gone is noticed where its requests are read.
        let _ = call
            .peer
            .notify_progress(progress.with_message(format!("`{tool}` has worked for {seconds} s")))
            .await;
        tokio::time::sleep(EVERY).await;
    }
}
