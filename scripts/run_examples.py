#!/usr/bin/env python3
"""Runs every example program against a simulated robot, and checks that it moved.

Run it after `cargo test`, which builds Rust's, with a Python that has the bunraku package.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from built import ROOT, Built

EXAMPLES = ("hello", "react_to_event", "speak_and_look", "procedural_clip")
LEAST_MOTION_RADIANS = 0.05


@contextlib.contextmanager
def serving(*command: str | Path) -> Iterator[str]:
    """Runs a process on a free port, and gives its address."""
    with subprocess.Popen(
        [*command, "--listen", "127.0.0.1:0"],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "RUST_LOG": "warn"},
    ) as process:
        try:
            assert process.stdout
            line = process.stdout.readline()
            if not line.startswith("listening on "):
                sys.exit(f"bunraku {command[1]} did not start")
            yield line.split()[-1]
        finally:
            process.terminate()


def head_travel(log: Path) -> float:
    lines = log.read_text().split("\n")[:-1]
    angles = [float(json.loads(line)["measured"]["head"]) for line in lines]
    return max(angles, default=0) - min(angles, default=0)


def eventually(log: Path, travel: float) -> bool:
    """Whether the log comes to hold a frame, and this much travel of the head."""
    deadline = time.monotonic() + 20
    while not (log.stat().st_size and head_travel(log) >= travel):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def check(bunraku: Path, name: str, command: list[str]) -> bool:
    """Each gets a robot of its own, so that no other's motion can be taken for its."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "robot.jsonl")
        with (
            serving(bunraku, "robot", "--log", log) as driver,
            serving(bunraku, "anim", "--robot", driver, "--clock", "timer") as address,
        ):
            if not eventually(log, 0):
                sys.exit("no frame reached the driver")
            done = subprocess.run(
                command,
                env={**os.environ, "BUNRAKU_ANIM": address, "no_proxy": "127.0.0.1"},
                cwd=folder,
                capture_output=True,
                text=True,
                timeout=120,
                check=False,
            )
            problem = None
            if done.returncode:
                problem = f"exit status {done.returncode}"
            elif not eventually(log, LEAST_MOTION_RADIANS):
                problem = "the head did not move"
            if problem:
                print(f"FAILED {name}: {problem}\n{done.stdout}{done.stderr}", flush=True)
            else:
                print(f"ok {name}: the head travelled {head_travel(log):.2f} rad", flush=True)
            return problem is None


def main() -> None:
    parts = ["python", "rust"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bunraku", type=Path, help="the bunraku program")
    parser.add_argument("--only", action="append", choices=parts)
    arguments = parser.parse_args()
    bunraku, parts = arguments.bunraku.resolve(), arguments.only or parts

    for hello, most in (("python/examples/hello.py", 6), ("engine/examples/hello.rs", 10)):
        if len((ROOT / hello).read_text().splitlines()) > most:
            sys.exit(f"{hello} is longer than {most} lines")
    passed = []
    if "python" in parts:
        for name in EXAMPLES:
            script = str(ROOT / f"python/examples/{name}.py")
            passed.append(check(bunraku, f"{name}.py", [sys.executable, script]))
    if "rust" in parts:
        built = Built()
        passed += [check(bunraku, f"{name}.rs", [built.examples[name]]) for name in EXAMPLES]
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "hello")
            built.compile(ROOT / "engine/examples/hello.rs", program)
            passed.append(check(bunraku, "hello.rs as a user's own crate", [str(program)]))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
