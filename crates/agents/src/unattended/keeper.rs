//! The process between the loop and an agent. It confines the agent, and inherits whatever that leaves behind, so
//! that nothing outlives a turn: not a daemon, and not even if the loop is killed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use arh_api::{Error, Result};
use arh_contract::OrHost;
use arh_sandbox::{Confinement, in_new_session};
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgid, getpgrp};
use serde::{Deserialize, Serialize};

use super::briefing::TASK_FILE;

/// The hidden verb that runs [`keep`].
pub const KEEPER_VERB: &str = "keep-turn";
/// Between being asked to stop and being killed.
pub const GRACE: Duration = Duration::from_secs(3);
pub const POLL: Duration = Duration::from_millis(20);

/// One line of JSON on the keeper's standard input. Its arguments would show the hidden paths to the agent.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub program: OsString,
    /// The program's name, and its arguments.
    pub words: Vec<OsString>,
    pub limits: Option<Limits>,
}

/// A [`Confinement`]. JSON takes a path that is not UTF-8 only as an `OsString`.
#[derive(Serialize, Deserialize)]
pub struct Limits {
    hidden_readable_writable: [Vec<OsString>; 3],
    hides_names: bool,
}

impl From<Confinement> for Limits {
    fn from(Confinement { hidden, hides_names, readable, writable }: Confinement) -> Self {
        let lists = [hidden, readable, writable].map(|paths| paths.into_iter().map(OsString::from).collect());
        Self { hidden_readable_writable: lists, hides_names }
    }
}

impl From<Limits> for Confinement {
    fn from(Limits { hidden_readable_writable: lists, hides_names }: Limits) -> Self {
        let [hidden, readable, writable] = lists.map(|paths| paths.into_iter().map(PathBuf::from).collect());
        Self { hidden, hides_names, readable, writable }
    }
}

/// Runs the agent in the current folder until it exits, standard input ends, or `interrupted` gives true. All that
/// the agent prints goes to standard output. Gives whether it succeeded.
pub fn keep(interrupted: &dyn Fn() -> bool) -> Result<bool> {
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line).or_host("read the loop's orders")?;
    let orders: Orders = serde_json::from_str(&line).or_host("read the loop's orders")?;
    nix::sys::prctl::set_child_subreaper(true).or_host("adopt the agent's processes")?;
    let loop_is_there = std::thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));

    let agent = start(orders)?;
    let succeeded = wait(agent, &|| loop_is_there.is_finished() || interrupted());
    if succeeded.is_none() {
        let _ = killpg(agent, Signal::SIGTERM);
        let asked = Instant::now();
        wait(agent, &|| asked.elapsed() >= GRACE);
    }
    kill_descendants();
    Ok(succeeded == Some(true))
}

fn start(orders: Orders) -> Result<Pid> {
    let name = &orders.words[0];
    let mut command = Command::new(&orders.program);
    in_new_session(&mut command).arg0(name).args(&orders.words[1..]);
    command.stdin(File::open(TASK_FILE).or_host("open the agent's task")?);
    command.stderr(io::stdout().as_fd().try_clone_to_owned().or_host("join the agent's streams")?);
    if let Some(limits) = orders.limits {
        Confinement::from(limits).apply_to(&mut command)?;
    }
    let child =
        command.spawn().map_err(|error| Error::Usage(format!("cannot start {}: {error}", name.display())))?;
    Ok(Pid::from_raw(child.id() as i32))
}

/// Reaps orphans meanwhile. `None` if it gave up before the agent ended.
fn wait(agent: Pid, gives_up: &dyn Fn() -> bool) -> Option<bool> {
    while !gives_up() {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => std::thread::sleep(POLL),
            Ok(status) if status.pid() == Some(agent) => return Some(status == WaitStatus::Exited(agent, 0)),
            Err(Errno::ECHILD) => return Some(false),
            _ => {}
        }
    }
    None
}

/// A killed child's children become this process's own, so this goes on until it has none.
fn kill_descendants() {
    loop {
        for child in children() {
            // The group too, which is one step however fast its members fork.
            if let Some(group) = getpgid(Some(child)).ok().filter(|group| *group != getpgrp()) {
                let _ = killpg(group, Signal::SIGKILL);
            }
            let _ = kill(child, Signal::SIGKILL);
        }
        loop {
            match waitpid(None, Some(WaitPidFlag::WNOHANG | WaitPidFlag::__WALL)) {
                Err(Errno::ECHILD) => return,
                Ok(WaitStatus::StillAlive) => break,
                _ => {}
            }
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Until they are reaped, their ids are no other process's.
fn children() -> Vec<Pid> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let own = processes.filter(|process| parent_of(&process.path()) == Some(std::process::id()));
    own.filter_map(|process| process.file_name().to_str()?.parse().ok()).map(Pid::from_raw).collect()
}

fn parent_of(process: &Path) -> Option<u32> {
    // A process's name is any bytes.
    let stat = fs::read(process.join("stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}
