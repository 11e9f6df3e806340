//! The codecs in contenders/.

use arh_testkit::{Fixture, repository, text};

fn copy_contender(fixture: &Fixture, contender: &str) {
    let sources = repository().join("contenders").join(contender);
    fixture.shell(&format!("rm -rf src; cp -R '{}' src", sources.display())).exits(0);
}

/// A challenge on `corpus` whose sources are the contender's.
fn challenge(contender: &str, corpus: Vec<u8>) -> Fixture {
    let fixture = Fixture::on(corpus, "");
    copy_contender(&fixture, contender);
    fixture
}

/// The size of the archives of a file or a folder, once they have round-tripped.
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
    for (index, input) in inputs.iter().enumerate() {
        fixture.write(&format!("awkward/{index}"), input);
    }
    archive_bytes(fixture, "awkward");
}

#[test]
fn fields_finds_a_tables_structure_and_round_trips_anything() {
    let fixture = challenge("fields", table(0..1000).into());
    fixture.write("unseen", table(1000..3000));
    let bytes = archive_bytes(&fixture, "unseen");
    assert!((4000..4600).contains(&bytes), "{bytes} bytes for 4,000 of news");
    round_trip_awkward_inputs(&fixture, &table(0..1000));
}

/// A hundred services a day, through the turn of a month. Two bytes of each row are news.
fn flights(days: u64) -> String {
    let clock = |minutes: u64| ((minutes - 1) % 1440 + 1) / 60 * 100 + minutes % 60;
    let date = |day: u64| if day < 28 { (2, day + 1) } else { (3, day - 27) };
    let row = |row: u64| {
        let (day, service, news) = (row / 100, row % 100, scatter(row));
        let (due, air_time, plane) = (450 + service * 10, 100 + news % 32, news / 32 % 64);
        let (delay, late) = (news / 2048 % 8, news / 2048 % 8 + air_time - 100 + news / 16384 % 4);
        let [left, planned, landed, expected] = [due + delay, due, due + 130 + late, due + 130].map(clock);
        let (times, air_time) = match row % 97 {
            0 => (format!("NA,{planned},NA,NA,{expected},NA"), "NA".into()),
            1 => (format!("{left},{planned},{delay},NA,{expected},NA"), "NA".into()),
            2 => (format!("{left},{planned},{delay},{landed},{expected},NA"), "NA".into()),
            _ => (format!("{left},{planned},{delay},{landed},{expected},{late}"), air_time.to_string()),
        };
        let (hour, minute, utc) = (due / 60, due % 60, due / 60 + 5);
        let ((month, day), (utc_month, utc_day)) = (date(day), date(day + utc / 24));
        let utc = format!("2013-{utc_month:02}-{utc_day:02}T{:02}:00:00Z", utc % 24);
        format!(
            "2013,{month},{day},{times},ZZ,{service},N{plane},AAA,BBB,{air_time},700,{hour},{minute},{utc}\n"
        )
    };
    format!("year,month,day\n{}", (0..days * 100).map(row).collect::<String>())
}

#[test]
fn flights_derives_its_columns_and_round_trips_anything() {
    let table = flights(40);
    let fixture = challenge("flights", flights(1).into());
    let bytes = archive_bytes(fixture.write("unseen", &table), "unseen");
    assert!((8000..14_000).contains(&bytes), "{bytes} bytes for 8,000 of news");

    // So few lines differ that the rest is still coded as flights.
    for (column, first) in (0..19).zip((1..).step_by(37)) {
        let mut lines: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
        for (index, odd) in ["0", "-1", "2400", "9999", "NA", "", "007", "ABCDEFGH", "\0"].iter().enumerate()
        {
            lines[first + index * 300][column] = odd;
        }
        let lines: Vec<_> = lines.iter().map(|cells| cells.join(",")).collect();
        fixture.write(&format!("awkward/column {column}"), lines.join("\n"));
    }
    round_trip_awkward_inputs(&fixture, &table);
}

