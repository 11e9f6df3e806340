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
