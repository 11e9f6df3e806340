//! The streaming wire agrees with plain serde_json and base64, however the bytes are split.

mod plain;

use std::io::{Cursor, Read};

use arh_contract::wire::{self, Attachment, Body};
use arh_contract::{FailureKind, Fault, FaultKind, HostErrorKind, Usage};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const WHOLE: &[usize] = &[usize::MAX];

fn sizes() -> impl Strategy<Value = Vec<usize>> {
    vec(prop_oneof![1..4usize, 1..200usize], 1..6)
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..100)
}

fn space() -> impl Strategy<Value = &'static str> {
    select(&["", "", " ", "\r\n\t "][..])
}

/// A JSON string, with some of its characters escaped that need not be.
fn string(text: impl Strategy<Value = impl Into<String>>) -> impl Strategy<Value = String> {
    (text, vec(0..6u8, 1..9)).prop_map(|(text, styles)| {
        let spell = |(character, style): (char, &u8)| match (character, style) {
            (_, 0) => {
                character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect()
            }
            ('/', 1..4) => "\\/".to_owned(),
            _ => {
                let quoted = serde_json::json!(character).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
        };
        format!("\"{}\"", text.into().chars().zip(styles.iter().cycle()).map(spell).collect::<String>())
    })
}

fn words() -> impl Strategy<Value = String> {
    let pieces = ["data", "archive", "0", "\"", "\\", ":", "{", "]", "é", "😀", "\n", "=", "QUJD"];
    string(vec(select(pieces.to_vec()), 0..4).prop_map(|pieces| pieces.concat()))
}

fn file() -> BoxedStrategy<String> {
    prop_oneof![12 => string(bytes().prop_map(|bytes| STANDARD.encode(bytes))), 1 => words(), 1 => literal("0")].boxed()
}

fn literal(text: &str) -> BoxedStrategy<String> {
    Just(text.to_owned()).boxed()
}

/// These members and one to ignore, in any order and with any spacing.
fn object(mut members: Vec<(&'static str, BoxedStrategy<String>)>) -> BoxedStrategy<String> {
    members
        .push(("extra", prop_oneof![words(), literal(r#"[[{"data": "0", "archive": "0"}], null]"#)].boxed()));
    let member = |(key, value)| {
        (space(), string(Just(key)), space(), space(), value)
            .prop_map(|(one, key, two, three, value)| format!("{one}{key}{two}:{three}{value}{one}"))
    };
    let members: Vec<_> = members.into_iter().map(member).collect();
    members.prop_shuffle().prop_map(|members| format!("{{{}}}", members.join(","))).boxed()
}

fn list_under(
    key: &'static str,
    values: impl Strategy<Value = Vec<String>> + 'static,
) -> BoxedStrategy<String> {
    object(vec![(key, values.prop_map(|values| format!("[{}]", values.join(","))).boxed())])
}

fn request() -> BoxedStrategy<String> {
    list_under("items", vec(object(vec![("name", words().boxed()), ("data", file())]), 0..4))
}

fn reply() -> BoxedStrategy<String> {
    let packed = vec![
        ("archive", file()),
        ("decompressor", file()),
        ("cpu_s", literal("1.5")),
        ("peak_mib", literal("2")),
    ];
    let failed = vec![
        ("failure", string(select(&["compress_cpu", "mismatch"][..])).boxed()),
        ("detail", words().boxed()),
    ];
    let output = prop_oneof![6 => object(packed), 2 => object(failed), 1 => literal("null")].boxed();
    list_under("outputs", prop_oneof![6 => vec(output.clone(), 1), 1 => vec(output, 0..3)])
}

/// One byte lost, added or changed.
fn damaged(body: BoxedStrategy<String>) -> impl Strategy<Value = Vec<u8>> {
    (body, any::<Index>(), 0..2usize, vec(select(&b"\"\\{}[]:,u=A0 \n\xff"[..]), 0..2)).prop_map(
        |(body, at, lost, added)| {
            let (mut body, at) = (body.clone().into_bytes(), at.index(body.len()));
            body.splice(at..at + lost, added);
            body
        },
    )
}

fn attach(bytes: &[u8]) -> Attachment {
    (Box::new(Cursor::new(bytes.to_vec())), bytes.len() as u64)
}

fn written(mut body: Body) -> Vec<u8> {
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes).unwrap();
    assert_eq!(bytes.len() as u64, body.content_length());
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_request_reads_the_same(body in request(), sizes in sizes()) {
        prop_assert!(plain::json(body.as_bytes()).is_some());
        prop_assert_eq!(plain::streamed_request(body.as_bytes(), &sizes), plain::request(body.as_bytes()));
    }

    #[test]
    fn a_reply_reads_the_same(body in reply(), sizes in sizes()) {
        prop_assert!(plain::json(body.as_bytes()).is_some());
        prop_assert_eq!(plain::streamed_reply(body.as_bytes(), &sizes), plain::reply(body.as_bytes()));
    }

    #[test]
    fn a_damaged_request_reads_the_same(body in damaged(request()), sizes in sizes()) {
        prop_assert_eq!(plain::streamed_request(&body, &sizes), plain::request(&body));
    }

    #[test]
    fn a_damaged_reply_reads_the_same(body in damaged(reply()), sizes in sizes()) {
        let streamed = plain::streamed_reply(&body, &sizes);
        prop_assert_eq!(&streamed, &plain::streamed_reply(&body, WHOLE));
        match plain::reply(&body) {
            // Damage inside a file's string is called bad base64 instead.
            Err(FailureKind::Host(HostErrorKind::NotJson)) => prop_assert!(streamed.is_err()),
            expected => prop_assert_eq!(streamed, expected),
        }
    }

    #[test]
    fn what_is_written_is_plain_json(name in any::<u32>(), one in bytes(), two in bytes(), cpu_s in 0.0..1e9) {
        let name = format!("\"\\{}", char::from_u32(name % 0x200).unwrap());
        let body = written(wire::write_request(&name, attach(&one), None));
        prop_assert_eq!(&plain::json(&body).unwrap()["items"][0]["name"], &name);
        prop_assert_eq!(plain::request(&body), Some(vec![one.clone()]));

        let usage = Usage { cpu_s, peak_mib: 0.0 };
        let output = wire::Output { archive: attach(&one), decompressor: Some(attach(&two)), usage, wall_s: Some(cpu_s), first_denied: Some(name.clone()) };
        prop_assert_eq!(plain::reply(&written(wire::write_reply(vec![Ok(output)]))), Ok([one, two]));
        let failed = written(wire::write_reply(vec![Err(Fault::new(FaultKind::CompressCpu, name))]));
        prop_assert_eq!(plain::reply(&failed), Err(FaultKind::CompressCpu.into()));
    }
}

/// Files are decoded 96 KiB at a time, and encoded 192 KiB at a time.
const BATCH_BYTES: usize = 96 << 10;

#[test]
fn files_cross_the_edges_of_batches() {
    for length in
        [1, 2, 4].into_iter().flat_map(|batches| batches * BATCH_BYTES - 3..=batches * BATCH_BYTES + 3)
    {
        let data: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
        let body = written(wire::write_request("name", attach(&data), None));
        let expected = Some(vec![data]);
        assert!(plain::request(&body) == expected, "{length}");
        assert!(
            [WHOLE, &[4093, 1]].iter().all(|sizes| plain::streamed_request(&body, sizes) == expected),
            "{length}"
        );
    }
}

#[test]
fn padding_at_the_edge_of_a_batch_ends_the_file() {
    let body =
        format!(r#"{{"items": [{{"name": "", "data": "{}QUJD"}}]}}"#, STANDARD.encode([0; BATCH_BYTES - 1]));
    assert_eq!(plain::streamed_request(body.as_bytes(), WHOLE), None);
}

#[test]
fn a_file_that_is_shorter_than_promised_is_an_error() {
    let mut body = wire::write_request("name", (Box::new(Cursor::new([0; 5])), 6), None);
    assert!(body.read_to_end(&mut Vec::new()).is_err());
}

#[test]
fn a_long_detail_is_cut_between_characters_however_it_is_spelled() {
    for character in ["x", "é", "😀", "\\n", "\\u00e9", "\\ud83d\\ude00"] {
        for lead in 0..12 {
            let detail = "x".repeat(lead) + &character.repeat(300_000 / character.len());
            let body = format!(r#"{{"outputs": [{{"failure": "compress_exit", "detail": "{detail}"}}]}}"#);
            assert_eq!(
                plain::streamed_reply(body.as_bytes(), &[1001]),
                Err(FaultKind::CompressExit.into()),
                "{character}"
            );
        }
    }
}
