#!/usr/bin/env bash
# How often the frontier's gate takes an entry that is no faster, and one that is a quarter faster, on a busy host.
# Usage: [ARH=PATH] [LOAD=N] bench/frontier.sh [ENTRIES]     LOAD is the number of busy processes, by default one a core.
set -euo pipefail
arh=$(realpath "${ARH:-$(dirname "$0")/../target/release/arh}")
entries=${1:-50}
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
cd "$work"

# Stores its input as gzip, after PASSES passes of a match finder's work on a table that outgrows the cache.
codec() {
  mkdir -p "$1/compress"
  cat >"$1/compress/main.c" <<END
#include <stdio.h>
static unsigned char data[65535];
static unsigned table[1 << 18];
volatile unsigned name = $3;
int main(void) {
  unsigned short size = fread(data, 1, sizeof data, stdin);
  unsigned hash = name, crc = ~0u;
  for (int pass = 0; pass < $2; pass++)
    for (int at = 0; at < size; at++) {
      unsigned *slot = &table[(hash + data[at]) * 2654435761u >> 14];
      hash = hash * 31 + *slot + at;
      *slot = hash;
    }
  name = hash;
  for (int at = 0; at < size; at++) {
    crc ^= data[at];
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  fwrite("\x1f\x8b\x08\0\0\0\0\0\0\x03\x01", 1, 11, stdout);
  fwrite((unsigned short[]){size, ~size}, 2, 2, stdout);
  fwrite(data, 1, size, stdout);
  fwrite((unsigned[]){~crc, size}, 4, 2, stdout);
}
END
}

mkdir first
head -c 60000 /dev/urandom >first/data
cat >first/autoresearch.toml <<END
metric = { name = "archive_bytes", format = "gzip" }
corpus = { name = "data", path = "data", bytes = 60000, sha256 = "$(sha256sum <first/data | cut -c-64)" }
gate = { mode = "frontier" }
END
codec first/src 48 1
codec no-faster 48 2
codec a-quarter-faster 36 3
"$arh" init first >/dev/null
"$arh" -C first status >/dev/null

for _ in $(seq "${LOAD:-$(nproc)}"); do gzip -1 </dev/urandom >/dev/null & done
for kind in no-faster a-quarter-faster; do
  # Each meets the baseline alone, in a history of its own.
  for _ in $(seq "$entries"); do
    rm -rf copy
    cp -R first copy
    "$arh" -C copy submit --src "$work/$kind" --json 2>/dev/null || true
  done | jq -rs --arg kind "$kind" '
    "\($kind): \(map(select(.status == "accepted")) | length) accepted, " +
    "\(map(select(.status == "not_improved")) | length) not improved; " +
    "times \(map(.time_ratio) | "\(min) to \(max)"); samples \(map(.time_samples | length) | "\(min) to \(max)")"'
done
echo "load average: $(cut -d' ' -f1-3 /proc/loadavg), on $(nproc) cores"
