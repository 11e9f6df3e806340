//! Runs pip, and zig on a program of our own.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;

use arh_contract::{Stage, Watch};
use arh_sandbox::die_with_parent;

/// Runs a program that sees nothing of any submission, and gives its stderr, or the end of it as the error.
pub(super) fn run_trusted(
    command: &mut Command,
    stage: Stage,
    share: impl Fn() -> Option<f64>,
    watch: &dyn Watch,
) -> Result<String, String> {
    let mut run = || -> std::io::Result<_> {
        let mut log = tempfile::tempfile()?;
        let mut child = die_with_parent(command).stdin(Stdio::null()).stderr(log.try_clone()?).spawn()?;
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if watch.cancelled() => child.kill()?,
                None => watch.progress(stage, share()),
            }
            std::thread::sleep(Duration::from_millis(100));
        };
        let mut said = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut said)?;
        Ok((status, String::from_utf8_lossy(&said).into_owned()))
    };
    let (status, said) = run().map_err(|error| error.to_string())?;
    if status.success() {
        return Ok(said);
    }
    let lines: Vec<&str> = said.trim_end().lines().collect();
    Err(format!("{} ({status})", lines[lines.len().saturating_sub(3)..].join("\n")))
}
