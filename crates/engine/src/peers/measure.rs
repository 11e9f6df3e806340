//! One peer's sizes, round trip and speeds.

use std::time::Duration;

use arh_contract::{HostError, OrHost, Side, Watch, speed};
use arh_grader::{Corpus, Dataset, Item};
use arh_sandbox::Blob;

use super::batch::{Batch, Output, batches};
use super::catalog::{Call, Peer};
use super::dictionary::Dictionary;
use super::process::{Skip, Trouble};
use super::row::Row;
use crate::challenge::Challenge;

/// A pass that takes less is run again, and the least time counts: noise only makes a program slower.
const SHORT_PASS: Duration = Duration::from_secs(1);
const MORE_PASSES: usize = 2;
const EMPTY_PASSES: usize = 9;

#[derive(Clone, Copy)]
pub struct Measuring<'a> {
    pub challenge: &'a Challenge,
    pub files: &'a Dataset,
    pub dictionary: &'a Dictionary,
    pub is_timed: bool,
    pub watch: &'a dyn Watch,
}

impl Measuring<'_> {
    pub fn run(&self, peer: &Peer) -> Result<Row, Trouble> {
        let call = &peer.call;
        let dictionary =
            peer.has_dictionary().then(|| self.dictionary.bytes(self.challenge, self.watch)).transpose()?;
        let mut sizes = Vec::new();
        let mut launches = 0;
        let mut compress_time = Duration::ZERO;
        // `None` once a round trip has failed.
        let mut decompress_time = Some(Duration::ZERO);
        for items in batches(self.files.items()) {
            if self.watch.cancelled() {
                return Err(HostError::cancelled().into());
            }
            let batch = Batch::new(items, dictionary)?;
            launches += batch.launches(call);
            compress_time += self.best_pass(&batch, call, Side::Compress)?;
            let written = batch.archive_sizes(call);
            sizes.extend(written.ok_or(Trouble::Skip(Skip::Failed("it wrote no archive".into())))?);
            if let Some(before) = decompress_time {
                decompress_time = self.restore(&batch, call)?.map(|time| before + time);
            }
        }

        let extra_bytes = dictionary.map_or(0, |dictionary| dictionary.len() as u64);
        let mut row =
            Row::of_peer(&peer.name, self.challenge.config.metric.name, self.files, &sizes, extra_bytes);
        row.verified = decompress_time.is_some();
        if self.is_timed {
            let [compress_launch, decompress_launch] = launch_times(call, dictionary)?;
            row.compress_mb_s = Some(self.speed(compress_time, compress_launch * launches));
            row.decompress_mb_s = decompress_time.map(|time| self.speed(time, decompress_launch * launches));
        }
        Ok(row)
    }

    /// `None` unless the files come back as they were.
    fn restore(&self, batch: &Batch, call: &Call) -> Result<Option<Duration>, HostError> {
        batch.remove_originals()?;
        match self.best_pass(batch, call, Side::Decompress) {
            Ok(time) => Ok(batch.holds_originals().then_some(time)),
            Err(Trouble::Skip(_)) => Ok(None),
            Err(Trouble::Host(error)) => Err(error),
        }
    }

    fn best_pass(&self, batch: &Batch, call: &Call, side: Side) -> Result<Duration, Trouble> {
        let first = batch.pass(call, side, Output::Files)?;
        if !self.is_timed || first >= SHORT_PASS {
            return Ok(first);
        }
        // brotli cannot write many files' archives to one stream, and then the first pass stands.
        let more = (0..MORE_PASSES).map_while(|_| batch.pass(call, side, Output::Nowhere).ok());
        Ok(more.fold(first, Duration::min))
    }

    fn speed(&self, time: Duration, launching: Duration) -> f64 {
        speed::mb_s(self.files.size(), time.as_secs_f64(), launching.as_secs_f64())
    }
}

/// What each side takes on one empty file, as a median. It is zero for a side that refuses one.
fn launch_times(call: &Call, dictionary: Option<&[u8]>) -> Result<[Duration; 2], HostError> {
    let empty = Blob::from_bytes(&[]).and_then(|blob| Corpus::from_blob("empty", &blob));
    let items = [Item::new("empty", empty.or_host("store an empty file")?)];
    let batch = Batch::new(&items, dictionary)?;
    let _ = batch.pass(call, Side::Compress, Output::Files);
    Ok([Side::Compress, Side::Decompress].map(|side| {
        let mut times: Vec<Duration> =
            (0..EMPTY_PASSES).map_while(|_| batch.pass(call, side, Output::Nowhere).ok()).collect();
        times.sort();
        times.get(times.len() / 2).copied().unwrap_or_default()
    }))
}
