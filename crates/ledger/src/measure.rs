//! Measures one entry with the least CPU that cannot change who the incumbent is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arh_api::{Result, Status};
use arh_contract::digest::sha256_of_parts;
use arh_contract::wire::Packed;
use arh_contract::{Failure, HostError, OrHost, RunResult, Tree, Watch, separate};
use arh_engine::{Data, Scored, pack};
use arh_gate::{Entry, Measurement};
use arh_harness::{Programs, Variant};
use arh_sandbox::Blob;

use crate::Ledger;
use crate::store::Tx;

/// Times on a shared machine move by a fifth, so clearly faster means under this share, and by this margin.
const CLEARLY_FASTER_SHARE: f64 = 0.75;
const CLEARLY_FASTER_BY_S: f64 = 0.05;
/// Beyond what decoding would take.
const BASELINE_PATIENCE: Duration = Duration::from_secs(5);

pub struct Job {
    pub ledger: Ledger,
    pub entry: Entry,
    pub watch: Arc<dyn Watch + Send>,
    pub runtime: tokio::runtime::Handle,
}

/// A measurement, and the files that are to be stored with it.
pub struct Found {
    pub measurement: Measurement,
    pub result: Option<RunResult>,
    pub audit: Option<serde_json::Value>,
    pub files: Option<Packed<Blob>>,
}

/// Why a run stopped short of the decompressor.
enum Shortcut {
    Reuse(Box<Measurement>),
    CannotCount { archive_bytes: u64, decompressor_bytes: u64 },
}

impl Job {
    /// Blocks. An error is the host's fault.
    pub fn measure(self) -> Result<Found, HostError> {
        self.score_and_audit().map_err(|failure| match failure {
            Failure::Host(error) => error,
            Failure::Fault(fault) => HostError::new(fault),
        })
    }

    fn score_and_audit(self) -> Result<Found, Failure> {
        let started = Instant::now();
        arh_audit::check_named_paths(self.ledger.challenge())?;
        let tree = self.query(async |tx| tx.tree_of(&self.entry).await)?;
        let mut found = self.score(&tree)?;
        if found.measurement.verified {
            self.audit(&tree, &mut found)?;
        }
        found.measurement.duration_ms = started.elapsed().as_millis() as u64;
        Ok(found)
    }

    fn score(&self, tree: &Tree) -> Result<Found, Failure> {
        let (challenge, watch) = (self.ledger.challenge(), &*self.watch);
        let (mut programs_hash, mut shortcut) = (None, None);
        let mut stop_for = |reason| {
            shortcut = Some(reason);
            Failure::cancelled()
        };
        let Scored { result, files } = challenge.on_card(&Data::Pinned, watch, |card, corpus| {
            let programs = card.timed("build", || challenge.build(tree, &Variant::default(), watch))?;
            if let Some(known) = self.known_run(programs_hash.insert(hash_of(&programs)?))? {
                return Err(stop_for(Shortcut::Reuse(known.into())));
            }
            let packed = pack(card, &programs, corpus, watch)?;
            let (archive_bytes, decompressor_bytes) = (packed.archive.size(), packed.decompressor.size());
            if !self.could_count(archive_bytes + decompressor_bytes, packed.usage.cpu_s)? {
                corpus.check_unchanged()?;
                return Err(stop_for(Shortcut::CannotCount { archive_bytes, decompressor_bytes }));
            }
            Ok((card.verify(corpus, &packed.archive, &packed.decompressor, watch)?, packed))
        });

        let mut measurement =
            Measurement::unverified(challenge.fingerprint(), result.host.clone(), result.secondary.clone());
        measurement.programs = programs_hash;
        let mut kept_result = None;
        match (shortcut, result.failure()) {
            (Some(Shortcut::Reuse(known)), _) => measurement = *known,
            (Some(Shortcut::CannotCount { archive_bytes, decompressor_bytes }), _) => {
                measurement.figures.archive_bytes = Some(archive_bytes);
                measurement.figures.decompressor_bytes = Some(decompressor_bytes);
            }
            (None, failure) => {
                let fault = separate(failure.map_or(Ok(()), Err))?.err();
                (measurement.verified, measurement.failure) = (fault.is_none(), fault);
                kept_result = Some(result);
            }
        }
        Ok(Found { measurement, result: kept_result, audit: None, files })
    }

