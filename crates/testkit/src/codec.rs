//! Small C programs for tests.

const HEADERS: &str = "#define _GNU_SOURCE\n#include <errno.h>\n#include <fcntl.h>\n#include <stdio.h>\n#include <stdlib.h>\n\
                       #include <string.h>\n#include <sys/mman.h>\n#include <sys/stat.h>\n#include <sys/syscall.h>\n#include <time.h>\n#include <unistd.h>\n";

const COPY: &str = "static int copy(void) {\n  static char buffer[1 << 17];\n  for (long n; (n = read(0, buffer, sizeof buffer)) > 0;)\n    \
                    if (write(1, buffer, n) != n) return 1;\n  return 0;\n}\n";

/// A program whose `main` is `body`, with the usual headers and `copy()`, which copies input to output.
pub fn program(body: &str) -> String {
    format!("{HEADERS}{COPY}int main(void) {{\n{body}\n}}\n")
}

/// Serves as either side.
pub fn copying() -> String {
    program("return copy();")
}

/// Stores its input as gzip, with `padding` more bytes in the header, after `work` units of about a millisecond.
/// `first` may change either, by the input's `size`.
pub fn gzip(padding: u32, work: u32, first: &str) -> String {
    program(&format!(
        "long padding = {padding}, work = {work}, size = lseek(0, 0, SEEK_END);\n{first}\n{STORE_AS_GZIP}"
    ))
}

const STORE_AS_GZIP: &str = r#"lseek(0, 0, SEEK_SET);
unsigned long state = size;
for (long step = 0; step < work * 400000; step++) state = (state ^ state >> 29) * 6364136223846793005ul + 1;
volatile unsigned long kept = state;
(void)kept;
static unsigned char block[65535];
static unsigned table[256];
for (unsigned byte = 0; byte < 256; byte++) {
  table[byte] = byte;
  for (int bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
}
fwrite("\x1f\x8b\x08\x04\0\0\0\0\0\x03", 1, 10, stdout);
fwrite(&padding, 2, 1, stdout);
fwrite(block, 1, padding, stdout);
unsigned crc = ~0u;
for (unsigned short count = sizeof block; count == sizeof block;) {
  count = fread(block, 1, sizeof block, stdin);
  for (int at = 0; at < count; at++) crc = crc >> 8 ^ table[(crc ^ block[at]) & 255];
  putchar(count < sizeof block);
  fwrite((unsigned short[]){count, ~count}, 2, 2, stdout);
  fwrite(block, 1, count, stdout);
}
fwrite((unsigned[]){~crc, size}, 4, 2, stdout);
return 0;"#;
