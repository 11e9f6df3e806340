//! An entry as the codec that `arh pack` and an export use.

use arh_api::{EntryView, Error, KeptFile, Result};
use arh_audit::{Report, portability_findings};
use arh_contract::{OrHost, Side, Tree, Watch};
use arh_engine::Built;
use arh_harness::Variant;
use arh_pack::{Codec, Profile};
use arh_sandbox::Blob;

use crate::files::kept_file;
use crate::session::Session;

/// An entry, built again from its sources.
pub struct EntryCodec {
    /// What packs with it.
    pub codec: Codec,
    /// Its sources.
    pub tree: Tree,
    /// What its trainer wrote, if it has one.
    pub model: Option<Blob>,
}

impl Session {
    /// Builds `entry`, and finds out whether its archives will open elsewhere.
    pub fn codec(&self, entry: &EntryView, watch: &dyn Watch) -> Result<EntryCodec> {
        let id = entry.summary.id;
        let scored = kept_file(&*self.client, id, KeptFile::Decompress)?;
        let tree = self.client.sources(Some(id))?.tree;
        let built = Built::new(&self.challenge, &tree, &Variant::default(), watch)?;
        let hash = |program: &Blob| program.sha256().or_host("hash a program");
        if hash(&built.programs.decompress)? != hash(&scored)? {
            return Err(Error::Conflict(format!(
                "entry {id} was built under other rules than this arh's, so it cannot be built again"
            )));
        }
        let audit: Option<Report> = entry.audit.clone().and_then(|audit| serde_json::from_value(audit).ok());
        let profile = Profile {
            has_model: built.programs.model.is_some(),
            findings: portability_findings(&self.challenge, &tree, &built, audit.as_ref(), watch)?,
            ..self.profile(entry)
        };
        let programs = built.programs;
        let codec = Codec::new(programs.compress, programs.decompress, profile).or_host("use the codec")?;
        Ok(EntryCodec { codec, tree, model: programs.model })
    }

    /// The scored run, as that of its average file.
    fn profile(&self, entry: &EntryView) -> Profile {
        let config = &self.challenge.config;
        let result = entry.result.as_ref();
        let files = result.map_or(1, |result| result.n_items.max(1));
        let bytes = result.and_then(|result| result.corpus_bytes).unwrap_or(config.corpus.bytes);
        let figures = &entry.figures;
        let peaks = [figures.compress_peak_mib, figures.decompress_peak_mib];
        let for_a_file = |cpu_s: Option<f64>| cpu_s.unwrap_or_default() / f64::from(files);
        Profile {
            name: format!("entry {} of {}", entry.summary.id, config.project.name),
            file_bytes: bytes.div_ceil(files.into()),
            compress_cpu_s: for_a_file(figures.compress_cpu_s),
            decompress_cpu_s: for_a_file(figures.decompress_cpu_s),
            peak_mib: peaks.into_iter().flatten().map(|mib| mib.ceil() as u64).max(),
            max_cpu_s: config.limits.cpu_s,
            compress_memory_mib: config.limits.memory_mib(Side::Compress),
            decompress_memory_mib: config.limits.memory_mib(Side::Decompress),
            ..Profile::default()
        }
    }
}