    /// A run of the same executables under the same rules. The audit reads the sources too, so it is not shared.
    fn known_run(&self, programs: &str) -> Result<Option<Measurement>, Failure> {
        let fingerprint = self.ledger.challenge().fingerprint();
        let twins =
            self.query(async |tx| tx.entries("programs = $1 ORDER BY id", [programs.into()]).await)?;
        let runs = twins.into_iter().filter_map(|twin| Some((twin.id, twin.measurement?)));
        let went_through = |run: &Measurement| run.verified || run.failure.is_some();
        let best =
            runs.filter(|(_, run)| run.fingerprint == fingerprint).min_by_key(|(_, run)| !went_through(run));
        Ok(best.filter(|(_, run)| went_through(run) || !self.entry.full_run_wanted).map(|(id, run)| {
            Measurement {
                reused_from: run.reused_from.or(Some(id)).filter(|id| *id != self.entry.id),
                new_findings: None,
                audit: None,
                ..run
            }
        }))
    }

    /// Whether the size could pass the gate. If that ever changes, the gate asks for a full run.
    pub(crate) fn could_pass(&self, total_bytes: u64) -> Result<bool, Failure> {
        let standing = self.query(async |tx| Ok(tx.head.standing))?;
        Ok(self.entry.full_run_wanted
            || standing.is_none_or(|now| total_bytes <= now.to_beat(&self.entry.submission.gate)))
    }

    /// A round's first entries run beside its baseline, and cannot tell what counts until that is decided.
    fn await_baseline(&self, patience: Duration) -> Result<(), Failure> {
        let deadline = Instant::now() + patience;
        while !self.entry.is_baseline && Instant::now() < deadline && !self.watch.cancelled() {
            let baseline = self.query(async |tx| tx.entry(tx.head.baseline).await)?;
            if !baseline.pending || (baseline.wants_work() && baseline.status != Status::Running) {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    /// Whether it could pass, or join the frontier by being clearly faster than all that are about as small.
    fn could_count(&self, total_bytes: u64, compress_cpu_s: f64) -> Result<bool, Failure> {
        self.await_baseline(BASELINE_PATIENCE + Duration::from_secs_f64(compress_cpu_s))?;
        if self.could_pass(total_bytes)? {
            return Ok(true);
        }
        let fastest_ms = self.query(async |tx| {
            let as_small = total_bytes.max(tx.head.standing.map_or(0, |standing| standing.incumbent_bytes));
            let fastest = "SELECT MIN(compress_ms) FROM entries WHERE ranks = 1 AND round = $1 AND class = $2 AND total_bytes <= $3";
            let class = self.ledger.challenge().config.runner.class.as_str();
            tx.number(fastest, [tx.head.round.into(), class.into(), as_small.into()]).await
        })?;
        let clearly_under = |rival_s: f64| {
            compress_cpu_s < (CLEARLY_FASTER_SHARE * rival_s).min(rival_s - CLEARLY_FASTER_BY_S)
        };
        Ok(fastest_ms.is_none_or(|rival_ms| clearly_under(rival_ms as f64 / 1000.0)))
    }

    pub(crate) fn query<T>(&self, ask: impl AsyncFnOnce(&mut Tx) -> Result<T>) -> Result<T, Failure> {
        self.runtime
            .block_on(async { ask(&mut self.ledger.store.read().await?).await })
            .map_err(Failure::host)
    }
}

fn hash_of(programs: &Programs) -> Result<String, Failure> {
    let [compress, decompress] =
        [&programs.compress, &programs.decompress].map(|program| program.sha256().or_host("hash a program"));
    Ok(sha256_of_parts([compress?, decompress?]))
}
