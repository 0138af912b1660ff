#!/usr/bin/env bash
# Installs a server that only the tests of outputs use, saying so first, and prints its path.
#
#   deploy/test-servers.sh seaweedfs     an S3 server, from conda-forge; needs micromamba, or `weed` on the PATH
#   deploy/test-servers.sh apicurio      a schema registry, from Maven Central; needs mvn
#
# Exits with 3 if it cannot be had, and the tests that need it are then skipped.
set -euo pipefail

cache=$("$(dirname "$0")/setup.sh" cache)
apicurio_version=2.3.1.Final

say() { echo "setup: $*" >&2; }
unavailable() { say "$*" && exit 3; }

seaweedfs() {
    local program=$cache/seaweedfs/bin/weed
    command -v weed && return
    if [[ ! -x $program ]]; then
        command -v micromamba >/dev/null || unavailable "SeaweedFS needs micromamba, or weed on the PATH"
        say "installing SeaweedFS from conda-forge into $cache/seaweedfs"
        micromamba create -y -q -p "$cache/seaweedfs" -c conda-forge seaweedfs >&2 ||
            unavailable "could not install SeaweedFS"
    fi
    echo "$program"
}

apicurio() {
    local folder=$cache/apicurio name=apicurio-registry-app-$apicurio_version
    if [[ ! -e $folder/$name.done ]]; then
        command -v mvn >/dev/null || unavailable "Apicurio Registry needs mvn"
        say "fetching Apicurio Registry from Maven Central into $folder"
        mkdir -p "$folder" && cd "$folder"
        mvn -q -B dependency:copy -DoutputDirectory=. \
            "-Dartifact=io.apicurio:apicurio-registry-app:$apicurio_version:tar.gz:all" >&2 ||
            unavailable "could not fetch Apicurio Registry"
        tar xzf "$name-all.tar.gz"
        rm "$name-all.tar.gz"
        touch "$name.done"
    fi
    echo "$folder/$name-runner.jar"
}

mkdir -p "$cache"
exec 9>"$cache/test-servers.lock"
flock 9
case ${1:-} in
seaweedfs) seaweedfs ;;
apicurio) apicurio ;;
*) say "usage: deploy/test-servers.sh seaweedfs|apicurio" && exit 2 ;;
esac
