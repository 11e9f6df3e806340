#!/usr/bin/env bash
# Usage: bench/many-files.sh ARH [COUNT...]    Prints what `arh run` costs on folders of 2,000-byte files.
# The codec only copies. There are 4,000 and then 100,000 files by default. Needs GNU time.
set -euo pipefail

arh=$(realpath "${1:?usage: bench/many-files.sh ARH [COUNT...]}")
shift
[ $# -gt 0 ] || set -- 4000 100000
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir -p src/compress src/decompress
tee src/compress/main.c >src/decompress/main.c <<'C'
#include <unistd.h>
int main(void) {
  static char buffer[1 << 16];
  for (long n; (n = read(0, buffer, sizeof buffer)) > 0;)
    if (write(1, buffer, n) != n) return 1;
  return 0;
}
C
"$arh" build --src src --out bin >/dev/null
cat >loop <<'SH'
for file in files/*; do bin/compress <"$file" | bin/decompress | cmp - "$file" || exit; done
SH

# Prints wall seconds, CPU seconds and peak MiB.
measure() {
  command time --output used --format '%e %U %S %M' "$@" >/dev/null
  awk '{ printf "%.1f s, %.1f CPU s, %.0f MiB", $1, $2 + $3, $4 / 1024 }' used
}

echo "| Files | Shell loop of bare runs | arh run |"
echo "|--:|--:|--:|"
for count in "$@"; do
  rm -rf files
  mkdir files
  head --bytes $((2000 * count)) /dev/urandom | split --bytes 2000 --suffix-length 6 - files/
  bare=$(measure sh loop)
  confined=$(measure "$arh" run --src src --corpus files)
  echo "| $count | $bare | $confined |"
done
