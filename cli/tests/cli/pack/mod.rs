//! `arh pack`, `arh unpack`, and an export's `compress` and `decompress`.

mod codecs;
mod damage;
mod format;
mod gzip;
mod habits;
mod thin;

use std::io::{self, Read, Write};
use std::sync::OnceLock;

use arh_pack::{Export, ReadOptions, Reader, Resources, Summary, WriteOptions, Writer};
use arh_testkit::Fixture;

const HEADER: &[u8] = b"a,b,sum\n";

/// Seeded rows of a, b and their sum.
fn rows(count: usize, seed: u64) -> Vec<u8> {
    let mut state = seed;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % 60_000
    };
    let row = |_| {
        let (a, b) = (next(), next());
        format!("{a},{b},{}\n", a + b).into_bytes()
    };
    (0..count).flat_map(row).collect()
}

fn table(count: usize, seed: u64) -> Vec<u8> {
    [HEADER, &rows(count, seed)].concat()
}

/// On a table, with the codec of compress.c and decompress.c in `src/`, and no history yet.
fn table_challenge() -> Fixture {
    let fixture = Fixture::on(table(1000, 1), "");
    fixture.write("src/compress/main.c", include_str!("compress.c"));
    fixture.write("src/decompress/main.c", include_str!("decompress.c"));
    fixture
}

/// A folder that is no challenge, with that codec's export in `out/` and a `table`.
fn with_export() -> Fixture {
    static TAR: OnceLock<Vec<u8>> = OnceLock::new();
    let tar = TAR.get_or_init(|| {
        let challenge = table_challenge();
        challenge.shell("$ARH init .; $ARH export --to out; tar cf out.tar out").exits(0);
        challenge.read("out.tar")
    });
    let fixture = Fixture::bare();
    fixture.write("out.tar", tar).write("table", table(5000, 2));
    fixture.shell("tar xf out.tar; rm out.tar").exits(0);
    fixture
}

fn export() -> Export {
    Export::open(&with_export().path("out")).unwrap()
}

fn threads(count: usize) -> Resources {
    Resources { threads: count.try_into().ok(), ..Resources::default() }
}

fn pack(export: &Export, content: &[u8], options: WriteOptions) -> (Vec<u8>, Summary) {
    let mut archive = Vec::new();
    let mut writer = Writer::new(&mut archive, Some(&export.codec), options).unwrap();
    writer.write_all(content).unwrap();
    let summary = writer.finish().unwrap();
    (archive, summary)
}

fn unpack(export: &Export, archive: &[u8]) -> io::Result<Vec<u8>> {
    let options = ReadOptions { decompressors: Some(export), resources: threads(1), salvage: false };
    let mut content = Vec::new();
    Reader::new(archive, options).read_to_end(&mut content)?;
    Ok(content)
}
