//! Long histories with made-up measurements, for what depends only on how many entries there are.

use std::path::Path;

use arh_api::{Caller, Content, EntryId, Role, SubmitRequest};
use arh_contract::result::{Host, Secondary};
use arh_engine::Challenge;
use arh_gate::Measurement;
use arh_ledger::Ledger;

const BASELINE_BYTES: u64 = 22_000_000;
const IDEAS: [&str; 5] =
    ["Add a match model", "Tune the rate", "Hash two words", "Mix twice", "Widen the counters"];

/// A full run that nothing ran.
pub fn made_up(ledger: &Ledger, total_bytes: u64, cpu_s: f64) -> Measurement {
    let class = ledger.challenge().config.runner.class.clone();
    let host = Host { name: "made-up".into(), kernel: String::new(), cpu: String::new(), class };
    let figures = Secondary {
        archive_bytes: Some(total_bytes - 1000),
        decompressor_bytes: Some(1000),
        compress_cpu_s: Some(cpu_s / 2.0),
        decompress_cpu_s: Some(cpu_s / 2.0),
        ..Secondary::default()
    };
    let unverified = Measurement::unverified(ledger.challenge().fingerprint(), host, figures);
    Measurement { verified: true, new_findings: Some(Vec::new()), ..unverified }
}

/// Submits a tree that no other `number` gives.
async fn submit_numbered(ledger: &Ledger, author: &str, number: u64) -> arh_api::Result<EntryId> {
    let caller = Caller { name: author.into(), role: Role::Owner };
    let content = Content::Files([("compress/main.c".into(), format!("// {number}\n").into_bytes())].into());
    let note = format!("{}, take {number}", IDEAS[number as usize % IDEAS.len()]);
    Ok(ledger.submit(&caller, SubmitRequest { content, note, base: None }).await?.summary.id)
}

/// Brings the history of the challenge at `root`, which `arh init` made, up to `entries`. One in 200 is a gain.
pub fn grow(root: &Path, entries: u64) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let ledger = Ledger::open(Challenge::open(root).unwrap()).await.unwrap();
        loop {
            for entry in ledger.wanting_work().await.unwrap() {
                let standing = ledger.head().await.unwrap().standing;
                let noise = entry.id.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48;
                let total_bytes = standing.map_or(BASELINE_BYTES, |now| {
                    let to_beat = now.to_beat(&entry.submission.gate);
                    if entry.id % 200 == 1 && to_beat > 1_000_000 { to_beat } else { to_beat + 1 + 9 * noise }
                });
                let cpu_s = 60.0 + (noise % 1000) as f64;
                ledger.record_measurement(&entry, made_up(&ledger, total_bytes, cpu_s).into()).await.unwrap();
            }
            ledger.decide().await.unwrap();
            let number = ledger.head().await.unwrap().entries;
            if number >= entries {
                break ledger.close().await;
            }
            submit_numbered(&ledger, &format!("agent-{}", number % 23), number).await.unwrap();
        }
    });
}
