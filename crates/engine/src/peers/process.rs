//! Runs a peer's program once.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use arh_contract::text::{printable, shorten};
use arh_contract::{HostError, OrHost};
use arh_sandbox::die_with_parent;
use wait4::Wait4;

const COMPLAINT_BYTES: usize = 200;

/// Why a peer has no figures.
#[derive(Clone, Debug)]
pub enum Skip {
    NotInstalled { program: String },
    Failed(String),
}

#[derive(Clone)]
pub enum Trouble {
    Skip(Skip),
    Host(HostError),
}

impl From<HostError> for Trouble {
    fn from(error: HostError) -> Self {
        Self::Host(error)
    }
}

/// Variables such as `XZ_OPT` and `GZIP` would change its settings, so it gets only those that find it.
pub fn plain_command(words: &str) -> Command {
    let mut words = words.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).stdin(Stdio::null()).stdout(Stdio::null()).env_clear();
    command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"));
    command
}

/// Gives its CPU time, with that of its children. `folder` takes what it says.
pub fn run(command: &mut Command, folder: &Path) -> Result<Duration, Trouble> {
    let program = command.get_program().to_string_lossy().into_owned();
    let running = format!("run {program}");
    let log = folder.join("stderr");
    command.stderr(File::create(&log).or_host(&running)?);
    let child = match die_with_parent(command).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(Trouble::Skip(Skip::NotInstalled { program }));
        }
        spawned => spawned.or_host(&running)?,
    };
    let ended = child.wait4().or_host(&running)?;
    if ended.status.success() {
        return Ok(ended.rusage.utime + ended.rusage.stime);
    }
    let mut said = Vec::new();
    File::open(log).and_then(|log| log.take(4096).read_to_end(&mut said)).or_host(&running)?;
    let said = String::from_utf8_lossy(&said);
    let complaint = shorten(&printable(said.trim().lines().next().unwrap_or_default()), COMPLAINT_BYTES);
    Err(Trouble::Skip(Skip::Failed(format!("{complaint} ({})", ended.status).trim_start().into())))
}
