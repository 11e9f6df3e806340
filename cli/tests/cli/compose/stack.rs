//! Plain `docker compose`, in a copy of this repository that holds a small challenge.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::time::UNIX_EPOCH;

use arh_testkit::{Fixture, Ran, eventually, repository, text};
use serde_json::{Value, json};

use super::{assert_same_score, docker, documented_commands};

const IMAGES_CORPUS: &str = "/corpus/corpus.txt";

struct Stack {
    fixture: Fixture,
    name: String,
}

impl Stack {
    fn new() -> Self {
        let name = format!("arh-test-{}", UNIX_EPOCH.elapsed().unwrap().as_nanos());
        // New each time, so that no earlier run's download is found in the build cache.
        let corpus = [&text(20_000, 1), name.as_bytes()].concat();
        let stack = Self { fixture: Fixture::on(corpus, ""), name };
        let copy = "git ls-files -z --cached --others --exclude-standard -- ':!src' ':!autoresearch.toml' \
                    | xargs -0 cp -Pp --parents -t \"$0\"";
        Ran::of(Command::new("sh").args(["-c", copy]).arg(stack.fixture.root()).current_dir(repository()))
            .exits(0);
        stack
    }

    fn shell(&self, line: &str) -> Ran {
        let mut shell = Command::new("sh");
        Ran::of(
            shell.args(["-c", line]).current_dir(self.fixture.root()).env("COMPOSE_PROJECT_NAME", &self.name),
        )
    }

    /// The first two of the three commands.
    fn score(&self) -> Ran {
        let [up, read, _] = documented_commands();
        self.shell(up).exits(0);
        self.shell(read).exits(0)
    }

