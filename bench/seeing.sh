#!/usr/bin/env bash
# Usage: bench/seeing.sh explain           Times `arh explain` on 1 MB with a planted costly column.
#        bench/seeing.sh tune FOLDER [SEED...]   Sets `arh tune` against a full grid, on the starts of FOLDER's files.
# Each fails if its claim does not hold. Needs jq, cc, and arh on the PATH or in $ARH. $RUNS is tune's budget.
set -euo pipefail
export LC_ALL=C

codec=$(realpath "$(dirname "$0")/seeing")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
arh() { command "${ARH:-arh}" "$@"; }
fail() { echo "does not hold: $*" >&2 && exit 1; }

# Of its eight columns, `ticket` is among the shortest, and has the most to say.
# It is new each time, so that the cache of runs answers for none of it.
planted_table() {
  awk 'BEGIN {
    srand()
    print "time,host,method,path,status,ticket,size,agent"
    for (row = 0; row < 11000; row++)
      printf "2024-05-01T%02d:%02d:%02dZ,web-%d.example.org,%s,/api/v2/items/%d,%d,%06x,%d,Mozilla/5.0 (X11; Linux)\n",
        row / 3600, row / 60 % 60, row % 60, rand() * 4, rand() < 0.9 ? "GET" : "POST", rand() * 40,
        rand() < 0.95 ? 200 : 404, rand() * 16777216, 512 * int(rand() * 8)
  }' >"$1"
  truncate --size '<1000000' "$1"
}

explain() {
  planted_table "$work/table.csv"
  echo '| Slice | Wall s | CPU s | Costliest column | Its share |'
  echo '|--:|--:|--:|---|--:|'
  TIMEFORMAT='%R %U %S'
  for bytes in 300k 1M; do
    arh init "$work/$bytes" --corpus "$work/table.csv" >/dev/null
    { time arh -C "$work/$bytes" explain --bytes $bytes --json >"$work/report" 2>&3; } 3>&2 2>"$work/time"
    read -r wall user system <"$work/time"
    jq --raw-output ".tables[0] | \"| \(.bytes) | $wall | \(($user + $system) * 100 | round / 100) | \(.rows[0].name)\"
      + \" | \(100 * .rows[0].archive_bytes / .archive_bytes | round)% |\"" "$work/report"
    [ "$(jq --raw-output '.tables[0].rows[0].name' "$work/report")" = ticket ] || fail "the costly column comes first"
  done
  awk "BEGIN { exit !($wall < 10) }" || fail "under 10 s, even with the whole file as the slice"
}

score_on() { arh -C "$work/challenge" run --corpus "$1" --json | jq .secondary.archive_bytes; }

tune() {
  local runs=${RUNS:-100} taken=0
  mkdir "$work/public" "$work/unseen"
  find "$1" -type f -size +1 -print0 | sort --zero-terminated >"$work/files"
  mapfile -d '' files <"$work/files"
  shift
  # Up to forty files from all over the folder; every fifth is tuned on.
  for ((index = 0; index < ${#files[@]}; index += (${#files[@]} + 39) / 40, taken++)); do
    if ((taken % 5 == 0)); then part=public; else part=unseen; fi
    head --bytes 6000 "${files[index]}" >"$work/$part/$index"
  done
  cc -O2 "$codec/grid.c" -o "$work/grid"
  "$work/grid" "$work"/public/* | sort --numeric-sort >"$work/settings"
  read -r best _ <"$work/settings"
  ((10 * runs <= $(wc --lines <"$work/settings"))) || fail "a tenth of the grid's runs"

  mkdir -p "$work/challenge/src"
  cp -R "$codec"/{common,compress,decompress} "$work/challenge/src"
  arh init "$work/challenge" --corpus "$work/public" --held-out "$work/unseen" >/dev/null
  before=$(score_on "$work/unseen")
  echo "| Seed | Runs | Before | Tuned | The grid's best | Unseen, before | Unseen, tuned |"
  echo '|--:|--:|--:|--:|--:|--:|--:|'
  for seed in "${@:-0}"; do
    cp "$codec/common/settings.h" "$work/challenge/src/common"
    arh -C "$work/challenge" tune --for 1h --runs "$runs" --seed "$seed" --json >"$work/report"
    after=$(score_on "$work/unseen")
    jq --raw-output "\"| $seed | \(.runs) | \(.score_before) | \(.score_after) | $best | $before | $after |\"" "$work/report"
    found=$(jq --raw-output '[.score_after, .constants[].after] | join(" ")' "$work/report")
    grep --quiet --line-regexp "$found" "$work/settings" || fail "the grid gives that setting the same score"
    [ "${found%% *}" -eq "$best" ] || fail "as good as the grid's best"
    [ "$after" -lt "$before" ] || fail "a gain on unseen files"
  done
}

case ${1:-} in
  explain) explain ;;
  tune) tune "${2:?name a folder of files}" "${@:3}" ;;
  *) sed -n '2,4s/^# //p' "$0" >&2 && exit 2 ;;
esac