/// Each contender must stand alone as `--start DIR`, so shared files are copies. Mend the original, and copy it.
#[test]
fn flights_holds_an_exact_copy_of_fields() {
    let compare =
        "diff -r fields/train flights/train && diff -r --exclude flights fields/common flights/common";
    let contenders = repository().join("contenders");
    Fixture::bare().shell(&format!("cd '{}' && {compare}", contenders.display())).exits(0);
}

/// Under four bytes of each record are news: its number, and which of 16 sentences it holds.
fn record(index: u64) -> String {
    let sentence = String::from_utf8_lossy(&text(100, scatter(index) % 16)).replace(['"', '\\', '\n'], " ");
    let number = scatter(index) >> 8;
    format!("{{\n  \"id\": \"{number:06x}\",\n  \"owner\": \"Zoë\",\n  \"summary\": \"{sentence}\"\n}}\n")
}

#[test]
fn records_learns_from_the_public_files_and_round_trips_anything() {
    let fixture = Fixture::bare();
    copy_contender(&fixture, "records");
    for index in 0..300 {
        fixture.write(&format!("records/{index:03}.json"), record(index));
    }
    fixture.arh(&["init", ".", "--corpus", "records"]).exits(0);
    let bytes = archive_bytes(fixture.write("unseen", record(1000)), "unseen");
    assert!(bytes < 16, "{bytes} bytes for 4 of news");

    // The longest input that the trained model takes, in which every byte needs two symbols.
    archive_bytes(fixture.write("escapes", [0xE9; 1 << 16]), "escapes");
    round_trip_awkward_inputs(&fixture, &(0..20).map(record).collect::<String>());
}

#[test]
fn records_holds_an_exact_copy_of_the_baselines_model() {
    for name in ["coder.h", "model.c", "model.h", "system.c", "system.h"] {
        let read = |folder: &str| std::fs::read_to_string(repository().join(folder).join(name)).unwrap();
        assert_eq!(read("contenders/records/common"), read("src/common"), "{name}");
    }
}

/// Has `gzip -d` read the level's streams. Returns the size of the wiki's.
fn gzip_round_trips(level: u32, chunk: usize) -> usize {
    let fixture = challenge("gzip", wiki());
    let settings = "src/compress/level.h";
    fixture.write(settings, [format!("#define LEVEL {level}\n").into(), fixture.read(settings)].concat());
    fixture.set_main("decompress", "return 1;").arh(&["build", "--out", "bin"]).exits(0);
    let round_trip = |input: Vec<u8>| {
        fixture.write("input", input);
        fixture.shell("bin/compress <input >out.gz && gzip -dfk out.gz && cmp out input").exits(0);
        fixture.read("out.gz").len()
    };

    let noise = |bytes: usize| (0..bytes as u64).map(|index| scatter(index) as u8).collect::<Vec<_>>();
    let stored = round_trip(noise(chunk + 70_000));
    assert!(stored < chunk + 70_100, "{stored}");
    let farthest = round_trip(noise(32_768).repeat(3));
    assert!(farthest < 36_000, "{farthest}");
    let edges = [
        vec![],
        vec![b'A'],
        noise(32_769).repeat(2),
        text(chunk, 1),
        vec![0; chunk + 1], // the last match covers the last chunk
        [text(chunk - 100, 2), noise(5000), wiki()].concat(),
    ];
    for input in edges {
        round_trip(input);
    }
    round_trip(wiki())
}

#[test]
fn gzip_round_trips_at_every_level_and_each_is_smaller() {
    let levels = [(1, 1 << 16), (2, 1 << 16), (3, 1 << 17), (4, 1 << 18)];
    let sizes = levels.map(|(level, chunk)| gzip_round_trips(level, chunk));
    assert!(sizes.is_sorted_by(|lower, higher| lower > higher), "{sizes:?}");
}
