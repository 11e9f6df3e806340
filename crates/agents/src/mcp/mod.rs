//! The MCP server, on standard input and output.

mod answer;
mod arguments;
mod progress;
mod reading;
mod study;
mod work;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arh_api::Result;
use arh_client::Session;
use arh_contract::{HostError, OrHost, Watch};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use crate::SessionCache;
use crate::instructions::DefaultProgram;
use answer::Answer;
use arguments::{Cancel, History, Rules, Show, Sources, Submit, Try, Wait};
use progress::report_progress;
use study::{Explain, Tune};

/// An error is the tool's own, which the agent reads, and not the protocol's.
type Reply = Result<Answer, Answer>;

/// Returns when the client closes its end. Entries that wait are measured all the same.
///
/// `default_program` is for a challenge that has no PROGRAM.md.
pub fn serve(sessions: SessionCache, default_program: DefaultProgram) -> Result<(), HostError> {
    // A local client must not be dropped inside another runtime.
    let sessions = Arc::new(sessions);
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().or_host("start a runtime")?;
    let served = runtime.block_on(async {
        let tools = Tools { sessions: sessions.clone(), default_program };
        let server = tools.serve(rmcp::transport::stdio()).await.or_host("talk to the MCP client")?;
        server.waiting().await.map(drop).or_host("talk to the MCP client")
    });
    runtime.shutdown_background();
    served
}

#[derive(Clone)]
struct Tools {
    sessions: Arc<SessionCache>,
    default_program: DefaultProgram,
}

impl Tools {
    async fn reply(&self, work: impl FnOnce(&SessionCache) -> Result<Answer> + Send + 'static) -> Reply {
        let sessions = self.sessions.clone();
        let done = tokio::task::spawn_blocking(move || work(&sessions)).await.map_err(Answer::error)?;
        done.map_err(Answer::error)
    }

    /// For work that runs programs, which end when the client cancels its request.
    async fn reply_unless_cancelled(
        &self,
        request: RequestContext<RoleServer>,
        work: impl FnOnce(&Session, &dyn Watch) -> Result<Answer> + Send + 'static,
    ) -> Reply {
        let cancelled = Arc::new(AtomicBool::new(false));
        let watch = cancelled.clone();
        let reply = self.reply(move |sessions| work(&*sessions.with_current_rules()?, &*watch));
        request.ct.run_until_cancelled(reply).await.unwrap_or_else(|| {
            cancelled.store(true, Ordering::Relaxed);
            Err(Answer::error("cancelled"))
        })
    }
}

#[tool_router]
impl Tools {
    /// The task: what the two programs may do, the caps, the score, the gate, and what counts as cheating. Read it first.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn rules(&self, Parameters(rules): Parameters<Rules>) -> Reply {
        let program = self.default_program;
        self.reply(move |sessions| reading::rules(&*sessions.with_current_rules()?, program, rules)).await
    }

    /// The incumbent, `to_beat` (the largest score that would be accepted) and the queue.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn status(&self) -> Reply {
        self.reply(|sessions| work::status(&*sessions.get()?)).await
    }

    /// What has been tried, newest first, with each note, verdict and gain. Search it before you work on an idea.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn history(&self, Parameters(history): Parameters<History>) -> Reply {
        self.reply(|sessions| reading::history(&*sessions.get()?, history)).await
    }

    /// One entry: its verdict and why, its figures, and if you ask, its diff.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn show(&self, Parameters(show): Parameters<Show>) -> Reply {
        self.reply(|sessions| reading::show(&*sessions.get()?, show)).await
    }

    /// The codec's source files. By default they are those that a diff without a `base` is applied to.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn sources(&self, Parameters(sources): Parameters<Sources>) -> Reply {
        self.reply(|sessions| reading::sources(&*sessions.get()?, sources)).await
    }

    /// Builds a change and runs it on prefixes of the corpus, beside the incumbent. It takes seconds and records
    /// nothing. Deltas below zero are gains. It gives compiler errors, stderr, a crash's source line, and the bytes
    /// around a mismatch.
    #[tool(name = "try", annotations(read_only_hint = true, open_world_hint = false))]
    async fn trial(&self, Parameters(trial): Parameters<Try>, request: RequestContext<RoleServer>) -> Reply {
        self.reply_unless_cancelled(request, |session, watch| work::trial(session, trial, watch)).await
    }

    /// Where the archive's bytes go: ranked tables by file, column, JSON key, kind of line or kind of token, each row
    /// with its change against the incumbent. Call it before you choose what to model. It records nothing.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn explain(
        &self,
        Parameters(explain): Parameters<Explain>,
        request: RequestContext<RoleServer>,
    ) -> Reply {
        self.reply_unless_cancelled(request, |session, watch| study::explain(session, explain, watch)).await
    }

    /// Searches the constants that a folder's sources mark as in `#define NAME 12 /* tune 4..20 */`, within the speed
    /// floors, and writes the best values to the folder. It submits nothing.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn tune(&self, Parameters(tune): Parameters<Tune>, request: RequestContext<RoleServer>) -> Reply {
        self.reply_unless_cancelled(request, |session, watch| study::tune(session, tune, watch)).await
    }

    /// Submits a change for the official score and the gate. If the answer has `pending` true, the work goes on:
    /// call `wait` with its id. Sending the same change again is safe, and gives the same entry.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    async fn submit(&self, Parameters(submit): Parameters<Submit>) -> Reply {
        self.reply(|sessions| work::submit(&*sessions.with_current_rules()?, submit)).await
    }

    /// Waits for an entry's verdict. If it is still pending, `queue` has its place and an estimate; call again.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    async fn wait(&self, Parameters(wait): Parameters<Wait>) -> Reply {
        self.reply(|sessions| work::wait(&*sessions.get()?, wait)).await
    }

    /// Withdraws an entry of yours that is not decided yet.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn cancel(&self, Parameters(Cancel { id }): Parameters<Cancel>) -> Reply {
        self.reply(move |sessions| Ok(Answer::entry(&sessions.get()?.client.cancel(id)?))).await
    }
}

#[tool_handler(
    name = "arh",
    instructions = "arh grades changes to a C compressor. Read `rules`, `status` and `history`; get the `sources`; \
                    check a change with `try`; then `submit` it with a note, and `wait` for the verdict."
)]
impl ServerHandler for Tools {
    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // Some clients send null for each argument that they leave out.
        if let Some(arguments) = &mut request.arguments {
            arguments.retain(|_, value| !value.is_null());
        }
        let progress = report_progress(context.clone(), request.name.to_string());
        let router = Self::tool_router();
        tokio::select! {
            answer = router.call(ToolCallContext::new(self, request, context)) => answer,
            never = progress => match never {},
        }
    }
}
