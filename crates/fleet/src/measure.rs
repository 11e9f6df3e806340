//! Measures one entry with the least CPU that cannot change who the incumbent is.
//!
//! The build, the run and the audit each take values and know no database. The ledger is asked between them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arh_contract::config::GateMode;
use arh_contract::digest::sha256;
use arh_contract::result::Host;
use arh_contract::{Failure, Fault, HostError, OrHost, RunResult, Tree, Watch, separate};
use arh_engine::{
    Built, Challenge, Data, Evaluation, Extent, Floors, Input, Job, Shortcut, Subject, evaluate,
};
use arh_gate::{Entry, Head, HeldOutRun, Measurement, Placing};
use arh_harness::Variant;
use arh_ledger::{Ledger, Product, Rivals};
use arh_sandbox::Blob;

use crate::audit::{AuditJob, Trusted};
use crate::held_out;
use crate::timing::TimingJob;

/// Times on a shared machine move by a fifth, so clearly faster means under this share, and by this margin.
const CLEARLY_FASTER_SHARE: f64 = 0.75;
const CLEARLY_FASTER_BY_S: f64 = 0.05;

pub struct Measuring<'a> {
    pub ledger: &'a Ledger,
    /// As it was when its job started.
    pub entry: &'a Entry,
    pub host: Host,
    pub watch: Arc<dyn Watch + Send>,
}

/// A run, and how much of the job's deadline it took.
struct Run {
    product: Product,
    own_time: Duration,
}

impl From<Measurement> for Run {
    fn from(known: Measurement) -> Self {
        Self { product: known.into(), own_time: Duration::ZERO }
    }
}

