//! What an audit says, in a shape that can be shown without knowing the checks.

use std::fmt::Display;

use arh_contract::Fault;
use arh_contract::text::printable;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Depth {
    /// Pasted code and opaque tables. Nothing is built or run.
    Sources,
    /// As `Quick`, with the inputs scaled to the corpus.
    Gate,
    /// Every check, on fewer and smaller inputs.
    Quick,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Check {
    Tails,
    Scale,
    Unrelated,
    Determinism,
    Changed,
    /// The checks that run the codec could not all be made.
    Unfinished,
    PastedCode,
    OpaqueTable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub depth: Depth,
    /// The entry that it was compared with.
    pub beside: Option<u64>,
    pub findings: Vec<Finding>,
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub check: Check,
    /// The same for the same fault in any codec, such as `tails/empty`.
    pub key: String,
    pub message: String,
    /// False when the codec beside it has this fault too.
    pub new: bool,
}

/// A table and its notes. All of it is plain text, and some is the submitter's: escape it for a page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    pub title: String,
    pub columns: Vec<String>,
    /// Each has a cell for every column. There may be none.
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

impl Report {
    /// The findings that hold an entry.
    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.new)
    }
}

/// One check's share of a report.
pub(crate) struct Part {
    check: Check,
    pub section: Section,
    pub findings: Vec<Finding>,
}

impl Part {
    pub fn new(check: Check, title: &str, columns: &[&str]) -> Self {
        let columns = columns.iter().map(ToString::to_string).collect();
        let section = Section { title: title.into(), columns, rows: Vec::new(), notes: Vec::new() };
        Self { check, section, findings: Vec::new() }
    }

    /// Stands for the checks that `fault` cut short. It is always new, since nothing has cleared the codec.
    pub fn unfinished(key: &str, fault: &Fault) -> Self {
        let mut part = Self::new(Check::Unfinished, "Unfinished", &[]);
        part.note("The checks that this report leaves out were not made to their end.");
        part.find(key, true, fault.detail());
        part
    }

    pub fn check(&self) -> Check {
        self.check
    }

    /// Cells past the last column are dropped, so a table can leave out the codec beside when there is none.
    pub fn row(&mut self, cells: &[&dyn Display]) {
        self.section.rows.push(cells.iter().take(self.section.columns.len()).map(one_line).collect());
    }

    pub fn note(&mut self, note: impl Display) {
        self.section.notes.push(one_line(note));
    }

    pub fn find(&mut self, key: impl Display, new: bool, message: impl Display) {
        let key = one_line(format_args!("{}/{key}", self.check));
        self.findings.push(Finding { check: self.check, key, message: one_line(message), new });
    }
}

/// A share, never rounded to none or to all.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    match (100 * part).checked_div(whole) {
        None => "100%".into(),
        Some(0) if part > 0 => "<1%".into(),
        Some(percent) => format!("{}%", percent.min(100)),
    }
}

fn one_line(text: impl Display) -> String {
    printable(&text.to_string()).replace(['\n', '\t'], " ")
}
