//! Other compressors, on a challenge's files and under its metric.
//!
//! They are the user's own programs, so they run unconfined. No command comes from a challenge's rules.

mod batch;
mod catalog;
mod dictionary;
mod measure;
mod process;
mod record;
mod row;

use std::sync::atomic::{AtomicUsize, Ordering};

use arh_contract::{HostError, Stage, Watch};
use arh_grader::Dataset;
use arh_harness::{in_parallel, slots};

pub use catalog::Peer;
pub use process::Skip;
pub use record::{BestPeer, TimedPeer, best_peer, were_measured};
pub use row::Row;

use crate::challenge::{Challenge, Data};
use dictionary::Dictionary;
use measure::Measuring;
use process::Trouble;

/// A first look takes no more than this of the scored files, and of the public ones where those are not scored.
const MAX_FIRST_LOOK_BYTES: u64 = 6_000_000;
const SAMPLE_BYTES: u64 = 1_000_000;

/// The quicker peers' sizes on the public files, or on a sample of them.
pub struct FirstLook {
    pub files: Dataset,
    /// The best first.
    pub rows: Vec<Row>,
}

/// The peers' figures on some files.
#[derive(Default)]
pub struct Comparison {
    /// The best first.
    pub rows: Vec<Row>,
    /// By the peer's name.
    pub skipped: Vec<(String, Skip)>,
}

/// Runs the built-in peers and `more` on `files`. If those are the scored files, [`best_peer`] then knows the best.
pub fn compare(
    challenge: &Challenge,
    files: &Dataset,
    more: &[Peer],
    watch: &dyn Watch,
) -> Result<Comparison, HostError> {
    let peers = [catalog::built_in(files, challenge.config.metric.format), more.to_vec()].concat();
    run_all(
        &Measuring { challenge, files, dictionary: &Dictionary::default(), is_timed: true, watch },
        &peers,
    )
}

/// Takes seconds. If the scored files are small enough for that, [`best_peer`] then knows the best of these peers.
pub fn take_first_look(challenge: &Challenge, watch: &dyn Watch) -> Result<FirstLook, HostError> {
    let dictionary = &Dictionary::default();
    let look = |files: &Dataset| {
        let mut peers = catalog::built_in(files, challenge.config.metric.format);
        // One file is its own dictionary.
        peers.retain(|peer| !peer.is_slow && (files.is_folder() || !peer.has_dictionary()));
        run_all(&Measuring { challenge, files, dictionary, is_timed: false, watch }, &peers)
    };
    let held_out = challenge.config.held_out.as_ref();
    if held_out.is_some_and(|pin| pin.bytes <= MAX_FIRST_LOOK_BYTES) && best_peer(challenge).is_none() {
        look(&challenge.dataset(&Data::HeldOut, watch)?)?;
    }
    let public = challenge.dataset(&Data::Pinned, watch)?;
    let is_taken_whole = held_out.is_none() && public.size() <= MAX_FIRST_LOOK_BYTES;
    let files = if is_taken_whole { public } else { public.sample(SAMPLE_BYTES)? };
    Ok(FirstLook { rows: look(&files)?.rows, files })
}

fn run_all(measuring: &Measuring, peers: &[Peer]) -> Result<Comparison, HostError> {
    let Measuring { challenge, files, watch, is_timed, .. } = *measuring;
    slots::set_default_slots(&challenge.config.limits)?;
    let done = AtomicUsize::new(0);
    let results = in_parallel(peers, |peer| {
        let _slot = slots::take_slot(watch)?;
        watch.progress(Stage::Compare, Some(done.load(Ordering::Relaxed) as f64 / peers.len() as f64));
        let result = measuring.run(peer);
        done.fetch_add(1, Ordering::Relaxed);
        match result {
            Ok(row) => Ok(Ok(row)),
            Err(Trouble::Skip(skip)) => Ok(Err(skip)),
            Err(Trouble::Host(error)) => Err(error),
        }
    })?;

    let built_in = peers.iter().zip(&results).filter(|(peer, _)| peer.is_built_in());
    // A first look leaves peers out, so it must not replace what a whole comparison found.
    if is_timed || best_peer(challenge).is_none() {
        record::keep_best(challenge, files, built_in.filter_map(|(_, result)| result.as_ref().ok()));
    }
    let mut comparison = Comparison::default();
    for (peer, result) in peers.iter().zip(results) {
        match result {
            Ok(row) => comparison.rows.push(row),
            Err(skip) => comparison.skipped.push((peer.name.clone(), skip)),
        }
    }
    comparison.rows.sort_by_key(|row| (!row.verified, row.score));
    Ok(comparison)
}
