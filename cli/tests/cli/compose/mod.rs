//! The real dockerfiles and compose.yaml. Tests that need a Docker engine are left to `.ci/compose`.

mod chores;
mod run_docker;
mod stack;

use std::process::Command;

use arh_testkit::Ran;

/// What `docker` printed, having succeeded.
fn docker(arguments: &[&str]) -> String {
    Ran::of(Command::new("docker").args(arguments)).exits(0).stdout.trim().into()
}

/// The three commands, as the manual gives them.
fn documented_commands() -> [&'static str; 3] {
    let lines = include_str!("../../../../docs/compose.md").lines();
    let commands: Vec<_> = lines.filter(|line| line.starts_with("docker compose ")).take(3).collect();
    commands.try_into().unwrap()
}

#[track_caller]
fn assert_same_score(containers: &serde_json::Value, local: &serde_json::Value) {
    assert!(local["primary"]["value"].is_u64(), "{local}");
    for key in
        ["primary", "archive_sha256", "decompressor_sha256", "fingerprint", "corpus_name", "corpus_pinned"]
    {
        assert_eq!(containers[key], local[key], "{key} of {containers}");
    }
}
