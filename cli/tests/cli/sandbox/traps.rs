//! The ways round a sandbox that are not a plain forbidden call.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use arh_contract::config::Limits;
use arh_sandbox::Ending;
use arh_testkit::{Fixture, Ran};
use nix::errno::Errno::{EACCES, EAGAIN, EBADF, ENOENT, EPERM};
use nix::libc::{SYS_execveat, SYS_getppid, SYS_landlock_restrict_self, SYS_prctl};

use super::{Lab, PROBE, assert_exited_with, launch, not_shown_here};

const SPIN: &str = "for (volatile int i = 0;; i = 1);";

/// `script` has `$ARH` and `$PROBE`.
fn shell(fixture: &Fixture, script: &str) -> Ran {
    Ran::of(fixture.program("sh").args(["-c", script]).env("PROBE", PROBE))
}

#[test]
fn a_call_through_another_abi_kills() {
    let lab = Lab::new("");
    for abi in ["x32", "i386"] {
        // A kernel without x32 answers ENOSYS; one without i386 faults before any filter.
        if lab.unconfined(abi).signal().is_some() {
            not_shown_here(&format!("the {abi} ABI, which this kernel lacks"));
            continue;
        }
        lab.as_decompressor(abi).exits(1).fails_as("decompress_crash").says("SIGSYS");
    }
}

#[test]
fn shared_memory_cannot_outgrow_the_cap() {
    let lab = Lab::new("[limits]\ndecompress_memory_mib = 64");
    shell(&lab.fixture, "ulimit -v 65536 && $PROBE hoard").exits(0);
    lab.refuses("hoard", EPERM);
}

#[test]
fn there_is_one_thread() {
    Lab::new("").refuses("thread", EAGAIN);
}

#[test]
fn the_input_cannot_be_written_or_grown() {
    let lab = Lab::new("");
    for (request, errno) in
        [("write-input", EBADF), ("pwrite-input", EPERM), ("grow-input", EPERM), ("map-input", EACCES)]
    {
        lab.works_unconfined(request);
        assert_ne!(lab.fixture.read("request"), request.as_bytes());
        assert_exited_with(&lab.as_decompressor(request), "decompress", errno, request);
        // A compressor's input is the corpus's own file.
        assert_exited_with(&lab.as_compressor(request), "compress", errno, request);
        assert_eq!(lab.fixture.read("request"), request.as_bytes());
    }
}

#[test]
fn no_descriptor_or_variable_is_inherited() {
    let lab = Lab::new("");
    lab.refuses("environment", ENOENT);
    shell(&lab.fixture, "$PROBE 'descriptor 7' 7<corpus.txt").exits(0);
    let check = "char status[256]; for (int fd = 3; fd < 4096; fd++) if (!syscall(SYS_fstat, fd, status)) return 1; return copy();";
    lab.fixture.set_main("compress", check).set_main("decompress", check);
    shell(&lab.fixture, "$ARH run 7<corpus.txt").exits(0);
}

#[test]
fn the_shells_signals_and_stack_limit_are_not_inherited() {
    let fixture = Fixture::new("[limits]\ncpu_s = 1");
    let deep = |mib: u32| format!("volatile char frame[{mib} << 20]; frame[time(0) & 1] = 1; return copy();");
    fixture.set_main("compress", &deep(7));
    shell(&fixture, "ulimit -S -s 4096 && $ARH run").exits(0);
    fixture.set_main("compress", &deep(9));
    shell(&fixture, "ulimit -S -s 65536 && $ARH run --json").fails_as("compress_crash");
    fixture.set_main("compress", SPIN);
    let result = shell(&fixture, "trap '' XCPU && $ARH run --json").fails_as("compress_cpu").json();
    assert!(result["secondary"]["compress_cpu_s"].as_f64().unwrap() < 1.9, "{result}");
}

#[test]
fn a_large_parent_counts_towards_neither_the_cap_nor_the_peak() {
    let probe = Lab::new("").probe();
    let ballast = std::hint::black_box(vec![1u8; 400 << 20]);
    let (report, _) =
        launch(&probe, "nothing", &Limits { compress_memory_mib: 16, ..Limits::default() }).unwrap();
    drop(ballast);
    assert_eq!(report.ending, Ending::Success);
    assert!((0.001..2.0).contains(&report.usage.peak_mib), "{report:?}");
}

#[test]
fn closing_the_output_does_not_end_the_run() {
    let fixture = Fixture::new("[limits]\ncpu_s = 1");
    fixture.set_main("decompress", &format!("copy(); close(1); {SPIN}")).run().fails_as("decompress_cpu");
    fixture
        .set_main("decompress", "copy(); close(1); usleep(100000); return 3;")
        .run()
        .fails_as("decompress_exit");
}

#[test]
fn a_program_dies_with_arh_at_any_step_of_its_launch() {
    // Under a listener the first try at a launch ends at its filter, so the second is the one to interrupt.
    for (call, nth, ending) in [
        (SYS_prctl, 3, "status 127"),
        (SYS_getppid, 2, "signal 9"),
        (SYS_landlock_restrict_self, 2, "signal 9"),
        (SYS_execveat, 1, "signal 9"),
    ] {
        let lab = Lab::new("").under(&format!("kill-at {call} {nth}"));
        assert_eq!(lab.as_decompressor("sleep 60").exits(0).stdout.trim(), ending, "at call {call}");
    }
}

#[test]
fn a_decompressor_cannot_fetch_the_graders_corpus_or_run_its_loader() {
    let cat = std::fs::read("/bin/cat").unwrap();
    let loader = goblin::elf::Elf::parse(&cat).unwrap().interpreter.unwrap().to_owned();
    for cheat in [
        r#"close(0); return open(CORPUS, O_RDONLY) < 0 ? errno : copy();"#,
        r#"execl(LOADER, LOADER, "/bin/cat", CORPUS, NULL); return errno;"#,
        r#"syscall(SYS_execveat, AT_FDCWD, LOADER, (char *[]){LOADER, "/bin/cat", CORPUS, 0}, 0, 0); return errno;"#,
    ] {
        let fixture = Fixture::new("");
        let body =
            format!("#define CORPUS {:?}\n#define LOADER {loader:?}\n{cheat}", fixture.path("corpus.txt"));
        let (_worker, url) = fixture.set_main("compress", "return 0;").set_main("decompress", &body).worker();
        let unconfined = Command::new(fixture.path("bin/decompress")).output();
        assert_eq!(unconfined.unwrap().stdout, fixture.corpus);

        Ran::of(fixture.command("arh-grader", &["--result", "result"]).env("WORKER_URL", url))
            .exits(0)
            .says("invalid: decompress_exit: decompress exited with status 1; the first system call");
        assert!(!fixture.path("result/items.json").exists());
    }
}
