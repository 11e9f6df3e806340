#!/usr/bin/env bash
# Usage: bench/records.sh CHALLENGE [MODEL_BYTES...]    Prints the table of docs/records.md.
# CHALLENGE is what `arh init --corpus FOLDER` made. Needs zstd, and arh on the PATH or in $ARH.
set -euo pipefail

challenge=$(realpath "${1:?usage: bench/records.sh CHALLENGE [MODEL_BYTES...]}")
shift
sizes=("$@")
[ $# -gt 0 ] || sizes=(60000 120000 238000)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")/../contenders/records" "$work/src"
mapfile -d '' held_out < <(find "$challenge/.arh/held-out" -type f -print0)

echo '| MODEL_BYTES | Decompressor | Archives | zstd -19, with a dictionary of that size | Ratio |'
echo '|--:|--:|--:|--:|--:|'
for size in "${sizes[@]}"; do
  sed -i "s/^#define MODEL_BYTES .*/#define MODEL_BYTES $size/" "$work/src/common/settings.h"
  "${ARH:-arh}" -C "$challenge" build --src "$work/src" --out "$work/bin" >/dev/null
  decompressor=$(stat --format %s "$work/bin/decompress")
  ours=$(for file in "${held_out[@]}"; do "$work/bin/compress" <"$file" || exit; done | wc -c)
  zstd -q -19 --train -r "$challenge/data" --maxdict="$decompressor" -o "$work/dictionary" -f
  zstd=$(zstd -19 --no-check --no-dictID -D "$work/dictionary" -c "${held_out[@]}" | wc -c)
  LC_ALL=C awk "BEGIN { printf \"| $size | $decompressor | $ours | $zstd | %.3f |\n\", $ours / $zstd }"
done
