//! The files of a new challenge. `templates/` links to the repository's own, so there is one copy of each.

use std::path::Path;
use std::{fs, io};

use arh_contract::Side;
use arh_contract::config::{Format, Gate, GateMode, Metric, MetricName};
use arh_contract::speed::Floor;
use arh_engine::Challenge;
use arh_engine::private::{HELD_OUT_PATH, REST_PATH};
use arh_grader::Dataset;
use toml_edit::{DocumentMut, Item, Table, Value, value};

use crate::own_data::OwnData;

pub const ENWIK8_RULES: &str = include_str!("../templates/autoresearch.toml");
const CONTRACT: &str = include_str!("../templates/CONTRACT.md");

/// At the default step, no gain is large enough to be held: a night's run does not wait for its owner.
const UNATTENDED_K: i64 = 200;

/// The cap where there are held-out files. It leaves room for code and tables, but not for the public files.
const SMALL_DECOMPRESSOR_BYTES: i64 = 256_000;
const HOLDS_FINDINGS: &str = "holds an entry with a finding that its base did not have";

/// enwik8's rules, changed for other data, another metric or floors.
pub fn rules(data: Option<&OwnData>, metric: &Metric, mode: GateMode, floors: &[(Side, Floor)]) -> String {
    let mut rules: DocumentMut = ENWIK8_RULES.parse().expect("the shipped rules are TOML");
    if metric.name != MetricName::default() {
        rules["metric"]["name"] = value(metric.name.to_string());
    }
    if metric.format != Format::default() {
        rules["metric"]["format"] = value(metric.format.to_string());
    }
    for (side, floor) in floors {
        rules["limits"][&format!("min_{side}_mb_s")] = value(f64::from(*floor));
    }
    if let Some(data) = data {
        fit_to(data, &mut rules);
    }
    if mode == GateMode::Frontier {
        rules["gate"]["mode"] = value(mode.to_string());
        rules["gate"]["time_step"] = commented(
            Gate::default().time_step.to_string().parse().expect("a number"),
            "how much faster counts as faster",
        );
        rules["audit"]["gate"] = commented(true.into(), HOLDS_FINDINGS);
        rules["audit"]["allow_harm"] = commented(false.into(), "against the nearest point that is no slower");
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
        rules["audit"]["max_table_bytes"] = value(SMALL_DECOMPRESSOR_BYTES);
    }
    rules["gate"]["k"] = commented(UNATTENDED_K.into(), "so large that no gain waits for the owner");
    rules["audit"]["gate"] = commented(true.into(), HOLDS_FINDINGS);
    rules["audit"]["allow_harm"] = commented(true.into(), "the codec need not suit unrelated files");
    if data.sliced.is_some() {
        rules["audit"]["rest"] = commented(REST_PATH.into(), "pieces of what the slice leaves out");
    }
}

fn commented(setting: Value, comment: &str) -> Item {
    value(setting.decorated(" ", format!("    # {comment}")))
}

fn pin(table: &mut Table, dataset: &Dataset, path: &Path) {
    table["path"] = value(path.to_string_lossy().as_ref());
    table["bytes"] = value(dataset.size() as i64);
    table["sha256"] = value(dataset.sha256());
}

/// Adds the fixed files that the challenge lacks.
pub fn write_missing(challenge: &Challenge) -> io::Result<()> {
    for (name, text) in [("CONTRACT.md", CONTRACT), (".gitignore", ".arh/\n.arh-base\ncompile_flags.txt\n")] {
        let path = challenge.root.join(name);
        if !path.exists() {
            fs::write(path, text)?;
        }
    }
    Ok(())
}
