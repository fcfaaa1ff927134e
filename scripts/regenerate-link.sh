#!/bin/sh
# Regenerates the robot link's Rust code from its schema. With --check, only compares.
# Takes flatc from $FLATC, or else from PATH.
set -eu
cd "$(dirname "$0")/.."

flatc=${FLATC:-flatc}
target=clad/src/wire/link_generated.rs
case "$*" in
    "" | --check) ;;
    *) echo "usage: $0 [--check]" >&2; exit 2 ;;
esac

# Generated code compiles only against the flatbuffers crate of the same version.
wanted=$(sed -n 's/^flatbuffers = "\(.*\)"$/\1/p' Cargo.toml)
found=$("$flatc" --version 2>/dev/null) || found="no $flatc"
if [ "$found" != "flatc version $wanted" ]; then
    echo "needs flatc $wanted, but found $found; set FLATC to the right one" >&2
    exit 1
fi

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
"$flatc" --rust -o "$out" clad/schema/link.fbs
if [ "$*" != --check ]; then
    cp "$out/link_generated.rs" "$target"
elif ! cmp -s "$out/link_generated.rs" "$target"; then
    echo "$target is out of date: run $0" >&2
    exit 1
fi
