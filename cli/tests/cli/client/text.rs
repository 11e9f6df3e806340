//! Bytes as text, as MCP and `show --diff --json` give them.

use arh_client::text::{decode, encode};
use proptest::prelude::*;

proptest! {
    #![proptest_config(arh_testkit::seeded(500))]

    #[test]
    fn any_bytes_come_back(pieces in prop::collection::vec(piece(), 0..12)) {
        let bytes = pieces.concat();
        prop_assert_eq!(decode(&encode(&bytes)), bytes);
    }
}

/// Mostly parts of escapes, so that they meet in every order.
fn piece() -> impl Strategy<Value = Vec<u8>> {
    let parts = ["⟦", "⟧", "E9", "e9", "41", "⟦E9⟧", "é", "\\xE9"].map(|part| part.as_bytes().to_vec());
    prop_oneof![3 => prop::sample::select(parts.to_vec()), 1 => prop::collection::vec(any::<u8>(), 1..3)]
}

#[test]
fn only_what_is_not_utf8_is_rewritten() {
    assert_eq!(encode(b"caf\xe9 \"\\xE9\" \xc3\xa9\r\n"), "caf⟦E9⟧ \"\\xE9\" é\r\n");
}
