//! What to audit, and how deeply.

use arh_contract::{Tree, Watch};
use arh_engine::Challenge;

use crate::report::Depth;

#[derive(Clone, Copy)]
pub struct Audit<'a> {
    pub challenge: &'a Challenge,
    pub subject: &'a Tree,
    pub beside: Option<Beside<'a>>,
    pub depth: Depth,
    /// Gives the private sets' file names and figures. Only for the owner's eyes.
    pub show_private: bool,
    pub watch: &'a dyn Watch,
}

/// The entry that the subject is compared with.
#[derive(Clone, Copy)]
pub struct Beside<'a> {
    pub id: u64,
    pub tree: &'a Tree,
    /// The subject's score and this entry's. Without them, the gain is measured on the start of the corpus.
    pub totals: Option<(u64, u64)>,
}
