#!/usr/bin/env python3
"""Runs every fenced block of README.md and docs/, and follows their links.

A page's blocks run in order in a scratch folder, against simulated processes on free ports.
`sh` and `python` are run, `rust` is compiled, and the rest go through `bunraku check`. A fragment
of Python or Rust, which imports nothing, is given the library's names and a client, `robot`.

Comments on the lines just above a fence say more:

  <!-- not run: REASON -->    its syntax, and its `bunraku` command lines, are only parsed
  <!-- given: CODE -->        lines that the page leaves out from the top of the block
  <!-- first: COMMANDS -->    shell commands to run before it
  <!-- file: PATH -->         where it is saved, or what it is added to, for later blocks
  <!-- loaded by: COMMAND --> what reads that file, in place of `bunraku check`

It needs grpcurl, curl, and the packages of .ci/requirements.txt. Run it after `cargo test`.
"""

import argparse
import ast
import functools
import json
import os
import re
import shlex
import subprocess
import time
import tomllib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from built import Built
from desk import Desk
from harness import Failure, Stage, Tally
from manual import ROOT, Block, Page, pages

MARKERS = {"not run", "given", "first", "file", "loaded by"}
# Most of a page's time is spent waiting for clips to end.
PAGES_AT_ONCE = 3
SYNTAX: dict[str, Callable[[str], object]] = {
    "json": json.loads,
    "python": ast.parse,
    "toml": tomllib.loads,
}
PYTHON_GIVEN = "import time, bunraku; from bunraku import *; robot = bunraku.connect()\n"
RUST_GIVEN = "use {bunraku_engine::*, std::time::Duration};"
RUST_BODY = "async fn f(robot: bunraku_engine::Client) -> Result<(), Box<dyn std::error::Error>>"

built = functools.cache(Built)


def command_lines(code: str) -> Iterator[list[str]]:
    """The arguments of each call of the program, by any path or through `cargo run`."""
    for line in code.replace("\\\n", " ").splitlines():
        line = re.sub(r"cargo run (?!.*--(?:example|manifest-path)).*? -- ", "bunraku ", line)
        start = r"(?:^|[|;&(])\s*(?:\$ |\w+=\S+ |sudo (?:-u \S+ )?)*(?:\S*/)?bunraku(?!\S)"
        for found in re.finditer(start + r"([^|;&<>)#]*)", line):
            yield shlex.split(found[1])


def only_parse(block: Block, bunraku: Path) -> None:
    if not block.markers["not run"]:
        raise Failure("its marker gives no reason")
    if block.language in SYNTAX:
        SYNTAX[block.language](block.whole)
    elif block.language == "sh" or block.code.startswith("$ "):
        for words in command_lines(block.code):
            command = [str(bunraku), "--parse-only", *words]
            environment = {"BUNRAKU_CONFIG": ""}
            done = subprocess.run(command, env=environment, capture_output=True, check=False)
            if done.returncode:
                raise Failure(done.stderr.decode())


def compile_rust(block: Block, folder: Path) -> None:
    code = block.whole
    if not re.search(r"^#\[tokio::", code, re.MULTILINE):
        given = "" if re.search("^use ", code, re.MULTILINE) else RUST_GIVEN
        code = f"{RUST_BODY} {{ {given} {code} Ok(()) }}"
    source = folder / "block.rs"
    source.write_text(code)
    options = ("--test", "--emit=metadata", "-Aunused")
    built().compile(source, folder / "block.rmeta", *options, also=("bunraku_face",))


def load(block: Block, desk: Desk) -> None:
    if "file" not in block.markers and block.language not in ("toml", "json"):
        raise Failure("nothing runs it, so it needs <!-- not run: REASON -->")
    name = block.markers.get("file", f"line_{block.place.rpartition(':')[2]}.{block.language}")
    with (desk.folder / name).open("a") as file:
        file.write(block.whole)
    desk.shell(block.markers.get("loaded by", f"bunraku check {name}"))


def run(block: Block, desk: Desk) -> None:
    if unknown := block.markers.keys() - MARKERS:
        raise Failure(f"{unknown.pop()!r} is no marker")
    desk.shell(block.markers.get("first", ""))
    if "not run" in block.markers:
        only_parse(block, desk.stage.bunraku)
    elif block.language == "sh":
        desk.shell(block.whole)
    elif block.language == "python":
        desk.python(("" if "import " in block.whole else PYTHON_GIVEN) + block.whole)
    elif block.language == "rust":
        compile_rust(block, desk.stage.folder)
    else:
        load(block, desk)


def check(page: Page, bunraku: Path, data: Path) -> list[tuple[bool, str]]:
    faults = list(page.faults())
    results = [(not faults, f"{page.name}: {'; '.join(faults) or 'links'}")]
    with Stage(bunraku) as stage:
        desk = Desk(stage, data, page.text)
        for block in page.blocks():
            began = time.monotonic()
            try:
                run(block, desk)
                done = "parsed" if "not run" in block.markers else block.language
                results.append((True, f"{block.place}: {done}, {time.monotonic() - began:.1f} s"))
            except (Failure, ValueError, SyntaxError, subprocess.TimeoutExpired) as cause:
                results.append((False, f"{block.place}: {cause}"))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bunraku", type=Path, help="the bunraku program")
    parser.add_argument("pages", type=Path, nargs="*", help="all of them unless told")
    usual = os.environ.get("BUNRAKU_TEST_DATA", ROOT / "../shared/data")
    parser.add_argument("--data", type=Path, default=usual, help="the test data")
    arguments = parser.parse_args()
    chosen = [Page.read(path) for path in arguments.pages] or pages()
    if any("```rust" in page.text for page in chosen):
        built()

    tally = Tally()
    contents = {path for path, _ in Page.read(ROOT / "README.md").links()} | {ROOT / "README.md"}
    unlisted = [page.name for page in chosen if page.path not in contents]
    tally.check(not unlisted, f"the README lists every page {' '.join(unlisted)}")
    with ThreadPoolExecutor(PAGES_AT_ONCE) as pool:
        for results in pool.map(lambda it: check(it, arguments.bunraku, arguments.data), chosen):
            for holds, text in results:
                tally.check(holds, text)
    tally.finish()


if __name__ == "__main__":
    main()
