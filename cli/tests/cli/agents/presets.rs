//! `--agent`, with scripts in the CLIs' places. .ci/codex drives a real one.

use arh_testkit::Ran;

use super::{told, with_agent, with_variables, write_program};

#[test]
fn each_cli_gets_its_flags_and_the_owners_and_may_write_only_its_own_state() {
    let fixture = with_agent("");
    let cases = [
        ("codex", ".codex", "exec --json --dangerously-bypass-approvals-and-sandbox"),
        ("claude", ".claude", "--print"),
        ("gemini", ".gemini", "--skip-trust"),
        ("opencode", ".local/share/opencode", "run --format=json"),
        ("aider", ".aider", "--message-file=TASK.md"),
    ];
    for (name, state, flags) in cases {
        let script =
            format!("#!/bin/sh\necho \"$*\" >$OUT/{name}; touch ~/{state}/session && ! touch ~/.profile");
        write_program(&fixture, &format!("tools/{name}"), &script);
        let words = ["loop", "--count=1", "--allow-write=out", "--agent", name, "--", "--model", "m"];
        let mut command = with_variables(&fixture, fixture.program(arh_testkit::binary("arh")));
        command.args(words).env("HOME", fixture.path("home"));
        command.env("PATH", format!("{}:/usr/bin:/bin", fixture.path("tools").display()));
        let moved = [
            "CODEX_HOME",
            "CLAUDE_CONFIG_DIR",
            "GEMINI_CLI_HOME",
            "XDG_DATA_HOME",
            "XDG_STATE_HOME",
            "XDG_CONFIG_HOME",
        ];
        moved.into_iter().for_each(|variable| _ = command.env_remove(variable));
        Ran::of(&mut command).exits(0);
        let given = told(&fixture, name);
        assert!(given.contains(flags) && given.ends_with(" --model m"), "{given}");
    }
}
