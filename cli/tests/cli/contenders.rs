//! The codecs in contenders/.

use arh_testkit::{Fixture, repository, text};

/// A challenge on `corpus` whose sources are the contender's.
fn challenge(contender: &str, corpus: Vec<u8>) -> Fixture {
    let fixture = Fixture::on(corpus, "");
    let sources = repository().join("contenders").join(contender);
    fixture.shell(&format!("rm -r src; cp -R '{}' src", sources.display())).exits(0);
    fixture
}

/// The size of the archive of a file, once it has round-tripped.
fn archive_bytes(fixture: &Fixture, corpus: &str) -> u64 {
    let result = fixture.arh(&["run", "--json", "--corpus", corpus]).exits(0).json();
    result["secondary"]["archive_bytes"].as_u64().unwrap()
}

/// The same bits for the same index, with no pattern.
fn scatter(index: u64) -> u64 {
    let mixed = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ mixed >> 29).wrapping_mul(0xD1B5_4A32_D192_ED03) >> 32
}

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
    let fixture = challenge("summit", wiki());
    let settings = "src/common/settings.h";
    fixture.write(settings, [switches.as_bytes(), &fixture.read(settings)].concat());

    let scattered = (0..5000u32).map(|index| (index.pow(2).wrapping_mul(2_654_435_761) >> 24) as u8);
    for input in [vec![], vec![b'A'], vec![255; 70_000], b"<page>".repeat(50), scattered.collect()] {
        fixture.write("input", input).arh(&["run", "--corpus", "input"]).exits(0);
    }
    archive_bytes(&fixture, "corpus.txt")
}

#[test]
fn summit_round_trips_in_every_setting() {
    let [default, fast, neural] = ["", "#define FAST 1\n", "#define NEURAL 1\n"].map(summit_round_trips);
    assert!(default < fast && fast < wiki().len() as u64 / 2, "{default} {fast}");
    assert_ne!(neural, default);
}

/// Two bytes of each row are news. The rest follows from them, and from the row before.
fn table(rows: std::ops::Range<u64>) -> String {
    let row = |row: u64| {
        let (first, second) = (scatter(row) % 256, scatter(row) / 256 % 256);
        let time = format!("2024-03-01 {:02}:{:02}:00", row / 60 % 24, row % 60);
        format!("{time},{row},{first},{}.{:02},{},ok\n", second / 100, second % 100, first + second)
    };
    format!("time,id,first,second,sum,state\n{}", rows.map(row).collect::<String>())
}

/// Inputs at the edges of every format, and `sample` with each of many odd values in place of a usual one.
fn round_trip_awkward_inputs(fixture: &Fixture, sample: &str) {
    let odd_values = "|-|-0|-0.0|007|+7|7.|.5|1.50|1e9|2400|2360|NA|0x|\"a,b\"|\"|é|\r|0.30000000000000004|\
                      999999999999999999|99999999999999999999|-9223372036854775808|2023-02-31|\
                      2199-12-31T23:59:59.999999999|24:00:00|10.0.0.1|deadbeef01";
    let odd_values: Vec<_> = odd_values.split('|').collect();
    let odd_line = |(index, line): (usize, &str)| {
        let mut cells: Vec<_> = line.split(',').collect();
        let column = index / odd_values.len() % cells.len();
        cells[column] = odd_values[index % odd_values.len()];
        format!("{line}\n{}\n", cells.join(","))
    };
    let odd: String = sample.lines().enumerate().map(odd_line).collect();
    let log = |row: u64| format!("[12:00:{:02},{:03}] INFO took {} ms\n", row % 60, row, scatter(row) % 900);
    let json = |row: u64| format!("{{\"id\":{row},\"user\":\"u{:x}\",\"tags\":[]}}\n", scatter(row % 9));
    let inputs: [Vec<u8>; _] = [
        vec![],
        vec![b'7'],
        vec![b'\n'; 3000],
        vec![0; 70_000],
        (0..5000).map(|index| scatter(index) as u8).collect(),
        text(30_000, 3),
        (0..500).map(log).collect::<String>().into(),
        (0..500).map(json).collect::<String>().into(),
        odd.replace(',', " ").into(),
        odd.into(),
        sample.replace('\n', "\r\n").into(),
        sample.trim_end().into(),
        sample.repeat(5_000_000 / sample.len()).into(), // more than a block
    ];
    for input in inputs {
        archive_bytes(fixture.write("awkward", input), "awkward");
    }
}

#[test]
fn fields_finds_a_tables_structure_and_round_trips_anything() {
    let fixture = challenge("fields", table(0..1000).into());
    fixture.write("unseen", table(1000..3000));
    let bytes = archive_bytes(&fixture, "unseen");
    assert!((4000..4600).contains(&bytes), "{bytes} bytes for 4,000 of news");
    round_trip_awkward_inputs(&fixture, &table(0..1000));
}
