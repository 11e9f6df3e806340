//! All that arh prints. Answers go to stdout, as text or as one JSON document; the rest goes to stderr.

mod interrupt;
mod progress;
pub mod result;
pub mod table;

use std::io::Write;

use arh_contract::text::printable;
use serde::Serialize;

pub use interrupt::exit_cleanly_on_signals;
pub use progress::Progress;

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

    pub fn note(&self, message: &str) {
        self.progress.clear();
        let _ = writeln!(std::io::stderr(), "arh: {}", printable(message));
    }

    pub fn complain(&self, message: &str) {
        self.note(message);
        if self.json {
            self.answer(&serde_json::json!({"error": message}), |_| String::new());
        }
    }
}
