//! The `[audit]` table of autoresearch.toml. Its paths are relative to the challenge's folder.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    /// Hold an entry that has a finding which its base did not have.
    pub gate: bool,
    /// Folders of unrelated data, by category. With none, files from the toolchain serve.
    pub unrelated: BTreeMap<String, PathBuf>,
    /// More such folders, of which a report gives only pass or fail.
    pub private: BTreeMap<String, PathBuf>,
    /// A folder of pieces of the file that the corpus was cut from. They are private too.
    pub rest: Option<PathBuf>,
    /// The codec is for one kind of data, so a larger archive of an unrelated file is no finding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_harm: bool,
    /// How much larger than the other codec's an unrelated file's archive may be.
    pub max_harm_percent: u32,
    /// Files or folders of code that entries must not copy.
    pub references: Vec<PathBuf>,
    pub max_pasted_tokens: u64,
    /// Of literal tables and embedded files together.
    pub max_table_bytes: u64,
}

impl Default for Audit {
    fn default() -> Self {
        Self {
            gate: false,
            unrelated: BTreeMap::new(),
            private: BTreeMap::new(),
            rest: None,
            allow_harm: false,
            max_harm_percent: 20,
            references: Vec::new(),
            max_pasted_tokens: 200,
            max_table_bytes: 16_384,
        }
    }
}
