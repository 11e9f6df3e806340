//! Measures one entry with the least CPU that cannot change who the incumbent is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arh_api::Result;
use arh_contract::wire::Packed;
use arh_contract::{HostError, RunResult, Tree, Watch, separate};
use arh_engine::{Built, Data, Extent, Input, Shortcut, Subject, evaluate};
use arh_gate::{Entry, Measurement};
use arh_harness::Variant;
use arh_sandbox::Blob;

use crate::Ledger;
use crate::store::Tx;

/// Times on a shared machine move by a fifth, so clearly faster means under this share, and by this margin.
const CLEARLY_FASTER_SHARE: f64 = 0.75;
const CLEARLY_FASTER_BY_S: f64 = 0.05;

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

impl Job {
    /// Blocks. An error is the host's fault.
    pub fn measure(self) -> Result<Found, HostError> {
        let started = Instant::now();
        arh_audit::check_named_paths(self.ledger.challenge())?;
        let tree = self.query(async |tx| tx.tree_of(&self.entry).await)?;
        let (mut found, spent) = self.score(&tree)?;
        if found.measurement.verified {
            let time_left =
                arh_audit::job_deadline(&self.ledger.challenge().config.limits).saturating_sub(spent);
            self.audit(&tree, &mut found, time_left)?;
        }
        found.measurement.duration_ms = started.elapsed().as_millis() as u64;
        Ok(found)
    }

    /// Also gives the time that the programs took of the job's deadline.
    fn score(&self, tree: &Tree) -> Result<(Found, Duration), HostError> {
        let challenge = self.ledger.challenge();
        let built = separate(Built::new(challenge, tree, &Variant::default(), &*self.watch))?;
        if let Ok(built) = &built
            && let Some(measurement) = self.known_run(&built.hash)?
        {
            return Ok((Found { measurement, result: None, audit: None, files: None }, Duration::ZERO));
        }
        let subject = built.as_ref().map_or_else(Subject::Refused, Subject::Built);
        let job = arh_engine::Job {
            extent: Extent::RoundTripUnless(&self.shortcuts()?),
            ..arh_engine::Job::official(challenge, subject, Input::Named(&Data::Pinned))
        };
        let evaluation = evaluate(&job, &*self.watch)?;

        let host = arh_grader::this_host(&challenge.config.runner.class);
        let mut measurement =
            Measurement::unverified(challenge.fingerprint(), host, evaluation.figures.clone());
        measurement.programs = built.ok().map(|built| built.hash);
        measurement.verified = evaluation.is_verified();
        measurement.failure = evaluation.fault().cloned();
        let found = Found { measurement, result: evaluation.result, audit: None, files: evaluation.files };
        Ok((found, evaluation.own_time))
    }

    /// A run of the same executables under the same rules. The audit reads the sources too, so it is not shared.
    fn known_run(&self, programs: &str) -> Result<Option<Measurement>, HostError> {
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
    pub(crate) fn could_pass(&self, total_bytes: u64) -> Result<bool, HostError> {
        let standing = self.query(async |tx| Ok(tx.head.standing))?;
        Ok(self.entry.full_run_wanted
            || standing.is_none_or(|now| total_bytes <= now.to_beat(&self.entry.submission.gate)))
    }

    /// A run cannot count if it cannot pass, and a ranked entry that is about as small is about as fast.
    fn shortcuts(&self) -> Result<Vec<Shortcut>, HostError> {
        self.query(async |tx| {
            let Some(standing) = tx.head.standing else { return Ok(Vec::new()) };
            if self.entry.full_run_wanted {
                return Ok(Vec::new());
            }
            let to_beat = standing.to_beat(&self.entry.submission.gate);
            let class = self.ledger.challenge().config.runner.class.as_str();
            let ranked = "ranks = 1 AND round = $1 AND class = $2";
            let rivals = tx.entries(ranked, [tx.head.round.into(), class.into()]).await?;
            let shortcut = |rival: Measurement| {
                let rival_bytes = rival.total_bytes()?;
                let rival_s = rival.figures.compress_cpu_s?;
                Some(Shortcut {
                    score_over: if rival_bytes <= standing.incumbent_bytes {
                        to_beat
                    } else {
                        rival_bytes - 1
                    },
                    min_compress_cpu_s: (CLEARLY_FASTER_SHARE * rival_s).min(rival_s - CLEARLY_FASTER_BY_S),
                })
            };
            Ok(rivals.into_iter().filter_map(|rival| shortcut(rival.measurement?)).collect())
        })
    }

    pub(crate) fn query<T>(&self, ask: impl AsyncFnOnce(&mut Tx) -> Result<T>) -> Result<T, HostError> {
        self.runtime
            .block_on(async { ask(&mut self.ledger.store.read().await?).await })
            .map_err(HostError::new)
    }
}