    fn inspect(&self, service: &str) -> Value {
        let described = docker(&["inspect", "--format", "{{json .}}", &format!("{}-{service}-1", self.name)]);
        serde_json::from_str(&described).unwrap()
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        self.shell("docker compose down --volumes --remove-orphans --rmi local");
    }
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn the_three_commands_give_the_total_of_arh_run() {
    let stack = Stack::new();
    stack.shell(&format!("rm -r src && cp -r '{}/src' .", repository().display())).exits(0);
    assert_same_score(&stack.score().json(), &stack.fixture.run().exits(0).json());
    stack.shell(documented_commands()[2]).exits(0);
    let label = format!("label=com.docker.compose.project={}", stack.name);
    assert_eq!(
        docker(&["ps", "-aq", "--filter", &label]) + &docker(&["volume", "ls", "-q", "--filter", &label]),
        ""
    );

    let holds = |service: &str| {
        let find = "/ -xdev ( -name corpus.txt -o -name zig -o -name cargo -o -name *.c )";
        let image = format!("{}-{service}", stack.name);
        let start = ["run", "--rm", "--user=0", "--network=none", "--entrypoint=find", &image];
        docker(&start.into_iter().chain(find.split(' ')).collect::<Vec<_>>())
    };
    assert_eq!((holds("worker"), holds("grader")), ("".into(), IMAGES_CORPUS.into()));

    stack.shell(&format!("echo '// {}' >> src/compress/main.c", stack.name)).exits(0);
    let log = stack.shell("docker compose --progress plain build 2>&1").exits(0).stdout;
    let was_cached = |command: &str| {
        let steps = log.lines().filter(|line| line.contains("] RUN ") && line.contains(command));
        let numbers: Vec<_> = steps.map(|step| step.split(' ').next().unwrap()).collect();
        assert!(!numbers.is_empty(), "no {command} in {log}");
        numbers.iter().all(|number| log.contains(&format!("{number} CACHED")))
    };
    assert_eq!(
        ["cargo build", "arh-worker prepare", "arh-worker build"].map(was_cached),
        [true, true, false],
        "{log}"
    );
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn both_are_confined_turn_healthy_and_stop_on_sigterm() {
    let stack = Stack::new();
    stack.fixture.set_main("compress", "sleep(1000);");
    stack.shell("docker compose up --build --detach --wait --wait-timeout 200").exits(0);
    for (service, mounts) in [("worker", vec![]), ("grader", vec![("/eval", false), ("/result", true)])] {
        let container = stack.inspect(service);
        let host = &container["HostConfig"];
        assert_eq!(container["State"]["Health"]["Status"], "healthy");
        assert_eq!((&host["ReadonlyRootfs"], &host["NanoCpus"]), (&json!(true), &json!(2_000_000_000)));
        assert!(host["Memory"].as_u64().unwrap() > 3 << 30);
        assert_eq!(host["SecurityOpt"], json!(["no-new-privileges:true"]));
        assert_eq!(host["PortBindings"], json!({}));
        let seen = container["Mounts"].as_array().unwrap().iter();
        let mut seen: Vec<_> =
            seen.map(|mount| (mount["Destination"].as_str().unwrap(), mount["RW"] == true)).collect();
        seen.sort();
        assert_eq!(seen, mounts);
        let networks: Vec<_> = container["NetworkSettings"]["Networks"].as_object().unwrap().keys().collect();
        assert_eq!(networks.len(), 1);
        assert_eq!(docker(&["network", "inspect", "--format", "{{.Internal}}", networks[0]]), "true");
        let status = stack.shell(&format!("docker compose exec -T {service} cat /proc/1/status")).exits(0);
        status.says("Uid:\t65532").says("CapBnd:\t0000000000000000").says("Seccomp:\t2");
    }
    eventually("the compressor runs", || {
        let processes = docker(&["top", &format!("{}-worker-1", stack.name)]);
        processes.contains("compress").then_some(())
    });
    // One that ignored SIGTERM would be killed, and show 137.
    stack.shell("docker compose stop --timeout 60").exits(0);
    assert_eq!(
        ["worker", "grader"].map(|service| stack.inspect(service)["State"]["ExitCode"].clone()),
        [0, 143]
    );
}

/// A container is asked, because a newly started engine leaves the gateway out of its network's description.
fn this_machine_as_a_build_sees_it() -> String {
    let image = std::env::var("ARH_RUNTIME_IMAGE").expect("set by .ci/compose");
    let container = docker(&["run", "--detach", &image, "sleep", "600"]);
    let gateway =
        docker(&["inspect", "--format", "{{.NetworkSettings.Networks.bridge.Gateway}}", &container]);
    docker(&["rm", "--force", &container]);
    gateway
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn a_url_is_downloaded_into_the_image_and_eval_wins() {
    let stack = Stack::new();
    // The server answers once, so a second download would fail.
    let host = this_machine_as_a_build_sees_it();
    let listener = TcpListener::bind((host.as_str(), 0)).unwrap();
    let url = format!("url = \"http://{}/corpus.txt\"", listener.local_addr().unwrap());
    let corpus = stack.fixture.corpus.clone();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", corpus.len()).unwrap();
        stream.write_all(&corpus).unwrap();
    });
    let rules = String::from_utf8(stack.fixture.read("autoresearch.toml")).unwrap();
    let rules = rules.replace("path = \"corpus.txt\"", &url) + &format!("[build]\negress = [\"{host}\"]\n");
    stack.fixture.write("autoresearch.toml", rules);
    stack.shell("rm corpus.txt").exits(0);
    assert_eq!(stack.score().json()["outcome"], "valid");

    stack.fixture.write("held-out/corpus.txt", "other").write(".env", "ARH_EVAL=./held-out\n");
    stack.shell("chmod -R a+rX held-out").exits(0);
    stack.score().fails_as("invalid_set").says("/eval/corpus.txt is not the pinned corpus");
}

/// With an empty archive, `cheat` gives the whole corpus when it runs unconfined in the grader's container.
fn assert_only_the_sandbox_stops(cheat: &str, denied_call: &str) {
    let stack = Stack::new();
    stack.fixture.set_main("compress", "return 0;").set_main("decompress", cheat);
    stack.score().fails_as("decompress_exit").says(&format!("the sandbox denied it was {denied_call}\""));

    stack.fixture.arh(&["build", "--out", "bin"]).exits(0);
    let unconfined = "chmod -R a+rX bin && \
        docker compose run --rm --no-deps -T --volume \"$PWD/bin:/cheat:ro\" --entrypoint /cheat/decompress grader";
    assert_eq!(stack.shell(unconfined).exits(0).stdout.as_bytes(), stack.fixture.corpus);
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn a_decompressor_cannot_read_the_graders_corpus() {
    let cheat = format!("close(0); if (open(\"{IMAGES_CORPUS}\", O_RDONLY) != 0) return 7; return copy();");
    assert_only_the_sandbox_stops(&cheat, "open");
}

#[test]
#[ignore = "needs Docker: run .ci/compose"]
fn a_decompressor_cannot_run_the_graders_program_loader() {
    let cheat = format!(
        "char *words[] = {{\"/lib64/ld-linux-x86-64.so.2\", \"/bin/cat\", \"{IMAGES_CORPUS}\", 0}};\n\
         syscall(SYS_execveat, AT_FDCWD, words[0], words, words + 3, 0); execve(words[0], words, words + 3); return 7;"
    );
    assert_only_the_sandbox_stops(&cheat, "execveat");
}
