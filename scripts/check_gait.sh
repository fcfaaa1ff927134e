#!/bin/sh
# Walks the biped for 30 s on each of seven courses at three speeds, and prints the figures.
# Usage: scripts/check_gait.sh [SEEDS]. Each seed moves the stairs, the slope and the push.
set -eu
cd "$(dirname "$0")/.."
BUNRAKU_GAIT_SEEDS=${1:-3} exec cargo test --workspace --test physics -- --nocapture --test-threads=1
