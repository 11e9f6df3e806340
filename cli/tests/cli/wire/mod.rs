//! Proof of the wire: each side against a scripted other side on a loopback port.

mod grader;
mod worker;

use std::io::{BufRead, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// Reads up to the blank line, and gives the first line and the Content-Length.
fn read_head(stream: &mut impl BufRead) -> (String, u64) {
    let lines: Vec<String> =
        stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = |line: &String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
    (lines.first().cloned().unwrap_or_default(), lines.iter().find_map(length).unwrap_or(0))
}

fn read_body(stream: impl Read, length: u64) -> Vec<u8> {
    let mut body = Vec::new();
    stream.take(length).read_to_end(&mut body).unwrap();
    body
}

/// The header that announces chunks, the blank line, and `body` in chunks of `size`.
fn chunked(body: &str, size: usize) -> String {
    let chunk = |piece: &[u8]| format!("{:x}\r\n{}\r\n", piece.len(), str::from_utf8(piece).unwrap());
    let chunks: String = body.as_bytes().chunks(size).map(chunk).collect();
    format!("Transfer-Encoding: chunked\r\n\r\n{chunks}0\r\n\r\n")
}

/// The header that gives the length, the blank line, and `body`.
fn sized(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}
