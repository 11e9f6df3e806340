//! docs/pack-format.md. Never write stored.arh again: archives like it are out there.

use std::process::Command;

use arh_testkit::{Fixture, skip};

use super::{table, with_export};

/// Three joined archives: one with its decompressor and both kinds of block, an empty one, and a thin one.
pub const STORED: &[u8] = include_bytes!("stored.arh");

fn stored_content() -> Vec<u8> {
    [table(1500, 8), b"no row\n".to_vec(), table(20, 9)].concat()
}

#[test]
fn the_stored_archive_opens_with_no_challenge() {
    let fixture = Fixture::bare();
    fixture.write("stored.arh", STORED).arh(&["unpack", "stored.arh"]).exits(0);
    assert!(fixture.read("stored") == stored_content());
    let listing = &fixture.arh(&["pack", "-l", "--json", "stored.arh"]).exits(0).json()[0];
    assert_eq!(listing["archives"], 3);
    assert_eq!(listing["codec_blocks"], 3);
    assert_eq!(listing["deflate_blocks"], 1);
}

#[test]
fn a_reader_that_follows_the_page_reads_old_and_new_archives() {
    if Command::new("python3").arg("--version").output().is_err() {
        return skip("python3 is not installed");
    }
    let fixture = with_export();
    fixture.write("reader.py", include_str!("reader.py"));
    fixture.write("stored.arh", STORED).write("stored", stored_content());
    fixture.write("mixed", [table(5000, 3), arh_testkit::text(50_000, 1)].concat());
    let script = "python3 reader.py <stored.arh >read; cmp read stored
        out/compress --block-size 20k <mixed | python3 reader.py >read; cmp read mixed
        out/compress --thin <table | python3 reader.py out/decompressors >read; cmp read table";
    fixture.shell(script).exits(0);
    fixture.shell("head -c -1 stored.arh | python3 reader.py").exits(1).says("cut short");
}
