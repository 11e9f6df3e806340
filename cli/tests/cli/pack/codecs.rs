//! Whatever the codec does, every input comes back whole.

use std::io::Write;

use arh_pack::{WriteOptions, Writer};
use arh_testkit::seeded;
use proptest::prelude::*;

use super::{HEADER, export, pack, rows, table, table_challenge, threads, unpack, with_export};

#[test]
fn a_codec_that_is_lossy_crashes_hangs_or_lies_loses_nothing() {
    let fixture = with_export();
    let cases = [
        ("1,2,4", "wrong", "gave wrong bytes for 1 block"),
        ("1,2,3\r", "wrong", "gave wrong bytes"),
        ("crash", "failed", "compress called abort"),
        ("spin", "out_of_time", "ran out of time on 1 block"),
        ("sleep", "out_of_time", "of wall time"),
        ("flood", "not_smaller", "did not shrink 1 block"),
        ("60001,0,60001", "failed", "decompress exited with status 1"),
        ("60002,0,60002", "out_of_time", "decompress"),
        ("60003,0,60003", "wrong", "gave wrong bytes"),
        ("60004,0,60004", "failed", "the sandbox denied it was open"),
    ];
    for (line, reason, words) in cases {
        fixture.write("odd", [table(3000, 3), format!("{line}\n").into_bytes(), rows(3000, 4)].concat());
        let packed =
            fixture.shell("out/compress -f --json --block-size 16k --cpu-s 1 odd").exits(0).says(words);
        let summary = &packed.json()[0];
        assert_eq!(summary["fallbacks"][reason], 1, "{line}: {summary}");
        assert_eq!(summary["deflate_blocks"], 1, "{line}: {summary}");
        assert!(summary["codec_blocks"].as_u64().unwrap() >= 6, "{line}: {summary}");
        fixture.shell("out/decompress <odd.arh | cmp - odd").exits(0);
    }
}

#[test]
fn any_input_comes_back_and_its_archive_depends_on_neither_threads_nor_writes() {
    let export = export();
    let part = prop_oneof![
        (0..400usize, any::<u64>()).prop_map(|(count, seed)| rows(count, seed)),
        prop::collection::vec(any::<u8>(), 0..300),
        Just(HEADER.to_vec()),
    ];
    let inputs =
        (any::<bool>(), prop::collection::vec(part, 0..5), 500..9000u64, 1..5000usize, any::<bool>());
    proptest!(seeded(40), |((has_header, parts, block_bytes, write_bytes, thin) in inputs)| {
        let content = [if has_header { table(200, 0) } else { Vec::new() }, parts.concat()].concat();
        let options = WriteOptions { thin, block_bytes: Some(block_bytes), resources: threads(1) };
        let (archive, _) = pack(&export, &content, options);
        prop_assert!(unpack(&export, &archive).unwrap() == content);

        let mut again = Vec::new();
        let options = WriteOptions { resources: threads(3), ..options };
        let mut writer = Writer::new(&mut again, Some(&export.codec), options).unwrap();
        content.chunks(write_bytes).try_for_each(|piece| writer.write_all(piece)).unwrap();
        writer.finish().unwrap();
        prop_assert!(again == archive);
    });
}

#[test]
fn a_codec_that_needs_the_header_and_the_scored_size_pays_on_twenty_times_that_size() {
    let fixture = table_challenge();
    let limited = format!("#define MAX_BYTES {}\n{}", fixture.corpus.len(), include_str!("compress.c"));
    fixture.write("src/compress/main.c", limited).write("large", table(20_000, 5));
    let summary = &fixture.shell("$ARH init . >&2; $ARH pack --json large").exits(0).json()[0];
    assert_eq!(summary["deflate_blocks"], 0, "{summary}");
    // Four bytes a row, and the decompressor.
    assert!(summary["packed_bytes"].as_u64().unwrap() < 90_000, "{summary}");
    fixture.shell("$ARH unpack -c large.arh | cmp - large").exits(0);
}

