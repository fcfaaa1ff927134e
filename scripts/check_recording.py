#!/usr/bin/env python3
"""Makes recordings, and reads them with Python's MCAP and ROS 2 libraries.

Usage: check_recording.py BUNRAKU
"""

import io
import json
import os
import signal
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import wave
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader, make_reader
from mcap_ros2.decoder import DecoderFactory

FRAME_S = 0.033
JOINTS = ["/joint_commands", "/joint_states"]

# A config file may name a real robot.
os.environ["BUNRAKU_CONFIG"] = ""


def start(stack: ExitStack, *command: str) -> tuple["subprocess.Popen[str]", str]:
    """Starts a process, and gives the last word of its first line."""
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(process.kill)
    assert process.stdout
    return process, process.stdout.readline().split()[-1]


def record(bunraku: str, folder: Path) -> None:
    with wave.open(str(folder / "voice.wav"), "wb") as voice:
        voice.setparams((1, 2, 48_000, 0, "NONE", ""))
        voice.writeframes(struct.pack("<h", 8_192) * 24_000)
    with ExitStack() as stack:
        listen = ["--listen", "127.0.0.1:0"]
        _, robot = start(stack, bunraku, "robot", *listen, "--log", str(folder / "log.jsonl"))
        _, anim = start(stack, bunraku, "anim", *listen, "--robot", robot, "--clock", "timer")
        follow = [bunraku, "record", "--anim", anim, "--follow", "--out"]
        whole, _ = start(stack, *follow, str(folder / "whole.mcap"), "--speech")
        killed, _ = start(stack, *follow, str(folder / "killed.mcap"))
        for words in (["play", "greet", "happy"], ["say", str(folder / "voice.wav")]):
            subprocess.run([bunraku, *words, "--anim", anim], check=True, timeout=60)
        time.sleep(1)
        killed.kill()
        whole.send_signal(signal.SIGINT)
        assert whole.wait(60) == 0


def positions(message: Any) -> dict[str, float]:
    return dict(zip(message.name, message.position, strict=True))


def alike(ours: dict[str, float], theirs: dict[str, float]) -> bool:
    return ours.keys() == theirs.keys() and all(abs(ours[k] - theirs[k]) < 1e-6 for k in ours)


def check_whole(data: bytes, log: list[Any]) -> None:
    reader = make_reader(io.BytesIO(data), validate_crcs=True, decoder_factories=[DecoderFactory()])
    joints = defaultdict(list)
    for _, channel, _, message in reader.iter_decoded_messages(topics=JOINTS):
        stamp = message.header.stamp
        joints[channel.topic].append((stamp.sec + stamp.nanosec / 1e9, positions(message)))
    commands, states = (joints[topic] for topic in JOINTS)

    played = [line for line in log if line["clip"] and "stopped" not in line]
    assert len({line["joints"]["head"] for line in played}) > 10, "the head hardly moved"
    offsets = []
    for line in played:
        end = line["applied_unix_us"] / 1e6 + FRAME_S
        same = [abs(at - end) for at, joint in commands if alike(joint, line["joints"])]
        assert same, f"no command has the joints of {line}"
        offsets.append(min(same))
    offset = statistics.median(offsets)
    assert offset < FRAME_S / 2, f"the commands are dated {offset} s from the driver's log"

    # The driver reports at other moments than it logs, so the head is compared by its sweep.
    logged = [line["measured"]["head"] for line in played]
    measured = [joint["head"] for _, joint in states]
    assert max(logged) - min(logged) > 0.2
    assert abs(max(logged) - max(measured)) < 0.05 and abs(min(logged) - min(measured)) < 0.05

    speech = b"".join(message.data for *_, message in reader.iter_messages(["/bunraku/speech"]))
    assert speech == struct.pack("<f", 0.25) * 24_000, f"{len(speech)} bytes of speech"
    print(f"{len(played)} frames agree with the driver's log, at a median of {offset * 1e3:.2f} ms")


def count_to_cut(data: bytes, topics: list[str]) -> int:
    """With no index, the file is read from the front, until the library meets the cut."""
    reader = NonSeekingReader(io.BytesIO(data), validate_crcs=True)
    count = 0
    with suppress(McapError, struct.error):
        for _ in reader.iter_messages(topics, log_time_order=False):
            count += 1
    return count


def check_killed(data: bytes) -> None:
    assert count_to_cut(data, ["/bunraku/speech"]) == 0, "speech was kept unasked"
    lengths = [*range(0, len(data), 997), len(data)]
    counts = [count_to_cut(data[:length], JOINTS) for length in lengths]
    assert counts == sorted(counts) and counts[-1] > 100 and len(set(counts)) > 10, counts
    print(f"a killed recorder's file gives {counts[-1]} joint messages; {len(lengths)} cuts open")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        record(sys.argv[1], folder)
        lines = (folder / "log.jsonl").read_text().split("\n")[:-1]
        check_whole((folder / "whole.mcap").read_bytes(), [json.loads(line) for line in lines])
        check_killed((folder / "killed.mcap").read_bytes())


if __name__ == "__main__":
    main()
