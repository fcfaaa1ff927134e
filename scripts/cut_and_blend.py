#!/usr/bin/env python3
"""Makes docs/cut-and-blend.gif: the same change of clip as a cut, and as a blend.

Usage: cut_and_blend.py BUNRAKU OUT.gif. It needs Pillow.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

CLIPS = ["sad_01", "surprised_01", "sleep_in_01", "greet_01"]
SIDES = {"cut": "0", "blend": "0.15"}
CAPTION_PX = 16


def render(bunraku: str, blend: str, folder: Path) -> list[Image.Image]:
    command = [bunraku, "render", *CLIPS, "--blend", blend, "--no-noise", "--out", f"{folder}/"]
    subprocess.run(command, check=True)
    return [Image.open(path).convert("RGB") for path in sorted(folder.glob("*.png"))]


def side_by_side(faces: tuple[Image.Image, ...]) -> Image.Image:
    width, height = faces[0].size
    sheet = Image.new("RGB", (width * len(faces), height + CAPTION_PX))
    for index, (caption, face) in enumerate(zip(SIDES, faces, strict=True)):
        sheet.paste(face, (index * width, 0))
        centre = ((index + 0.5) * width, height + CAPTION_PX / 2)
        ImageDraw.Draw(sheet).text(centre, caption, fill="grey", anchor="mm")
    return sheet.quantize(32)


def main(bunraku: str, out: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        takes = [render(bunraku, blend, Path(scratch, name)) for name, blend in SIDES.items()]
    first, *rest = [side_by_side(faces) for faces in zip(*takes, strict=True)]
    # A GIF counts in hundredths of a second, so three frames share 100 ms.
    delays = [40 if index % 3 == 2 else 30 for index in range(len(rest) + 1)]
    first.save(out, save_all=True, append_images=rest, duration=delays, loop=0)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
