//! What an export's `compress` and `decompress` cost beyond the codec.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use arh_testkit::{Fixture, text};

use crate::measure::{beside, header, peak_mib, race, row, shell, time, with_baseline};

const LINE_BYTES: usize = 512;
/// Every line has the same length, so these two drop its end and put it back.
const DROP_LINE_ENDS: &str = "static char lines[256 * 512];
for (long n; (n = read(0, lines, sizeof lines)) > 0;) {
  for (long i = 1; i < n / 512; i++) memmove(lines + 511 * i, lines + 512 * i, 511);
  if (write(1, lines, n / 512 * 511) < 0) return 1;
}";
const ADD_LINE_ENDS: &str = "static char lines[256 * 512];
for (long n; (n = read(0, lines, 256 * 511)) > 0;) {
  for (long i = n / 511; i--; lines[512 * i + 511] = '\\n') memmove(lines + 512 * i, lines + 511 * i, 511);
  if (write(1, lines, n / 511 * 512) < 0) return 1;
}";

pub fn all() {
    let fast = exported(fast_codec());
    beside_zstd(&fast);
    memory(&fast);
    let real = exported(with_baseline(1_000_000));
    beside_the_bare_programs(&real);
    small_files(&real);
}

fn lines(count: usize) -> Vec<u8> {
    let byte = |(index, byte): (usize, u8)| match byte {
        _ if (index + 1) % LINE_BYTES == 0 => b'\n',
        b'\n' => b' ',
        _ => byte,
    };
    text(count * LINE_BYTES, 5).into_iter().enumerate().map(byte).collect()
}

fn fast_codec() -> Fixture {
    let fixture = Fixture::on(lines(2000), "");
    fixture.set_main("compress", DROP_LINE_ENDS).set_main("decompress", ADD_LINE_ENDS);
    fixture.write("piece", lines(20_000));
    fixture
}

fn exported(fixture: Fixture) -> Fixture {
    fixture.shell("$ARH init .; $ARH export --to out").exits(0);
    fixture
}

/// Medians, in turns. Each line is a program and its arguments; it reads `input`, and writes to /dev/null.
fn race_lines<const N: usize>(fixture: &Fixture, rounds: usize, rivals: [(&str, &str); N]) -> [f64; N] {
    let mut runs = rivals.map(|(line, input)| {
        let words: Vec<&str> = line.split(' ').collect();
        let program = if words[0].starts_with("out/") { fixture.path(words[0]) } else { words[0].into() };
        let mut command = fixture.program(program);
        command.args(&words[1..]).stdout(Stdio::null());
        move || assert!(command.stdin(File::open(fixture.path(input)).unwrap()).status().unwrap().success())
    });
    race(rounds, runs.each_mut().map(|run| run as &mut dyn FnMut()))
}

/// Fails unless the codec took every block, since otherwise DEFLATE would be timed.
fn pack(fixture: &Fixture, options: &str, name: &str) {
    let packed = fixture.shell(&format!("out/compress -f --json {options} {name}")).exits(0).json();
    assert_eq!(packed[0]["deflate_blocks"], 0, "{packed}");
    shell(fixture, &format!("out/decompress <{name}.arh | cmp - {name}"));
}

fn beside_zstd(fixture: &Fixture) {
    fixture.write("large", fixture.read("piece").repeat(40));
    pack(fixture, "", "large");
    shell(fixture, "zstd -1 -q large");
    header(&["410 MB on one core", "`zstd -1`", "With a codec as fast as copying"]);
    for (name, zstd, ours) in [
        ("Packing", ("taskset 1 zstd -1 --single-thread", "large"), ("taskset 1 out/compress -q", "large")),
        ("Unpacking", ("taskset 1 zstd -d", "large.zst"), ("taskset 1 out/decompress -q", "large.arh")),
    ] {
        let [zstd, ours] = race_lines(fixture, 7, [zstd, ours]);
        row![name, time(zstd), beside(ours, zstd)];
    }
}

fn memory(fixture: &Fixture) {
    println!();
    header(&["Through a pipe", "MiB to pack", "MiB to unpack"]);
    let piece = &fixture.read("piece");
    for (name, pieces) in [("1 GB", 98), ("10 GB", 977)] {
        let start = |program: &str, input: Stdio, output: Stdio| {
            fixture.program(fixture.path(program)).stdin(input).stdout(output).spawn().unwrap()
        };
        let mut packer = start("out/compress", Stdio::piped(), Stdio::piped());
        let mut unpacker = start("out/decompress", packer.stdout.take().unwrap().into(), Stdio::null());
        let mut input = packer.stdin.take().unwrap();
        (0..pieces).for_each(|_| input.write_all(piece).unwrap());
        let [packing, unpacking] = [&packer, &unpacker].map(|child| peak_mib(child.id(), || true));
        drop(input);
        assert!(packer.wait().unwrap().success() && unpacker.wait().unwrap().success());
        row![name, format!("{packing:.0}"), format!("{unpacking:.0}")];
    }
}

fn beside_the_bare_programs(fixture: &Fixture) {
    fixture.write("large", text(8_300_000, 10));
    pack(fixture, "", "large");
    shell(fixture, "out/scored/compress <large >large.bare");
    let [bare, unpack_1, unpack_2, pack_1, pack_2] = race_lines(
        fixture,
        3,
        [
            ("out/scored/decompress", "large.bare"),
            ("out/decompress -T1", "large.arh"),
            ("out/decompress -T2", "large.arh"),
            ("out/compress -T1", "large"),
            ("out/compress -T2", "large"),
        ],
    );
    println!();
    header(&["8.3 MB, the baseline codec", "Bare program", "One thread", "Two threads"]);
    let faster = |two: f64, one: f64| format!("{} ({:.2} times as fast)", time(two), one / two);
    let one_thread = format!("{} ({:.2}×)", time(unpack_1), unpack_1 / bare);
    row!["Unpacking", time(bare), one_thread, faster(unpack_2, unpack_1)];
    row!["Packing, with its check", "", time(pack_1), faster(pack_2, pack_1)];
}

fn small_files(fixture: &Fixture) {
    fixture.write("small", text(20_000, 11));
    pack(fixture, "--thin", "small");
    shell(fixture, "out/scored/compress <small >small.bare");
    let in_the_challenge = format!("{} pack --thin", arh_testkit::binary("arh").display());
    let [compress, decompress, pack, unpack, arh_pack] = race_lines(
        fixture,
        51,
        [
            ("out/scored/compress", "small"),
            ("out/scored/decompress", "small.bare"),
            ("out/compress --thin", "small"),
            ("out/decompress", "small.arh"),
            (&in_the_challenge, "small"),
        ],
    );
    println!();
    header(&["20 KB, the baseline codec, `--thin`", "Bare programs", "More than that, in ms"]);
    let more = |ours: f64, bare: f64| format!("{:.1}", (ours - bare) * 1e3);
    let both = compress + decompress;
    row!["An export's `compress`, which runs both", time(both), more(pack, both)];
    row!["An export's `decompress`", time(decompress), more(unpack, decompress)];
    row!["`arh pack` in the challenge", time(both), more(arh_pack, both)];
}
