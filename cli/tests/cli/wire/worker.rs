//! The worker against clients that misbehave.

use std::io::{BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::thread;
use std::time::Duration;

use arh_testkit::{Fixture, Running, children_of, eventually, is_alive, text};
use serde_json::{Value, json};

use super::{base64, chunked, read_body, read_head, sized};

const POST: &str = "POST /run HTTP/1.1\r\nHost: worker\r\n";

struct Worker {
    process: Running,
    address: String,
    fixture: Fixture,
}

impl Worker {
    /// Its compressor copies, but an input that starts with `!` makes it hang, with `?` fail, and with `.` pause.
    fn start() -> Self {
        let fixture = Fixture::new("");
        let body = "char first = 0; pread(0, &first, 1, 0); while (first == '!') sleep(1000);\n\
                    if (first == '.') usleep(50000); return first == '?' ? 7 : copy();";
        let (process, url) = fixture.set_main("compress", body).worker();
        Self { process, address: url.trim_start_matches("http://").into(), fixture }
    }

    fn send(&self, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(240))).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    fn ask(&self, request: &str) -> (u16, Value) {
        answer(self.send(request))
    }

    #[track_caller]
    fn is_healthy(&self) {
        assert_eq!(self.ask("GET /healthz HTTP/1.1\r\nHost: worker\r\n\r\n").0, 200);
    }

    #[track_caller]
    fn copies(&self, request: &str, data: &[u8]) {
        let (status, reply) = self.ask(request);
        assert_eq!(status, 200, "{reply}");
        assert!(reply["outputs"][0]["archive"] == base64(data));
    }

    #[track_caller]
    fn still_works(&self) {
        self.is_healthy();
        self.copies(&post_of(b"data"), b"data");
    }

    fn compressors(&self) -> Vec<u32> {
        children_of(self.process.pid(), "compress")
    }
}

fn answer(stream: TcpStream) -> (u16, Value) {
    let mut stream = BufReader::new(stream);
    let (line, length) = read_head(&mut stream);
    let status = line.split(' ').nth(1).and_then(|status| status.parse().ok()).expect("a status line");
    (status, serde_json::from_slice(&read_body(stream, length)).unwrap_or_default())
}

fn item(data: &[u8]) -> Value {
    json!({"name": "any name", "data": base64(data)})
}

fn post(body: &str) -> String {
    format!("{POST}{}", sized(body))
}

fn post_of(data: &[u8]) -> String {
    post(&json!({"items": [item(data)]}).to_string())
}

#[test]
fn json_and_http_as_other_clients_write_them_are_accepted() {
    let worker = Worker::start();
    let data: Vec<u8> = (0..=255).rev().cycle().take(5000).collect();
    let plain = json!({"items": [item(&data)]});
    let escaped = base64(&data).replace('/', "\\/").replace('+', "\\u002b");
    let reordered = format!(
        "{{\"seed\":[{{}}],\r\n\t\"items\" : [{{\"data\" : \"{escaped}\", \"name\":\"data\"}}]}}\r\n"
    );
    for request in [
        post(&format!("{plain:#}")),
        post(&format!("\u{feff}{plain}")),
        post(&reordered),
        format!("{POST}Content-Type: text/plain\r\n{}", chunked(&reordered, 5)),
        post(&reordered).replacen("HTTP/1.1", "HTTP/1.0", 1),
    ] {
        worker.copies(&request, &data);
    }
}

