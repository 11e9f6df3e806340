#!/usr/bin/env bash
# Usage: bench/floors.sh CORPUS [CODEC [RUNS [LOOPS]]]    Prints the outcomes of a codec 25% over a floor, and 25% under.
# CODEC is as for `arh init --start`: mixer by default. There are 50 RUNS of each, beside LOOPS busy loops: one a core.
# Needs jq, and arh on the PATH or in $ARH. Fails if the faster is ever invalid, or the slower ever valid.
set -euo pipefail

corpus=${1:?usage: bench/floors.sh CORPUS [CODEC [RUNS [LOOPS]]]}
runs=${3:-50}
loops=${4:-$(nproc)}
arh=${ARH:-arh}
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT

"$arh" init "$work" --corpus "$corpus" --start "${2:-mixer}" >&2
cp "$work/autoresearch.toml" "$work/rules"

# Noise only slows a program, so its speed is the best of several runs before the load begins.
speed=$(for _ in $(seq 10); do "$arh" -C "$work" run --json; done | jq --slurp 'map(.secondary.compress_mb_s) | max')
for _ in $(seq "$loops"); do
  sh -c 'while :; do :; done' &
done

# Arguments: the codec's speed as a multiple of the floor, and the outcomes that may come.
count_outcomes() {
  local floor
  floor=$(jq --null-input "$speed / $1 * 1000000 | round / 1000000")
  sed "/^min_compress_mb_s/d; s/^\[limits\]/&\nmin_compress_mb_s = $floor/" "$work/rules" >"$work/autoresearch.toml"
  for _ in $(seq "$runs"); do "$arh" -C "$work" run --json || true; done | jq --raw-output .outcome >"$work/outcomes"
  echo "$speed MB/s at a floor of $floor: $(sort "$work/outcomes" | uniq --count | xargs)"
  [ "$(grep --count --line-regexp --extended-regexp "$2" "$work/outcomes")" -eq "$runs" ]
}

status=0
count_outcomes 1.25 'valid|error' || status=1
count_outcomes 0.75 'invalid|error' || status=1
echo "load average: $(cut --delimiter ' ' --fields 1-3 /proc/loadavg), on $(nproc) cores"
exit $status
