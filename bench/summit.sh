#!/usr/bin/env bash
# Usage: bench/summit.sh CORPUS [SETTING...]    Prints the measured rows of docs/summit.md's tables.
# Settings: fast default neural. All, by default. Needs jq, zpaq, and arh on the PATH or in $ARH.
set -euo pipefail

corpus=$(realpath "${1:?usage: bench/summit.sh CORPUS [fast|default|neural...]}")
shift
settings=("$@")
[ $# -gt 0 ] || settings=(fast default neural)
repository=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# An official run takes no -D, so each setting is a copy of the sources with its switch on.
for setting in "${settings[@]}"; do
  cp -RT "$repository/contenders/summit" "$work/$setting"
  case $setting in
    default) ;;
    fast | neural) sed -i "1i #define ${setting^^} 1" "$work/$setting/common/settings.h" ;;
    *) echo "no such setting: $setting" >&2 && exit 2 ;;
  esac
done

TIMEFORMAT='%U + %S'
{ time zpaq add "$work/archive.zpaq" "$corpus" -m5 -t1 >/dev/null 2>&3; } 3>&2 2>"$work/time"
zpaq_s=$(jq --null-input "$(tr , . <"$work/time")")

echo '| Program | Archive | total_bytes | CPU s, each side | Times zpaq | MiB |'
echo '|---|--:|--:|--:|--:|--:|'
LC_ALL=C printf '| zpaq -m5 | %d | | %.1f | 1 | |\n' "$(stat --format %s "$work/archive.zpaq")" "$zpaq_s"
for setting in "${settings[@]}"; do
  "${ARH:-arh}" -C "$repository" run --src "$work/$setting" --corpus "$corpus" --json >"$work/result" ||
    { cat "$work/result" >&2 && exit 1; }
  jq --raw-output --arg setting "$setting" --argjson zpaq_s "$zpaq_s" '
    def rounded($parts): . * $parts | round / $parts;
    .primary.value as $total | .secondary | [.compress_cpu_s, .decompress_cpu_s] as $times
    | "| summit, \($setting) | \(.archive_bytes) | \($total) | \($times | map(rounded(10)) | join(", "))"
      + " | \($times | max / $zpaq_s | rounded(100)) | \([.compress_peak_mib, .decompress_peak_mib] | max | round) |"
  ' "$work/result"
done
