"""Just enough geometry and GLB to write small skinned models, the same on every machine."""

from __future__ import annotations

import json
import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
Json = dict[str, object]
# Two bones, and the second's share of a vertex.
Weights = tuple[int, int, float]

COMPONENTS = {"f": 5126, "H": 5123, "B": 5121}
TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
VERTICES, INDICES = 34962, 34963


def add(a: Vector, b: Vector, times: float = 1) -> Vector:
    return (a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times)


def turn(x: float = 0, y: float = 0, z: float = 0) -> Quaternion:
    """A rotation by degrees about X, then about Y, then about Z."""
    halves = [math.radians(angle) / 2 for angle in (x, y, z)]
    (sx, sy, sz), (cx, cy, cz) = map(math.sin, halves), map(math.cos, halves)
    return (
        sx * cy * cz - cx * sy * sz,
        cx * sy * cz + sx * cy * sz,
        cx * cy * sz - sx * sy * cz,
        cx * cy * cz + sx * sy * sz,
    )


@dataclass
class Surface:
    """Triangles of one colour, which is 0xRRGGBB."""

    colour: int
    positions: list[Vector] = field(default_factory=list)
    corners: list[int] = field(default_factory=list)
    weights: list[Weights] = field(default_factory=list)

    def lathe(
        self,
        profile: Sequence[tuple[float, float]],
        place: Callable[[Vector], Vector],
        weigh: Callable[[Vector], Weights] | None = None,
        sides: int = 10,
    ) -> None:
        """Turns rising (height, radius) pairs about Y, and closes both ends."""
        angles = [math.tau * side / sides for side in range(sides)]
        rings = [[(r * math.cos(a), y, r * math.sin(a)) for a in angles] for y, r in profile]
        first = len(self.positions)
        points = [place(point) for ring in rings for point in ring]
        self.positions += points
        self.weights += [weigh(point) for point in points] if weigh else []
        top = first + len(points) - sides
        for here in range(first, top):
            beside = here + 1 - (sides if (here - first) % sides == sides - 1 else 0)
            self.corners += [here, here + sides, beside, beside, here + sides, beside + sides]
        for side in range(1, sides - 1):
            self.corners += [first, first + side, first + side + 1, top, top + side + 1, top + side]


class Document:
    """A glTF document and its one buffer."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.lists: dict[str, list[Json]] = {}

    def append(self, kind: str, item: Json) -> int:
        self.lists.setdefault(kind, []).append(item)
        return len(self.lists[kind]) - 1

    def accessor(
        self,
        rows: Sequence[Sequence[float]],
        code: str = "f",
        *,
        target: int | None = None,
        bounds: bool = False,
        normalized: bool = False,
    ) -> int:
        # Steps that a float holds exactly hide the last digits of the platform's sines.
        if code == "f":
            rows = [[round(value * 2**16) / 2**16 for value in row] for row in rows]
        packed = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
        view: Json = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)}
        view |= {"target": target} if target else {}
        self.data += packed + bytes(-len(packed) % 4)
        item: Json = {"bufferView": self.append("bufferViews", view), "count": len(rows)}
        item |= {"componentType": COMPONENTS[code], "type": TYPES[len(rows[0])]}
        item |= {"normalized": True} if normalized else {}
        if bounds:
            columns = list(zip(*rows, strict=True))
            item |= {"min": list(map(min, columns)), "max": list(map(max, columns))}
        return self.append("accessors", item)

    def positions(self, points: Sequence[Vector]) -> Json:
        return {"POSITION": self.accessor(points, target=VERTICES, bounds=True)}

    def primitive(self, surface: Surface) -> Json:
        attributes = self.positions(surface.positions)
        if surface.weights:
            shares = [round(share * 255) for _, _, share in surface.weights]
            pairs = zip(surface.weights, shares, strict=True)
            bones = [(a * (share < 255), b * (share > 0), 0, 0) for (a, b, _), share in pairs]
            weights = [(255 - share, share, 0, 0) for share in shares]
            attributes["JOINTS_0"] = self.accessor(bones, "B", target=VERTICES)
            attributes["WEIGHTS_0"] = self.accessor(weights, "B", target=VERTICES, normalized=True)
        srgb = surface.colour.to_bytes(3, "big")
        linear = [round(((part / 255 + 0.055) / 1.055) ** 2.4, 4) for part in srgb]
        paint = {"baseColorFactor": [*linear, 1], "metallicFactor": 0, "roughnessFactor": 0.7}
        return {
            "attributes": attributes,
            "indices": self.accessor([(at,) for at in surface.corners], "H", target=INDICES),
            "material": self.append("materials", {"pbrMetallicRoughness": paint}),
        }

    def glb(self, top_nodes: list[int]) -> bytes:
        document: Json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": top_nodes}]}
        document |= {"buffers": [{"byteLength": len(self.data)}], **self.lists}
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
