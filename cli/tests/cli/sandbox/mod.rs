//! Proof of the sandbox. Every probe aims at a canary of the test's own, and is first shown to work unconfined.

mod compiler;
mod elf;
mod layers;
mod sweep;
mod toolchain;
mod traps;
mod unusual_hosts;
mod waiting;

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::process::{Command, ExitStatus};

use arh_contract::config::Limits;
use arh_contract::{Failure, Side};
use arh_sandbox::{Blob, Caps, Executable, Program, Report, Sink, Tool};
use arh_testkit::{Fixture, Ran, binary};
use nix::errno::Errno;

const PROBE: &str = "bin/compress";
const OUTER: &str = "bin/decompress";

/// A challenge whose compressor is probe.c. outer.c is built as its other program.
struct Lab {
    fixture: Fixture,
    /// The arguments of the outer.c that arh runs under, if any.
    outer: Vec<String>,
}

impl Lab {
    fn new(rules: &str) -> Self {
        let fixture = Fixture::new(rules);
        fixture.write("src/compress/main.c", include_str!("probe.c"));
        fixture.write("src/decompress/main.c", include_str!("outer.c"));
        fixture.arh(&["build", "--out", "bin"]).exits(0);
        Self { fixture, outer: Vec::new() }
    }

    fn under(self, outer: &str) -> Self {
        Self { outer: outer.split(' ').map(Into::into).collect(), ..self }
    }

    fn absolute(&self, relative: &str) -> String {
        self.fixture.path(relative).display().to_string()
    }

    fn arh(&self, arguments: &[&str]) -> Ran {
        if self.outer.is_empty() {
            return self.fixture.arh(arguments);
        }
        let mut command = self.fixture.program(self.fixture.path(OUTER));
        Ran::of(command.args(&self.outer).arg(binary("arh")).args(arguments))
    }

    /// The probe as a plain process, with an input that it may write.
    fn unconfined(&self, request: &str) -> ExitStatus {
        let path = self.fixture.write("request", request).path("request");
        let input = File::options().read(true).write(true).open(path).unwrap();
        Command::new(self.fixture.path(PROBE)).stdin(input).status().unwrap()
    }

    #[track_caller]
    fn works_unconfined(&self, request: &str) {
        let status = self.unconfined(request);
        assert!(status.success(), "`{request}` proves nothing, for it fails unconfined too: {status}");
    }

    /// The probe as a decompressor, on an empty corpus: valid if the request works.
    fn as_decompressor(&self, request: &str) -> Ran {
        self.fixture.write("request", request).write("empty", "");
        self.arh(&["verify", PROBE, "request", "--corpus", "empty", "--json"])
    }

    fn as_compressor(&self, request: &str) -> Ran {
        self.fixture.write("request", request);
        self.arh(&["run", "--corpus", "request", "--json"])
    }

    #[track_caller]
    fn refuses(&self, request: &str, errno: Errno) {
        self.works_unconfined(request);
        assert_exited_with(&self.as_decompressor(request), "decompress", errno, request);
    }

    fn probe(&self) -> Executable {
        Executable::check(Blob::from_path(&self.fixture.path(PROBE)).unwrap(), Side::Compress).unwrap()
    }

    /// The probe in the compiler's place, able to read `src/`.
    fn as_tool(&self, request: &str) -> (Report, Vec<u8>) {
        let mut output = Output::default();
        let tool = Tool {
            executable: &self.fixture.path(PROBE),
            arguments: &[request.into()],
            environment: &[],
            folder: self.fixture.root(),
            readable: &[&self.fixture.path("src")],
            caps: Caps { cpu_s: 60, wall_s: 600, memory_mib: 64 },
        };
        (tool.run(&mut output).unwrap(), output.0)
    }
}

#[track_caller]
fn assert_exited_with(ran: &Ran, side: &str, errno: Errno, request: &str) {
    let result = ran.json();
    let ending = result["detail"].as_str().and_then(|detail| detail.split(';').next());
    assert_eq!(ending, Some(&*format!("{side} exited with status {}", errno as i32)), "{request}: {result}");
}

#[derive(Default)]
struct Output(Vec<u8>);

impl Sink for Output {
    fn take(&mut self, bytes: &[u8]) -> io::Result<ControlFlow<()>> {
        self.0.extend(bytes);
        Ok(ControlFlow::Continue(()))
    }
}

/// Launches from the test's own process.
fn launch(executable: &Executable, input: &str, limits: &Limits) -> Result<(Report, Vec<u8>), Failure> {
    let input = Blob::from_bytes(input.as_bytes()).unwrap().open().unwrap();
    let mut output = Output::default();
    let report = Program { executable, input: input.as_fd(), limits, keep_stderr: false }.run(&mut output)?;
    Ok((report, output.0))
}

/// Not a skip: the kernel lacks the feature, so there is nothing to test.
fn not_shown_here(what: &str) {
    arh_testkit::tell(&format!("NOT SHOWN on this host: {what}"));
}
