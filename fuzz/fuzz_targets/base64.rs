//! Any text at the edge of one of the decoder's batches reads as it does with plain base64.
#![no_main]

#[path = "../../crates/contract/tests/wire/plain.rs"]
#[expect(dead_code, reason = "only requests are read here")]
mod plain;

const BATCH_SYMBOLS: usize = 128 << 10;

libfuzzer_sys::fuzz_target!(|input: (Option<u8>, u16, &str)| {
    let (short_of_edge, piece, text) = input;
    let data = "A".repeat(short_of_edge.map_or(0, |short| BATCH_SYMBOLS - usize::from(short))) + text;
    let body = serde_json::json!({"items": [{"name": "", "data": data}]}).to_string().replace('/', "\\/");
    let sizes = [1 + usize::from(piece), 1 << 12];
    assert!(plain::streamed_request(body.as_bytes(), &sizes) == plain::request(body.as_bytes()));
});
