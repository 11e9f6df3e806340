//! What real programs write gives the tree that they compared, and git takes what arh writes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use arh_contract::Tree;
use arh_patch::render;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use tempfile::TempDir;

use crate::diffs::awkward_tree;
use crate::{applied, assert_gives, assert_refused, tree};

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, folder: &str, tree: &Tree) -> &Self {
        let _ = fs::remove_dir_all(self.path(folder));
        tree.write(&self.path(folder)).unwrap();
        self
    }

    fn shell(&self, script: &str) -> Vec<u8> {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.0.path()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    fn text(&self, script: &str) -> String {
        String::from_utf8(self.shell(script)).unwrap()
    }

    /// Commits each tree as `src/`, with a message that looks like edits.
    fn with_history(trees: &[Tree]) -> Self {
        let scratch = Self::new();
        fs::write(scratch.path("message"), "Tune\n\n+ smaller\n-O2 helps\n```\nint a;\n@@ here\n").unwrap();
        scratch.shell("git init -q --template=");
        for tree in trees {
            scratch.put("src", tree).shell("git add -A src; git commit -q --allow-empty -F message");
        }
        scratch
    }
}

const PATHS: [&str; 7] = [
    "common/a.c",
    "common/b b.h",
    "common/lib/common/c.h",
    "compress/main.c",
    "compress/é.bin",
    "notes",
    "z/y.txt",
];
const LINES: [&str; 10] =
    ["\n", "}\n", " \n", "crlf\r\n", "-- a/x\n", "++ b/x\n", "  ```\n", "- \n", "\u{feff}", "@@ x\n"];

fn first_tree() -> Tree {
    let content = |path: &str| {
        let line = |number| {
            format!("{path}: line {number} of a file{}\n", if path.ends_with(".bin") { "\0" } else { "" })
        };
        (0..24).map(line).collect::<String>()
    };
    tree(PATHS[..6].iter().map(|path| (*path, content(path))))
}

#[derive(Clone, Debug)]
enum Step {
    Splice(Index, usize, Vec<&'static str>),
    Delete,
    Empty,
    CopyTo(&'static str),
    MoveTo(&'static str),
    SwapWith(&'static str),
}

fn step() -> impl Strategy<Value = (&'static str, Step)> {
    let path = || select(PATHS.to_vec());
    let lines = prop::collection::vec(select(LINES.to_vec()), 0..4);
    let step = prop_oneof![
        8 => (any::<Index>(), 0..3usize, lines).prop_map(|(at, removed, added)| Step::Splice(at, removed, added)),
        1 => Just(Step::Delete),
        1 => Just(Step::Empty),
        2 => path().prop_map(Step::CopyTo),
        2 => path().prop_map(Step::MoveTo),
        2 => path().prop_map(Step::SwapWith),
    ];
    (path(), step)
}

fn after(steps: &[(&str, Step)], tree: &Tree) -> Tree {
    let mut files = tree.files().clone();
    for (path, step) in steps {
        let content = files.remove(*path).unwrap_or_default();
        let left = match step {
            Step::Splice(at, removed, added) => {
                let mut lines: Vec<&[u8]> = content.split_inclusive(|byte| *byte == b'\n').collect();
                let start = at.index(lines.len() + 1);
                lines.splice(
                    start..lines.len().min(start + removed),
                    added.iter().map(|line| line.as_bytes()),
                );
                Some(lines.concat())
            }
            Step::Delete => None,
            Step::Empty => Some(Vec::new()),
            Step::CopyTo(other) => {
                files.insert(other.to_string(), content.clone());
                Some(content)
            }
            Step::MoveTo(other) => {
                files.insert(other.to_string(), content);
                None
            }
            Step::SwapWith(other) => files.insert(other.to_string(), content),
        };
        files.extend(left.map(|content| (path.to_string(), content)));
    }
    // Each commit changes something that shows where its paths start.
    files.entry("decompress/main.c".into()).or_default().extend(b"one more\n");
    Tree::new(files, u64::MAX).unwrap()
}

const GIT_STYLES: [&str; 14] = [
    "git diff --binary HEAD~2",
    "git diff --binary --no-renames -U0 HEAD~2",
    "git diff --binary -C -C -U1 HEAD~2",
    "git diff --binary -B -M HEAD~2",
    "git diff --binary -B -C --patience HEAD~2",
    "git diff --binary --no-prefix HEAD~2",
    "git diff --binary --relative=src HEAD~2",
    "git diff --binary --src-prefix=before/ --dst-prefix=after/ --stat -p HEAD~2",
    "git -c diff.mnemonicPrefix -c core.quotePath=false -c diff.suppressBlankEmpty diff --binary HEAD~2",
    "git diff --binary -D HEAD~2",
    "git format-patch --stdout -C -2",
    "git format-patch --stdout --no-signature -B -M -U0 -2",
    "git log --reverse --binary -C -C -2",
    "git diff --binary HEAD~2 HEAD~; git diff --binary HEAD~",
];

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 50, ..arh_testkit::seeded(40) })]

