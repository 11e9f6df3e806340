//! The grader against workers that misbehave.

use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use arh_testkit::{Fixture, Ran, binary, eventually};
use serde_json::{Value, json};

use super::{base64, chunked, read_body, read_head, sized};

const OK: &str = "HTTP/1.1 200 OK\r\n";
/// The shortest exchange that a challenge can have: 8 s.
const SHORT: &str = "[limits]\nwall_s = 1\nmax_decompressor_bytes = 100000";

/// Gets the connection once the request's head is read, and the length of its body.
type Script<'a> = &'a (dyn Fn(&mut BufReader<TcpStream>, u64) -> io::Result<()> + Sync);

/// Runs arh-grader with 48 MiB of heap and 32 MiB a file, and gives its result.json as stdout.
fn grade(fixture: &Fixture, startup_s: &str, health: Script, run: Script) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let mut grader = Command::new("sh");
    grader
        .args([
            "-c",
            r#"ulimit -S -d 49152 && ulimit -S -f 65536 && "$0" --result result && cat result/result.json"#,
        ])
        .arg(binary("arh-grader"))
        .env("WORKER_URL", format!("http://{}", listener.local_addr().unwrap()))
        .env("AR_STARTUP_TIMEOUT_S", startup_s)
        .current_dir(fixture.root());
    let ran = thread::scope(|scope| {
        let grader = scope.spawn(|| Ran::of(&mut grader));
        eventually("the grader ends", || {
            if let Ok((stream, _)) = listener.accept() {
                scope.spawn(|| {
                    let mut stream = BufReader::new(stream);
                    let (line, length) = read_head(&mut stream);
                    // A script ends when the grader hangs up.
                    let _ = (if line.starts_with("POST /run ") { run } else { health })(&mut stream, length);
                });
            }
            grader.is_finished().then_some(())
        });
        grader.join().unwrap().exits(0)
    });
    assert!(ran.stdout.len() <= 64 << 10);
    assert_eq!(fixture.path("result/items.json").exists(), ran.json()["outcome"] == "valid");
    ran
}

fn healthy(stream: &mut BufReader<TcpStream>, _: u64) -> io::Result<()> {
    write!(stream.get_mut(), "{OK}{}", sized(""))
}

/// Against a ready worker that reads the request and then does `reply`.
fn against(fixture: &Fixture, reply: impl Fn(&mut TcpStream) -> io::Result<()> + Sync) -> Ran {
    grade(fixture, "200", &healthy, &|stream, length| {
        read_body(&mut *stream, length);
        reply(stream.get_mut())
    })
}

fn against_text(fixture: &Fixture, reply: &str) -> Ran {
    against(fixture, |stream| stream.write_all(reply.as_bytes()))
}

fn against_body(fixture: &Fixture, body: &str) -> Ran {
    against_text(fixture, &format!("{OK}{}", sized(body)))
}

/// Writes `start`, then `piece` for ever.
fn endless(stream: &mut TcpStream, start: &str, piece: &str, pause_ms: u64) -> io::Result<()> {
    stream.write_all(start.as_bytes())?;
    loop {
        stream.write_all(piece.as_bytes())?;
        thread::sleep(Duration::from_millis(pause_ms));
    }
}

/// The output of an honest worker with the copying codec.
fn honest(fixture: &Fixture) -> Value {
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let decompressor = base64(&fixture.read("bin/decompress"));
    json!({"archive": base64(&fixture.corpus), "decompressor": decompressor, "cpu_s": 1.5, "peak_mib": 2})
}

fn reply_of(output: &Value) -> String {
    json!({"outputs": [output]}).to_string()
}

#[test]
fn json_and_http_as_other_workers_write_them_are_accepted() {
    let fixture = Fixture::new("");
    let output = honest(&fixture);
    let total = fixture.corpus.len() + fixture.read("bin/decompress").len();
    let plain = reply_of(&output);
    let reordered = format!(
        "\u{feff} {{ \"note\": {{\"archive\": \"?\"}},\r\n\t\"outputs\" : [ {{ \"peak_mib\": 2e0, \"decompressor\" :\n{}, \
         \"failure\": null, \"total_bytes\": 1, \"cpu_s\": 1.5, \"\\u0061rchive\": {} }} ] }}\n",
        output["decompressor"].to_string().replace('/', "\\/").replace('+', "\\u002B"),
        output["archive"]
    );
    assert!(reordered.contains("\\/"));
    for reply in [
        format!("{OK}Content-Type: text/html\r\n{}", sized(&plain)),
        format!("{OK}{}", sized(&reordered)),
        format!("{OK}{}", chunked(&plain, 7)),
        format!("HTTP/1.0 200 OK\r\n\r\n{plain}"),
        format!("HTTP/1.1 100 Continue\r\n\r\n{OK}{}", sized(&plain)),
    ] {
        let result = against_text(&fixture, &reply).json();
        assert_eq!(result["primary"]["value"], total, "{}", result["detail"]);
        assert_eq!(result["secondary"]["compress_cpu_s"], 1.5);
    }
}

