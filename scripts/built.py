"""What `cargo test` has built, so that examples cost no build of their own."""

import json
import subprocess
from pathlib import Path

from harness import Failure

ROOT = Path(__file__).resolve().parent.parent
# All that a user's crate depends on.
DEPENDENCIES = ("bunraku_engine", "tokio")


class Built:
    def __init__(self) -> None:
        # With any other selection than the tests', cargo would unify other features, and rebuild.
        command = ["cargo", "test", "--locked", "--no-run"]
        command.append("--message-format=json-render-diagnostics")
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Failure(done.stderr)
        self.examples: dict[str, str] = {}
        self.libraries: dict[str, Path] = {}
        self.native_folders: list[str] = []
        for message in map(json.loads, done.stdout.splitlines()):
            self.native_folders += message.get("linked_paths", [])
            if message["reason"] != "compiler-artifact":
                continue
            name = message["target"]["name"]
            if message["target"]["kind"] == ["example"]:
                self.examples[name] = message["executable"]
            for file in map(Path, message["filenames"]):
                if file.suffix == ".rlib":
                    self.libraries[name] = file

    def compile(self, source: Path, out: Path, *options: str, also: tuple[str, ...] = ()) -> None:
        """As a crate that can name only `DEPENDENCIES`, and `also`."""
        command = ["rustc", "--edition=2024", str(source), "-o", str(out), *options]
        command += [f"--extern={name}={self.libraries[name]}" for name in DEPENDENCIES + also]
        command += [f"-Ldependency={self.libraries['tokio'].parent}"]
        command += [f"-L{folder}" for folder in self.native_folders]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Failure(done.stderr)
