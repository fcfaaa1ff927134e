#!/usr/bin/env python3
"""Draws clips as a contact sheet: for each, a strip of faces over its curves, lights and cues.

Usage: contact_sheet.py BUNRAKU OUT.png NAME... [--assets DIR] [--rig R]. It needs Pillow.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from PIL import Image, ImageDraw, ImageOps

FRAME_S = 0.033
FACES, FACE_SIZE = 18, (104, 54)
WIDTH = FACES * (FACE_SIZE[0] + 2)
TITLE_PX, PLOT_PX, LIGHT_PX, CUES_PX = 18, 64, 2, 16
PLOT_TOP = TITLE_PX + FACE_SIZE[1] + 2
ROW_PX = PLOT_TOP + PLOT_PX + 3 * LIGHT_PX + CUES_PX
PAPER, RULE = "#202428", "#40464c"


class Line(TypedDict):
    """What is used of a line of a trace."""

    clip: str
    joints: dict[str, float]
    drive: dict[str, float]
    lights: list[list[int]]
    events: list[str]
    sounds: list[str]


@dataclass(frozen=True)
class Curve:
    label: str
    colour: str
    values: list[float]
    # The values at the middle of the plot and at its top.
    middle: float
    top: float


def curves(trace: list[Line]) -> list[Curve]:
    head = [math.degrees(line["joints"]["head"]) for line in trace if "head" in line["joints"]]
    lift = [1000 * line["joints"]["lift"] for line in trace if "lift" in line["joints"]]
    treads = [(line["drive"]["left"], line["drive"]["right"]) for line in trace if line["drive"]]
    found = [
        Curve("forward mm/s", "#7bd88f", [500 * (right + left) for left, right in treads], 0, 160),
        Curve("turn mm/s", "#fc7ab8", [500 * (right - left) for left, right in treads], 0, 160),
        Curve("lift mm", "#5ab0f6", lift, 32, 92),
        Curve("head deg", "#ffd866", head, 0, 32),
    ]
    return [curve for curve in found if any(abs(it - curve.middle) > 0.01 for it in curve.values)]


def draw_row(trace: list[Line], faces: list[Path]) -> Image.Image:
    """Time runs across the whole width, and each face stands over its own moment."""
    row = Image.new("RGB", (WIDTH, ROW_PX), PAPER)
    pen = ImageDraw.Draw(row)
    step = WIDTH / len(trace)
    pen.text((4, 2), f"{trace[0]['clip']}  {len(trace) * FRAME_S:.2f} s", "white", font_size=13)

    for index in range(FACES):
        with Image.open(faces[int((index + 0.5) / FACES * len(faces))]) as face:
            small = ImageOps.pad(face.convert("RGB"), FACE_SIZE, Image.Resampling.LANCZOS)
        row.paste(small, (index * WIDTH // FACES + 1, TITLE_PX))

    middle, bottom = PLOT_TOP + PLOT_PX / 2, PLOT_TOP + PLOT_PX
    pen.line((0, middle, WIDTH, middle), RULE)
    for half_second in range(1, math.ceil(2 * len(trace) * FRAME_S)):
        x = half_second / 2 / FRAME_S * step
        pen.line((x, PLOT_TOP, x, bottom), RULE)
        pen.text((x + 3, bottom - 12), f"{half_second / 2} s", "grey")
    for index, curve in enumerate(curves(trace)):
        scale = PLOT_PX / 2 / (curve.top - curve.middle)
        heights = (middle - (value - curve.middle) * scale for value in curve.values)
        pen.line([((frame + 1) * step, y) for frame, y in enumerate(heights)], curve.colour, 2)
        extent = f"{curve.label}: {min(curve.values):.0f} to {max(curve.values):.0f}"
        pen.text((220 + 180 * index, 4), extent, curve.colour)

    for frame, line in enumerate(trace):
        x = frame * step
        for index, (red, green, blue) in enumerate(line["lights"][:3]):
            y = bottom + index * LIGHT_PX
            pen.rectangle((x, y, x + step, y + LIGHT_PX - 1), (red, green, blue))
        if cues := line["sounds"] + line["events"]:
            pen.text((x, ROW_PX - CUES_PX + 1), "| " + " ".join(cues), "white")
    return row


def render_row(command: list[str]) -> Image.Image:
    with tempfile.TemporaryDirectory() as scratch:
        trace, faces = Path(scratch, "trace.jsonl"), Path(scratch, "faces")
        for out in (str(trace), f"{faces}/"):
            done = subprocess.run([*command, "--out", out], capture_output=True, check=False)
            if done.returncode:
                sys.exit(done.stderr.decode(errors="replace").strip())
        lines: list[Line] = [json.loads(line) for line in trace.read_text().splitlines()]
        return draw_row(lines, sorted(faces.glob("*.png")))


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws clips as a contact sheet.")
    parser.add_argument("bunraku", help="the program")
    parser.add_argument("out", type=Path, help="the picture to write")
    parser.add_argument("names", nargs="+", metavar="name", help="a clip, group or trigger")
    parser.add_argument("--assets", action="append", default=[], metavar="DIR")
    parser.add_argument("--rig", default="vector", help="it must have a screen")
    args = parser.parse_args()

    command = [args.bunraku, "render", "--no-noise", f"--rig={args.rig}"]
    command += [f"--assets={root}" for root in args.assets]
    sheet = Image.new("RGB", (WIDTH, ROW_PX * len(args.names)))
    for index, name in enumerate(args.names):
        sheet.paste(render_row([*command, name]), (0, index * ROW_PX))
    sheet.save(args.out)


if __name__ == "__main__":
    main()