impl Measuring<'_> {
    pub async fn run(&self) -> Result<(), HostError> {
        let started = Instant::now();
        let tree = Arc::new(self.ledger.tree_of(self.entry).await.map_err(HostError::new)?);
        let Run { mut product, own_time } = self.score(tree.clone()).await?;
        if product.measurement.verified {
            product.measurement = self.time(tree.clone(), product.measurement).await?;
        }
        if !product.measurement.verified {
            product.files.retain(|(hash, _)| product.measurement.items.as_ref() == Some(hash));
        } else {
            product = self.audit(tree, product, own_time).await?;
        }
        product.measurement.duration_ms = started.elapsed().as_millis() as u64;
        self.ledger.record_measurement(self.entry, product).await.map_err(HostError::new)
    }

    async fn score(&self, tree: Arc<Tree>) -> Result<Run, HostError> {
        let fingerprint = self.ledger.challenge().fingerprint();
        if let Some(run) = self.entry.verified_run.clone().filter(|run| run.fingerprint == fingerprint) {
            return Ok(run.into());
        }
        let build = move |challenge: &Challenge, watch: &dyn Watch| {
            // This spares a long run that could get no verdict.
            arh_audit::check_named_paths(challenge)?;
            separate(Built::new(challenge, &tree, &Variant::default(), watch))
        };
        let built = self.blocking(build).await?;
        let programs = built.as_ref().ok().map(|built| built.hash.clone());
        if let Some(programs) = &programs
            && let Some(known) = self.ledger.known_run(self.entry, programs).await.map_err(HostError::new)?
        {
            return Ok(known.into());
        }

        let rivals = self.ledger.rivals().await.map_err(HostError::new)?;
        let shortcuts = rivals.map(|rivals| self.shortcuts(&rivals)).unwrap_or_default();
        let floors = self.floors(programs.as_deref()).await?;
        let unmeasured = Measurement {
            programs,
            ..Measurement::unverified(fingerprint, self.host.clone(), Default::default())
        };
        let is_baseline = self.entry.is_baseline;
        self.blocking(move |challenge, watch| {
            let mut run = run_of(unmeasured, evaluate_built(challenge, &built, &shortcuts, floors, watch)?)?;
            if let Ok(built) = &built
                && challenge.config.held_out.is_some()
                && run.product.measurement.verified
            {
                let hidden = held_out::run(challenge, built, floors, watch)?;
                // The owner chose this codec, and an invalid baseline would stop the whole queue.
                if is_baseline && matches!(hidden, Err(Failure::Host(_))) {
                    return Err(HostError::new("the host failed the baseline's run on the held-out files"));
                }
                run.product = with_held_out(run.product, hidden)?;
            }
            Ok(run)
        })
        .await
    }

    /// A new round runs the incumbent again, and noise must not unseat it.
    async fn floors(&self, programs: Option<&str>) -> Result<Floors, HostError> {
        let limits = &self.ledger.challenge().config.limits;
        if !self.entry.is_baseline || !limits.has_floor() {
            return Ok(Floors::Judged);
        }
        let earlier = self.ledger.runs_of_same_tree(self.entry).await.map_err(HostError::new)?;
        let is_proof = |run: &Measurement| {
            run.verified && run.programs.as_deref() == programs && run.figures.reaches_floors(limits)
        };
        Ok(if earlier.iter().any(is_proof) { Floors::Proven } else { Floors::Judged })
    }

    /// A run cannot count if it cannot pass, and a ranked entry that is about as good is about as fast.
    fn shortcuts(&self, rivals: &Rivals) -> Vec<Shortcut> {
        // A score on the public files does not tell whether the held-out ones pass.
        if self.entry.full_run_wanted || self.ledger.challenge().config.held_out.is_some() {
            return Vec::new();
        }
        let standing = rivals.standing;
        let to_beat = arh_gate::to_beat(standing, self.entry);
        let shortcuts = rivals.frontier.iter().map(|rival| {
            let rival_s = rival.compress_ms as f64 / 1000.0;
            Shortcut {
                score_over: if rival.score <= standing.incumbent { to_beat } else { rival.score - 1 },
                min_compress_cpu_s: (CLEARLY_FASTER_SHARE * rival_s).min(rival_s - CLEARLY_FASTER_BY_S),
            }
        });
        shortcuts.collect()
    }

    /// Adds the samples that a frontier needs.
    async fn time(&self, tree: Arc<Tree>, run: Measurement) -> Result<Measurement, HostError> {
        let head = self.ledger.head().await.map_err(HostError::new)?;
        if self.entry.is_baseline || arh_gate::placing(&head, self.entry, &run) != Some(Placing::Unclear) {
            return Ok(run);
        }
        let baseline = self.ledger.baseline_tree(&head).await.map_err(HostError::new)?;
        let job = TimingJob { head, entry: self.entry.clone(), tree, baseline, run };
        self.blocking(move |challenge, watch| job.run(challenge, watch)).await
    }

    /// The sources are always read. The codec is run only where that could change the incumbent.
    async fn audit(
        &self,
        tree: Arc<Tree>,
        mut product: Product,
        spent: Duration,
    ) -> Result<Product, HostError> {
        let config = &self.ledger.challenge().config;
        let head = self.ledger.head().await.map_err(HostError::new)?;
        let is_gated = config.audit.gate && !self.entry.is_baseline;
        let runs_codec = is_gated && self.could_pass(&head, &product.measurement);
        // Such an audit is long, and its runner may die. Any other is given the run only if it fails.
        if runs_codec {
            product = self.keep_run(product).await?;
        }
        let trusted =
            self.ledger.audit_partner(self.entry, &product.measurement).await.map_err(HostError::new)?;
        let trusted_tree = self.ledger.tree_of(&trusted).await.map_err(HostError::new)?;
        let job = AuditJob {
            entry: self.entry.id,
            tree,
            run: product.measurement.clone(),
            beside: (!self.entry.is_baseline).then_some(Trusted { entry: trusted, tree: trusted_tree }),
            runs_codec,
            time_left: arh_audit::job_deadline(&config.limits).saturating_sub(spent),
        };
        match self.blocking(move |challenge, watch| job.run(challenge, watch)).await {
            Ok((audited, report)) => {
                product.measurement = Measurement { audit_skipped_runs: is_gated && !runs_codec, ..audited };
                product.measurement.audit = Some(add_document(&mut product.documents, &report)?);
                Ok(product)
            }
            Err(error) if runs_codec => Err(error),
            Err(error) => self.keep_run(product).await.and(Err(error)),
        }
    }

    /// If that ever changes, the gate asks for a full run.
    fn could_pass(&self, head: &Head, run: &Measurement) -> bool {
        // On a frontier, the audit needs the entry's time, and that needs the baseline.
        let is_too_early = head.standing.is_none() && head.mode == GateMode::Incumbent;
        self.entry.full_run_wanted || is_too_early || arh_gate::passes(head, self.entry, run)
    }

    /// Gives it back without the files, which are stored now.
    async fn keep_run(&self, product: Product) -> Result<Product, HostError> {
        let run = product.measurement.clone();
        if self.entry.verified_run.as_ref() != Some(&run) {
            self.ledger.record_verified_run(self.entry, product).await.map_err(HostError::new)?;
        }
        Ok(run.into())
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Challenge, &dyn Watch) -> Result<T, HostError> + Send + 'static,
    ) -> Result<T, HostError> {
        let challenge = self.ledger.challenge().clone();
        let watch = self.watch.clone();
        tokio::task::spawn_blocking(move || work(&challenge, &*watch)).await.or_host("finish a job")?
    }
}

