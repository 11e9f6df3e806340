//! Whose wall time it was: the program's, or the host's.

use std::io;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::time::Duration;

use arh_contract::Side;
use arh_contract::config::Limits;
use arh_sandbox::{Blob, Ending, Executable, Program, Sink};
use arh_testkit::{Fixture, Ran, Running, eventually};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

const MAP: &str = "munmap(mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);";

#[test]
fn however_a_program_idles_to_the_wall_cap_the_fault_is_its_own() {
    let bodies = [
        "copy(); close(1); for (;;) sleep(1000);".into(),
        "for (;;) { write(1, \"x\", 1); usleep(10000); }".into(),
        "static char page[4096]; for (;;) { write(1, page, sizeof page); usleep(40000); }".into(),
        "for (;;) { getppid(); usleep(10000); }".into(),
        format!("for (;;) {{ {MAP} usleep(10000); }}"),
        format!("for (;;) {{ for (int i = 0; i < 50; i++) {MAP} usleep(60000); }}"),
    ];
    std::thread::scope(|scope| {
        for body in &bodies {
            scope.spawn(move || {
                Fixture::new("[limits]\nwall_s = 4")
                    .set_main("compress", body)
                    .run()
                    .fails_as("compress_timeout")
            });
        }
    });
}

/// A busy machine may truly starve a run. Then it is run again, as the gate would.
#[test]
fn a_program_that_never_sleeps_meets_the_wall_cap_too() {
    for body in ["for (volatile int i = 0;; i = 1);", "for (;;) getppid();"] {
        let fixture = Fixture::new("[limits]\nwall_s = 1");
        fixture.set_main("compress", body);
        let has_verdict = |ran: &Ran| !ran.stdout.contains("starved");
        eventually("a run is not starved", || Some(fixture.run()).filter(has_verdict))
            .fails_as("compress_timeout");
    }
}

#[test]
fn a_program_that_gets_no_core_is_not_at_fault() {
    let fixture = Fixture::new("[limits]\nwall_s = 2");
    fixture
        .set_main("compress", "for (volatile int i = 0;; i = 1);")
        .arh(&["build", "--out", "bin"])
        .exits(0);
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let cores = status.split_once("Cpus_allowed_list:").unwrap().1.trim_start();
    let core = cores.split([',', '-', '\n']).next().unwrap();
    // Each in a session of its own, as the program is, since the kernel may share a core out by sessions.
    let rival = || Running::start(fixture.program("setsid").args(["taskset", "-c", core, "bin/compress"]));
    let _rivals = [rival(), rival(), rival(), rival()];
    let mut run = fixture.program("sh");
    Ran::of(run.args(["-c", "exec taskset -c $0 $ARH run --json", core])).exits(3).says("starved");
}

#[test]
fn a_program_that_the_host_kills_or_stops_is_not_at_fault() {
    for (wall_s, signal, cause) in
        [(1000, Signal::SIGKILL, "something outside arh"), (4, Signal::SIGSTOP, "starved")]
    {
        let fixture = Fixture::new(&format!("[limits]\nwall_s = {wall_s}"));
        fixture.set_main("compress", "for (;;) sleep(1000);");
        let arh = Running::start(&mut fixture.command("arh", &["run", "--json"]));
        kill(Pid::from_raw(arh.child_named("compress") as i32), signal).unwrap();
        arh.finish().exits(3).fails_as("grader_error").says(cause);
    }
}

/// Holds the supervisor up once, as a frozen host or a slow disk would.
struct Stalling(Option<Duration>);

impl Sink for Stalling {
    fn take(&mut self, _: &[u8]) -> io::Result<ControlFlow<()>> {
        std::thread::sleep(self.0.take().unwrap_or_default());
        Ok(ControlFlow::Continue(()))
    }
}

#[test]
fn a_pause_longer_than_the_wall_cap_is_reported_and_is_no_timeout() {
    let fixture = Fixture::new("");
    fixture.set_main("compress", "static char zeros[8 << 20]; return write(1, zeros, sizeof zeros) < 0;");
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let executable =
        &Executable::check(Blob::from_path(&fixture.path("bin/compress")).unwrap(), Side::Compress).unwrap();
    let input = Blob::from_bytes(&[]).unwrap().open().unwrap();
    let limits = &Limits { wall_s: 2, ..Limits::default() };
    let program = Program { executable, input: input.as_fd(), limits, keep_stderr: false };
    match program.run(&mut Stalling(Some(Duration::from_millis(2200)))) {
        Ok(report) => assert!(report.ending == Ending::Success && report.waited.as_secs() >= 2, "{report:?}"),
        // The test's own machine added more waiting.
        Err(failure) => assert!(failure.detail().contains("starved"), "{failure}"),
    }
}
