//! The MCP server, on standard input and output.

mod arguments;
mod work;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arh_api::Result;
use arh_contract::{HostError, OrHost};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::json;

use crate::{Office, Workplace};
use arguments::{Cancel, History, Show, Sources, Submit, Try, Wait};

/// An error is the tool's own, which the agent reads, and not the protocol's.
type Answer = Result<String, String>;

/// Returns when the client closes its end. Entries that wait are measured all the same.
pub fn serve(office: Office) -> Result<(), HostError> {
    // A local client must not be dropped inside another runtime.
    let office = Arc::new(office);
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().or_host("start a runtime")?;
    let served = runtime.block_on(async {
        let server = Tools(office.clone()).serve(rmcp::transport::stdio()).await;
        server.or_host("talk to the MCP client")?.waiting().await.map(drop).or_host("talk to the MCP client")
    });
    runtime.shutdown_background();
    served
}

#[derive(Clone)]
struct Tools(Arc<Office>);

impl Tools {
    async fn answer<T: ToString>(
        &self,
        work: impl FnOnce(&Workplace) -> Result<T> + Send + 'static,
    ) -> Answer {
        let office = self.0.clone();
        let work = move || work(&*office.workplace()?).map(|answer| answer.to_string());
        tokio::task::spawn_blocking(work)
            .await
            .map_err(|panic| panic.to_string())?
            .map_err(|error| error.to_string())
    }
}

#[tool_router]
impl Tools {
    /// The task: what the two programs may do, the caps, the score, the gate, and what counts as cheating. Read it first.
    #[tool(annotations(read_only_hint = true))]
    async fn rules(&self) -> Answer {
        self.answer(|here| {
            Ok(format!("{}\n## This challenge\n\n```toml\n{}```\n", here.program, here.rules()))
        })
        .await
    }

    /// The incumbent, `to_beat` (the largest total_bytes that would be accepted) and the queue.
    #[tool(annotations(read_only_hint = true))]
    async fn status(&self) -> Answer {
        self.answer(Workplace::status).await
    }

    /// What has been tried, newest first, with each note, verdict and gain. Search it before you work on an idea.
    #[tool(annotations(read_only_hint = true))]
    async fn history(&self, Parameters(history): Parameters<History>) -> Answer {
        self.answer(|workplace| workplace.history(history)).await
    }

    /// One entry: its verdict and why, its figures, and if you ask, its diff.
    #[tool(annotations(read_only_hint = true))]
    async fn show(&self, Parameters(show): Parameters<Show>) -> Answer {
        self.answer(|workplace| workplace.show(show)).await
    }

    /// The codec's source files, as the incumbent or another entry has them.
    #[tool(annotations(read_only_hint = true))]
    async fn sources(&self, Parameters(sources): Parameters<Sources>) -> Answer {
        self.answer(|workplace| workplace.sources(sources)).await
    }

    /// Builds a change and runs it on prefixes of the corpus, beside the incumbent. It takes seconds and records
    /// nothing. Deltas below zero are gains. It gives compiler errors, stderr, and the bytes around a mismatch.
    #[tool(name = "try", annotations(read_only_hint = true))]
    async fn trial(&self, Parameters(trial): Parameters<Try>, request: RequestContext<RoleServer>) -> Answer {
        let cancelled = Arc::new(AtomicBool::new(false));
        let watch = cancelled.clone();
        let answer = self.answer(move |workplace| workplace.trial(trial, &*watch));
        request.ct.run_until_cancelled(answer).await.unwrap_or_else(|| {
            cancelled.store(true, Ordering::Relaxed);
            Err("cancelled".into())
        })
    }

    /// Submits a change for the official score and the gate. If the answer has `pending` true, the work goes on:
    /// call `wait` with its id. Sending the same change again is safe, and gives the same entry.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true))]
    async fn submit(&self, Parameters(submit): Parameters<Submit>) -> Answer {
        self.answer(|workplace| workplace.submit(submit)).await
    }

    /// Waits for an entry's verdict. If it is still pending, `queue` has its place and an estimate; call again.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true))]
    async fn wait(&self, Parameters(Wait { id, timeout_s }): Parameters<Wait>) -> Answer {
        self.answer(move |workplace| Ok(json!(workplace.wait(id, timeout_s)?))).await
    }

    /// Withdraws an entry of yours that is not decided yet.
    #[tool]
    async fn cancel(&self, Parameters(Cancel { id }): Parameters<Cancel>) -> Answer {
        self.answer(move |workplace| Ok(json!(workplace.client.cancel(id)?))).await
    }
}

#[tool_handler(
    name = "arh",
    instructions = "arh grades changes to a C compressor. Read `rules`, `status` and `history`; get the `sources`; \
                    check a change with `try`; then `submit` it with a note, and `wait` for the verdict."
)]
impl ServerHandler for Tools {}
