//! `arh export`.

use arh_testkit::{Fixture, Ran};

#[test]
fn an_export_works_and_rebuilds_to_the_same_bytes_without_arh() {
    let fixture = Fixture::dial("");
    fixture.write("src/common/a b$(exit).c", "int unused;\n").submit_total(99_000);
    fixture.arh(&["export", "1", "--to", "out"]).exits(0);
    fixture.arh(&["export", "1", "--to", "out"]).exits(2).says("not empty");
    let zig =
        arh_engine::Challenge::open(fixture.root()).unwrap().toolchain(&arh_contract::Unwatched).unwrap();
    // Kept between runs, because zig takes most of a minute to build its libc.
    let zig_cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/zig-cache");
    let script = format!(
        "cd out; sha256sum -c SHA256SUMS; scored/decompress <scored/archive | cmp - ../corpus.txt
        mkdir ../empty; cp -R src rebuild.sh SHA256SUMS ../empty
        ZIG_DIR='{}' ZIG_GLOBAL_CACHE_DIR='{zig_cache}' ../empty/rebuild.sh",
        zig.folder().display()
    );
    fixture.shell(&script).exits(0);
    for program in ["compress", "decompress"] {
        assert_eq!(
            fixture.read(&format!("empty/rebuilt/{program}")),
            fixture.read(&format!("out/scored/{program}"))
        );
    }
}

#[test]
fn the_line_of_incumbents_becomes_a_git_history() {
    let fixture = Fixture::dial("");
    for (total, author, note) in [
        (99_000, "agent-1", "First gain"),
        (98_990, "agent-2", "Too small"),
        (97_000, "<agent-3>", "done\ncommit refs/heads/x"),
    ] {
        Ran::of(fixture.set_total(total).command("arh", &["submit", "-m", note]).env("ARH_AUTHOR", author));
    }
    fixture.arh(&["export", "--git", "--to", "line"]).exits(0);
    let log = fixture.shell("diff -r -x .arh-base src line/src; cd line; git status --short; git log --format='%an: %s' -2; git rev-list --all --count",
    );
    assert_eq!(log.exits(0).stdout, "agent-3: done commit refs/heads/x\nagent-1: First gain\n3\n");
}
