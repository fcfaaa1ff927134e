#!/usr/bin/env python3
"""Runs every example and grpcurl recipe against a simulated robot, and checks that it moved.

Run it with a Python that has the bunraku package, and with cargo and grpcurl on the PATH.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ("hello", "react_to_event", "speak_and_look", "procedural_clip")
USUAL_ADDRESS = "127.0.0.1:7733"
LEAST_MOTION_RADIANS = 0.05
# With -max-time, running out of time is how a recipe is meant to end.
SHELL = """set -euo pipefail
grpcurl() { command grpcurl "$@" || { [ $? = 68 ] && [[ "$*" = *-max-time* ]]; }; }
"""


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


def check(bunraku: Path, name: str, command: list[str], must_move: bool = True) -> bool:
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
                [word.replace(USUAL_ADDRESS, address) for word in command],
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
            elif failure := re.search(r'"outcome": "OUTCOME_(?!COMPLETED)\w+', done.stdout):
                problem = failure[0]
            elif must_move and not eventually(log, LEAST_MOTION_RADIANS):
                problem = "the head did not move"
            if problem:
                print(f"FAILED {name}: {problem}\n{done.stdout}{done.stderr}", flush=True)
            else:
                print(f"ok {name}: the head travelled {head_travel(log):.2f} rad", flush=True)
            return problem is None


def build(*arguments: str | Path) -> dict[str, str]:
    """The programs that a cargo build makes, by name."""
    command = ["cargo", "build", "--message-format=json-render-diagnostics", *arguments]
    output = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    messages = map(json.loads, output.stdout.splitlines())
    return {m["target"]["name"]: m["executable"] for m in messages if m.get("executable")}


def build_outside(folder: Path) -> str:
    """Rust's hello as a user's own crate. The workspace's lock and profile let it reuse builds."""
    workspace = (ROOT / "Cargo.toml").read_text()
    profiles = "".join(
        re.findall(r"^\[profile\.dev.*\n(?:[^\[\n].*\n|\n)*", workspace, re.MULTILINE)
    )
    (folder / "src").mkdir()
    shutil.copy(ROOT / "engine/examples/hello.rs", folder / "src/main.rs")
    shutil.copy(ROOT / "Cargo.lock", folder)
    (folder / "Cargo.toml").write_text(
        '[package]\nname = "outside-hello"\nedition = "2024"\n\n[dependencies]\n'
        f"bunraku-engine = {{ path = {json.dumps(str(ROOT / 'engine'))} }}\n"
        'tokio = { version = "1", features = ["macros", "rt-multi-thread"] }\n\n'
        + re.sub(r"^bunraku-.*\n", "", profiles, flags=re.MULTILINE)
    )
    target = os.environ.get("CARGO_TARGET_DIR", "target")
    return build("--manifest-path", folder / "Cargo.toml", "--target-dir", target)["outside-hello"]


def main() -> None:
    parts = ["python", "grpcurl", "rust", "outside"]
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
    if "grpcurl" in parts:
        page = (ROOT / "docs/grpcurl.md").read_text()
        recipes = list(re.finditer(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
        if not recipes or len(recipes) * 2 != page.count("```"):
            sys.exit("docs/grpcurl.md must have recipes, all in sh blocks")
        for recipe in recipes:
            line = page.count("\n", 0, recipe.start()) + 1
            moves = bool(re.search("Animation/(Play|Layer)", recipe[1]))
            command = ["bash", "-c", SHELL + recipe[1]]
            passed.append(check(bunraku, f"grpcurl.md:{line}", command, moves))
    if "rust" in parts:
        programs = build("--locked", "--examples")
        passed += [check(bunraku, f"{name}.rs", [programs[name]]) for name in EXAMPLES]
    if "outside" in parts:
        with tempfile.TemporaryDirectory() as folder:
            program = build_outside(Path(folder))
            passed.append(check(bunraku, "hello.rs outside the workspace", [program]))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
