//! Whether what a codec writes today will decode in another run, and on another CPU.

use arh_cache::Cache;
use arh_contract::digest::sha256_of_parts;
use arh_contract::{Failure, Tree, Watch};
use arh_engine::{Built, Challenge, Data};

use crate::bench::Bench;
use crate::checks;
use crate::deadline::Deadline;
use crate::public::PublicData;
use crate::report::{Check, Depth, Report};
use crate::request::Audit;

const MAX_REMEMBERED: usize = 512;

/// The findings on determinism and instructions, as sentences.
///
/// They are those of `known` if it made that check. Otherwise the check is made now, once for these programs.
pub fn portability_findings(
    challenge: &Challenge,
    tree: &Tree,
    built: &Built,
    known: Option<&Report>,
    watch: &dyn Watch,
) -> Result<Vec<String>, Failure> {
    if let Some(report) = known.filter(|report| ran_every_check(report)) {
        let findings = report.findings.iter().filter(|finding| finding.check == Check::Determinism);
        return Ok(findings.map(|finding| finding.message.clone()).collect());
    }
    let memo = Cache::locate()?.memo("portability", MAX_REMEMBERED);
    // A server's client need not have the corpus, and an owner may have packed it and removed it.
    let lacks_corpus = challenge.config.corpus.path.as_ref().is_some_and(|path| !path.exists());
    let (data, data_name) = match lacks_corpus {
        true => (Data::Sample, "sample"),
        false => (Data::Pinned, challenge.config.corpus.sha256.as_str()),
    };
    let key = |data_name: &str| sha256_of_parts([env!("CARGO_PKG_VERSION"), &built.hash, data_name]);
    let recalled =
        memo.recall(&key(&challenge.config.corpus.sha256)).or_else(|| memo.recall(&key(data_name)));
    if let Some(lines) = recalled {
        return Ok(String::from_utf8_lossy(&lines).lines().map(String::from).collect());
    }

    let audit =
        Audit { challenge, subject: tree, beside: None, depth: Depth::Quick, show_private: false, watch };
    let corpus = PublicData::open(challenge, &data, watch)?;
    let bench = Bench::new(&audit, &corpus, Deadline::after(std::time::Duration::MAX))?;
    let part = checks::run_determinism(&bench, built.clone())?;
    let findings: Vec<String> = part.findings.into_iter().map(|finding| finding.message).collect();
    memo.remember(&key(data_name), findings.join("\n").as_bytes());
    Ok(findings)
}

fn ran_every_check(report: &Report) -> bool {
    report.depth != Depth::Sources && report.findings.iter().all(|finding| finding.check != Check::Unfinished)
}
