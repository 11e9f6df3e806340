//! Runs the agent's command for one turn, under a keeper.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use arh_api::{Error, Result};
use arh_cache::Cache;
use arh_client::SOURCES_VARIABLE;
use arh_contract::OrHost;
use arh_contract::tree::FOLDER;
use arh_engine::Challenge;
use arh_harness::Toolchain;
use arh_harness::scratch::Scratch;
use arh_sandbox::Confinement;
use nix::unistd::AccessFlags;
use serde::Serialize;

use super::access::Access;
use super::keeper::{KEEPER_VERB, Orders, POLL};
use super::output::Output;
use super::plan::{Allowed, Plan};
use super::powers::Powers;
use super::presets::Preset;
use super::transcript;

/// The default of `-C`. Within a turn it is the scratch folder.
pub const CHALLENGE_VARIABLE: &str = "ARH_CHALLENGE";

/// How the agent's command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[strum(to_string = "finished")]
    Finished,
    #[strum(to_string = "failed")]
    Failed,
    #[strum(to_string = "ran out of time")]
    TimedOut,
    /// The loop had no more use for it.
    #[strum(to_string = "was stopped")]
    Stopped,
}

/// The agent's program.
pub struct Program {
    name: OsString,
    path: PathBuf,
}

impl Program {
    /// `./agent.sh` means the one where the loop was started.
    pub fn find(plan: &Plan) -> Result<Self> {
        let name = plan.preset.map_or_else(|| plan.command[0].clone(), |preset| preset.to_string().into());
        let search = std::env::var_os("PATH").unwrap_or_default();
        let mut places: Vec<PathBuf> = match name.as_bytes().contains(&b'/') {
            true => vec![name.clone().into()],
            false => std::env::split_paths(&search).map(|folder| folder.join(&name)).collect(),
        };
        places.retain(|path| path.is_file() && nix::unistd::access(path, AccessFlags::X_OK).is_ok());
        let path = places.first().and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
            Error::Usage(format!(
                "cannot start {}: there is no such program; install it, or mend PATH",
                name.display()
            ))
        })?;
        Ok(Self { name, path })
    }

    /// A known CLI is known by its name in a command of the owner's, too.
    pub fn known_as(&self) -> Option<Preset> {
        self.path.file_name()?.to_str()?.parse().ok()
    }
}

pub struct Launch<'a> {
    pub plan: &'a Plan,
    pub program: &'a Program,
    /// As the owner has it.
    pub challenge: &'a Challenge,
    pub access: &'a Access,
    pub folder: &'a Path,
    /// The agent's own, which lasts from turn to turn.
    pub cache: &'a Path,
    /// Holds the turn's `arh`, and its temporary folder.
    pub tools: &'a Scratch,
}