    #[test]
    fn each_of_gits_styles_gives_gits_tree(commits in [prop::collection::vec(step(), 1..6), prop::collection::vec(step(), 1..6)]) {
        let base = after(&[], &first_tree());
        let middle = after(&commits[0], &base);
        let last = after(&commits[1], &middle);
        let scratch = Scratch::with_history(&[base.clone(), middle, last.clone()]);
        scratch.put("base", &base).put("mine", &last);
        for style in GIT_STYLES.into_iter().chain(["git diff --no-index --binary base mine || true"]) {
            let diff = scratch.shell(style);
            let result = applied(&diff, &base);
            // -B can move a file onto another without a word of the one that was there.
            let overwrites = style.contains("-B") && result.as_ref().is_err_and(|why| why.contains("already has"));
            prop_assert!(
                overwrites || result.as_ref() == Ok(last.files()),
                "{style}: {:?}\n{}", result.err(), String::from_utf8_lossy(&diff)
            );
        }
    }

    #[test]
    fn git_applies_what_arh_writes(old in awkward_tree(), new in awkward_tree()) {
        prop_assume!(old != new);
        let scratch = Scratch::new();
        fs::write(scratch.put("src", &old).path("diff"), render(&old, &new)).unwrap();
        scratch.shell("git init -q --template=; git apply diff; mkdir -p src");
        prop_assert_eq!(Tree::load(&scratch.path("src"), u64::MAX).unwrap(), new);
    }
}

#[test]
fn a_swap_and_a_copy_read_the_files_as_they_were_before_the_commit() {
    let base = first_tree();
    let steps = [
        ("common/a.c", Step::SwapWith("notes")),
        ("common/b b.h", Step::CopyTo("z/y.txt")),
        ("common/b b.h", Step::Empty),
    ];
    let new = after(&steps, &base);
    let diff = Scratch::with_history(&[base.clone(), new.clone()]).text("git diff -B -C HEAD~");
    assert!(diff.contains("rename from src/notes") && diff.contains("copy from src/common/b b.h"), "{diff}");
    assert_gives(&diff, &base, &new);
}

#[test]
fn no_cut_of_gits_diff_leaves_a_file_half_changed() {
    let numbers: String = (0..30).map(|number| format!("int value_{number};\n")).collect();
    let edited = numbers.replace("_3;", "_33;").replace("_9;", "_99;").replace("_29;", "_2929;");
    let base = tree([("a.c", &*numbers), ("gone.h", "x\n"), ("old.c", &numbers.replace("int", "long"))]);
    let new = tree([
        ("a.c", &*edited),
        ("b.bin", "\0\x01"),
        ("c.h", "one\ntwo\n"),
        ("new.c", &edited.replace("int", "long")),
    ]);
    let diff = Scratch::with_history(&[base.clone(), new.clone()]).shell("git diff --binary HEAD~");
    for length in 0..diff.len() {
        let Ok(files) = applied(&diff[..length], &base) else { continue };
        for (path, content) in &files {
            let is_whole = [&base, &new].iter().any(|tree| tree.files().get(path) == Some(content));
            assert!(is_whole, "{path} after\n{}", String::from_utf8_lossy(&diff[..length]));
        }
    }
}

#[test]
fn a_folder_outside_the_sources_is_never_taken_for_a_prefix() {
    let base = first_tree();
    for (change, options, cause) in [
        ("mkdir -p old/common; git mv src/common/a.c old/common/", "", "old/common/a.c is not editable"),
        ("mkdir -p b/common; echo x >b/common/x.c; git add b", "--no-prefix", "b/common/x.c is not editable"),
        ("mkdir common; git mv src/common/a.c common/", "", "common/a.c is not editable"),
    ] {
        let diff = Scratch::with_history(std::slice::from_ref(&base))
            .text(&format!("{change}; git diff {options} HEAD"));
        assert_refused(&diff, &base, cause);
    }
}

#[test]
fn diffs_of_two_folders_give_the_second() {
    let base = tree([("common/a.c", "one\ntwo\n"), ("common/gone.h", "x\n"), ("emptied", "x\n")]);
    let new = tree([("common/a.c", "one\n2\n"), ("common/new.h", "y\n"), ("emptied", "")]);
    for [first, second] in [["old", "new"], ["src.orig", "src"], ["v1/src", "work/v2/src"]] {
        for zone in ["UTC", "EST5", "IST-5:30"] {
            let scratch = Scratch::new();
            scratch.put(first, &base).put(second, &new);
            let script =
                format!("find . -exec touch -d @1 {{}} +; TZ={zone} diff -ruN {first} {second} || true");
            assert_gives(&scratch.text(&script), &base, &new);
        }
    }
    let scratch = Scratch::new();
    scratch.put("old", &base).put("new", &new);
    assert_refused(&scratch.text("diff -ru old new || true"), &base, "left out");
}
