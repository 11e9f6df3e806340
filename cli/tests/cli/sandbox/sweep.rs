//! Every system call number, tried inside the sandbox, against the lists in docs/security.md.

use std::collections::BTreeSet;

use arh_contract::config::Limits;
use arh_sandbox::{Ending, Report, policy};
use arh_testkit::repository;
use nix::sys::signal::Signal;
use syscalls::Sysno;

use super::{Lab, PROBE, launch};

const LAST: usize = 1023;
/// uretprobe and uprobe, which recent kernels keep from every filter. Only the kernel's own trampolines can use them.
const UNFILTERED: [usize; 2] = [335, 336];

fn name(number: usize) -> String {
    Sysno::new(number).map_or_else(|| format!("number {number}"), |call| call.name().into())
}

/// The names in the first column of the table under `heading`.
fn documented(heading: &str) -> BTreeSet<String> {
    let page = std::fs::read_to_string(repository().join("docs/security.md")).unwrap();
    let section = page.split_once(heading).unwrap().1.split("\n#").next().unwrap();
    let cells = section.lines().filter_map(|row| row.strip_prefix('|')?.split('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(Into::into).collect()
}

fn allowed(run: impl Fn(&str) -> (Report, Vec<u8>)) -> BTreeSet<String> {
    let is_allowed = |number: &usize| {
        let (report, said) = run(&format!("sweep {number} {number}"));
        if UNFILTERED.contains(number) {
            assert!(matches!(report.ending, Ending::Success | Ending::Crash(Signal::SIGILL)), "{report:?}");
            return false;
        }
        assert_eq!(report.ending, Ending::Success, "{}", name(*number));
        // EPERM alone could be the kernel's answer to a call that got through.
        let routine = policy::ROUTINE.iter().any(|rule| rule.call.name() == name(*number));
        !(said == b"-" && (routine || report.first_denied == Some(name(*number))))
    };
    (0..=LAST).filter(is_allowed).map(name).collect()
}

#[test]
fn a_program_may_make_exactly_the_documented_calls() {
    let probe = Lab::new("").probe();
    let found = allowed(|request| launch(&probe, request, &Limits::default()).unwrap());
    assert_eq!(found, documented("## A program's system calls"));
}

#[test]
fn the_compiler_may_make_exactly_the_documented_calls() {
    let lab = Lab::new("");
    let listed = &documented("## A program's system calls") | &documented("## The build's system calls");
    assert_eq!(allowed(|request| lab.as_tool(request)), listed);
}

#[test]
fn the_list_is_the_same_without_a_listener() {
    let (lab, listed) = (Lab::new("").under("listen"), documented("## A program's system calls"));
    let ends_the_probe = [Sysno::exit.id() as usize, Sysno::exit_group.id() as usize];
    let numbers: Vec<usize> =
        (0..=LAST).filter(|n| !ends_the_probe.contains(n) && !UNFILTERED.contains(n)).collect();
    for run in numbers.chunk_by(|one, next| one + 1 == *next) {
        let marks: String = run.iter().map(|n| if listed.contains(&name(*n)) { '+' } else { '-' }).collect();
        lab.fixture
            .write("marks", marks)
            .write("request", format!("sweep {} {}", run[0], run[run.len() - 1]));
        lab.arh(&["verify", PROBE, "request", "--corpus", "marks"]).exits(0);
    }
}
