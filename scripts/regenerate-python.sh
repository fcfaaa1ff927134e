#!/bin/sh
# Regenerates python/src/bunraku/v1/*_pb2.py from the protos. With --check, only compares.
# Takes Python from $PYTHON, or else from PATH; it needs the grpcio-tools of .ci/requirements.txt.
set -eu
cd "$(dirname "$0")/.."

case "$*" in
    "" | --check) ;;
    *) echo "usage: $0 [--check]" >&2; exit 2 ;;
esac

# An old generator, since code from a newer one refuses to load under an older protobuf.
python=${PYTHON:-python3}
wanted=$(sed -n 's/^grpcio-tools==//p' .ci/requirements.txt)
found=$("$python" -c 'from importlib.metadata import version; print(version("grpcio-tools"))' \
    2>/dev/null) || found=none
if [ "$found" != "$wanted" ]; then
    echo "needs grpcio-tools $wanted, but found $found; set PYTHON to one that has it" >&2
    exit 1
fi

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
# `-m grpc_tools.protoc` would need pkg_resources, which newer setuptools lack.
"$python" -c 'import os, sys
from grpc_tools._protoc_compiler import run_main
sys.exit(run_main([os.fsencode(word) for word in sys.argv]))' \
    -Iproto --python_out="$out" proto/bunraku/v1/*.proto

target=python/src/bunraku/v1
if [ "$*" != --check ]; then
    rm -f "$target"/*_pb2.py
    cp "$out"/bunraku/v1/*_pb2.py "$target"
elif ! diff -rq -x __init__.py -x __pycache__ "$out/bunraku/v1" "$target" >&2; then
    echo "$target is out of date: run $0" >&2
    exit 1
fi
