//! The files of a new challenge. `templates/` links to the repository's own, so there is one copy of each.

use std::path::Path;
use std::{fs, io};

use arh_engine::Challenge;
use arh_grader::Corpus;
use include_dir::{Dir, include_dir};
use toml_edit::{DocumentMut, Value, value};

pub const ENWIK8_RULES: &str = include_str!("../templates/autoresearch.toml");
pub const PROGRAM: &str = include_str!("../templates/PROGRAM.md");
const CONTRACT: &str = include_str!("../templates/CONTRACT.md");
static BASELINE: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/src");

/// At the default step, no gain is large enough to be held: a night's run does not wait for its owner.
const UNATTENDED_K: i64 = 200;

/// enwik8's rules, changed for a corpus of the user's own at `path`.
pub fn own_rules(corpus: &Corpus, path: &Path) -> String {
    let mut rules: DocumentMut = ENWIK8_RULES.parse().expect("the shipped rules are TOML");
    rules["project"]["name"] = value(corpus.name());
    let pin = rules["corpus"].as_table_mut().expect("the shipped rules have a corpus");
    pin.clear();
    pin["name"] = value(corpus.name());
    pin["path"] = value(path.to_string_lossy().as_ref());
    pin["bytes"] = value(corpus.size() as i64);
    pin["sha256"] = value(corpus.sha256());
    let commented = |setting: Value, comment| value(setting.decorated(" ", format!("    # {comment}")));
    rules["gate"]["k"] = commented(UNATTENDED_K.into(), "so large that no gain waits for the owner");
    rules["audit"]["gate"] =
        commented(true.into(), "holds an entry with a finding that its base did not have");
    rules.to_string()
}

/// Adds what the challenge lacks. A `src/` that is there is left whole.
pub fn write_missing(challenge: &Challenge) -> io::Result<()> {
    for (name, text) in [
        ("PROGRAM.md", PROGRAM),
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