impl Launch<'_> {
    /// A script with the turn's settings, since CLIs keep variables from their shells and from MCP servers.
    pub fn arh(&self) -> PathBuf {
        self.tools.path().join("bin/arh")
    }

    /// Nothing that the command started is left running.
    pub fn run(
        &self,
        log: &Path,
        timeout: Duration,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<(Ending, Output)> {
        let lent = self.lend_toolchain()?;
        let words = self.words();
        let limits = self.plan.allowed.as_ref().map(|allowed| self.confinement(allowed, lent)).transpose()?;
        let orders =
            Orders { program: self.program.path.clone().into(), words, limits: limits.map(Into::into) };
        let log = File::create(log).or_host(format_args!("write {}", log.display()))?;
        let mut keeper = self.keeper().and_then(|mut keeper| keeper.spawn()).or_host("start the agent")?;
        let printed = keeper.stdout.take().expect("it is piped");
        let recording = std::thread::spawn(move || transcript::record(printed, log));
        // A keeper that is gone already says why below.
        let _ = writeln!(keeper.stdin.as_mut().expect("it is piped"), "{}", serde_json::json!(orders));

        let cut_short = wait(&mut keeper, timeout, is_stopped);
        // This closes its standard input, which tells it to end the agent.
        let ended = keeper.wait_with_output().or_host("wait for the agent")?;
        let complaint = String::from_utf8_lossy(&ended.stderr).trim().trim_start_matches("arh: ").to_owned();
        let ending = match ended.status.code() {
            Some(0) => Ending::Finished,
            Some(1) => cut_short.unwrap_or(Ending::Failed),
            Some(2) => return Err(Error::Usage(complaint)),
            _ => {
                return Err(Error::Host(format!(
                    "the agent's keeper ended with {}. {complaint}",
                    ended.status
                )));
            }
        };
        Ok((ending, recording.join().expect("recording does not panic")))
    }

    fn words(&self) -> Vec<OsString> {
        let Some(preset) = self.plan.preset else { return self.plan.command.clone() };
        [vec![self.program.name.clone()], preset.arguments(&self.arh()), self.plan.command.clone()].concat()
    }

    fn temporary(&self) -> PathBuf {
        self.tools.path().join("tmp")
    }

    fn arh_cache(&self) -> PathBuf {
        self.cache.join("arh")
    }

    /// Links the agent's cache to the owner's compiler, and gives what the links lead to.
    fn lend_toolchain(&self) -> Result<Vec<PathBuf>> {
        let Some(toolchain) = Toolchain::find(&Cache::locate()?)? else { return Ok(Vec::new()) };
        let cache = self.arh_cache();
        // The agent may have left a link in its place.
        if cache.is_symlink() {
            fs::remove_file(&cache).or_host("mend the agent's cache")?;
        }
        fs::create_dir_all(&cache).or_host("make the agent's cache")?;
        let mut lent = toolchain.folders_in_cache();
        for folder in &lent {
            // It fails for what an earlier turn has linked or built.
            let _ = symlink(folder, cache.join(folder.file_name().unwrap_or_default()));
        }
        lent.push(toolchain.folder().into());
        Ok(lent)
    }

    fn confinement(&self, allowed: &Allowed, lent: Vec<PathBuf>) -> Result<Confinement> {
        let tools = self.tools.path();
        let mut powers = Powers::least(self.challenge, tools.parent().unwrap_or(tools))?;
        let readable =
            lent.into_iter().chain([tools.into(), self.program.path.clone()]).chain(self.access.corpus());
        fs::create_dir_all(self.temporary()).or_host("make the agent's temporary folder")?;
        powers.add(readable, &[self.folder, self.cache, &self.temporary()]);
        powers.add_named_files(&self.plan.command);
        for state in self.program.known_as().map(Preset::state).unwrap_or_default() {
            powers.add_state(state)?;
        }
        powers.add_allowed(allowed)?;
        Ok(powers.into_confinement())
    }

    /// With these, `arh` is a participant whose challenge is the scratch folder.
    fn settings(&self) -> [(&'static str, OsString); 6] {
        let address = &self.access.address;
        [
            (CHALLENGE_VARIABLE, self.folder.into()),
            (SOURCES_VARIABLE, self.folder.join(FOLDER).into()),
            ("ARH_SERVER", address.url.clone().into()),
            ("ARH_TOKEN", address.token.clone().unwrap_or_default().into()),
            ("ARH_CACHE_DIR", self.arh_cache().into()),
            ("TMPDIR", self.temporary().into()),
        ]
    }

    fn write_arh(&self, real_arh: &Path) -> io::Result<()> {
        let owners =
            ["ARH_ZIG", "ARH_JOBS"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut script = b"#!/bin/sh\n".to_vec();
        for (name, value) in self.settings().into_iter().chain(owners) {
            script.extend([format!("export {name}=").as_bytes(), &quoted(&value)?, b"\n"].concat());
        }
        script.extend([b"exec ", &quoted(real_arh.as_os_str())?[..], b" \"$@\"\n"].concat());
        fs::create_dir_all(self.arh().with_file_name(""))?;
        fs::write(self.arh(), script)?;
        fs::set_permissions(self.arh(), PermissionsExt::from_mode(0o700))
    }

    fn keeper(&self) -> io::Result<Command> {
        let real_arh = std::env::current_exe()?;
        self.write_arh(&real_arh)?;
        fs::create_dir_all(self.temporary())?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = [self.arh().with_file_name("")].into_iter().chain(std::env::split_paths(&path));

        let mut keeper = Command::new(real_arh);
        keeper.arg(KEEPER_VERB).current_dir(self.folder).process_group(0);
        keeper.envs(self.settings()).env_remove("ARH_DATABASE_URL");
        keeper.env("PATH", std::env::join_paths(path).map_err(io::Error::other)?).env("PWD", self.folder);
        keeper.env("XDG_CACHE_HOME", self.cache).env("CLAUDE_CODE_TMPDIR", self.temporary());
        keeper.envs(self.plan.preset.map(Preset::environment).unwrap_or_default().iter().copied());
        keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(keeper)
    }
}

fn quoted(word: &OsStr) -> io::Result<Vec<u8>> {
    shlex::bytes::try_quote(word.as_bytes()).map(Into::into).map_err(io::Error::other)
}

/// `None` once the keeper has ended by itself.
fn wait(keeper: &mut Child, timeout: Duration, is_stopped: &dyn Fn() -> bool) -> Option<Ending> {
    let started = Instant::now();
    while matches!(keeper.try_wait(), Ok(None)) {
        if started.elapsed() >= timeout {
            return Some(Ending::TimedOut);
        }
        if is_stopped() {
            return Some(Ending::Stopped);
        }
        std::thread::sleep(POLL);
    }
    None
}
