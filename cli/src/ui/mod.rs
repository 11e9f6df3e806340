//! All that arh prints. Answers go to stdout, as text or as one JSON document; the rest goes to stderr.

pub mod audit;
pub mod compare;
mod drain;
pub mod entry;
pub mod explanation;
mod interrupt;
pub mod logging;
mod progress;
pub mod result;
pub mod revocation;
pub mod standings;
pub mod table;
pub mod trial;
pub mod tuning;
pub mod turns;

use std::io::{IsTerminal, Write};

use arh_contract::text::printable;
use serde::Serialize;

pub use drain::drain_on_signal;
pub use interrupt::{DelayedExit, exit_cleanly_on_signals};
pub use progress::Progress;

#[derive(Clone)]
pub struct Ui {
    pub json: bool,
    pub progress: Progress,
}

impl Ui {
    pub fn new(json: bool) -> Self {
        Self { json, progress: Progress::new() }
    }

    pub fn answer<T: Serialize>(&self, document: &T, text: impl FnOnce(&T) -> String) {
        self.progress.clear();
        let shown = match self.json {
            true => serde_json::to_string_pretty(document).expect("arh's documents have only string keys"),
            false => printable(text(document).trim_end_matches('\n')),
        };
        // A reader that has left, such as `head`, is no error.
        let _ = writeln!(std::io::stdout(), "{shown}");
    }

    /// Exact bytes for a pipe or a file; for a terminal, only what it would show and not obey.
    pub fn file(&self, bytes: &[u8]) {
        self.progress.clear();
        let mut stdout = std::io::stdout();
        let _ = match stdout.is_terminal() {
            true => stdout.write_all(printable(&String::from_utf8_lossy(bytes)).as_bytes()),
            false => stdout.write_all(bytes),
        };
    }

    pub fn note(&self, message: &str) {
        self.progress.clear();
        self.note_midway(message);
    }

    /// As [`Self::note`], while the work goes on.
    pub fn note_midway(&self, message: &str) {
        self.progress.around(|| _ = writeln!(std::io::stderr(), "arh: {}", printable(message)));
    }

    pub fn complain(&self, message: &str) {
        self.note(message);
        if self.json {
            self.answer(&serde_json::json!({"error": message}), |_| String::new());
        }
    }
}
