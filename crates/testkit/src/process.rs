//! Running the built binaries, and looking at what they did.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// `arh`, `arh-worker` or `arh-grader`, from the same build as the running test.
pub fn binary(name: &str) -> PathBuf {
    let running = std::env::current_exe().unwrap();
    let path = running.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap().join(name);
    assert!(path.exists(), "{name} is not built: run the tests with --workspace");
    path
}

/// Waits for `probe` to give a value. The bound is generous, and is no measure of speed.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_secs(240), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The children of `parent` whose first argument is `name`, such as `compress`.
pub fn children_of(parent: u32, name: &str) -> Vec<u32> {
    let is_match = |pid: &u32| {
        let read = |file| std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
        read("status").contains(&format!("PPid:\t{parent}\n"))
            && read("cmdline").split('\0').next() == Some(name)
    };
    let pids = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.filter(is_match).collect()
}

pub fn is_alive(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|status| !status.contains("State:\tZ"))
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\nstdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\nstdout: {}\nstderr: {}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout is not one JSON document ({error}): {self:?}"))
    }

    /// Checks that stdout is a result.json with this one failure.
    #[track_caller]
    pub fn fails_as(self, kind: &str) -> Self {
        let result = self.json();
        assert_eq!(result["failure_kinds"], serde_json::json!({kind: 1}), "{}", result["detail"]);
        assert!(result["primary"]["value"].is_null());
        self
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

/// A command in the background, killed when dropped.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    /// Starts a server that prints `listening on URL` to stderr, and gives that URL.
    pub fn serve(command: &mut Command) -> (Self, String) {
        let (server, rest) = Self::until(command, "listening on ");
        (server, rest.split_whitespace().next().unwrap().into())
    }

    /// Starts a command, waits until it prints `words` to stderr, and gives the rest of that line.
    pub fn until(command: &mut Command, words: &str) -> (Self, String) {
        let mut running = Self::start(command);
        let mut lines = BufReader::new(running.child().stderr.take().unwrap()).lines().map_while(Result::ok);
        let rest = lines
            .by_ref()
            .inspect(|line| eprintln!("{line}"))
            .find_map(|line| Some(line.split_once(words)?.1.to_owned()))
            .unwrap_or_else(|| panic!("it ended before it said {words:?}"));
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        (running, rest)
    }

    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid() as i32), signal).unwrap();
    }

    /// Waits until it has started `name`, and gives that process's id.
    pub fn child_named(&self, name: &str) -> u32 {
        eventually(&format!("{name} runs"), || children_of(self.pid(), name).pop())
    }

    pub fn has_ended(&mut self) -> Option<ExitStatus> {
        self.child().try_wait().unwrap()
    }

    pub fn finish(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
