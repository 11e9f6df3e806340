//! Tests that this host cannot run.

use std::io::Write;
use std::process::Command;

/// Prints a line past the test harness's capture, so that it shows on a passing run.
pub fn tell(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

/// Says that the running test leaves something out. In CI, which must show everything, it fails instead.
#[track_caller]
pub fn skip(reason: &str) {
    let in_ci = std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
    assert!(!in_ci, "CI may skip no test, but {reason}");
    tell(&format!("SKIPPED {}: {reason}", std::thread::current().name().unwrap_or("a test")));
}

/// Whether a test can be root in namespaces of its own, and mount there. If not, it has called [`skip`].
#[track_caller]
#[must_use]
pub fn has_user_namespaces() -> bool {
    let mut probe = Command::new("unshare");
    probe.args(["--map-root-user", "--mount", "--net", "mount", "-t", "tmpfs", "probe"]);
    let works = probe.arg(std::env::temp_dir()).output().is_ok_and(|output| output.status.success());
    if !works {
        skip("this host allows no user namespaces");
    }
    works
}
