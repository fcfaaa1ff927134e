#!/usr/bin/env bash
# Plays a clip from one network namespace on a driver in another, over a link that loses 5% of its
# packets and delays the rest by 20 ± 10 ms, and checks that nothing gets in without the key.
#
#     scripts/check_network.sh BUNRAKU
#
# Needs root, and the Debian packages iproute2, nftables, vde-switch, vde-wirefilter, curl and
# python3. Every interface and address is inside a namespace that it makes and removes.
set -euo pipefail

bunraku=$(realpath -e "${1:?usage: check_network.sh BUNRAKU}")
for tool in ip nft vde_switch wirefilter curl python3; do
    command -v "$tool" >/dev/null || { echo "$tool is not installed" >&2; exit 1; }
done
unset BUNRAKU_KEY RUST_LOG
export BUNRAKU_CONFIG=
scratch=$(mktemp -d)
robot=bunraku-$$-robot desk=bunraku-$$-desk wire=bunraku-$$-wire
robot_ip=10.77.0.1 desk_ip=10.77.0.2
made=()

clean_up() {
    for space in "${made[@]}"; do
        ip netns pids "$space" | xargs -r kill -KILL 2>/dev/null || true
        ip netns delete "$space"
    done
    rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 1' INT TERM
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    tail -n 20 ./*.log >&2
    exit 1
}

inside() { ip netns exec "$1" timeout 60 "${@:2}"; }

# start NAME NAMESPACE COMMAND...
start() {
    ip netns exec "$2" timeout 180 "${@:3}" </dev/null >"$1.log" 2>&1 &
    disown
}

await() {
    for _ in {1..300}; do
        "$@" 2>/dev/null && return
        sleep 0.1
    done
    fail "waited in vain for: $*"
}

# refused WORDS NAMESPACE ARGUMENT...
refused() {
    if inside "$2" "$bunraku" "${@:3}" >refusal.log 2>&1; then fail "allowed: ${*:3}"; fi
    grep -qF "$1" refusal.log || fail "no \"$1\" from: ${*:3}"
    echo "refused: ${*:3}"
}

for space in "$robot" "$desk" "$wire"; do
    ip netns add "$space"
    made+=("$space")
    ip -n "$space" link set lo up
done

# Each host has a veth pair to a bridge of its own, and wirefilter joins the bridges' taps.
join() {
    local space=$1 address=$2 side=$3
    ip -n "$wire" link add "veth$side" type veth peer name eth0 netns "$space"
    ip -n "$wire" link add "bridge$side" up type bridge
    ip -n "$wire" tuntap add "tap$side" mode tap
    ip -n "$wire" link set "veth$side" master "bridge$side" up
    ip -n "$wire" link set "tap$side" master "bridge$side" up
    ip -n "$space" address add "$address/24" dev eth0
    ip -n "$space" link set eth0 up
    inside "$space" nft -f - <<'RULES'
table inet weather {
    chain input {
        type filter hook input priority 0;
        iifname "eth0" numgen random mod 100 < 5 counter drop
    }
}
RULES
}
join "$robot" "$robot_ip" A
join "$desk" "$desk_ip" B
inside "$wire" vde_switch --daemon --hub --tap tapA --sock "$scratch/hub" </dev/null >hub.log 2>&1
await test -S hub/ctl
start delay "$wire" sh -c 'sleep 180 | wirefilter -v "$0:tap://tapB" -d 20+10' "$scratch/hub"

"$bunraku" key --out right.key >/dev/null
"$bunraku" key --out wrong.key >/dev/null
link=$robot_ip:7734 api=$desk_ip:7733
refused 'bunraku key' "$robot" robot --listen "$link"
refused 'bunraku key' "$desk" anim --clock timer --robot "$link"
refused 'bunraku key' "$desk" anim --clock timer --listen "$api" --robot-key right.key
refused 'bunraku key' "$desk" anim --clock timer --http "$desk_ip:7780" --robot-key right.key
refused 'bunraku key' "$robot" status --anim "$api"

start robot "$robot" "$bunraku" robot --listen "$link" --key right.key --log robot.jsonl
await grep -q 'listening on' robot.log
start stranger "$desk" "$bunraku" anim --clock timer --robot "$link" --key wrong.key
await grep -q "key is not the driver's" stranger.log
await grep -q "key is not the driver's" robot.log
[ ! -s robot.jsonl ] || fail "a wrong key moved the robot"
echo "refused: a sender with another key"

start anim "$desk" "$bunraku" anim --clock timer --robot "$link" --key right.key \
    --listen "$api" --http "$desk_ip:7780"
await grep -q 'connected to the robot driver' anim.log
refused 'has another key' "$desk" play greet_01 --anim "$api" --key wrong.key
# The buffer and the number of copies settle.
sleep 5
inside "$desk" "$bunraku" play greet_01 --loops 3 --strict --anim "$api" --key right.key ||
    fail "the clip did not complete"
await inside "$robot" "$bunraku" status --anim "$api" --key right.key >status.log
scrape=(curl -fsS --noproxy '*' --cacert right.key --resolve "bunraku:7780:$desk_ip"
    https://bunraku:7780/metrics)
inside "$robot" "${scrape[@]}" --cert right.key >metrics.log || fail "no metrics"
if inside "$robot" "${scrape[@]}" >refusal.log 2>&1; then fail "metrics without the key"; fi
grep -E '^bunraku_link_(loss|round_trip|copies|buffer)' metrics.log
inside "$robot" nft list ruleset | grep -E 'packets [1-9]' >/dev/null || fail "nothing was lost"

python3 - <<'CHECK' || fail "the driver's log"
import json
import sys

lines = [json.loads(line) for line in open("robot.jsonl") if line.endswith("\n")]
frames = [line["frame"] for line in lines if line["clip"] == "greet_01" and "stopped" not in line]
span = frames[-1] - frames[0] + 1
events = [event for line in lines for event in line["events"]]
print(f"the driver applied {len(frames)} of {span} frames, and the events {events}")
sys.exit(frames != sorted(set(frames)) or len(frames) < 0.95 * span or events != ["WAVE"] * 3)
CHECK
echo "passed"
