//! The tools' arguments. Their comments are what an agent reads.

use std::path::PathBuf;

use arh_api::{EntryId, Status};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use strum::VariantNames;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// Only entries with this text in their note or author, in any case.
    pub grep: Option<String>,
    #[schemars(with = "Option<String>", extend("examples" = Status::VARIANTS))]
    pub status: Option<Status>,
    pub author: Option<String>,
    /// Only entries older than this id, to page back.
    pub before: Option<EntryId>,
    /// How many; 50 by default.
    pub limit: Option<u64>,
    /// In place of the filters: the entries that nothing beats on both size and CPU time.
    #[serde(default)]
    pub frontier: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    pub id: EntryId,
    /// Also give its diff against its base.
    #[serde(default)]
    pub diff: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sources {
    /// The incumbent by default.
    pub id: Option<EntryId>,
    /// Only the files whose path starts with this, such as `src/common/model.c`.
    pub path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Change {
    /// A unified diff against the base, with paths such as `src/common/model.c`.
    pub diff: Option<String>,
    /// In place of a diff: a folder shaped like `src/`, from the challenge's folder. With neither, `src` itself.
    pub src: Option<PathBuf>,
    /// The entry that it builds on. By default the one that `arh checkout` recorded in the folder, else the incumbent.
    pub base: Option<EntryId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Try {
    #[serde(flatten)]
    pub change: Change,
    /// The prefixes' lengths; 100000, 1000000 and 3000000 by default.
    #[serde(default)]
    pub bytes: Vec<std::num::NonZeroU64>,
    /// A sweep over macros that the sources guard with #ifndef, each as `NAME=a,b,c`.
    #[serde(default)]
    pub defines: Vec<String>,
    /// Skip the decompressor, and spread the runs over the cores.
    #[serde(default)]
    pub compress_only: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Submit {
    #[serde(flatten)]
    pub change: Change,
    /// The idea, in a sentence or two, so that nobody tries it twice.
    pub note: String,
    /// How long to wait for the verdict; 45 by default.
    pub timeout_s: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub id: EntryId,
    /// 45 by default.
    pub timeout_s: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    pub id: EntryId,
}
