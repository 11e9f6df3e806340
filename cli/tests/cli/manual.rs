//! The manual's commands, run as they are written. A `sh` block runs; a `shell` block is only shown.

use std::process::Command;

use arh_testkit::{Fixture, Ran, binary, repository, text};

/// Stands in for cargo, which has already built what is under test, and for a coding agent.
const PRELUDE: &str = r#"
cargo() { case $1 in run) shift 3; arh "$@" ;; test | install) ;; *) return 1 ;; esac; }
trap 'jobs -p | xargs -r kill' EXIT
mkdir tools; PATH=$PWD/tools:$PATH
printf '#!/bin/sh\nsed -i "s/LEARNING_RATE 0.005/LEARNING_RATE 0.015/" src/common/model.c\n' >tools/my-agent
chmod +x tools/my-agent
"#;

/// Runs the page's blocks in one shell, in a folder that looks like a checkout with `my.log` and `my-logs/` in it.
fn follow(page: &str) -> Ran {
    let page = std::fs::read_to_string(repository().join(page)).unwrap();
    let blocks: Vec<&str> = page.split("\n```").filter_map(|block| block.strip_prefix("sh\n")).collect();
    let fixture = Fixture::bare();
    fixture.write("my.log", text(100_000, 4));
    for (day, lines) in text(100_000, 4).chunks(10_000).enumerate() {
        fixture.write(&format!("my-logs/{day}.log"), lines);
    }
    for name in ["autoresearch.toml", "sample", "src"] {
        Ran::of(Command::new("cp").arg("-R").arg(repository().join(name)).arg(fixture.root())).exits(0);
    }
    let path = format!("{}:{}", binary("arh").with_file_name("").display(), std::env::var("PATH").unwrap());
    let mut shell = fixture.program("bash");
    shell.args(["-euxo", "pipefail", "-c", &format!("{PRELUDE}{}", blocks.join("\n"))]);
    Ran::of(shell.env("PATH", path).env("no_proxy", "127.0.0.1")).exits(0)
}

#[test]
fn the_readme() {
    follow("README.md").says("total_bytes").says("entry 1: accepted");
}

#[test]
fn the_guide_to_submissions() {
    follow("docs/submissions.md").says("winner holds entry 1");
}

#[test]
fn the_guide_to_the_next_gain() {
    follow("docs/explain-and-tune.md").says("lower-case words").says("the new values are in");
}

#[test]
fn the_guide_to_review() {
    follow("docs/review.md").says("Came back").says("approved by");
}

#[test]
fn the_guide_to_a_nights_run() {
    follow("docs/agents.md").says("turn 1: the agent finished; entry 1 is").says("result holds entry");
}

#[test]
fn the_guide_to_a_contest() {
    follow("docs/service.md").says("by team-2");
}

#[test]
fn the_guide_to_many_files() {
    follow("docs/many-files.md").says("valid on my-logs (8 files, 80,000 bytes)");
}

#[test]
fn the_guide_to_held_out_files() {
    follow("docs/held-out.md").says("on the public files").says("valid on held-out (2 files, 20,000 bytes)");
}

#[test]
fn the_guide_to_training() {
    follow("docs/training.md").says("bin/model.bin");
}

#[test]
fn the_guide_to_peers() {
    follow("docs/compare.md").says("the best peer").says("fast gzip");
}

#[test]
fn the_guide_to_speed_floors() {
    follow("docs/speed.md").says("its floor of 0.05 MB/s");
}

#[test]
fn the_guide_to_packing() {
    follow("docs/pack.md").says("with the codec").says("needs the decompressor");
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "sample/README.md"].map(|name| repository().join(name));
    for page in docs.chain(others).filter(|path| path.extension().is_some_and(|ending| ending == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                link.starts_with("http") || page.with_file_name(link).exists(),
                "{}: {link}",
                page.display()
            );
        }
    }
}
