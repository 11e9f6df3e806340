//! The files of a new challenge. `templates/` links to the repository's own, so there is one copy of each.

use std::path::Path;
use std::{fs, io};

use arh_contract::config::MetricName;
use arh_engine::Challenge;
use arh_engine::private::{HELD_OUT_PATH, REST_PATH};
use arh_grader::Dataset;
use include_dir::{Dir, include_dir};
use toml_edit::{DocumentMut, Table, Value, value};

use crate::own_data::OwnData;

pub const ENWIK8_RULES: &str = include_str!("../templates/autoresearch.toml");
const CONTRACT: &str = include_str!("../templates/CONTRACT.md");
static BASELINE: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/src");

/// At the default step, no gain is large enough to be held: a night's run does not wait for its owner.
const UNATTENDED_K: i64 = 200;

/// The cap where there are held-out files. It leaves room for code and tables, but not for the public files.
const SMALL_DECOMPRESSOR_BYTES: i64 = 256_000;

/// enwik8's rules, changed for another metric or for other data.
pub fn rules(data: Option<&OwnData>, metric: MetricName) -> String {
    let mut rules: DocumentMut = ENWIK8_RULES.parse().expect("the shipped rules are TOML");
    if metric != MetricName::default() {
        rules["metric"]["name"] = value(metric.to_string());
    }
    if let Some(data) = data {
        fit_to(data, &mut rules);
    }
    rules.to_string()
}

fn fit_to(data: &OwnData, rules: &mut DocumentMut) {
    rules["project"]["name"] = value(data.public.name());
    let corpus = rules["corpus"].as_table_mut().expect("the shipped rules have a corpus");
    corpus.clear();
    corpus["name"] = value(data.public.name());
    pin(corpus, &data.public, &data.public_path());
    if let Some(held_out) = &data.held_out {
        let mut table = Table::new();
        table.set_position(corpus.position());
        pin(&mut table, held_out, Path::new(HELD_OUT_PATH));
        rules["held_out"] = table.into();
        rules["limits"]["max_decompressor_bytes"] = value(SMALL_DECOMPRESSOR_BYTES);
    }
    let commented = |setting: Value, comment| value(setting.decorated(" ", format!("    # {comment}")));
    rules["gate"]["k"] = commented(UNATTENDED_K.into(), "so large that no gain waits for the owner");
    rules["audit"]["gate"] =
        commented(true.into(), "holds an entry with a finding that its base did not have");
    rules["audit"]["allow_harm"] = commented(true.into(), "the codec need not suit unrelated files");
    if data.sliced.is_some() {
        rules["audit"]["rest"] = commented(REST_PATH.into(), "pieces of what the slice leaves out");
    }
}

fn pin(table: &mut Table, dataset: &Dataset, path: &Path) {
    table["path"] = value(path.to_string_lossy().as_ref());
    table["bytes"] = value(dataset.size() as i64);
    table["sha256"] = value(dataset.sha256());
}

/// Adds what the challenge lacks. A `src/` that is there is left whole.
pub fn write_missing(challenge: &Challenge) -> io::Result<()> {
    for (name, text) in [
        ("CONTRACT.md", CONTRACT),
        (".gitignore", ".arh/\n.arh-base\ncompile_flags.txt\n"),
    ] {
        let path = challenge.root.join(name);
        if !path.exists() {
            fs::write(path, text)?;
        }
    }
    if !challenge.src().exists() {
        // Renamed into place, so that an interrupted init leaves no half of a baseline to be kept.
        let staging = tempfile::tempdir_in(&challenge.root)?;
        let sources = staging.path().join("src");
        fs::create_dir(&sources)?;
        BASELINE.extract(&sources)?;
        fs::rename(sources, challenge.src())?;
    }
    Ok(())
}
