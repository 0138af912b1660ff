#!/usr/bin/env bash
# Makes up readings of the pumps' tags, and publishes them to the topic "readings".
#
#   feed.sh history    the last half hour, and exits
#   feed.sh live       the present, every five seconds
set -euo pipefail
export TZ=UTC

# readings FIRST LAST: CSV, for every five seconds between two epoch times.
readings() {
    local second time asset
    echo tag,time,value
    for ((second = $1; second <= $2; second += 5)); do
        printf -v time '%(%FT%TZ)T' "$second"
        for asset in Harbour.Weather Ridge.Weather; do
            echo "$asset.TT,$time,11.$((RANDOM % 10))"
        done
        for asset in Harbour.P101 Harbour.P102 Ridge.P201 Ridge.P202; do
            echo "$asset.PT,$time,4.$((10 + RANDOM % 30))"
            echo "$asset.FT,$time,$((170 + RANDOM % 15)).$((RANDOM % 10))"
        done
    done
}

publish() {
    readings "$1" "$2" | tagloom publish - --topic readings
}

case ${1:-} in
history) publish $((EPOCHSECONDS - 1800)) "$EPOCHSECONDS" ;;
live)
    while publish "$EPOCHSECONDS" "$EPOCHSECONDS"; do
        sleep 5
    done
    exit 1
    ;;
*) echo "usage: feed.sh history|live" >&2 && exit 2 ;;
esac
