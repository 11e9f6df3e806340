//! The log of `serve` and `runner`, on stderr.

use std::fmt;

use arh_contract::text::printable;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// The start of the name of each of our crates.
const OUR_CRATES: &str = "arh";

#[derive(clap::Args)]
pub struct Logging {
    /// What to log, such as `arh=debug` for every request, or `arh=info,sqlx=debug` [default: arh=info]
    #[arg(long = "log", value_name = "FILTER", env = "ARH_LOG")]
    filter: Option<Targets>,
}

impl Logging {
    pub fn start(self) {
        let filter = self.filter.unwrap_or_else(|| Targets::new().with_target(OUR_CRATES, Level::INFO));
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            // It would report a closed stderr on stderr, and panic.
            .log_internal_errors(false)
            .event_format(PlainLine);
        tracing_subscriber::registry().with(filter).with(lines).init();
    }
}

struct PlainLine;

impl<S, N> FormatEvent<S, N> for PlainLine
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, context: &FmtContext<S, N>, mut line: Writer, event: &Event) -> fmt::Result {
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        let target = event.metadata().target();
        let source = if target.starts_with(OUR_CRATES) { OUR_CRATES } else { target };
        // Further lines are indented, so that a user's text cannot pass for a message.
        writeln!(line, "{source}: {}", printable(&message).replace('\n', "\n    "))
    }
}
