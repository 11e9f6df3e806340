//! Submissions, the gate and the agent's loop, with no daemon.

mod crashes;
mod export;
mod gate;
mod intake;
mod reuse;
mod trial;
mod unattended;
mod workdir;

use std::process::Command;

use arh_testkit::{Fixture, Ran, binary};

/// A compressor that does this runs until it is stopped.
const SLEEP_FOR_EVER: &str = "for (;;) sleep(100);";

/// Runs `script` in the challenge's folder, with `$ARH` set.
fn shell(fixture: &Fixture, script: &str) -> Ran {
    Ran::of(Command::new("sh").args(["-ec", script]).env("ARH", binary("arh")).current_dir(fixture.root()))
}
