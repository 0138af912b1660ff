#!/usr/bin/env bash
# Installs whatever a group lacks, saying so first.
#
#   deploy/setup.sh build|deb|services|test|lint|fuzz ...
#   deploy/setup.sh cache        prints the folder that holds Kafka's jars and the Python environment
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
cache=${TAGLOOM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tagloom}

# PACKAGE:COMMAND is needed only when the command is not on the PATH.
build_packages=(gcc g++ libc6-dev pkg-config:pkg-config tzdata check libavro-dev libcurl4-openssl-dev libglib2.0-dev
    libdragonbox-dev libjansson-dev libmicrohttpd-dev libmimalloc-dev libpq-dev librdkafka-dev libsimdjson-dev
    libsnappy-dev libssl-dev libzstd-dev zlib1g-dev)
deb_packages=(dpkg-dev)
services_packages=(ca-certificates curl:curl default-jre-headless:java maven:mvn postgresql)
python_packages=(ca-certificates python3-venv)
test_packages=(chromium:chromium openssl:openssl pgbouncer prometheus:promtool)
lint_packages=(clang-format:clang-format clang-tidy:clang-tidy nodejs:node npm:npm shellcheck:shellcheck)
fuzz_packages=(clang:clang libclang-rt-dev)

say() { echo "setup: $*" >&2; }

missing_packages() {
    local entry installed
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${@%%:*}" 2>/dev/null || true)
    for entry; do
        [[ $entry == *:* ]] && command -v "${entry#*:}" >/dev/null && continue
        grep -qxF "installed ${entry%%:*}" <<<"$installed" || echo "${entry%%:*}"
    done
}

# Runs as root. The servers are for our own scripts to start, so the system starts none, now or at boot.
apt_install() {
    local policy=/usr/sbin/policy-rc.d package
    if [[ ! -e $policy ]]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >$policy
        chmod +x $policy
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=600 "$@" >/dev/null
    for package; do
        case $package in postgresql | pgbouncer | prometheus) systemctl disable "$package" &>/dev/null || true ;; esac
    done
}

install_packages() {
    local missing sudo=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        say "this system has no apt-get; it needs its own equivalents of: ${missing[*]}"
        return
    fi
    if ((EUID != 0)); then
        command -v sudo >/dev/null || { say "there is no sudo; as root, run: apt-get install ${missing[*]}" && exit 1; }
        sudo=(sudo)
    fi
    say "installing Debian packages: ${missing[*]}"
    "${sudo[@]}" bash -euc "$(declare -f apt_install); apt_install \"\$@\"" bash "${missing[@]}" >&2
}

packages() {
    [[ -z $(missing_packages "$@") ]] || locked packages install_packages "$@"
}

# locked NAME COMMAND...: one at a time, since checkouts share the cache and make runs targets side by side.
locked() {
    mkdir -p "$cache"
    (flock 9 && "${@:2}") 9>"$cache/$1.lock"
}

# once FOLDER LIST COMMAND: fills a folder of the cache, once for each content of the list.
once() {
    local stamp
    stamp=$cache/$1/.from-$(cksum <"$2" | cut -d' ' -f1)
    [[ -e $stamp ]] && return
    "$3" "$cache/$1" "$2"
    touch "$stamp"
}

fetch_kafka() {
    say "fetching Apache Kafka from Maven Central into $1"
    rm -rf "$1"
    mvn -q -B -f "$2" dependency:copy-dependencies -DoutputDirectory="$1" >&2
}

make_venv() {
    say "installing Python packages into $1"
    [[ -x $1/bin/pip ]] || python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2" >&2
}

set_up() {
    case $1 in
    build) packages "${build_packages[@]}" ;;
    deb) packages "${deb_packages[@]}" ;;
    services)
        packages "${services_packages[@]}"
        locked kafka once kafka "$root/deploy/kafka/pom.xml" fetch_kafka
        ;;
    python)
        packages "${python_packages[@]}"
        locked venv once venv "$root/tests/requirements.txt" make_venv
        ;;
    test)
        set_up services
        set_up python
        packages "${test_packages[@]}" "${deb_packages[@]}"
        ;;
    lint)
        set_up python
        packages "${lint_packages[@]}"
        ;;
    fuzz) packages "${fuzz_packages[@]}" ;;
    cache) echo "$cache" ;;
    *) say "usage: deploy/setup.sh build|deb|services|test|lint|fuzz ..." && exit 2 ;;
    esac
}

for group in "${@:-}"; do
    set_up "$group"
done
