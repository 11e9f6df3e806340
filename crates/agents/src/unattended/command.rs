//! Runs the agent's command. It is the owner's own program, and is not confined.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use arh_api::{Error, Result};
use arh_client::SOURCES_VARIABLE;
use arh_contract::OrHost;
use arh_contract::tree::FOLDER;
use arh_engine::Challenge;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde::Serialize;

use super::briefing::TASK_FILE;

/// With this and [`SOURCES_VARIABLE`], `arh` in the scratch folder works on the real challenge and the scratch sources.
pub const CHALLENGE_VARIABLE: &str = "ARH_CHALLENGE";

/// Between being asked to stop and being killed.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[strum(to_string = "finished")]
    Finished,
    #[strum(to_string = "failed")]
    Failed,
    #[strum(to_string = "ran out of time")]
    TimedOut,
}

pub struct Launch<'a> {
    pub words: &'a [OsString],
    pub folder: &'a Path,
    pub challenge: &'a Challenge,
    pub log: &'a Path,
}

impl Launch<'_> {
    /// Nothing in the command's process group is left running.
    pub fn run(&self, timeout: Duration, interrupted: &dyn Fn() -> bool) -> Result<Ending> {
        let mut command = self.command().or_host(format_args!("prepare {}", self.log.display()))?;
        let mut child = command
            .spawn()
            .map_err(|error| Error::Usage(format!("cannot start {}: {error}", self.words[0].display())))?;
        let group = Pid::from_raw(child.id() as i32);
        let ending = wait(&mut child, timeout, interrupted);
        if ending == Ending::TimedOut {
            let _ = killpg(group, Signal::SIGTERM);
            wait(&mut child, GRACE, &|| false);
        }
        let _ = killpg(group, Signal::SIGKILL);
        let _ = child.kill();
        child.wait().or_host("wait for the agent")?;
        Ok(ending)
    }

    fn command(&self) -> io::Result<Command> {
        fs::create_dir_all(self.log.parent().unwrap_or(self.log))?;
        let log = File::create(self.log)?;
        // `./agent.sh` means the one where the loop was started.
        let program = PathBuf::from(&self.words[0]);
        let program = if program.components().count() > 1 { std::path::absolute(program)? } else { program };
        let own_folder = std::env::current_exe()?.with_file_name("");
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths(std::env::split_paths(&path).chain([own_folder]))
            .map_err(io::Error::other)?;

        let mut command = Command::new(program);
        command.args(&self.words[1..]).current_dir(self.folder).process_group(0);
        command.env("PATH", path).env("PWD", self.folder);
        command.env(CHALLENGE_VARIABLE, &self.challenge.root).env(SOURCES_VARIABLE, self.folder.join(FOLDER));
        command.stdin(File::open(self.folder.join(TASK_FILE))?).stdout(log.try_clone()?).stderr(log);
        Ok(command)
    }
}

fn wait(child: &mut Child, timeout: Duration, interrupted: &dyn Fn() -> bool) -> Ending {
    let started = Instant::now();
    loop {
        match child.try_wait() {
            Ok(Some(status)) if status.success() => return Ending::Finished,
            Ok(None) if started.elapsed() >= timeout || interrupted() => return Ending::TimedOut,
            Ok(None) => std::thread::sleep(POLL),
            _ => return Ending::Failed,
        }
    }
}
