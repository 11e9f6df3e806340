//! The sizes that an agent should aim at.

use arh_contract::config::ENWIK8_SHA256;
use arh_contract::text::commas;
use arh_contract::{Config, ladder};
use arh_engine::peers::FirstLook;

const COMPARE: &str =
    "`arh compare` sets the incumbent beside the compressors that are installed, with their speeds.\n";

pub fn sizes(config: &Config, peers: Option<&FirstLook>) -> String {
    let table = match peers.filter(|peers| !peers.rows.is_empty()) {
        _ if config.corpus.sha256 == ENWIK8_SHA256 => enwik8(),
        Some(peers) => measured(config, peers),
        None => String::new(),
    };
    table + COMPARE
}

fn enwik8() -> String {
    let mut text = String::from(
        "These are others' figures for enwik8's 100,000,000 bytes, on their machines. LTCB is the Large Text Compression\n\
         Benchmark. The strongest need far more time and memory than the caps allow.\n\n\
         | Compressor | Bytes | Counted | Time a side, memory | Source |\n|---|--:|---|---|---|\n",
    );
    for rung in ladder::ENWIK8 {
        let counted = if rung.has_decompressor { "With its decompressor" } else { "The archive" };
        let bytes = commas(rung.bytes);
        text += &format!("| {} | {bytes} | {counted} | {} | {} |\n", rung.name, rung.cost, rung.source);
    }
    text + "\n"
}

fn measured(config: &Config, peers: &FirstLook) -> String {
    let files = match peers.files.sha256() == config.corpus.sha256 {
        true => "the whole corpus".into(),
        false => format!(
            "a sample of {} bytes of the corpus, one of those that `arh try` takes",
            commas(peers.files.size())
        ),
    };
    let mut text = format!(
        "Other compressors reach these on {files}.\nTheir own programs are not counted.\n\n\
         | Compressor | {} |\n|---|--:|\n",
        config.metric.name
    );
    for row in peers.rows.iter().rev().filter(|row| row.verified) {
        text += &format!("| {} | {} |\n", row.name, commas(row.score));
    }
    text + "\n"
}
