//! What users see, word for word. `INSTA_UPDATE=always` takes a change that is meant.

use arh_testkit::{Fixture, Ran};
use insta::assert_snapshot;

use super::{transcript, with_filters};

fn transcripts(fixture: &Fixture, lines: &[&str]) -> String {
    lines.iter().map(|line| transcript(fixture, line)).collect()
}

#[test]
fn init() {
    let fixture = Fixture::bare();
    fixture.write("my.log", "one line\n").write("other.log", "another\n").write("empty.log", "");
    let seen = transcripts(
        &fixture,
        &[
            "init night --corpus my.log",
            "init night",
            "init night --json",
            "init night --corpus other.log",
            "init day --corpus empty.log",
        ],
    );
    with_filters(&fixture, || assert_snapshot!(seen));
}

#[test]
fn trial() {
    let fixture = Fixture::dial("");
    fixture.set_total(99_000).write("stray.diff", "--- a/src/no.c\n+++ b/src/no.c\n@@ -1 +1 @@\n-a\n+b\n");
    let seen = transcripts(&fixture, &["try", "try stray.diff", "try src", "try -D 1X"]);
    with_filters(&fixture, || assert_snapshot!(seen));
}

#[test]
fn submit() {
    let fixture = Fixture::dial("");
    fixture.incumbent();
    let mut seen = transcripts(&fixture, &["submit", "checkout --to stale"]);
    fixture.set_total(99_000).write("stale/compress/main.c", fixture.dial_compressor(98_900, ""));
    seen += &transcripts(&fixture, &["submit -m Shorter", "submit", "submit --src stale", "submit no.diff"]);
    with_filters(&fixture, || assert_snapshot!(seen));
}

#[test]
fn checkout_and_rebase() {
    let fixture = Fixture::dial("");
    let mut seen = transcripts(&fixture, &["checkout --to work", "checkout 7 --to work"]);
    fixture.write("work/common/idea.h", "int idea;\n").arh(&["submit", "--src", "work"]).exits(1);
    fixture.submit_total(99_000);
    seen += &transcript(&fixture, "rebase --src work");
    fixture.write("work/compress/main.c", fixture.dial_compressor(97_000, "")).submit_total(98_000);
    fixture.variant("loose", "int main;");
    seen += &transcripts(
        &fixture,
        &["checkout --to work", "rebase --src work", "rebase --json", "rebase --src loose"],
    );
    with_filters(&fixture, || assert_snapshot!(seen));
}

#[test]
fn export() {
    let fixture = Fixture::dial("");
    fixture.submit_total(99_000);
    fixture.submit_total(98_990);
    let mut seen = transcripts(&fixture, &["export", "export", "export --git", "export 2 --git"]);
    seen += &fixture.shell("cd export-1; cat README.md SHA256SUMS").exits(0).stdout;
    with_filters(&fixture, || assert_snapshot!(seen));
}

#[test]
fn briefing() {
    let fixture = Fixture::dial("");
    fixture.set_total(99_000).arh(&["submit", "-m", "Shorter"]).exits(0);
    fixture.set_total(98_990).arh(&["submit", "-m", "Shorter still,\nby a little"]).exits(1);
    let agent = r#"{ LC_ALL=C ls; cat - AGENTS.md HISTORY.md; } | sed "s|/.*/bin/arh|[path]|; s/ by [^,]*/ by [author]/""#;
    let ran = Ran::of(&mut fixture.command("arh", &["loop", "--count=1", "--json", "--", "sh", "-c", agent]));
    let seen = std::fs::read_to_string(ran.exits(0).json()["turns"][0]["log"].as_str().unwrap()).unwrap();
    with_filters(&fixture, || assert_snapshot!(seen));
}
