#!/usr/bin/env bash
# Runs examples/pumps through Kafka, a coordinator and two workers into PostgreSQL, and leaves nothing behind.
set -euo pipefail
cd "$(dirname "$0")/.."

tagloom=${TAGLOOM:-build/tagloom}
state=$(mktemp -d -t tagloom-demo-XXXXXX)
pids=()

clean_up() {
    local status=$?
    if ((${#pids[@]})); then
        kill "${pids[@]}" 2>/dev/null || true
        wait
        ((status == 0)) || tail -n 20 "$state"/*.log >&2
    fi
    deploy/services.sh kill "$state"
    rm -rf "$state"
}
trap clean_up EXIT

show() {
    local word
    printf '\n$'
    for word; do
        [[ $word != *' '* ]] || word="'$word'"
        printf ' %s' "$word"
    done
    echo
    "$@"
}

# background LOG WORDS...
background() {
    printf '\n$ %s &\n' "$tagloom ${*:2}"
    "$tagloom" "${@:2}" &>"$state/$1.log" &
    pids+=($!)
}

# The demo must reach only its own services, whatever the caller's environment names.
for name in "${!PG@}" "${!TAGLOOM_@}"; do
    [[ $name == TAGLOOM_CACHE ]] || unset "$name"
done
echo "Starting Kafka and PostgreSQL in $state"
settings=$(deploy/services.sh start "$state")
eval "$settings"
address=127.0.0.1:$(deploy/services.sh port "$state")
export TAGLOOM_URL=http://$address

background coordinator coordinator --listen "$address"
background worker-1 worker
background worker-2 worker
show "$tagloom" publish examples/pumps/readings.csv --topic readings
curl --fail --silent --noproxy '*' --retry 60 --retry-delay 1 --retry-all-errors --output /dev/null "$TAGLOOM_URL/readyz"
show "$tagloom" apply examples/pumps/cluster-task.json
show "$tagloom" status pumps --wait
show psql -X -P pager=off -c 'select * from pump_power order by time, pump limit 12' -c 'select count(*) from pump_power'
