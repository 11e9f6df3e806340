//! One compose project under a name of its own, which is taken down when it is dropped.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use arh_contract::digest::sha256_of_parts;
use arh_contract::{HostError, OrHost};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::ui::{DelayedExit, Ui};

/// How long compose has to stop by itself.
const GRACE: Duration = Duration::from_secs(10);
const TAIL_LINES: usize = 25;
const DOWN: [&str; 5] = ["down", "--volumes", "--remove-orphans", "--rmi", "local"];

pub struct Project<'a> {
    name: String,
    folder: PathBuf,
    settings: Vec<(&'static str, String)>,
    ui: &'a Ui,
    exit: DelayedExit,
}

/// Says what is missing, before anything is made that would need cleaning up.
pub fn check_docker() -> Result<(), HostError> {
    let ask = |arguments: &[&str], need: &str| {
        stdout_of(Command::new("docker").args(arguments).output())
            .map_err(|trouble| HostError::new(format!("--docker needs {need}: {trouble}")))
    };
    ask(&["--version"], "the `docker` command")?;
    ask(&["compose", "version"], "Compose v2 or later, as `docker compose`")?;
    ask(&["version"], "a running Docker engine that this user may use").map(drop)
}

impl<'a> Project<'a> {
    /// `settings` are variables for compose.yaml.
    pub fn new(folder: PathBuf, settings: Vec<(&'static str, String)>, ui: &'a Ui) -> Self {
        // The folder's name is random.
        let name = format!("arh-{}", &sha256_of_parts([folder.as_os_str().as_encoded_bytes()])[..12]);
        Self { name, folder, settings, ui, exit: DelayedExit::new() }
    }

    /// Builds the images and runs them to the end. Gives compose's status and all that it printed.
    pub fn up(&self) -> Result<(ExitStatus, String), HostError> {
        let path = self.folder.with_file_name("compose.log");
        let log = || String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
        let run = || -> io::Result<_> {
            let file = File::create(&path)?;
            let mut up =
                self.command(&["up", "--build", "--abort-on-container-exit", "--exit-code-from", "grader"]);
            let mut child = up.stdout(file.try_clone()?).stderr(file).spawn()?;
            let mut started = false;
            while !self.exit.is_due() {
                if let Some(status) = child.try_wait()? {
                    return Ok(status);
                }
                started = started || log().contains("arh-worker: listening");
                let doing = if started {
                    "scoring in containers"
                } else {
                    "building the images (minutes, the first time)"
                };
                self.ui.progress.show(doing, None);
                std::thread::sleep(Duration::from_millis(100));
            }
            self.ui.note("removing the containers");
            stop(&mut child)
        };
        let status = run().or_host("run docker compose")?;
        if self.exit.is_due() { Err(HostError::cancelled()) } else { Ok((status, log())) }
    }

    pub fn read_result(&self) -> Result<Vec<u8>, HostError> {
        let cat = ["run", "--rm", "--no-deps", "--entrypoint", "cat", "grader", "/result/result.json"];
        stdout_of(self.command(&cat).output()).or_host("read the grader's result")
    }

    /// Copies the grader's /result out, and gives the copy's path.
    pub fn copy_files(&self) -> Result<PathBuf, HostError> {
        stdout_of(self.command(&["cp", "grader:/result", "../result"]).output())
            .or_host("copy the two files out of the grader")?;
        Ok(self.folder.with_file_name("result"))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("docker");
        command.args(["compose", "--project-name", &self.name, "--ansi", "never"]);
        command.args(["--file", "compose.yaml", "--file", "compose.override.yaml"]).args(arguments);
        command.current_dir(&self.folder).envs(self.settings.iter().cloned()).stdin(Stdio::null());
        // Out of the terminal's reach, so that a second Ctrl-C cannot cut the cleaning short.
        command.process_group(0);
        command
    }
}

impl Drop for Project<'_> {
    fn drop(&mut self) {
        let down = || stdout_of(self.command(&DOWN).output());
        if self.exit.is_due() {
            // The engine may still be making what compose had asked for when it was stopped.
            let _ = down();
        }
        if let Err(trouble) = down() {
            let name = &self.name;
            let down = DOWN.join(" ");
            self.ui.note(&format!("cannot clean up, so run `docker compose -p {name} {down}`: {trouble}"));
        }
    }
}

fn stop(child: &mut Child) -> io::Result<ExitStatus> {
    let group = Pid::from_raw(child.id() as i32);
    let asked = Instant::now();
    killpg(group, Signal::SIGTERM)?;
    while asked.elapsed() < GRACE {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    killpg(group, Signal::SIGKILL)?;
    child.wait()
}

fn stdout_of(output: io::Result<Output>) -> Result<Vec<u8>, String> {
    let output = output.map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(tail(&String::from_utf8_lossy(&output.stderr)))
    }
}

pub fn tail(log: &str) -> String {
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
}
