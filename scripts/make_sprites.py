#!/usr/bin/env python3
"""Writes the built-in pack's sprites.

Usage: make_sprites.py [FOLDER]

With no argument it writes to resources/pack/sprites/. Every run gives the same files.
"""

import argparse
import math
import struct
import zlib
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

BUILT_IN = Path(__file__).resolve().parent.parent / "resources" / "pack" / "sprites"
SCREEN = (184, 96)

Rgb = tuple[float, float, float]
Point = tuple[float, float]
# Whether a point, in pixels with y down, is inside.
Shape = Callable[[float, float], bool]

PINK: Rgb = (1, 0.25, 0.5)
GOLD: Rgb = (1, 0.85, 0.3)
WATER: Rgb = (0.35, 0.65, 1)
WHITE: Rgb = (1, 1, 1)


def png(size: tuple[int, int], colour: Rgb, *shapes: Shape) -> bytes:
    """Shapes on black, their edges smoothed by taking four samples a pixel."""

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(f">I4s{len(body)}sI", len(body), kind, body, zlib.crc32(kind + body))

    def cover(x: int, y: int) -> int:
        samples = ((x + dx, y + dy) for dx in (0.25, 0.75) for dy in (0.25, 0.75))
        return sum(any(shape(*sample) for shape in shapes) for sample in samples)

    rows = bytearray()
    for y in range(size[1]):
        rows.append(0)
        rows.extend(cover(x, y) for x in range(size[0]))
    palette = bytes(round(255 * channel * level / 4) for level in range(5) for channel in colour)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, 3, 0, 0, 0))
        + chunk(b"PLTE", palette)
        + chunk(b"IDAT", zlib.compress(rows, 9))
        + chunk(b"IEND", b"")
    )


def disc(centre: Point, radius: float) -> Shape:
    return lambda x, y: math.dist((x, y), centre) < radius


def stroke(radius: float, *points: Point) -> Shape:
    """A round pen drawn through the points."""
    dabs = [
        (ax + (bx - ax) * step / 20, ay + (by - ay) * step / 20)
        for (ax, ay), (bx, by) in pairwise(points)
        for step in range(21)
    ]
    return lambda x, y: any(math.dist((x, y), dab) < radius for dab in dabs)


def heart(centre: Point, size: float) -> Shape:
    def inside(x: float, y: float) -> bool:
        x, y = (x - centre[0]) / size, (y - centre[1]) / size
        return (x * x + y * y - 1) ** 3 + x * x * y**3 <= 0

    return inside


def star(centre: Point, size: float) -> Shape:
    """Four points, with hollow sides."""
    return lambda x, y: (
        math.pow(abs(x - centre[0]) / size, 0.6) + math.pow(abs(y - centre[1]) / size, 0.6) < 1
    )


def swell(age: float) -> float:
    """Grows from nothing, holds, and shrinks away, as `age` goes from 0 to 1."""
    share = min(1.0, max(0.0, min(age, 1 - age) / 0.28))
    return share * share * (3 - 2 * share)


def hearts(frame: int) -> bytes:
    """Three hearts that drift up, one after another."""
    shapes = []
    for x, y, size, first in ((17, 44, 13, 0), (167, 40, 12, 6), (92, 26, 11, 12)):
        age = (frame - first + 1) / 25
        if 0 < age < 1:
            shapes.append(heart((x + 2 * math.sin(7 * age), y - (y - 10) * age), size * swell(age)))
    return png(SCREEN, PINK, *shapes)


def sparkles(frame: int) -> bytes:
    """Stars that twinkle around the eyes."""
    stars = ((14, 16, 14, 0), (170, 76, 13, 2), (168, 14, 11, 4), (16, 80, 10, 6), (92, 12, 9, 7))
    sizes = (((x, y), size * swell((frame - first + 1) / 10)) for x, y, size, first in stars)
    return png(SCREEN, GOLD, *(star(centre, size) for centre, size in sizes if size > 0))


def dots(frame: int) -> bytes:
    """Three dots that hop in turn. The last frame leads back to the first."""
    hops = (swell((frame - 5 * index) / 14) for index in range(3))
    shapes = (disc((10 + 18 * index, 12 - 6 * hop), 3.5 + hop) for index, hop in enumerate(hops))
    return png((56, 18), WHITE, *shapes)


def pictures() -> dict[str, bytes]:
    turns = (math.radians(degrees) for degrees in range(-170, 71, 20))
    hook = [(12 + 7.5 * math.cos(angle), 11 + 7.5 * math.sin(angle)) for angle in turns]
    tip = [disc((7, 13 - step), 6 - step / 2.1) for step in range(12)]
    stem = stroke(1.4, (9, 19), (9, 2), (15, 7), (14, 11))
    return {
        "question": png((24, 38), WHITE, stroke(3, *hook, (12, 21), (12, 24)), disc((12, 33), 3)),
        "exclamation": png((24, 38), GOLD, stroke(3.6, (13, 4), (12, 22)), disc((11.5, 33), 3.8)),
        "drop": png((14, 20), WATER, *tip),
        "note": png((18, 25), GOLD, disc((5.5, 19.5), 4.8), stem),
        "z": png((18, 18), WHITE, stroke(1.8, (3, 3), (15, 3), (3, 15), (15, 15))),
    }


def files() -> Iterator[tuple[str, bytes]]:
    """Every file's path and content. A folder of numbered frames is a sequence."""
    for name, picture in pictures().items():
        yield f"{name}.png", picture
    for draw, frames in ((hearts, 36), (sparkles, 16), (dots, 30)):
        for frame in range(frames):
            yield f"{draw.__name__}/{draw.__name__}_{frame:02}.png", draw(frame)


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes the built-in pack's sprites.")
    parser.add_argument("folder", nargs="?", type=Path, default=BUILT_IN)
    folder: Path = parser.parse_args().folder
    contents = dict(files())
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    print(f"wrote {len(contents)} pictures to {folder}")


if __name__ == "__main__":
    main()
