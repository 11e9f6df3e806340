//! Working folders, `try` and exports.

mod export;
mod folders;
mod rebase;
mod snapshots;
mod text;
mod trial;

use arh_testkit::{Fixture, Ran};

/// Does `check` with snapshots blind to what differs from run to run: times, usage, hashes and the fixture's path.
pub fn with_filters(fixture: &Fixture, check: impl FnOnce()) {
    let folder = fixture.root().file_name().unwrap().to_str().unwrap();
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(&format!(r#"/[^\s"]*{folder}"#), "[folder]");
    settings.add_filter(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]");
    settings.add_filter(r"\b[0-9a-f]{64}\b", "[hash]");
    // With the padding before them, which follows their width.
    settings.add_filter(r" +[\d,]+\.\d+ (CPU s|s)\b", " [n] $1");
    settings.add_filter(r" +[\d,.]+ MB/s", " [n] MB/s");
    settings.add_filter(r" +[\d,.]+ MiB", " [n] MiB");
    settings.add_filter(r"\d+% of the cap", "[n]% of the cap");
    settings.add_filter(r" +compress +decompress\n", " compress decompress\n");
    // A step that takes long reports its progress.
    settings.add_filter(r"(?m)^arh: [^\n]* for \d+ s[^\n]*\n", "");
    settings.set_omit_expression(true);
    settings.bind(check);
}

/// Runs `arh` with these words, and gives the command and all that it printed, for a snapshot.
pub fn transcript(fixture: &Fixture, line: &str) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    let Ran { status, stdout, stderr } = Ran::of(fixture.command("arh", &words).env("ARH_AUTHOR", "ada"));
    // Progress depends on what is cached, and on how long things take.
    let remarks: String = stderr.split_inclusive('\n').filter(|line| line.starts_with("arh: ")).collect();
    format!("$ arh {line}\n{remarks}{stdout}[exit {}]\n\n", status.unwrap())
}
