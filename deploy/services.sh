#!/usr/bin/env bash
# A private Apache Kafka and PostgreSQL on free loopback ports, for tests and demos. Neither asks for a password.
#
#   deploy/services.sh start|stop|restart|kill FOLDER [kafka] [postgres]
#   deploy/services.sh port FOLDER       prints one more free port, for a coordinator
#
# FOLDER holds the data, logs and ports, which a restart keeps. `start` leaves running services alone, and prints
# their environment, which is also in FOLDER/env. `kill` stops them as a crash would.
#
# Where they exist, FOLDER/kafka.properties and FOLDER/postgresql.conf override the settings below. In the first,
# @PORT@, @CONTROLLER_PORT@ and @EXTRA_PORT@ stand for the ports kept in FOLDER/kafka/*.port. KAFKA_HEAP sets the heap.
# PostgreSQL will not run as root, so root runs it as the user postgres, who must be able to reach FOLDER.
set -euo pipefail

deploy=$(cd "$(dirname "$0")" && pwd)

fail() {
    echo "services: $*" >&2
    exit 1
}

# port NAME: chosen once, below the range that outgoing connections take, so that it stays free across a restart.
port() {
    local candidate
    while [[ ! -s $state/$1.port ]]; do
        candidate=$((10000 + SRANDOM % 22000))
        grep -qs "$(printf ':%04X ' $candidate)" /proc/net/tcp /proc/net/tcp6 || echo $candidate >"$state/$1.port"
    done
    cat "$state/$1.port"
}

# Prints the pid of a service, if it runs. A pid that has since gone to another program does not count.
pid_of() {
    local pid
    pid=$(cat "$state/$1/pid" 2>/dev/null) && grep -qsaF "$state/$1" "/proc/$pid/cmdline" && echo "$pid"
}

# launch SERVICE COMMAND...: detached from the caller's terminal, process group and lock.
launch() {
    : >"$state/$1/log"
    setsid "${@:2}" </dev/null >>"$state/$1/log" 2>&1 9>&- &
    echo $! >"$state/$1/pid"
}

# await SERVICE TEXT: until the service's log holds the text.
await() {
    local deadline=$((SECONDS + 180))
    until grep -qF "$2" "$state/$1/log"; do
        if ! kill -0 "$(<"$state/$1/pid")" 2>/dev/null || ((SECONDS > deadline)); then
            tail -n 30 "$state/$1/log" >&2
            fail "$1 did not start; its log is $state/$1/log"
        fi
        sleep 0.1
    done
}

kafka_settings() {
    cat - "$state/kafka.properties" 2>/dev/null <<END || true
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:@CONTROLLER_PORT@
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:@PORT@,CONTROLLER://127.0.0.1:@CONTROLLER_PORT@
log.dirs=$state/kafka/data
log.cleaner.dedupe.buffer.size=16777216
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
END
}

start_kafka() {
    local settings=$state/kafka/server.properties java
    java=(java "-Xmx${KAFKA_HEAP:-768m}" -XX:+UseParallelGC -cp "$("$deploy/setup.sh" cache)/kafka/*")
    kafka_settings | sed -e "s/@PORT@/$(port kafka/broker)/g" -e "s/@CONTROLLER_PORT@/$(port kafka/controller)/g" \
        -e "s/@EXTRA_PORT@/$(port kafka/extra)/g" >"$settings"
    if [[ ! -e $state/kafka/data/meta.properties ]]; then
        "${java[@]}" kafka.tools.StorageTool format -t dGFnbG9vbS1sb2NhbC0wMQ -c "$settings" &>"$state/kafka/log" ||
            fail "Kafka refused its settings: $(tail -n 30 "$state/kafka/log")"
    fi
    launch kafka "${java[@]}" kafka.Kafka "$settings"
    await kafka "Kafka Server started"
    echo "export TAGLOOM_BROKERS=127.0.0.1:$(port kafka/broker)" >"$state/kafka/env"
}

start_postgres() {
    local data=$state/postgres/data programs as=()
    programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    if ((EUID == 0)); then
        as=(setpriv --reuid postgres --regid postgres --init-groups)
        chmod o+x "$state" "$state/postgres"
        install -d -m 700 -o postgres "$data"
        "${as[@]}" test -w "$data" || fail "the user postgres cannot reach $state; choose a folder under /tmp"
    fi
    if [[ ! -e $data/PG_VERSION ]]; then
        "${as[@]}" "$programs/initdb" -D "$data" --no-sync -A trust -U postgres -E UTF8 --locale=C.UTF-8 >/dev/null
        cat >>"$data/postgresql.conf" <<END
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 300
timezone = 'UTC'
include_if_exists = '$state/postgresql.conf'
END
    fi
    launch postgres "${as[@]}" "$programs/postgres" -D "$data" -p "$(port postgres/server)"
    await postgres "ready to accept connections"
    echo "export PGHOST=127.0.0.1 PGPORT=$(port postgres/server) PGUSER=postgres PGDATABASE=postgres" >"$state/postgres/env"
}

start() {
    "$deploy/setup.sh" services
    for service in "${services[@]}"; do
        mkdir -p "$state/$service"
        pid_of "$service" >/dev/null || "start_$service"
    done
    cat "$state"/*/env | tee "$state/env"
}

# halt KAFKA_SIGNAL POSTGRES_SIGNAL
halt() {
    local -A signals=([kafka]=$1 [postgres]=$2)
    local pid
    for service in "${services[@]}"; do
        pid=$(pid_of "$service") || continue
        kill "-${signals[$service]}" "$pid"
        # Its ports and locks are free only when its last thread has gone.
        while grep -qsv ') Z ' "/proc/$pid"/task/*/stat; do sleep 0.05; done
    done
}

usage="usage: deploy/services.sh start|stop|restart|kill FOLDER [kafka] [postgres]"
[[ $# -ge 2 && $1 =~ ^(start|stop|restart|kill|port)$ && ! $2 =~ ^(kafka|postgres)$ ]] || fail "$usage"
services=("${@:3}")
((${#services[@]})) || services=(kafka postgres)
for service in "${services[@]}"; do
    [[ $service =~ ^(kafka|postgres)$ ]] || fail "$usage"
done

mkdir -p "$2"
cd "$2"
state=$(pwd -P)
exec 9>lock
flock 9

case $1 in
start) start ;;
port) port spare ;;
stop) halt TERM INT ;;
kill) halt KILL QUIT ;;
restart)
    halt TERM INT
    start
    ;;
esac