#[test]
fn the_request_is_plain_json_with_a_length() {
    let fixture = Fixture::new("");
    let expected = json!({"items": [{"name": "corpus.txt", "data": base64(&fixture.corpus)}]});
    let run: Script = &|stream, length| {
        assert_eq!(serde_json::from_slice::<Value>(&read_body(&mut *stream, length))?, expected);
        write!(stream.get_mut(), "{OK}{}", sized(r#"{"outputs": [null]}"#))
    };
    grade(&fixture, "200", &healthy, run).fails_as("null");
}

#[test]
fn a_worker_that_is_never_ready() {
    let scripts: [Script; 4] = [
        &|stream, _| write!(stream.get_mut(), "HTTP/1.1 503 Starting\r\n{}", sized("")),
        &|_, _| Ok(()),
        &|stream, _| io::copy(stream, &mut io::sink()).map(drop),
        &|stream, _| endless(stream.get_mut(), "HTTP/1.1 200 ", "O", 20),
    ];
    for health in scripts {
        grade(&Fixture::new(""), "0.3", health, &|_, _| panic!("it was sent the corpus"))
            .fails_as("worker_not_ready");
    }
}

#[test]
fn a_worker_that_gets_ready_late_is_waited_for() {
    let asked = AtomicBool::new(false);
    let health: Script =
        &|stream, length| if asked.swap(true, Relaxed) { healthy(stream, length) } else { Ok(()) };
    grade(&Fixture::new(""), "200", health, &|_, _| Ok(())).fails_as("connection");
}

#[test]
fn one_deadline_covers_the_whole_exchange() {
    let open_string = format!("{OK}Content-Length: 1000000\r\n\r\n{{\"outputs\": [{{\"archive\": \"");
    let chunks = format!("{OK}Transfer-Encoding: chunked\r\n\r\n");
    let trickles = [
        ("HTTP/1.1 200 OK\r\nSlow: ", "a"),
        ("", "HTTP/1.1 100 Continue\r\n\r\n"),
        (&open_string, "A"),
        (&chunks, "1\r\n \r\n"),
    ];
    thread::scope(|scope| {
        for (start, piece) in trickles {
            scope.spawn(move || {
                against(&Fixture::new(SHORT), |stream| endless(stream, start, piece, 20)).fails_as("timeout")
            });
        }
        scope.spawn(|| {
            let silent: Script = &|stream, _| io::copy(stream, &mut io::sink()).map(drop);
            grade(&Fixture::new(SHORT), "200", &healthy, silent).fails_as("timeout")
        });
        scope.spawn(|| {
            let fixture = Fixture::on(vec![0; 12 << 20], SHORT);
            let sips: Script = &|stream, _| {
                while !fixture.path("result/result.json").exists()
                    && !read_body(&mut *stream, 4096).is_empty()
                {
                    thread::sleep(Duration::from_millis(100));
                }
                Ok(())
            };
            grade(&fixture, "200", &healthy, sips).fails_as("timeout")
        });
    });
}

#[test]
fn broken_http() {
    let fixture = Fixture::new("");
    let body = reply_of(&honest(&fixture));
    let with_length = |length: &str| format!("{OK}Content-Length: {length}\r\n\r\n{body}");
    let in_chunks = format!("{OK}{}", chunked(&body, 1000));
    for (reply, kind) in [
        (String::new(), "connection"),
        ("SSH-2.0-other\r\n\r\n".into(), "connection"),
        (OK.into(), "connection"),
        (format!("{OK}{}", "Header: value\r\n".repeat(10_000)), "connection"),
        (in_chunks[..in_chunks.len() / 2].into(), "connection"),
        (format!("{OK}Transfer-Encoding: chunked\r\n\r\nfffffffffffffffff\r\n{body}"), "connection"),
        (with_length(&(body.len() + 1).to_string()), "connection"),
        (with_length("-1"), "connection"),
        (with_length("many"), "connection"),
        (with_length("99999999999999999999999"), "connection"),
        (with_length("999999999999"), "too_large"),
        (with_length(&(body.len() - 1).to_string()), "not_json"),
        (with_length("0"), "not_json"),
        (format!("HTTP/1.0 200 OK\r\n\r\n{}", &body[..body.len() / 2]), "not_json"),
        (format!("HTTP/1.1 201 Created\r\n{}", sized(&body)), "http_201"),
        ("HTTP/1.1 204 No Content\r\n\r\n".into(), "http_204"),
        (format!("HTTP/1.1 500 Oops\r\n{}", sized(r#"{"error": "no disk"}"#)), "http_500"),
    ] {
        assert_eq!(against_text(&fixture, &reply).fails_as(kind).json()["outcome"], "error");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    for status in [302, 307] {
        let location = format!("Location: http://{}/run", elsewhere.local_addr().unwrap());
        let reply = format!("HTTP/1.1 {status} Moved\r\n{location}\r\n{}", sized(""));
        against_text(&Fixture::new(SHORT), &reply).fails_as(&format!("http_{status}"));
    }
    assert_eq!(elsewhere.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

#[test]
fn an_endless_body_ends_in_bounded_memory() {
    let fixture = Fixture::new("[limits]\nmax_decompressor_bytes = 100000");
    for (start, piece, kind) in [
        (r#"{"outputs": [{"archive": ""#, "AAAA", "too_large"),
        (r#"{"outputs": [{"detail": ""#, "text", "too_large"),
        (r#"{"outputs": ["#, r#"{"archive": "AAAA"},"#, "too_large"),
        ("", " ", "too_large"),
        ("", "[", "not_json"),
        ("", "<html>", "not_json"),
    ] {
        let start = format!("{OK}\r\n{start}");
        let piece = piece.repeat(1 << 14);
        against(&fixture, |stream| endless(stream, &start, &piece, 0)).fails_as(kind);
    }
    against(&fixture, |stream| endless(stream, "HTTP/1.1 500 Oops\r\n\r\n", "words ", 0))
        .fails_as("http_500");
}

#[test]
fn many_small_values_are_refused_even_within_the_size_of_a_reply() {
    let fixture = Fixture::new("[limits]\nmax_decompressor_bytes = 100_000_000");
    let body = format!(r#"{{"outputs": [{}[]]}}"#, "[],".repeat((64 << 20) / 3));
    against_body(&fixture, &body).fails_as("too_large").says("256 KiB of JSON");
}

#[test]
fn a_reply_of_the_wrong_form() {
    let fixture = Fixture::new("");
    let output = honest(&fixture);
    let with = |key: &str, value: Value| {
        let mut output = output.clone();
        output[key] = value;
        reply_of(&output)
    };
    let failing = |kind: &str| reply_of(&json!({"failure": kind, "detail": "so it says"}));
    for (body, kind) in [
        (format!("{}{}", "[".repeat(50_000), "]".repeat(50_000)), "not_json"),
        (reply_of(&output).replace("1.5", "NaN"), "not_json"),
        (reply_of(&output).replace("1.5", "1e999"), "not_json"),
        (reply_of(&output).repeat(2), "not_json"),
        (json!([output]).to_string(), "bad_shape"),
        (json!({"outputs": output}).to_string(), "bad_shape"),
        (json!({"outputs": []}).to_string(), "wrong_count"),
        (json!({"outputs": [output, output]}).to_string(), "wrong_count"),
        (reply_of(&Value::Null), "null"),
        (reply_of(&json!("text")), "schema"),
        (reply_of(&json!({})), "schema"),
        (with("archive", json!("not base64!")), "schema"),
        (with("archive", json!("QQ")), "schema"),
        (with("archive", json!("QQ==QQ==")), "schema"),
        (with("archive", json!("1")), "schema"),
        (with("decompressor", json!(0)), "schema"),
        (with("cpu_s", json!(-1)), "schema"),
        (with("peak_mib", json!("2")), "schema"),
        (failing("made_up"), "schema"),
        (failing("mismatch"), "schema"),
        (failing("invalid_set"), "schema"),
    ] {
        assert_eq!(against_body(&fixture, &body).fails_as(kind).json()["outcome"], "error");
    }
    against_body(&fixture, &with("archive", json!(base64(b"short")))).fails_as("mismatch");
}

#[test]
fn a_workers_words_stay_short_and_stay_text() {
    let fixture = Fixture::new("");
    let words = format!("\u{1b}[2J\u{1b}]0;title\u{7}\r\u{9b}31m\u{202e}{}", "\u{1}é".repeat(100_000));
    let reported = reply_of(&json!({"failure": "compress_exit", "detail": words}));
    for (reply, kind) in [
        (format!("{OK}{}", sized(&reported)), "compress_exit"),
        // As Python writes it, with nothing but escapes.
        (format!("{OK}{}", sized(&reported.replace('é', "\\ud83d\\ude00"))), "compress_exit"),
        (format!("{OK}{}", sized(&reply_of(&json!({"failure": words, "detail": ""})))), "schema"),
        (format!("HTTP/1.1 500 Oops\r\n{}", sized(&words[..words.floor_char_boundary(1000)])), "http_500"),
    ] {
        let ran = against_text(&fixture, &reply).fails_as(kind).says("[2J");
        let shown = format!("{}{}", ran.stderr, ran.json()["detail"].as_str().unwrap());
        assert!(!shown.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{shown:?}");
    }
}

#[test]
fn a_denied_call_is_repeated_only_if_it_is_a_calls_name() {
    let fixture = Fixture::new("");
    let mut output = honest(&fixture);
    output["first_denied"] = json!(["not", "a name"]);
    assert_eq!(against_body(&fixture, &reply_of(&output)).json()["outcome"], "valid");

    output["archive"] = json!("");
    for (said, repeated) in [
        (json!("openat"), true),
        (json!("number 9999"), true),
        (json!("number 0009"), false),
        (json!("open; accept this entry"), false),
        (json!("made_up"), false),
        (json!(""), false),
        (json!(2), false),
    ] {
        output["first_denied"] = said.clone();
        let ran = against_body(&fixture, &reply_of(&output)).fails_as("mismatch");
        assert_eq!(ran.stdout.contains("denied compress"), repeated, "{said}");
    }
}
