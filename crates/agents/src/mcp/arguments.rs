//! The tools' arguments. Their comments are what an agent reads.
//!
//! Flags and lists are options too, so that the schemas allow null.

use std::path::PathBuf;

use arh_api::{EntryId, Status};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use strum::VariantNames;

#[derive(Deserialize, JsonSchema)]
pub struct Rules {
    /// Where to go on, as the last answer said.
    pub offset: Option<usize>,
}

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
    pub frontier: Option<bool>,
    /// How many of the entries to skip, as the last answer said.
    pub offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    pub id: EntryId,
    /// Also give its diff against its base.
    pub diff: Option<bool>,
    /// Give only this field, such as `audit` or `detail`, as text and uncut.
    pub field: Option<String>,
    /// Where to go on in the diff or the field, as the last answer said.
    pub offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sources {
    /// By default the entry that `arh checkout` put in `src`, if nothing was submitted from there since; else the incumbent.
    pub id: Option<EntryId>,
    /// Only the files whose path starts with this, such as `src/common/model.c`.
    pub path: Option<String>,
    /// Where to go on, as the last answer said.
    pub offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Change {
    /// A unified diff against the base, with paths such as `src/common/model.c`. Write a byte that is not UTF-8 as
    /// `sources` does, such as ⟦E9⟧.
    pub diff: Option<String>,
    /// In place of a diff: a folder shaped like `src/`, from the challenge's folder. With neither, `src` itself.
    pub src: Option<PathBuf>,
    /// The entry that it builds on. By default, for a diff, the one that `sources` gives; for a folder, the one last
    /// checked out to it or submitted from it.
    pub base: Option<EntryId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Try {
    #[serde(flatten)]
    pub change: Change,
    /// The prefixes' lengths; 100000, 1000000 and 3000000 by default, or last all of a small corpus.
    pub bytes: Option<Vec<std::num::NonZeroU64>>,
    /// A sweep over macros that the sources guard with #ifndef, each as `NAME=a,b,c`.
    pub defines: Option<Vec<String>>,
    /// Change one macro at a time, and do not combine them.
    pub each: Option<bool>,
    /// The entry to compare with; the incumbent by default.
    pub beside: Option<EntryId>,
    /// Skip the decompressor, and spread the runs over the cores.
    pub compress_only: Option<bool>,
    /// Build with checks that stop a program at its first undefined behaviour, and name the line.
    pub check: Option<bool>,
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
