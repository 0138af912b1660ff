#!/usr/bin/env bash
# Installs into the cache something that tests need and Debian 12 lacks, saying so first, and prints its path.
#
#   deploy/test-tools.sh compose       Docker Compose, from conda-forge
#   deploy/test-tools.sh librdkafka    the folder of a new librdkafka, for LD_LIBRARY_PATH, from conda-forge
#   deploy/test-tools.sh seaweedfs     an S3 server, from conda-forge
#   deploy/test-tools.sh apicurio      a schema registry, from Maven Central
#
# Exits with 3 if micromamba or mvn is missing, and the tests that need the tool are then skipped.
# To get a newer one, remove its folder from the cache.
set -euo pipefail

cache=$("$(dirname "$0")/setup.sh" cache)
apicurio_version=2.3.1.Final

say() { echo "setup: $*" >&2; }

# needs COMMAND TOOL
needs() {
    command -v "$1" >/dev/null || { say "$2 is installed with $1, which is not on the PATH" && exit 3; }
}

# from_conda PACKAGE FILE: prints where the package has that file.
from_conda() {
    local folder=$cache/$1
    if [[ ! -e $folder/$2 ]]; then
        needs micromamba "$1"
        say "installing $1 from conda-forge into $folder"
        micromamba create -y -q -p "$folder" -c conda-forge "$1" >&2
    fi
    echo "$folder/$2"
}

apicurio() {
    local folder=$cache/apicurio name=apicurio-registry-app-$apicurio_version
    if [[ ! -e $folder/$name.done ]]; then
        needs mvn "Apicurio Registry"
        say "fetching Apicurio Registry from Maven Central into $folder"
        mkdir -p "$folder" && cd "$folder"
        mvn -q -B dependency:copy -DoutputDirectory=. \
            "-Dartifact=io.apicurio:apicurio-registry-app:$apicurio_version:tar.gz:all" >&2
        tar xzf "$name-all.tar.gz"
        rm "$name-all.tar.gz"
        touch "$name.done"
    fi
    echo "$folder/$name-runner.jar"
}

mkdir -p "$cache"
exec 9>"$cache/test-tools.lock"
flock 9
case ${1:-} in
compose) from_conda docker-compose bin/docker-compose ;;
librdkafka) from_conda librdkafka lib/librdkafka.so.1 | xargs -d '\n' -r dirname ;;
seaweedfs) command -v weed || from_conda seaweedfs bin/weed ;;
apicurio) apicurio ;;
*) say "usage: deploy/test-tools.sh compose|librdkafka|seaweedfs|apicurio" && exit 2 ;;
esac
