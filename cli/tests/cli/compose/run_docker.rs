//! `arh run --docker`

use std::process::Command;

use arh_testkit::{Fixture, Ran, Running, eventually, text};
use nix::sys::signal::Signal;

use super::{assert_same_score, docker, documented_commands};

/// A challenge whose `docker` is the real one, behind a script that notes each call.
struct Watched(Fixture);

impl Watched {
    fn new(fixture: Fixture) -> Self {
        let script = "mkdir tools temporary && chmod +x spy && cp spy tools/docker";
        fixture.write("spy", "#!/bin/sh\necho \"$*\" >> \"$CALLS\"\nPATH=${PATH#*:} exec docker \"$@\"\n");
        Ran::of(Command::new("sh").args(["-c", script]).current_dir(fixture.root())).exits(0);
        Self(fixture)
    }

    fn start(&self, options: &[&str]) -> Running {
        let path = format!("{}:{}", self.0.path("tools").display(), std::env::var("PATH").unwrap());
        let mut arh =
            self.0.write("calls", "").command("arh", &[&["run", "--docker", "--json"], options].concat());
        arh.env("PATH", path).env("CALLS", self.0.path("calls")).env("TMPDIR", self.0.path("temporary"));
        Running::start(&mut arh)
    }

    fn run(&self, options: &[&str]) -> Ran {
        self.finish(self.start(options))
    }

    /// Checks that the run left nothing behind.
    fn finish(&self, arh: Running) -> Ran {
        let ran = arh.finish();
        let project = self.project().unwrap_or_else(|| panic!("compose never ran: {ran:?}"));
        for list in [&["ps", "--all"][..], &["volume", "ls"], &["network", "ls"], &["images"]] {
            assert!(!docker(list).contains(&project), "{list:?} still has {project}");
        }
        assert_eq!(std::fs::read_dir(self.0.path("temporary")).unwrap().count(), 0);
        ran
    }

    fn calls(&self) -> String {
        String::from_utf8(self.0.read("calls")).unwrap()
    }

    fn project(&self) -> Option<String> {
        Some(self.calls().split_once("--project-name ")?.1.split_once(' ')?.0.into())
    }
}

#[test]
fn it_says_what_it_needs() {
    let fixture = Fixture::new("");
    let run = |variable| {
        Ran::of(fixture.command("arh", &["run", "--docker", "--json"]).env(variable, fixture.root()))
    };
    run("PATH").exits(3).fails_as("grader_error").says("needs the `docker` command");
    run("ARH_CHECKOUT").exits(3).fails_as("grader_error").says("set ARH_CHECKOUT");
    let (_worker, url) = fixture.worker();
    fixture.arh(&["run", "--docker", "--worker", &url]).exits(2).says("cannot be used with");
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn it_scores_a_new_challenge_as_arh_run_does() {
    let fixture = Fixture::bare();
    fixture
        .write("my $odd: näme.log", text(30_000, 2))
        .arh(&["init", ".", "--corpus", "my $odd: näme.log"])
        .exits(0);
    let watched = Watched::new(fixture);
    let result = watched.run(&["--out", "out"]).exits(0).json();
    assert_same_score(&result, &watched.0.arh(&["run", "--json", "--out", "local"]).json());
    for name in ["archive", "decompress", "items.json"] {
        assert_eq!(watched.0.read(&format!("out/{name}")), watched.0.read(&format!("local/{name}")));
    }
    for command in documented_commands() {
        assert!(watched.calls().contains(command.strip_prefix("docker compose").unwrap()), "{command}");
    }
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn it_scores_a_folder_and_its_held_out_files_as_arh_run_does() {
    let watched = Watched::new(crate::many_files::challenge(&[]));
    for options in [&[][..], &["--show-private"]] {
        let local = watched.0.arh(&[&["run", "--json"], options].concat()).exits(0).json();
        assert_same_score(&watched.run(options).exits(0).json(), &local);
    }
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn it_scores_other_data_and_other_sources() {
    let watched = Watched::new(Fixture::new(""));
    std::fs::rename(watched.0.path("src"), watched.0.path("other")).unwrap();
    watched.0.write("other.txt", "other data");
    for options in [&["--src", "other", "--sample"][..], &["--src", "other", "--corpus", "other.txt"]] {
        let local = watched.0.arh(&[&["run", "--json"], options].concat()).json();
        assert_same_score(&watched.run(options).exits(0).json(), &local);
    }
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn it_tells_the_submissions_faults_from_the_hosts() {
    let watched = Watched::new(Fixture::new(""));
    watched.0.set_main("compress", "#error arh-worker: {\"kind\": \"grader_error\", \"detail\": \"\"}");
    let result = watched.run(&[]).exits(1).fails_as("build_failed").json();
    assert_eq!(result["detail"], watched.0.run().json()["detail"]);
    watched.0.set_main("compress", "return 5;");
    watched.run(&[]).exits(1).fails_as("compress_exit");
    watched
        .0
        .write("corpus.txt", "other")
        .arh(&["run", "--docker", "--json"])
        .exits(3)
        .fails_as("invalid_set");
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn ctrl_c_leaves_nothing_behind() {
    let watched = Watched::new(Fixture::new(""));
    watched.0.set_main("compress", "sleep(1000);");
    // While building, while creating the containers, and while scoring.
    for awaited in [None, Some(("worker", "--all=true")), Some(("grader", "--all=false"))] {
        let mut arh = watched.start(&[]);
        eventually("compose gets that far", || {
            assert!(arh.has_ended().is_none());
            let project = watched.project()?;
            let is_listed = |(service, all)| docker(&["ps", all]).contains(&format!("{project}-{service}"));
            awaited.is_none_or(is_listed).then_some(())
        });
        arh.signal(Signal::SIGINT);
        assert_eq!(watched.finish(arh).exits(130).stdout, "");
    }
}
