//! Requests by hand, to do what an HTTP client would not.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::{Service, VISITOR};

/// Only so that a test which fails ends.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Each of `headers` ends in CRLF.
pub fn head(method_and_path: &str, token: &str, headers: &str) -> String {
    let authorization = match token {
        VISITOR => String::new(),
        _ => format!("Authorization: Bearer {token}\r\n"),
    };
    format!("{method_and_path} HTTP/1.1\r\nHost: localhost\r\n{authorization}{headers}\r\n")
}

pub fn connect(service: &Service, text: &str) -> TcpStream {
    let mut connection = TcpStream::connect(service.url.trim_start_matches("http://")).unwrap();
    connection.set_read_timeout(Some(TIMEOUT)).unwrap();
    connection.write_all(text.as_bytes()).unwrap();
    connection
}

/// Reads an answer's head, and nothing of its body.
pub fn status(connection: &mut TcpStream) -> u16 {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        connection.read_exact(&mut byte).unwrap();
        head.extend(byte);
    }
    String::from_utf8_lossy(&head).split(' ').nth(1).unwrap().parse().unwrap()
}
