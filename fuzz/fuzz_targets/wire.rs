//! Any body, split anywhere, reads as it does with plain serde_json and base64.
#![no_main]

#[path = "../../crates/contract/tests/wire/plain.rs"]
mod plain;

use arh_contract::HostErrorKind::NotJson;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    // The body picks its own pieces, so that a plain JSON file serves as a seed.
    let sizes: Vec<usize> = body.iter().rev().take(5).map(|byte| 1 + usize::from(byte % 23)).collect();
    let (request, reply) = (plain::streamed_request(body, &sizes), plain::streamed_reply(body, &sizes));
    assert_eq!(request, plain::streamed_request(body, &[usize::MAX]));
    assert_eq!(reply, plain::streamed_reply(body, &[usize::MAX]));
    // Damage inside a file's string is called bad base64, and goes unseen in a file that is ignored.
    match plain::reply(body) {
        Err(arh_contract::FailureKind::Host(NotJson)) => assert!(request.is_none() && reply.is_err()),
        expected => assert_eq!((request, reply), (plain::request(body), expected)),
    }
});
