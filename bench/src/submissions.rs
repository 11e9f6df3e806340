//! What taking submissions in costs, and what the shortcuts save.

use arh_testkit::{Fixture, text};

use crate::measure::{
    beside, cpu_seconds, edit, fresh_comment, header, race, row, shell, time, with_baseline,
};

const MAIN: &str = "src/compress/main.c";

/// Each is the baseline with bytes of padding after its archive, and one more statement.
const BATCH: [(u32, &str); 20] = [
    (90_001, ""),
    (70_000, ""),
    (70_000, ""),
    (69_900, ""),
    (80_000, ""),
    (50_000, "no C"),
    (50_000, ""),
    (50_000, "// a comment"),
    (49_900, ""),
    (55_000, ""),
    (20_000, "length--;"),
    (60_000, ""),
    (49_000, ""),
    (30_000, ""),
    (30_000, "// a comment"),
    (10_000, "still no C"),
    (29_900, ""),
    (31_000, ""),
    (5_000, "length--;"),
    (40_000, ""),
];

pub fn batch() {
    let fixture = with_baseline(10_000_000);
    let original = String::from_utf8(fixture.read(MAIN)).unwrap();
    let write = |(padding, statement): (u32, &str), comment: &str| {
        let padded = format!("for (int i = 0; i < {padding}; i++) write_byte(0);\nflush_output();");
        let changed = original.replace("flush_output();", &padded);
        fixture.write(
            MAIN,
            changed.replace("write_length(length);", &format!("{statement}\nwrite_length(length);"))
                + comment,
        );
    };
    write((90_000, ""), "");
    fixture.arh(&["init", "."]).exits(0);
    fixture.incumbent();

    let comment = fresh_comment();
    let submitted = cpu_seconds(|| {
        for change in BATCH {
            write(change, &comment);
            fixture.submit();
        }
    });
    let (comment, mut totals) = (fresh_comment(), Vec::new());
    let in_full = cpu_seconds(|| {
        for change in BATCH {
            write(change, &comment);
            totals.extend(fixture.run().json()["primary"]["value"].as_u64());
        }
    });
    let count = |status: &str| fixture.statuses().iter().skip(1).filter(|other| *other == status).count();
    assert_eq!([count("accepted"), count("invalid"), count("not_improved")], [3, 4, 12]);
    let incumbent = fixture.show(fixture.incumbent())["total_bytes"].as_u64().unwrap();
    assert!(
        totals.iter().all(|total| *total as f64 > 0.995 * incumbent as f64) && totals.contains(&incumbent)
    );
    header(&["", "`arh run` on each", "`arh submit`"]);
    row!["CPU time", time(in_full), format!("{} ({:.2}×)", time(submitted), submitted / in_full)];
}

/// The server runs no jobs, so that only the intake is timed.
pub fn intake() {
    let fixture = Fixture::new("");
    for file in 0..1000 {
        fixture.write(&format!("src/common/part-{file}.h"), text(4000, file));
    }
    fixture.arh(&["init", "."]).exits(0);
    shell(&fixture, "git init -q; git add src");
    let server = crate::history::Served::start(&fixture);
    let submit = |arguments: &[&str]| {
        let mut command = fixture.command("arh", &[&["submit", "--no-wait"], arguments].concat());
        arh_testkit::Ran::of(command.env("ARH_SERVER", &server.url).env("ARH_TOKEN", &server.token)).exits(4);
    };
    let touch = || edit(&fixture, MAIN, |text| text + &fresh_comment());
    let [git_tree, tree] = race(
        9,
        [
            &mut || {
                shell(
                    &fixture,
                    "rm -rf fresh; git init -q --bare fresh; git --git-dir=fresh --work-tree=src add .",
                )
            },
            &mut || {
                touch();
                submit(&[]);
            },
        ],
    );

    shell(
        &fixture,
        "git checkout -q src; sed -i '0~9s/$/ changed/' src/common/part-[12]*.h src/common/part-3[01]*.h; git diff >base.diff; git checkout -q src",
    );
    let diff = fixture.read("base.diff");
    let added = || format!("--- /dev/null\n+++ b/src/new.h\n@@ -0,0 +1 @@\n+{}", fresh_comment());
    let [git_diff, diffed] = race(
        9,
        [
            &mut || shell(&fixture, "cp .git/index index; GIT_INDEX_FILE=index git apply --cached base.diff"),
            &mut || {
                fixture.write("big.diff", [&diff[..], added().as_bytes()].concat());
                submit(&["big.diff"]);
            },
        ],
    );
    header(&["", "git", "`arh submit --no-wait` to a server"]);
    row!["A tree of 1,000 files, 4 MB", format!("`add`: {}", time(git_tree)), beside(tree, git_tree)];
    let name = format!("A diff of {:.1} MB", diff.len() as f64 / 1e6);
    row![name, format!("`apply`: {}", time(git_diff)), beside(diffed, git_diff)];
}
