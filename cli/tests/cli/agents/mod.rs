//! `arh loop`, and gains that are made side by side.

mod confinement;
mod ends;
mod gains;
mod presets;
mod turns;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use arh_testkit::{Fixture, Ran, eventually};
use serde_json::Value;

/// An agent may write `$OUT`, and read the challenge's folder as `$HOME_DIR`. `$TURN` counts from 1.
const START: &str =
    "#!/bin/sh\nTURN=1; until mkdir $OUT/turn-$TURN 2>/dev/null; do TURN=$((TURN + 1)); done\n";

fn write_program(fixture: &Fixture, path: &str, text: &str) {
    fixture.write(path, text);
    std::fs::set_permissions(fixture.path(path), PermissionsExt::from_mode(0o755)).unwrap();
}

fn set_agent(fixture: &Fixture, script: &str) {
    std::fs::create_dir_all(fixture.path("out")).unwrap();
    write_program(fixture, "agent.sh", &format!("{START}{script}"));
}

/// A dial with an agent that runs `script`. `TOTAL.c` are compressors for it to copy.
fn with_agent(script: &str) -> Fixture {
    let fixture = Fixture::dial("");
    set_agent(&fixture, script);
    for total in [99_000, 98_990, 97_000] {
        fixture.write(&format!("{total}.c"), fixture.dial_compressor(total, ""));
    }
    fixture
}

fn with_variables(fixture: &Fixture, mut command: Command) -> Command {
    command.env("HOME_DIR", fixture.root()).env("OUT", fixture.path("out")).env("TMPDIR", fixture.root());
    command.env_remove("ARH_AUTHOR");
    command
}

fn looping(fixture: &Fixture, options: &str) -> Command {
    let words = format!("loop {options} --allow-write out --json -- ./agent.sh");
    with_variables(fixture, fixture.command("arh", &words.split(' ').collect::<Vec<_>>()))
}

fn run_loop(fixture: &Fixture, options: &str) -> Ran {
    Ran::of(&mut looping(fixture, options))
}

fn of_each_turn(report: &Value, part: impl Fn(&Value) -> Value) -> Value {
    report["turns"].as_array().unwrap().iter().map(part).collect()
}

/// What the agent wrote to `$OUT/name`, once it has ended a line there.
fn told(fixture: &Fixture, name: &str) -> String {
    let read = || std::fs::read_to_string(fixture.path("out").join(name)).ok();
    eventually("the agent writes", || read().filter(|text| text.ends_with('\n'))).trim().into()
}
