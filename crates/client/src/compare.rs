//! An entry beside its peers, on the files that the caller may see figures of.

use std::io;

use arh_api::{EntryId, EntryView, Error, Result};
use arh_contract::{OrHost, Watch};
use arh_engine::peers::{self, Comparison, Peer, Row};
use arh_engine::{Data, Floors, Input, Job, Subject, evaluate};
use arh_grader::{Dataset, Item};
use arh_pack::Estimate;
use arh_sandbox::reopen;

use crate::session::Session;

/// A codec that took longer than this is packed only on request.
const MAX_UNASKED_PACKING_CPU_S: f64 = 60.0;

/// An entry's figures and its peers', on the same files.
pub struct Compared {
    pub files: Dataset,
    pub is_held_out: bool,
    pub entry: Row,
    /// Otherwise the entry was run just now.
    pub is_from_history: bool,
    pub peers: Comparison,
    /// What `arh pack` makes of the files, or why that was not measured.
    pub packed: std::result::Result<Estimate, &'static str>,
}

/// What to compare.
pub struct Request<'a> {
    /// The incumbent by default.
    pub id: Option<EntryId>,
    pub more_peers: &'a [Peer],
    pub show_private: bool,
    /// Pack the files however slow the codec is.
    pub always_pack: bool,
}

impl Session {
    /// Held-out files are used only in the owner's own folder.
    pub fn compare(&self, request: &Request, watch: &dyn Watch) -> Result<Compared> {
        if request.show_private && self.is_remote {
            return Err(Error::Usage(
                "--show-private works only in the owner's folder, without ARH_SERVER".into(),
            ));
        }
        let entry = self.entry_or_best(request.id)?;
        let id = entry.summary.id;
        let has_held_out = self.challenge.config.held_out.is_some();
        // The gate shows no other entry's held-out score, and a comparison must not give it away.
        let is_shown = request.show_private || self.client.incumbents()?.iter().any(|shown| shown.id == id);
        let is_held_out = has_held_out && !self.is_remote && is_shown;
        let data = if is_held_out { Data::HeldOut } else { Data::Pinned };
        let files = self.challenge.dataset(&data, watch)?;

        let metric = self.challenge.config.metric.name;
        let known_score = self.known_score(&entry);
        let (score, figures) = match known_score {
            Some(score) => (score, entry.figures.clone()),
            None => {
                let tree = self.client.sources(Some(id))?.tree;
                let job = Job::official(&self.challenge, Subject::Sources(&tree), Input::Named(&data));
                let run = evaluate(&Job { floors: Floors::Ignored, ..job }, watch)?;
                if let Some(fault) = run.fault() {
                    return Err(Error::Conflict(format!("entry {id} has no size to compare: {fault}")));
                }
                (run.score().unwrap_or_default(), run.figures)
            }
        };
        let row = Row::of_entry(format!("entry {id}"), metric, score, &figures);
        let peers = peers::compare(&self.challenge, &files, request.more_peers, watch)?;
        let cpu_s = figures.compress_cpu_s.unwrap_or_default() + figures.decompress_cpu_s.unwrap_or_default();
        let packed = if !entry.summary.verified {
            Err("the gate has not verified this entry")
        } else if cpu_s > MAX_UNASKED_PACKING_CPU_S && !request.always_pack {
            Err("that takes about as long as scoring; --packed asks for it")
        } else {
            match self.packed(&entry, &files, watch) {
                Err(Error::Conflict(_) | Error::NotFound(_)) => Err("its scored programs are not to be had"),
                packed => Ok(packed?),
            }
        };
        Ok(Compared { files, is_held_out, entry: row, is_from_history: known_score.is_some(), peers, packed })
    }

    fn packed(&self, entry: &EntryView, files: &Dataset, watch: &dyn Watch) -> Result<Estimate> {
        let codec = self.codec(entry, watch)?.codec;
        let open = |item: &Item| reopen(item.open().map_err(io::Error::other)?.file());
        Ok(arh_pack::estimate(&codec, files.items().iter().map(open)).or_host("pack the files")?)
    }

    /// The gate's own run answers if it was on the public files, under these rules. It may have taken an hour.
    fn known_score(&self, entry: &EntryView) -> Option<u64> {
        let is_comparable = self.challenge.config.held_out.is_none()
            && entry.summary.verified
            && entry.figures.compress_mb_s.is_some()
            && entry.fingerprint == Some(self.challenge.fingerprint());
        if is_comparable { entry.summary.score } else { None }
    }
}
