//! What users of gzip and zstd expect.

use std::io::Write;
use std::process::Stdio;

use arh_testkit::{Running, eventually, has_user_namespaces, is_alive};
use nix::sys::signal::Signal;

use super::{rows, table, with_export};

#[test]
fn files_streams_and_joined_archives() {
    let fixture = with_export();
    let script = "cp table original; chmod 640 table; touch -d 2001-02-03 table; : >empty
        out/compress --rm table empty; test ! -e table
        out/compress -t table.arh
        cat table.arh empty.arh table.arh | out/compress -d >twice; cat original original | cmp - twice
        out/decompress table.arh empty.arh; cmp table original; cmp empty /dev/null; test -e table.arh
        $ARH pack --codec out -T2 -c table table | $ARH unpack -o joined; cmp joined twice
        stat -c '%a %y' table";
    fixture.shell(script).exits(0).says("640 2001-02-03");
}

#[test]
fn force_replaces_nothing_that_the_command_reads_makes_or_appends_to() {
    let fixture = with_export();
    fixture.shell("echo one >x; out/compress --rm x; echo two | gzip >x.gz; mkdir none").exits(0);
    fixture.shell("out/decompress -f --rm x.arh x.gz").exits(2).says("reads or has made");
    assert!(fixture.read("x") == b"one\n" && fixture.path("x.gz").exists());
    fixture.write("x.arh", "mine").shell("out/compress -f --rm x x.arh").exits(2).says("reads or has made");
    fixture.shell("out/decompress -c x.arh.arh").exits(0).says("mine");

    fixture.shell("out/decompress -f -o /dev/stdout x.gz >>x").exits(0);
    assert_eq!(fixture.read("x"), b"one\ntwo\n");
    fixture.shell("out/decompress -t -r none").exits(2).says("no file that ends in .arh");
}

#[test]
fn folders_and_tar() {
    let fixture = with_export();
    let script = "mkdir -p logs/old back; cp table logs/new; cp table 'logs/old/a b'; ln -s new logs/link; cp -R logs copy
        tar -I out/compress -cf logs.tar.arh logs; tar -I \"$ARH pack\" -xf logs.tar.arh -C back; diff -r logs back/logs
        out/compress -r --rm logs; test -e 'logs/old/a b.arh'; test ! -e logs/new; test -L logs/link
        out/decompress -r --rm logs; diff -r logs copy";
    fixture.shell(script).exits(0);
}

#[test]
fn nothing_is_overwritten_unasked_and_a_fault_in_one_file_spares_the_others() {
    let fixture = with_export();
    fixture.write("table.arh", "mine").write("other", "text");
    fixture.shell("out/compress --rm table missing other").exits(2).says("-f overwrites").says("missing");
    assert_eq!(fixture.read("table.arh"), b"mine");
    assert!(fixture.path("table").exists() && fixture.path("other.arh").exists());
    for (line, status, words) in [
        ("out/compress -f -o table table", 2, "both the input and the output"),
        ("out/compress <table >>table", 2, "both the input and the output"),
        ("out/compress other.arh", 2, "ends in .arh already"),
        ("out/compress out", 2, "-r"),
        ("out/compress --json <table", 2, "name the result with -o"),
        ("out/compress --rm -o /dev/null table", 2, "--rm needs"),
        ("out/compress <table >/dev/full", 3, "No space left"),
        ("out/decompress -f --rm table.arh", 1, "no archive"),
        ("out/decompress <out/scored/archive", 1, "scored/decompress"),
        ("out/decompress table", 2, "does not end in .arh"),
        ("$ARH pack table", 2, "--codec EXPORT"),
        ("$ARH pack --codec out/scored table", 2, "is no export"),
    ] {
        fixture.shell(line).exits(status).says(words);
        assert!(fixture.read("table") == table(5000, 2) && fixture.read("table.arh") == b"mine", "{line}");
    }
}

#[test]
fn a_kill_leaves_no_file_and_no_program() {
    let fixture = with_export();
    fixture.write("folder/slow", [table(5000, 2), b"sleep\n".to_vec()].concat());
    let running = Running::start(fixture.program(fixture.path("out/compress")).args([
        "--rm",
        "--cpu-s",
        "999",
        "folder/slow",
    ]));
    let compressor = running.child_named("compress");
    running.signal(Signal::SIGKILL);
    running.finish();
    eventually("the compressor ends", || (!is_alive(compressor)).then_some(()));
    assert_eq!(fixture.shell("ls -A folder").stdout, "slow\n");
}

#[test]
fn a_full_disk_leaves_the_source_and_no_part_of_an_archive() {
    if !has_user_namespaces() {
        return;
    }
    let script = "mkdir small; unshare --map-root-user --mount sh -c '
        mount -t tmpfs -o size=8k small small; out/compress --rm -o small/table.arh table; echo status $?; ls -A small table'";
    let ran = with_export().shell(script).exits(0).says("No space left");
    assert_eq!(ran.stdout, "status 3\ntable\n\nsmall:\n");
}

#[test]
fn a_stream_is_written_before_its_end_has_come() {
    let fixture = with_export();
    let mut command = fixture.program("sh");
    command.args(["-c", "out/compress --thin --block-size 50k -T2 | out/decompress -T2 >back"]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let content = [table(1, 1), rows(50_000, 2)].concat();
    child.stdin.as_ref().unwrap().write_all(&content).unwrap();
    eventually("blocks come through", || fixture.path("back").metadata().ok().filter(|back| back.len() > 0));
    assert!(child.wait().unwrap().success() && fixture.read("back") == content);
}

#[test]
fn a_terminal_gets_a_progress_bar_and_no_binary() {
    let fixture = with_export();
    fixture.write("escape", "\x1b]0;title\x07").write("slow", [table(500, 2), b"sleep\n".to_vec()].concat());
    let on_terminal =
        |line: &str| fixture.shell(&format!("TERM=xterm script -qec '{line}' /dev/null </dev/null"));
    on_terminal("out/compress -c table").exits(2).says("not written to a terminal");
    on_terminal("out/compress -c escape | out/decompress").exits(2).says("its content is binary");
    on_terminal("out/compress -c table | out/decompress").exits(0).says("a,b,sum");
    on_terminal("out/compress --thin --cpu-s 1 slow").exits(0).says("░");
}

#[test]
fn an_exported_program_is_small_and_works_alone_in_an_empty_root() {
    let fixture = with_export();
    let program = fixture.read("out/compress");
    assert!(program.len() <= 5_000_000, "{}", program.len());
    assert!(!program.windows(6).any(|bytes| bytes == b"sqlite"));
    if !has_user_namespaces() {
        return;
    }
    let script = "mkdir -p root/proc root/dev; cp out/compress table root; touch root/dev/null
        unshare --map-root-user --mount sh -ec 'mount --rbind /proc root/proc; mount --bind /dev/null root/dev/null
          chroot root /compress --rm table; chroot root /compress -d table.arh'
        cmp table root/table";
    fixture.shell(script).exits(0).says("1 block with the codec");
}