#[test]
fn each_item_has_its_output() {
    let worker = Worker::start();
    let (status, reply) =
        worker.ask(&post(&json!({"items": [item(b"one"), item(b"?"), item(b"")]}).to_string()));
    let outputs = reply["outputs"].as_array().unwrap();
    assert_eq!((status, outputs.len()), (200, 3));
    assert_eq!((&outputs[0]["archive"], &outputs[2]["archive"]), (&json!(base64(b"one")), &json!("")));
    assert_eq!(outputs[0]["decompressor"], base64(&worker.fixture.read("bin/decompress")));
    assert_eq!(outputs[1], json!({"failure": "compress_exit", "detail": "compress exited with status 7"}));
    assert_eq!(worker.ask(&post(r#"{"items": []}"#)), (200, json!({"outputs": []})));
}

#[test]
fn a_bad_request_gets_4xx_and_a_reason() {
    let worker = Worker::start();
    let with_items = |items: Value| post(&json!({"items": items}).to_string());
    for (request, expected) in [
        (post(""), 400),
        (post("{\"items\": [{\"name\": \"a\", \"data\": \"QUJD"), 400),
        (post("[]"), 400),
        (post(r#"{"items": NaN}"#), 400),
        (post(&"[".repeat(100_000)), 400),
        (with_items(json!({})), 400),
        (with_items(json!([null])), 400),
        (with_items(json!([{"name": "a"}])), 400),
        (with_items(json!([{"data": "QUJD"}])), 400),
        (with_items(json!([{"name": "a", "data": 5}])), 400),
        (with_items(json!([{"name": "a", "data": "QUJ"}])), 400),
        (with_items(json!([item(b"!"), {"name": "a", "data": "no base64"}])), 400),
        (with_items(json!(vec![item(b"!"); 17])), 400),
        (format!("{POST}Transfer-Encoding: chunked\r\n\r\nnot a size\r\n"), 400),
        (post(&format!("{{\"items\": [{}[]]}}", "[],".repeat(1 << 20))), 413),
        (format!("{POST}Content-Length: 999999999999\r\n\r\n"), 413),
        ("GET /run HTTP/1.1\r\nHost: worker\r\n\r\n".into(), 405),
        ("GET /other HTTP/1.1\r\nHost: worker\r\n\r\n".into(), 404),
    ] {
        let (status, reply) = worker.ask(&request);
        assert_eq!((status, reply["error"].is_string()), (expected, true), "{request:.200}: {reply}");
    }
    for not_http in ["hello\r\n\r\n".into(), format!("{POST}Content-Length: -1\r\n\r\n")] {
        assert_eq!(worker.ask(&not_http).0, 400);
    }
    assert_eq!(worker.compressors(), [0; 0]);
    worker.still_works();
}

#[test]
fn a_body_that_is_cut_off_or_stalls_holds_nobody_up() {
    let worker = Worker::start();
    let request = post_of(b"!");
    let unfinished = &request[..request.len() - 1];
    let cut_off = worker.send(unfinished);
    cut_off.shutdown(Shutdown::Write).unwrap();
    assert_eq!(answer(cut_off).0, 400);

    let stalled: Vec<_> = (0..20).map(|_| worker.send(unfinished)).collect();
    worker.still_works();
    // The worker has yet to give up on any of them, so the request above did not wait for that.
    for stream in stalled {
        stream.set_nonblocking(true).unwrap();
        assert_eq!(stream.peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    }
}

#[test]
fn a_client_that_leaves_takes_its_compressor_with_it() {
    let worker = Worker::start();
    let twice = post(&json!({"items": [item(b"!"), item(b"!")]}).to_string());
    for request in [post_of(b"!"), twice, post_of(b"!") + "\r\n"] {
        let running = worker.send(&request);
        let compressor = worker.process.child_named("compress");
        let waiting: Vec<_> = (0..6).map(|_| worker.send(&request)).collect();
        worker.is_healthy();
        assert_eq!(worker.compressors(), [compressor]);
        drop(waiting);
        drop(running);
        eventually("the compressor is gone", || (!is_alive(compressor)).then_some(()));
        worker.still_works();
        eventually("no other is left", || worker.compressors().is_empty().then_some(()));
    }
}

#[test]
fn simultaneous_requests_take_turns_and_each_gets_its_own_answer() {
    let worker = &Worker::start();
    thread::scope(|scope| {
        let client = |seed| {
            scope.spawn(move || {
                let data = [b".".into(), text(if seed % 4 == 0 { 100 } else { 1 << 20 }, seed)].concat();
                worker.copies(&post_of(&data), &data);
            })
        };
        let clients: Vec<_> = (0..8).map(client).collect();
        eventually("all are answered", || {
            worker.is_healthy();
            // Listing processes takes time, so one that was listed may since have made way for the next.
            let at_once = worker.compressors().into_iter().filter(|pid| is_alive(*pid)).count();
            assert!(at_once <= 1, "{at_once} compressors ran at once");
            clients.iter().all(|client| client.is_finished()).then_some(())
        });
    });
}

#[test]
fn a_compressor_that_the_host_kills_is_the_workers_fault() {
    let worker = Worker::start();
    let client = worker.send(&post_of(b"!"));
    let compressor = nix::unistd::Pid::from_raw(worker.process.child_named("compress") as i32);
    nix::sys::signal::kill(compressor, nix::sys::signal::Signal::SIGKILL).unwrap();
    let (status, reply) = answer(client);
    assert_eq!(status, 500);
    assert!(reply["error"].as_str().unwrap().contains("something outside arh"), "{reply}");
    worker.still_works();
}
