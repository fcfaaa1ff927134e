#!/usr/bin/env python3
"""Checks `bunraku render`'s trace of every clip in a Vector resource root.

It reads the clips' JSON itself and shares no code with Bunraku. For each clip it checks:

frames   The trace runs to the clip's end tick, and each line is numbered and names the clip.
joints   Head and lift are at each uninterrupted key's clamped target in the frame in which the
         key ends. A line gives positions at the end of its frame, so a key is uninterrupted
         if the next key of its track starts no earlier than the end of that frame. The others
         are counted as left out.
treads   At the end of every frame, each tread has travelled as far as the keys say. A key
         drives from its start to its end, or to the next key if that starts sooner or less
         than 66 ms later. A key of no length drives nowhere.
turns    A turn to the recorded heading spins on the spot, no faster than it may. If there is
         time to finish before the next drive or the clip's end, it ends within its tolerance.
events   Each event key is on exactly one line: that of the frame in which it falls.
twin     With a second root, the same clip there (as .bin, or else .json) gives the same bytes.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FRAME_MS = 33
CARRY_MS = 66
HALF_TRACK_MM = 23.0
# Traces hold 32-bit floats.
JOINT_TOLERANCE = 0.001  # degrees or millimetres
TRAVEL_TOLERANCE_MM = 0.01

CLIP_FOLDERS = ("assets/animations", "config/engine/animations")
SEQUENCE_FOLDERS = ("assets/sprites/spriteSequences", "config/sprites/spriteSequences")
TIMED = ("HeadAngle", "LiftHeight", "BackpackLights", "TurnToRecordedHeading")
INSTANT = ("RecordHeading", "Event", "RobotAudio", "ProceduralFace")
STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


@dataclass(frozen=True)
class Joint:
    name: str
    kind: str
    target: str
    variability: str
    low: float
    high: float
    per_si_unit: float


JOINTS = (
    Joint("head", "HeadAngle", "angle_deg", "angleVariability_deg", -22, 45, 180 / math.pi),
    Joint("lift", "LiftHeight", "height_mm", "heightVariability_mm", 32, 92, 1000),
)


@dataclass
class Verdict:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def expect(self, what: str, holds: bool, fault: str) -> None:
        self.counts[what] += 1
        if not holds:
            self.faults.append(fault)


def read_json(path: Path) -> Any:
    text = path.read_text(encoding="utf-8-sig")
    try:
        return json.loads(text)
    except ValueError:
        return json.loads(STRING_OR_COMMENT.sub(lambda match: match[1] or "", text))


def whole(value: float) -> int:
    """As the conversion to .bin stores it."""
    return int(math.copysign(math.floor(abs(value) + 0.5), value))


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(high, value))


def start(key: Json) -> int:
    return whole(key["triggerTime_ms"])


def end(key: Json) -> int:
    return start(key) + whole(key["durationTime_ms"])


def frames_until(time_ms: int) -> int:
    return -(-time_ms // FRAME_MS)


def track(keys: list[Json], kind: str) -> list[Json]:
    return sorted((key for key in keys if key["Name"] == f"{kind}KeyFrame"), key=start)


@cache
def sequence_length(root: Path, name: str) -> int:
    folder = next(root / it / name for it in SEQUENCE_FOLDERS if (root / it / name).is_dir())
    for definition in folder.glob("*.json"):
        segments = read_json(definition)["sequence"]
        lists = [it["fileList"] for it in segments if it["segmentType"] == "straightThrough"]
        return sum((folder / file).is_file() for files in lists for file in files)
    numbers = {int(file.stem.rsplit("_", 1)[1]) for file in folder.glob("*_[0-9]*.png")}
    return next(count for count in range(len(numbers) + 1) if count not in numbers)


def frame_count(root: Path, keys: list[Json]) -> int:
    ends = [FRAME_MS]
    ends += [end(key) for kind in TIMED for key in track(keys, kind)[-1:]]
    ends += [start(key) + FRAME_MS for kind in INSTANT for key in track(keys, kind)]
    for key in track(keys, "BodyMotion")[-1:]:
        # It takes one more frame to stop, unless it has no length.
        ends.append(end(key) + (FRAME_MS if end(key) > start(key) else 0))
    # The last key of a sprite box is shown for a frame, and a sequence ends with such a key.
    ends += [start(key) + FRAME_MS for key in track(keys, "SpriteBox")]
    for key in track(keys, "FaceAnimation"):
        ends.append(start(key) + FRAME_MS * (sequence_length(root, key["animName"]) + 1))
    return frames_until(max(ends))


def check_joint(joint: Joint, keys: list[Json], trace: list[Json], verdict: Verdict) -> None:
    moves = track(keys, joint.kind)
    for key, next_start in zip(moves, [*map(start, moves[1:]), math.inf], strict=False):
        frames = min(frames_until(max(end(key), start(key) + 1)), len(trace))
        if next_start < frames * FRAME_MS:
            verdict.counts[f"{joint.name} keys left out"] += 1
            continue
        target, spread = whole(key[joint.target]), key.get(joint.variability, 0)
        low, high = (clamp(target + it, joint.low, joint.high) for it in (-spread, spread))
        position = trace[frames - 1]["joints"][joint.name] * joint.per_si_unit
        verdict.expect(
            f"{joint.name} keys checked",
            low - JOINT_TOLERANCE <= position <= high + JOINT_TOLERANCE,
            f"the {joint.name} key at {start(key)} ms aims for {low:g}, "
            f"but frame {frames - 1} has {position:.4f}",
        )


def tread_speeds(key: Json) -> tuple[float, float]:
    """Left and right, in mm/s."""
    radius, speed = key["radius_mm"], whole(key["speed"])
    if radius in ("TURN_IN_PLACE", "POINT_TURN", 0):
        rim = HALF_TRACK_MM * math.radians(clamp(speed, -300, 300))
        return -rim, rim
    middle = clamp(speed, -220, 220)
    if radius in ("STRAIGHT", 32767, -32768):
        return middle, middle
    bend = HALF_TRACK_MM / int(float(radius))
    return middle * (1 - bend), middle * (1 + bend)


def drives(keys: list[Json]) -> Iterator[tuple[int, int, tuple[float, float]]]:
    """When each drive starts and stops, and its tread speeds."""
    body = track(keys, "BodyMotion")
    turns = [start(key) for key in track(keys, "TurnToRecordedHeading")]
    for index, key in enumerate(body):
        stop = end(key)
        for following in body[index + 1 : index + 2]:
            if stop > start(key) and start(following) - stop < CARRY_MS:
                stop = start(following)
        yield start(key), min([stop, *(at for at in turns if at >= start(key))]), tread_speeds(key)


def check_body(keys: list[Json], trace: list[Json], verdict: Verdict) -> None:
    stretches = list(drives(keys))
    wanted = [[0.0, 0.0] for _ in trace]
    for begin, stop, speeds in stretches:
        for frame in range(begin // FRAME_MS, min(frames_until(stop), len(trace))):
            span_ms = min(stop, (frame + 1) * FRAME_MS) - max(begin, frame * FRAME_MS)
            for side in (0, 1):
                wanted[frame][side] += speeds[side] * span_ms / 1000
    # What the trace does beyond the drives, in mm for each frame. Only a turn may add anything.
    extra = [
        (line["drive"]["left"] * FRAME_MS - left, line["drive"]["right"] * FRAME_MS - right)
        for line, (left, right) in zip(trace, wanted, strict=True)
    ]

    def keyed_turn(time_ms: int) -> float:
        mm = sum((r - l_) * (clamp(time_ms, a, b) - a) / 1000 for a, b, (l_, r) in stretches)
        return math.degrees(mm / (2 * HALF_TRACK_MM))

    turns = track(keys, "TurnToRecordedHeading")
    starts = [*(begin for begin, _, _ in stretches), *map(start, turns)]
    turned = [0.0] * len(trace)

    def heading(time_ms: int) -> float:
        return keyed_turn(time_ms) + sum(turned[: frames_until(time_ms)])

    for key in turns:
        stop = min([len(trace) * FRAME_MS, *(at for at in starts if at > start(key))])
        records = [at for at in map(start, track(keys, "RecordHeading")) if at <= start(key)]
        goal = heading(max(records, default=0)) + key["offset_deg"]
        to_go = abs(math.remainder(goal - heading(start(key)), 360))
        for frame in range(start(key) // FRAME_MS, frames_until(stop)):
            left, right = extra[frame]
            turned[frame] += math.degrees((right - left) / (2 * HALF_TRACK_MM))
            extra[frame] = ((left + right) / 2, (left + right) / 2)
        check_turn(key, to_go, stop, math.remainder(goal - heading(stop), 360), turned, verdict)

    verdict.counts["drive keys checked"] += len(stretches)
    errors = [0.0, 0.0]
    for frame, (left, right) in enumerate(extra):
        errors = [errors[0] + left, errors[1] + right]
        if max(map(abs, errors)) > TRAVEL_TOLERANCE_MM:
            off = f"{errors[0]:+.3f} and {errors[1]:+.3f} mm"
            verdict.faults.append(f"after frame {frame} the treads are {off} from their keys")
            break


def check_turn(
    key: Json, to_go: float, stop: int, missed: float, turned: list[float], verdict: Verdict
) -> None:
    """Angles are in degrees; `turned` has each frame's turning."""
    label = f"the turn at {start(key)} ms"
    speed, acceleration = min(abs(key["speed_degPerSec"]), 300), abs(key["accel_degPerSec2"])
    frames = turned[start(key) // FRAME_MS : frames_until(stop)]
    fastest = max(map(abs, frames), default=0) * 1000 / FRAME_MS
    if fastest > speed + 0.01:
        verdict.faults.append(f"{label} may run at {speed} deg/s, and reaches {fastest:.2f}")
    if not key["useShortestDir"]:
        to_go = 180 * (key["numHalfRevs"] + 1.5)
    # Cruising the whole way, plus what starting and stopping lose, plus a frame.
    needed_ms = math.inf
    if speed and acceleration:
        needed_ms = 1000 * (to_go / speed + speed / acceleration) + FRAME_MS
    if to_go > key["tolerance_deg"] and needed_ms > stop - start(key):
        verdict.counts["turns left out, for want of time"] += 1
    else:
        arrived = abs(missed) <= key["tolerance_deg"]
        verdict.expect("turns checked", arrived, f"{label} ends {missed:.2f} degrees out")


def check_events(keys: list[Json], trace: list[Json], verdict: Verdict) -> None:
    wanted = [(start(key) // FRAME_MS, key["event_id"]) for key in track(keys, "Event")]
    fired = [(line["frame"], name) for line in trace for name in line["events"]]
    verdict.counts["events checked"] += len(wanted)
    if fired != wanted:
        verdict.faults.append(f"the events are {fired}, not {wanted}")


def render(bunraku: Path, file: Path) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "trace.jsonl"
        command = [str(bunraku), "render", str(file), "--out", str(out)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        if done.returncode != 0:
            raise ValueError(f"render of {file} failed: {done.stderr.strip()}")
        return out.read_bytes()


def check_file(bunraku: Path, root: Path, twin_root: Path | None, file: Path) -> Verdict:
    verdict = Verdict()
    try:
        clips = read_json(root / file)
        if len(clips) != 1:
            raise ValueError("this script takes one clip a file")
        [(name, keys)] = clips.items()
        text = render(bunraku, root / file)
        trace = [json.loads(line) for line in text.splitlines()]
        frames = frame_count(root, keys)
        verdict.expect("clips", len(trace) == frames, f"{len(trace)} frames, not {frames}")
        verdict.counts["frames"] += len(trace)
        if any((it["frame"], it["clip"]) != (index, name) for index, it in enumerate(trace)):
            verdict.faults.append("a line has the wrong number or clip")
        for joint in JOINTS:
            check_joint(joint, keys, trace, verdict)
        check_body(keys, trace, verdict)
        check_events(keys, trace, verdict)
        if twin_root:
            binary = twin_root / file.with_suffix(".bin")
            twin = binary if binary.exists() else twin_root / file
            same = render(bunraku, twin) == text
            verdict.expect(f"{twin.suffix} twins compared", same, f"{twin} gives another trace")
    except (OSError, ValueError, LookupError, StopIteration, subprocess.TimeoutExpired) as error:
        verdict.faults.append(f"cannot be checked: {error!r}")
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bunraku", type=Path, help="the program")
    parser.add_argument("root", type=Path, help="a resource root with JSON clips")
    parser.add_argument("twin", type=Path, nargs="?", help="the same root with .bin clips")
    args = parser.parse_args()
    root: Path = args.root.resolve()
    found = (file for folder in CLIP_FOLDERS for file in (root / folder).rglob("*.json"))
    files = sorted(file.relative_to(root) for file in found)
    if not files:
        parser.error(f"{root} has no JSON clips in {' or '.join(CLIP_FOLDERS)}")
    if not os.access(args.bunraku, os.X_OK):
        parser.error(f"{args.bunraku} is not a program")

    check = partial(check_file, args.bunraku.resolve(), root, args.twin)
    counts: Counter[str] = Counter()
    faults = 0
    with ProcessPoolExecutor() as pool:
        for file, verdict in zip(files, pool.map(check, files, chunksize=8), strict=True):
            counts += verdict.counts
            faults += len(verdict.faults)
            for fault in verdict.faults:
                print(f"{file}: {fault}")
    for what, count in [*sorted(counts.items()), ("faults", faults)]:
        print(f"{count:8,} {what}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
