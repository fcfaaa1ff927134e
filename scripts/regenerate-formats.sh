#!/bin/sh
# Regenerates formats/src/vector/clips_generated.rs from formats/schema/clips.fbs.
# With --check it changes nothing, and fails if the checked-in file is out of date.
# flatc comes from $FLATC or the PATH, and must be the version of the flatbuffers crate.
set -eu
cd "$(dirname "$0")/.."

case "$*" in
"" | --check) ;;
*) echo "usage: $0 [--check]" >&2; exit 2 ;;
esac

flatc=${FLATC:-flatc}
wanted=$(sed -n 's/^flatbuffers = "\(.*\)"/\1/p' Cargo.toml)
found=$("$flatc" --version 2>/dev/null) || found="no flatc"
if [ "$found" != "flatc version $wanted" ]; then
    echo "flatc $wanted is needed, and there is $found: put it on the PATH or in \$FLATC" >&2
    exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The warnings are about the field names, which are Vector's.
"$flatc" --rust --no-warnings -o "$scratch" formats/schema/clips.fbs

output=formats/src/vector/clips_generated.rs
if [ "$*" != --check ]; then
    cp "$scratch/clips_generated.rs" "$output"
elif ! cmp -s "$scratch/clips_generated.rs" "$output"; then
    echo "$output is out of date: run $0" >&2
    exit 1
fi
