#!/usr/bin/env bash
# Installs conda-forge's librdkafka into the cache, saying so first, and prints the folder for LD_LIBRARY_PATH.
# Exits with 3 if it cannot be had. Remove the folder's parent to get a newer one.
set -euo pipefail

cache=$("$(dirname "$0")/setup.sh" cache)
mkdir -p "$cache"
exec 9>"$cache/librdkafka.lock"
flock 9
if [[ ! -e $cache/librdkafka/lib/librdkafka.so.1 ]]; then
    command -v micromamba >/dev/null || { echo "setup: the newest librdkafka needs micromamba" >&2 && exit 3; }
    echo "setup: installing librdkafka from conda-forge into $cache/librdkafka" >&2
    micromamba create -y -q -p "$cache/librdkafka" -c conda-forge librdkafka >&2 || exit 3
fi
echo "$cache/librdkafka/lib"
