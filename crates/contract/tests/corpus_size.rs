//! The exchange's size and deadline are worked out from the corpus's size, and must not overflow.

use arh_contract::Config;

#[test]
fn a_corpus_too_large_to_reckon_with_is_refused() {
    let parse = |bytes: i64| {
        let hash = "0".repeat(64);
        Config::parse(&format!("[corpus]\nname = 'a'\npath = 'a'\nbytes = {bytes}\nsha256 = '{hash}'"))
    };
    for bytes in [0, 1_000_000_000_000] {
        let config = parse(bytes).unwrap();
        assert!(config.limits.max_reply_bytes(config.corpus.bytes) > config.corpus.bytes);
    }
    let error = parse(i64::MAX).unwrap_err();
    assert!(error.contains("line 4") && error.contains("must be at most"), "{error}");
}
