//! From an edit to an answer.

use arh_testkit::Ran;

use crate::measure::{beside, edit, fresh_comment, header, race, row, seconds, shell, time, with_baseline};

pub fn all() {
    let fixture = with_baseline(3_000_000);
    fixture.arh(&["init", "."]).exits(0);
    let arh = |arguments: &[&str]| {
        Ran::of(fixture.command("arh", arguments).env("ARH_CACHE_DIR", fixture.path("cache"))).exits(0);
    };
    let first_use = seconds(|| arh(&["build", "--out", "bin"]));
    let touch = || edit(&fixture, "src/common/model.c", |text| text + &fresh_comment());
    arh(&["try"]);
    shell(&fixture, "for n in 100000 1000000 3000000; do head -c $n corpus.txt >$n; done");

    let zig = "cache/toolchain-*/zig/zig cc -target x86_64-linux-musl -mcpu=x86_64_v3 -O2 -s";
    let compile = format!(
        "export ZIG_GLOBAL_CACHE_DIR=zig-cache ZIG_LOCAL_CACHE_DIR=zig-cache
        for side in compress decompress; do {zig} src/$side/*.c src/common/*.c -o $side; done"
    );
    let round_trips = "for n in 100000 1000000 3000000; do ./compress <$n | ./decompress | cmp - $n; done";
    shell(&fixture, &compile);
    let after_edit = |work: &dyn Fn()| {
        touch();
        work();
    };
    let [by_hand, cold, warm, tried_by_hand, tried] = race(
        7,
        [
            &mut || after_edit(&|| shell(&fixture, &compile)),
            &mut || after_edit(&|| arh(&["build", "--out", "bin"])),
            &mut || arh(&["build", "--out", "bin"]),
            &mut || after_edit(&|| shell(&fixture, &format!("{compile}\n{round_trips}"))),
            &mut || after_edit(&|| arh(&["try"])),
        ],
    );
    header(&["", "By hand, unconfined", "arh"]);
    row!["First build, on an empty cache", "", time(first_use)];
    row!["Build after an edit", time(by_hand), beside(cold, by_hand)];
    row!["Build with nothing changed", "", time(warm)];
    row!["From an edit to `try`'s answer", time(tried_by_hand), beside(tried, tried_by_hand)];
}
