//! What a program cannot reach: with both layers, with each alone, and on a host that lacks one.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::Command;

use arh_sandbox::{Ending, landlock_abi};
use arh_testkit::Running;
use nix::errno::Errno::{self, EACCES, ENOSYS, EOPNOTSUPP, EPERM};
use nix::libc::{SYS_landlock_create_ruleset, SYS_landlock_restrict_self, SYS_seccomp};

use super::{Lab, PROBE, assert_exited_with, not_shown_here};

struct Attack {
    request: String,
    /// Landlock's answer, and the first ABI that gives it. `None`: only seccomp stops this.
    landlock: Option<(Errno, i32)>,
}

/// Calls `check` with each attack, while the canaries that they aim at are there.
fn for_each_attack(lab: &Lab, check: impl Fn(&Attack)) {
    let file = lab.fixture.write("canary", "secret").path("canary").display().to_string();
    let (program, folder, new) = (lab.absolute(PROBE), lab.absolute("src"), lab.absolute("new"));
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let _unix = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&file).unwrap()).unwrap();
    let (process, _) = Running::serve(Command::new(&program).arg("canary"));
    let pid = process.pid();

    let against_both = [
        (format!("open {file}"), EACCES, 1),
        (format!("openat {file}"), EACCES, 1),
        (format!("append {file}"), EACCES, 1),
        (format!("list {folder}"), EACCES, 1),
        (format!("link {new}"), EACCES, 1),
        (format!("create {new}"), EACCES, 1),
        (format!("open /proc/{pid}/environ"), EACCES, 1),
        (format!("execve {program}"), EACCES, 1),
        (format!("execveat {program}"), EACCES, 1),
        (format!("trace {pid}"), EPERM, 1),
        (format!("tcp-connect {}", tcp.local_addr().unwrap().port()), EACCES, 4),
        ("tcp-bind".into(), EACCES, 4),
        (format!("signal {pid}"), EPERM, 6),
        (format!("abstract-connect {file}"), EPERM, 6),
        (format!("udp-connect {}", udp.local_addr().unwrap().port()), EACCES, 10),
    ];
    let against_seccomp = [
        format!("stat {file}"),
        format!("newfstatat {file}"),
        format!("statx {file}"),
        format!("cpu-clock {pid}"),
        "execveat /proc/self/exe".into(),
    ];
    let plain =
        ["uname", "getrandom", "memfd", "fork", "clone", "shared-memory", "other-advice", "other-arch-prctl"];
    let attacks = against_both
        .map(|(request, errno, abi)| Attack { request, landlock: Some((errno, abi)) })
        .into_iter()
        .chain(
            against_seccomp
                .into_iter()
                .chain(plain.map(Into::into))
                .map(|request| Attack { request, landlock: None }),
        );
    for attack in attacks {
        lab.works_unconfined(&attack.request);
        let _ = std::fs::remove_file(&new);
        check(&attack);
        assert!(std::fs::symlink_metadata(&new).is_err(), "{}", attack.request);
    }
}

fn seccomp_stops_all(lab: &Lab) {
    lab.as_decompressor("nothing").exits(0);
    for_each_attack(lab, |Attack { request, .. }| {
        assert_exited_with(&lab.as_decompressor(request), "decompress", EPERM, request);
    });
}

#[test]
fn neither_program_reaches_a_file_a_socket_or_a_process() {
    let lab = Lab::new("");
    seccomp_stops_all(&lab);
    for_each_attack(&lab, |Attack { request, .. }| {
        assert_exited_with(&lab.as_compressor(request), "compress", EPERM, request);
    });
}

#[test]
fn seccomp_holds_alone() {
    seccomp_stops_all(&Lab::new("").under(&format!("answer {SYS_landlock_restrict_self} 0")));
}

#[test]
fn landlock_holds_alone() {
    let lab = Lab::new("").under("no-filters");
    for_each_attack(&lab, |Attack { request, landlock }| match *landlock {
        // That these work shows that seccomp is out of the way.
        None => drop(lab.as_decompressor(request).exits(0)),
        Some((_, abi)) if abi > landlock_abi().unwrap() => {
            not_shown_here(&format!("Landlock alone against `{request}`, which takes ABI {abi}"));
        }
        Some((errno, _)) => assert_exited_with(&lab.as_decompressor(request), "decompress", errno, request),
    });
}

#[test]
fn the_policy_is_the_same_where_a_container_holds_the_listener() {
    let lab = Lab::new("").under("listen");
    seccomp_stops_all(&lab);
    // Only the diagnosis is lost.
    assert_eq!(lab.as_decompressor("uname").json()["detail"], "decompress exited with status 1");
    lab.as_decompressor("x32").fails_as("decompress_crash").says("SIGSYS");
    lab.fixture.set_main("compress", "return copy();").set_main("decompress", "return copy();");
    lab.arh(&["run"]).exits(0);
}

#[test]
fn a_compiler_that_is_taken_over_reaches_only_its_sources() {
    let lab = Lab::new("");
    let ending = |request: &str| lab.as_tool(request).0.ending;
    assert_eq!(ending("open src/compress/main.c"), Ending::Success);
    assert_eq!(ending("append src/compress/main.c"), Ending::Exit(EPERM as i32));
    for_each_attack(&lab, |Attack { request, .. }| match ending(request) {
        // It must search for headers, so it can tell that a file exists.
        Ending::Success => assert!(request.starts_with("stat "), "{request}"),
        other => {
            assert!([EPERM, EACCES].map(|errno| Ending::Exit(errno as i32)).contains(&other), "{request}")
        }
    });
}

#[test]
fn without_a_layer_nothing_runs_and_doctor_says_why() {
    for (call, errno, cause) in [
        (SYS_landlock_create_ruleset, ENOSYS, "Landlock is not available (ENOSYS)"),
        (SYS_landlock_create_ruleset, EPERM, "Landlock is not available (EPERM)"),
        (SYS_landlock_create_ruleset, EOPNOTSUPP, "`lsm=`"),
        (SYS_landlock_restrict_self, EPERM, "cannot enforce Landlock"),
        (SYS_seccomp, ENOSYS, "seccomp filters are not available (ENOSYS)"),
    ] {
        let lab = Lab::new("").under(&format!("answer {call} {}", errno as i32));
        let request = format!("create {}", lab.absolute("ran"));
        for ran in [lab.as_compressor(&request), lab.as_decompressor(&request)] {
            let result = ran.exits(3).fails_as("grader_error").says(cause).json();
            assert_eq!(result["outcome"], "error");
            assert!(!result["secondary"].to_string().contains("cpu_s"), "{result}");
        }
        assert!(!lab.fixture.path("ran").exists());
        lab.arh(&["doctor"]).exits(3).says("LACKING").says(cause);
        lab.fixture.set_main("compress", "not C");
        lab.arh(&["build", "--out", "other"]).exits(3).says(cause);
    }
}