fn evaluate_built(
    challenge: &Challenge,
    built: &Result<Built, Fault>,
    shortcuts: &[Shortcut],
    floors: Floors,
    watch: &dyn Watch,
) -> Result<Evaluation, HostError> {
    let subject = built.as_ref().map_or_else(Subject::Refused, Subject::Built);
    let official = Job::official(challenge, subject, Input::Named(&Data::Pinned));
    evaluate(&Job { extent: Extent::RoundTripUnless(shortcuts), floors, ..official }, watch)
}

fn run_of(mut measurement: Measurement, evaluation: Evaluation) -> Result<Run, HostError> {
    measurement.score = evaluation.score();
    measurement.verified = evaluation.is_verified();
    measurement.fault = evaluation.fault().cloned();
    measurement.figures = evaluation.figures;
    let mut documents = Vec::new();
    if let Some(result) = &evaluation.result {
        measurement.result = Some(add_document(&mut documents, result)?);
    }
    let mut files = Vec::new();
    if let Some(items) = evaluation.result.as_ref().and_then(RunResult::items)
        && !items.items.is_empty()
    {
        let text = serde_json::to_vec(&items).or_host("encode a result")?;
        measurement.items = Some(add_file(&mut files, &Blob::from_bytes(&text).or_host("hold a result")?)?);
    }
    if let Some(packed) = &evaluation.files {
        measurement.archive = Some(add_file(&mut files, &packed.archive)?);
        measurement.decompressor = Some(add_file(&mut files, &packed.decompressor)?);
    }
    Ok(Run { product: Product { measurement, documents, files }, own_time: evaluation.own_time })
}

fn with_held_out(mut product: Product, result: Result<RunResult, Failure>) -> Result<Product, HostError> {
    let run = match result {
        Ok(result) => HeldOutRun {
            score: result.primary.value,
            failure: result.failure(),
            result: Some(add_document(&mut product.documents, &result)?),
        },
        Err(failure) => HeldOutRun { score: None, failure: Some(failure), result: None },
    };
    product.measurement = product.measurement.with_held_out(run);
    Ok(product)
}

/// Gives its hash.
fn add_document(documents: &mut Vec<Vec<u8>>, document: &impl serde::Serialize) -> Result<String, HostError> {
    let text = serde_json::to_vec(document).or_host("encode a result")?;
    let hash = sha256(&text);
    documents.push(text);
    Ok(hash)
}

/// Gives its hash.
fn add_file(files: &mut Vec<(String, std::fs::File)>, blob: &Blob) -> Result<String, HostError> {
    let hash = blob.sha256().or_host("hash a file")?;
    files.push((hash.clone(), blob.open().or_host("read a file")?));
    Ok(hash)
}
