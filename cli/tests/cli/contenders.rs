//! The codecs in contenders/.

use arh_testkit::{Fixture, repository, text};

/// Pages that share their words in pairs far apart, so that the compressor moves them.
fn wiki() -> Vec<u8> {
    let mut wiki = b"<mediawiki>\n".to_vec();
    for page in 0..30 {
        wiki.extend(format!("  <page>\n    <title>McCoy's XMLFile {page}</title>\n").bytes());
        wiki.extend("{{Box|name=[[Éire|Ελλάδα]] &amp;nbsp;(日本語)}} '''A&quot;'''\n".bytes());
        wiki.extend(text(if page % 7 == 0 { 20 } else { 1500 }, page % 15));
        wiki.extend(b"</page>\n");
    }
    wiki
}

/// Round-trips small inputs with `switches` before the settings. Returns the size of the wiki's archive.
fn summit_round_trips(switches: &str) -> u64 {
    let fixture = Fixture::on(wiki(), "");
    for folder in ["common", "compress", "decompress"] {
        for entry in std::fs::read_dir(repository().join("contenders/summit").join(folder)).unwrap() {
            let entry = entry.unwrap();
            let copy = format!("src/{folder}/{}", entry.file_name().to_string_lossy());
            fixture.write(&copy, std::fs::read(entry.path()).unwrap());
        }
    }
    let settings = "src/common/settings.h";
    fixture.write(settings, [switches.as_bytes(), &fixture.read(settings)].concat());

    let scattered = (0..5000u32).map(|index| (index.pow(2).wrapping_mul(2_654_435_761) >> 24) as u8);
    for input in [vec![], vec![b'A'], vec![255; 70_000], b"<page>".repeat(50), scattered.collect()] {
        fixture.write("input", input).arh(&["run", "--corpus", "input"]).exits(0);
    }
    fixture.run().exits(0).json()["secondary"]["archive_bytes"].as_u64().unwrap()
}

#[test]
fn summit_round_trips_in_every_setting() {
    let [default, fast, neural] = ["", "#define FAST 1\n", "#define NEURAL 1\n"].map(summit_round_trips);
    assert!(default < fast && fast < wiki().len() as u64 / 2, "{default} {fast}");
    assert_ne!(neural, default);
}
