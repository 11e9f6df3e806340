//! A codec that writes gzip makes ordinary `.gz` files.

use arh_testkit::{Fixture, codec};

/// Writes a run of one byte with fixed codes, each match as 13 bits. It takes every input for such a run.
const RUNS: &str = r#"static unsigned char data[1 << 22];
long size = fread(data, 1, sizeof data, stdin);
unsigned long bits = 3, count = 3;
fwrite("\x1f\x8b\x08\0\0\0\0\0\0\x03", 1, 10, stdout);
for (long at = 0; at < size;) {
  if (at && size - at >= 258) bits |= 0xa3ul << count, count += 13, at += 258;
  else bits |= (unsigned long)__builtin_bitreverse8(0x30 + data[0]) << count, count += 8, at++;
  for (; count >= 8; count -= 8, bits >>= 8) putchar(bits);
}
fwrite(&bits, 1, (count + 14) / 8, stdout);
unsigned crc = ~0u;
for (long at = 0; at < size; at++) {
  crc ^= data[0];
  for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
}
fwrite((unsigned[]){~crc, size}, 4, 2, stdout);
return 0;"#;

#[test]
fn gzip_reads_every_block_even_where_the_codec_is_wrong() {
    let fixture = Fixture::on(vec![b'a'; 20_000], "[metric]\nname = \"archive_bytes\"\nformat = \"gzip\"");
    fixture.write("src/compress/main.c", codec::program(RUNS)).arh(&["init", "."]).exits(0);
    let mixed = [vec![b'a'; 20_000], super::table(5000, 3)[..20_000].to_vec(), vec![b'b'; 9000]].concat();
    fixture.write("files/mixed", &mixed).write("files/empty", "");
    let packed = fixture.arh(&["pack", "--block-size", "20000", "files/mixed", "--json"]).exits(0).json();
    assert!(
        packed[0]["codec_blocks"].as_u64() >= Some(1) && packed[0]["fallbacks"]["wrong"].as_u64() >= Some(1),
        "{packed}"
    );
    fixture
        .shell("gzip -dc files/mixed.gz | cmp - files/mixed; $ARH unpack <files/mixed.gz | cmp - files/mixed")
        .exits(0);
    fixture.shell("head -c 100 files/mixed.gz | $ARH unpack -t").exits(1).says("damaged");

    fixture
        .shell("rm files/mixed.gz; $ARH export --to out; out/compress -r --rm files; gzip -t files/empty.gz")
        .exits(0);
    fixture.shell("out/decompress -r files").exits(0);
    assert_eq!((fixture.read("files/mixed"), fixture.read("files/empty")), (mixed, Vec::new()));
}
