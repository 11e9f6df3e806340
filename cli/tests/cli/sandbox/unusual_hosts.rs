//! Hosts on which arh must work although they are odd, and hosts that doctor must not pass.

use arh_testkit::{Fixture, Ran, Running, has_user_namespaces};
use nix::errno::Errno::{EACCES, EPERM};
use nix::libc::{SYS_memfd_create, SYS_shutdown};

use super::Lab;

#[test]
fn arh_works_with_sigchld_ignored() {
    let fixture = Fixture::new("");
    let ignoring = "exec env --ignore-signal=CHLD $ARH";
    fixture.shell(&format!("{ignoring} doctor")).exits(0);
    fixture.set_main("decompress", "copy(); return 7;");
    fixture.shell(&format!("{ignoring} run")).exits(1).says("exited with status 7");
}

#[test]
fn arh_works_where_shutdown_is_denied() {
    let lab = Lab::new("").under(&format!("answer {SYS_shutdown} {}", EPERM as i32));
    lab.fixture.set_main("compress", "return copy();").set_main("decompress", "return copy();");
    lab.arh(&["run"]).exits(0);
}

#[test]
fn doctor_fails_where_the_compiler_gets_too_little_stack() {
    let fixture = Fixture::new("");
    fixture.arh(&["doctor"]).exits(0).says("compiled, linked and run");
    // Root could raise the limit again.
    let script = "ulimit -s 16384; [ $(id -u) = 0 ] && exec setpriv --bounding-set -sys_resource $ARH doctor; $ARH doctor";
    fixture.shell(script).exits(3).says("LACKING  build").says("`ulimit -Hs`, must be at least 49152");
}

#[test]
fn doctor_fails_on_a_cache_that_is_mounted_noexec() {
    if !has_user_namespaces() {
        return;
    }
    let script =
        "unset ARH_ZIG; mkdir cache; mount -t tmpfs -o noexec cache cache; ARH_CACHE_DIR=cache $ARH doctor";
    let fixture = Fixture::new("");
    let mut unshare = fixture.program("unshare");
    Ran::of(unshare.args(["--map-root-user", "--mount", "sh", "-ec", script]))
        .exits(3)
        .says("mounted noexec");
}

/// Only the host's root may set vm.memfd_noexec, so a filter gives the answer that the kernel then gives.
#[test]
fn doctor_fails_where_memory_cannot_be_executed() {
    let lab = Lab::new("").under(&format!("answer {SYS_memfd_create} {}", EACCES as i32));
    lab.arh(&["doctor"]).exits(3).says("vm.memfd_noexec is 2");
}

/// Where cores go is the host's setting, so this reads what the kernel would put in one.
#[test]
fn no_core_dump_of_arh_or_of_a_program_would_hold_memory() {
    let fixture = Fixture::new("");
    fixture.set_main("compress", "for (;;) sleep(1000);");
    let start = |script: &str| {
        let mut shell = fixture.program("sh");
        shell.args(["-ec", &format!("echo 0x3f >/proc/self/coredump_filter; exec {script}")]);
        shell
    };
    let arh = Running::start(&mut start("$ARH run"));
    let program = arh.child_named("compress");
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let (worker, _) = Running::serve(&mut start("$ARH-worker --bin bin --listen 127.0.0.1:0"));
    for pid in [arh.pid(), program, worker.pid()] {
        assert_eq!(std::fs::read_to_string(format!("/proc/{pid}/coredump_filter")).unwrap(), "00000000\n");
    }
}

/// Its rules come through a pipe, which holds it up before it has read any data.
#[test]
fn the_grader_keeps_memory_out_of_core_dumps_from_its_start() {
    let fixture = Fixture::new("");
    let script = "mkfifo rules; echo 0x3f >/proc/self/coredump_filter; exec $ARH-grader fetch --config rules --to kept";
    let grader = Running::start(fixture.program("sh").args(["-ec", script]));
    arh_testkit::eventually("the grader empties its filter", || {
        let read = |name| std::fs::read_to_string(format!("/proc/{}/{name}", grader.pid())).unwrap();
        (read("comm") == "arh-grader\n" && read("coredump_filter") == "00000000\n").then_some(())
    });
}
