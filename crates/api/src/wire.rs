//! The bodies that only HTTP needs. The rest are the ledger's own types.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use arh_contract::Tree;
use arh_contract::config::CorpusPin;
use arh_gate::EntryId;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::types::{Content, ReviewDecision, SubmitRequest};

/// The most entries in one answer.
pub const MAX_PAGE: u64 = 500;
/// Under the minute after which proxies give up.
pub const MAX_WAIT_S: f64 = 50.0;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// What went wrong, and what to change.
    pub error: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, format = Byte)]
pub struct Base64(Vec<u8>);

impl TryFrom<String> for Base64 {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        BASE64_STANDARD.decode(text).map(Self).map_err(|error| format!("not base64: {error}"))
    }
}

impl From<Base64> for String {
    fn from(bytes: Base64) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

/// Contents by their paths from `src/`.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Files(BTreeMap<String, Base64>);

impl Files {
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Self {
        Self(files.into_iter().map(|(path, content)| (path, Base64(content))).collect())
    }

    fn contents(self) -> BTreeMap<String, Vec<u8>> {
        self.0.into_iter().map(|(path, content)| (path, content.0)).collect()
    }

    pub fn into_tree(self, max_bytes: u64) -> Result<Tree> {
        Tree::new(self.contents(), max_bytes).map_err(|error| Error::Usage(error.to_string()))
    }
}

/// Has exactly one of `diff`, `diff_base64`, `files` and `unreadable`.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewEntry {
    /// A unified diff against the base.
    diff: Option<String>,
    /// The same, for a diff that is not UTF-8.
    diff_base64: Option<Base64>,
    /// A whole tree.
    files: Option<Files>,
    /// Why a folder could not be taken as a tree. It is recorded as refused.
    unreadable: Option<String>,
    /// The idea, for the history.
    #[serde(default)]
    note: String,
    /// The entry that it builds on; the incumbent by default.
    base: Option<EntryId>,
}

impl From<SubmitRequest> for NewEntry {
    fn from(SubmitRequest { content, note, base }: SubmitRequest) -> Self {
        let rest = Self { note, base, ..Self::default() };
        match content {
            Content::Diff(diff) => Self { diff_base64: Some(Base64(diff)), ..rest },
            Content::Files(files) => Self { files: Some(Files::new(files)), ..rest },
            Content::Unreadable(reason) => Self { unreadable: Some(reason), ..rest },
        }
    }
}

impl TryFrom<NewEntry> for SubmitRequest {
    type Error = Error;

    fn try_from(entry: NewEntry) -> Result<Self> {
        let content = match (entry.diff, entry.diff_base64, entry.files, entry.unreadable) {
            (Some(diff), None, None, None) => Content::Diff(diff.into()),
            (None, Some(diff), None, None) => Content::Diff(diff.0),
            (None, None, Some(files), None) => Content::Files(files.contents()),
            (None, None, None, Some(reason)) => Content::Unreadable(reason),
            _ => return Err(Error::Usage("send exactly one of `diff`, `diff_base64` and `files`".into())),
        };
        Ok(Self { content, note: entry.note, base: entry.base })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub verdict: ReviewDecision,
    pub reason: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Reinstatement {
    #[serde(default)]
    pub reason: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRound {
    pub note: String,
    /// The new baseline; the incumbent's sources by default.
    pub files: Option<Files>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct EntrySources {
    pub id: EntryId,
    pub files: Files,
}

/// What a participant needs, besides the corpus and the sources.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Handout {
    /// An autoresearch.toml. If its corpus has a `path`, `/api/corpus` gives that file.
    pub rules: String,
    /// PROGRAM.md, if the challenge has one.
    pub program: Option<String>,
}

/// Where a participant keeps a corpus that is the owner's own file.
pub fn corpus_path(pin: &CorpusPin) -> PathBuf {
    Path::new("data").join(&pin.name)
}
