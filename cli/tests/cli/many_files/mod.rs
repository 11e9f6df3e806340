//! Challenges on a folder.

pub mod held_out;
mod init;
mod scoring;

use arh_testkit::{Fixture, codec, text};

/// Sorted, so the fifth and the tenth are set aside. Each has 1,000 bytes for each place, but one is empty.
const NAMES: [&str; 10] = [
    "a/1.log",
    "a/2 é\n.log",
    "a/deep/3.log",
    "a/empty",
    "a/secret-5.log",
    "b/1",
    "b/2",
    "b/3",
    "top",
    "unseen-10",
];
const PUBLIC_BYTES: u64 = 36_000;
const HELD_OUT_BYTES: u64 = 15_000;

/// A folder `logs` with [`NAMES`], and a `src/` whose codec copies.
pub fn logs() -> Fixture {
    let fixture = Fixture::bare();
    for (place, name) in (1..).zip(NAMES) {
        let bytes = if name == "a/empty" { 0 } else { 1000 * place };
        fixture.write(&format!("logs/{name}"), text(bytes, place as u64));
    }
    fixture.write("src/compress/main.c", codec::copying()).write("src/decompress/main.c", codec::copying());
    fixture
}

/// A challenge on [`logs`].
pub fn challenge(options: &[&str]) -> Fixture {
    let fixture = logs();
    fixture.arh(&[&["init", ".", "--corpus", "logs"], options].concat()).exits(0);
    fixture
}

/// C that does `then` only if the input has so many bytes.
pub fn on_size(bytes: u64, then: &str) -> String {
    format!("{{ struct stat input; fstat(0, &input); if (input.st_size == {bytes}) {{ {then} }} }}")
}

/// Changes autoresearch.toml.
pub fn change_rule(fixture: &Fixture, from: &str, to: &str) {
    let rules = String::from_utf8(fixture.read("autoresearch.toml")).unwrap();
    assert!(rules.contains(from), "{rules}");
    fixture.write("autoresearch.toml", rules.replace(from, to));
}
