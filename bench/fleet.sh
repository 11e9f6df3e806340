#!/usr/bin/env bash
# Usage: bench/fleet.sh PATH_TO_ARH
# Measures how soon a free runner starts a job, and throughput from 1 to 16 runners with codecs that mostly sleep.
# All of it runs on this machine, so the codecs are built beforehand: in a real fleet each runner has its own cores.
# Needs PostgreSQL's programs. The times are those of the history's own events.
set -euo pipefail

arh=$(realpath "${1:?usage: bench/fleet.sh PATH_TO_ARH}")
sleep_s=${SLEEP_S:-4} jobs_each=3 probes=20
fleets=(1 2 4 8 16)

work=$(mktemp -d)
tools=$(pg_config --bindir)
as_postgres=() started=()
clean_up() {
  [ ${#started[@]} -eq 0 ] || kill "${started[@]}" || true
  wait
  "${as_postgres[@]}" "$tools/pg_ctl" stop --silent --pgdata "$work/db/data" --mode immediate
  rm -rf "$work"
}
trap clean_up EXIT

cd "$work"
mkdir db
if [ "$(id -u)" -eq 0 ]; then
  as_postgres=(runuser -u postgres --)
  chmod 711 .
  chown postgres db
fi
"${as_postgres[@]}" "$tools/initdb" --no-sync --username arh --auth trust --pgdata db/data >/dev/null
"${as_postgres[@]}" "$tools/pg_ctl" start --silent --wait --pgdata db/data --log db/log \
  -o "-c listen_addresses= -c unix_socket_permissions=0700 -c max_connections=200 -k $work/db"
url="postgres://arh@localhost/postgres?host=$work/db"

# Each codec differs, so that none reuses another's run, and loses to the baseline.
write_codec() {
  mkdir -p "codecs/$1/"{compress,decompress}
  printf '#include <unistd.h>\nint main(void) { static char junk[50000 + %d]; sleep(%d); return write(1, junk, sizeof junk) < 0; }\n' \
    "$1" "$2" >"codecs/$1/compress/main.c"
  echo '#include <unistd.h>
int main(void) { static char corpus[50000]; return write(1, corpus, sizeof corpus) < 0; }' >"codecs/$1/decompress/main.c"
  "$arh" build --src "codecs/$1" --out bin >/dev/null
}

# Starts arh in the background, and waits until its log has the given words.
start() {
  local words=$1 log=log.${#started[@]}
  shift
  : >"$log"
  "$arh" "$@" --database-url "$url" >"$log" 2>&1 &
  started+=($!)
  until grep -q "$words" "$log"; do
    kill -0 $! || { cat "$log"; exit 1; }
    sleep 0.05
  done
}

last=0
submit() { "$arh" submit --src "codecs/$((++last))" --no-wait >/dev/null || [ $? -eq 4 ]; }
await() { "$arh" wait "$last" >/dev/null || [ $? -eq 1 ]; }
ask() {
  "$tools/psql" --no-psqlrc --no-align --tuples-only --field-separator ' ' "$url" -c "
    WITH event AS (SELECT (record::jsonb->>'entry')::int AS entry, record::jsonb->>'event' AS kind,
                          EXTRACT(EPOCH FROM (record::jsonb->>'at')::timestamptz) AS at FROM events) $1"
}

head -c 50000 /dev/zero >corpus.txt
"$arh" init . --corpus corpus.txt >/dev/null
"$arh" status >/dev/null
total=$((probes + jobs_each * ($(IFS=+; echo "${fleets[*]}"))))
for ((codec = 1; codec <= total; codec++)); do write_codec "$codec" $((codec <= probes ? 0 : sleep_s)); done

token=$("$arh" token create bench --owner 2>/dev/null)
start 'listening on' serve --listen 127.0.0.1:0
ARH_SERVER=$(grep -o 'http://.*' log.0)
export ARH_SERVER ARH_TOKEN=$token

start 'taking jobs' runner --jobs 1
for ((probe = 0; probe < probes; probe++)); do
  # So that submissions fall on all parts of the runner's polling.
  sleep "0.$((100 + probe * 10))"
  submit
  await
done
read -r median longest < <(ask "
  SELECT ROUND(1000 * PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY delay)), ROUND(1000 * MAX(delay))
  FROM (SELECT MAX(at) - MIN(at) AS delay FROM event WHERE entry > 0 AND kind IN ('submitted', 'started') GROUP BY entry) AS delays")
echo "from submission to start on a free runner, $probes times: median $median ms, longest $longest ms"

echo "runners  jobs  seconds  jobs a minute  of the ideal (one job in $sleep_s s for each runner)"
for runners in "${fleets[@]}"; do
  while [ ${#started[@]} -le "$runners" ]; do start 'taking jobs' runner --jobs 1; done
  before=$last count=$((runners * jobs_each))
  while [ "$last" -lt $((before + count)) ]; do submit; done
  await
  read -r seconds rate share < <(ask "
    SELECT s, 60 * $count / s, 100 * $jobs_each * $sleep_s / s FROM (SELECT MAX(at) - MIN(at) AS s FROM event WHERE entry > $before) AS span")
  printf '%7d  %4d  %7.2f  %13.1f  %11.0f%%\n' "$runners" "$count" "$seconds" "$rate" "$share"
done

# A codec that failed would not have slept.
[ "$(ask "SELECT COUNT(*) FROM entries WHERE status = 'not_improved'")" -eq "$total" ] || { echo 'some jobs failed'; exit 1; }