#[test]
fn a_small_input_gets_deflate_and_a_hint() {
    let fixture = with_export();
    fixture.write("small", table(100, 6));
    let packed = fixture.shell("out/compress --json small").exits(0).says("--thin");
    assert_eq!(packed.json()[0]["codec_blocks"], 0);
    let thin = fixture.shell("out/compress --json --thin -o thin.arh small").exits(0);
    assert_eq!(thin.json()[0]["codec_blocks"], 1);
    assert!(fixture.read("thin.arh").len() < fixture.read("small.arh").len());
}

/// The gate's audit is off here, so nothing has looked at these codecs before.
#[test]
fn a_codec_whose_archives_may_not_open_elsewhere_is_not_used() {
    let reads_the_clock = "kept[count++] = time(0);\n  return write(1, kept";
    let cases = [
        ("compress", "return write(1, kept", reads_the_clock, "not deterministic"),
        (
            "decompress",
            "char *at = table;",
            "char *at = table;\n__asm__ volatile(\"rcpss %%xmm0, %%xmm0\" ::: \"xmm0\");",
            "rcpss",
        ),
    ];
    for (side, old, new, words) in cases {
        let fixture = table_challenge();
        let path = format!("src/{side}/main.c");
        let source = String::from_utf8(fixture.read(&path)).unwrap().replace(old, new);
        fixture.write(&path, source.replace("#include <unistd.h>", "#include <time.h>\n#include <unistd.h>"));
        fixture.write("table", table(5000, 2));
        fixture.shell("$ARH init .; $ARH export --to out").exits(0).says(words);
        for program in ["$ARH pack", "out/compress"] {
            let packed = fixture.shell(&format!("{program} -f --json table")).exits(0).says(words);
            assert_eq!(packed.json()[0]["codec_blocks"], 0);
            fixture.shell("$ARH unpack <table.arh | cmp - table").exits(0);
        }
    }
}

#[test]
fn with_a_trained_model_the_user_says_whether_the_archive_holds_it() {
    let fixture = table_challenge();
    fixture.set_main("train", "return puts(\"a model\") < 0;").write("table", table(5000, 2));
    fixture.shell("$ARH init .; $ARH export --to out").exits(0).says("pieces of the public files");
    assert_eq!(fixture.read("out/model.bin"), b"a model\n");
    for program in ["$ARH pack", "out/compress"] {
        fixture.shell(&format!("{program} table")).exits(2).says("--embed").says("--thin");
        assert!(!fixture.path("table.arh").exists());
        fixture
            .shell(&format!("{program} --embed <table | {program} -l"))
            .exits(0)
            .says("holds the decompressor");
        fixture
            .shell(&format!("{program} --thin <table | {program} -l"))
            .exits(0)
            .says("needs the decompressor");
    }
}

#[test]
fn compare_gives_the_packed_size_and_the_size_at_which_embedding_pays() {
    let fixture = table_challenge();
    let entry = &fixture.shell("$ARH init . >&2; $ARH compare --json").exits(0).json()[0];
    let packed =
        |options: &str| fixture.shell(&format!("$ARH pack -f --json {options}")).exits(0).json()[0].take();
    assert_eq!(entry["packed_bytes"], packed("corpus.txt")["packed_bytes"]);
    let thin_bytes = packed("--thin corpus.txt")["packed_bytes"].as_u64().unwrap();
    assert!(entry["thin_bytes"].as_u64().unwrap().abs_diff(thin_bytes) < 10, "{entry}");

    let pays_from = entry["embedding_pays_from_bytes"].as_u64().unwrap() as usize;
    let rows_there = pays_from * 1000 / fixture.corpus.len();
    for (percent, codec_blocks) in [(80, 0), (120, 1)] {
        fixture.write("table", table(rows_there * percent / 100, 2));
        assert_eq!(packed("table")["codec_blocks"], codec_blocks, "{entry}");
    }
}
