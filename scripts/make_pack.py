#!/usr/bin/env python3
"""Writes Bunraku's built-in pack: clips, groups, triggers, lights, sprites and sounds.

Usage: make_pack.py [FOLDER]

With no argument it rewrites resources/pack/. Every run gives the same files.
Times in clips are frames of 33 ms, so every key lands on the grid.
"""

from __future__ import annotations

import argparse
import io
import json
import math
import random
import shutil
import struct
import wave
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

FRAME_MS = 33
SAMPLE_RATE = 24_000

Rgb = tuple[float, float, float]
BLACK: Rgb = (0, 0, 0)
TEAL: Rgb = (0, 1, 0.7)
GREEN: Rgb = (0.1, 1, 0.1)
BLUE: Rgb = (0.1, 0.25, 1)
AMBER: Rgb = (1, 0.55, 0)
PINK: Rgb = (1, 0.25, 0.5)
RED: Rgb = (1, 0, 0)
WHITE: Rgb = (1, 1, 1)


def dim(colour: Rgb, level: float) -> Rgb:
    return (colour[0] * level, colour[1] * level, colour[2] * level)


def rgba(colour: Rgb) -> list[float]:
    return [*(round(channel, 3) for channel in colour), 0]


def unit(value: float) -> float:
    return min(1.0, max(0.0, value))


def ease(share: float) -> float:
    """From 0 to 1, slowly at both ends."""
    share = unit(share)
    return share * share * (3 - 2 * share)


# Poses


@dataclass(frozen=True)
class Pose:
    """A face in an animator's terms. The defaults are the resting face."""

    x: float = 0  # pixels to the viewer's right
    y: float = 0  # pixels down
    width: float = 1
    height: float = 1
    tilt: float = 0  # degrees anticlockwise
    lean: float = 0  # the right eye is this share taller, the left this share shorter
    lid: float = 0  # how far the upper lids are down
    frown: float = 0  # degrees; negative is sorrowful
    cheek: float = 0  # how far the lower lids are up
    smile: float = 0  # how much the lower lids arch
    roundness: float = 0.6
    light: float = 1

    def look(self, x: float, y: float = 0) -> Pose:
        """A glance. The eye on that side is nearer, and so larger."""
        return replace(self, x=self.x + x, y=self.y + y, lean=self.lean + x / 160)

    def squash(self, height: float) -> Pose:
        """Shorter and wider, or above 1 taller and narrower, like something soft."""
        width = self.width * (1 + 0.25 * (1 - height))
        return replace(self, width=width, height=self.height * height)

    def tilted(self, degrees: float) -> Pose:
        return replace(self, tilt=self.tilt + degrees)

    def toward(self, other: Pose, share: float) -> Pose:
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Pose(*(a + (b - a) * share for a, b in pairs))

    def eye(self, side: int) -> list[float]:
        """The 25 values of the left (-1) or right (1) eye."""
        values = [
            *(-8 * side, 0, 1.5, 1.15 * self.height * (1 + side * self.lean), 0),
            *[unit(self.roundness)] * 8,
            *(unit(self.lid), self.frown, 0, unit(self.cheek), 0, self.smile),
            *(1, unit(self.light), 0, self.x / 40, self.y / 40, 0),
        ]
        return [tidy(value) for value in values]


def tidy(value: float) -> float:
    value = round(value, 3)
    return int(value) if value == int(value) else value


REST = Pose()
PLEASED = Pose(y=-2, cheek=0.08, smile=0.14, roundness=0.7)
JOY = Pose(y=-1, width=1.04, cheek=0.2, smile=0.34, roundness=0.9)
BLISS = Pose(y=5, width=1.04, height=0.85, cheek=0.24, smile=0.4, roundness=1)
KEEN = Pose(y=-3, height=1.12, roundness=0.68)
ASTONISHED = Pose(width=1.04, height=1.3, roundness=0.95)
PUZZLED = Pose(x=5, y=-3, tilt=8, lean=0.2, lid=0.06, roundness=0.68)
WORRIED = Pose(width=0.94, height=1.08, lid=0.16, frown=-16, roundness=0.7)
SAD = Pose(y=14, width=0.96, height=0.8, lid=0.32, frown=-24, light=0.75)
STERN = Pose(y=2, height=0.9, lid=0.24, frown=13, roundness=0.5)
BORED = Pose(y=5, height=0.92, lid=0.45, roundness=0.5)
DROWSY = Pose(y=11, height=0.62, lid=0.38, frown=-6, light=0.8)
ASLEEP = Pose(y=24, width=1.02, height=0.09, light=0.45)
WINCE = Pose(y=5, width=1.12, height=0.32, lid=0.15, frown=22)

LIFT_DOWN = 32
HEAD_ASLEEP = -20


# Keyframes


class Clip:
    """Collects keyframes. Each method takes the frame at which its key starts."""

    def __init__(self, first: Pose = REST) -> None:
        self.keys: list[tuple[int, str, dict[str, object]]] = []
        self.free_from: dict[str, int] = {}
        self.posed_at, self.pose = 0, first
        self._face_key(0, first)

    def _key(self, kind: str, at: int, frames: int | None = None, **fields: object) -> None:
        if at < self.free_from.get(kind, 0):
            raise ValueError(f"the {kind} key at frame {at} overlaps the one before")
        self.free_from[kind] = at + (frames or 1)
        timing = {} if frames is None else {"durationTime_ms": frames * FRAME_MS}
        self.keys.append((at, kind, timing | fields))

    def _face_key(self, at: int, pose: Pose) -> None:
        self._key(
            "ProceduralFace",
            at,
            0,
            faceAngle=tidy(pose.tilt),
            faceCenterX=tidy(pose.x),
            faceCenterY=tidy(pose.y),
            faceScaleX=tidy(pose.width),
            faceScaleY=1,
            leftEye=pose.eye(-1),
            rightEye=pose.eye(1),
        )

    def face(self, at: int, frames: int, pose: Pose) -> None:
        """Holds the last pose until `at`, then moves to this one; a slow move is eased."""
        if at != self.posed_at:
            self._face_key(at, self.pose)
        if frames >= 5:
            for step in (round(frames / 4), frames - round(frames / 4)):
                self._face_key(at + step, self.pose.toward(pose, ease(step / frames)))
        self._face_key(at + frames, pose)
        self.posed_at, self.pose = at + frames, pose

    def snap(self, at: int, pose: Pose) -> None:
        """Six frames: gathers itself, shoots past the pose, and settles on it."""
        start = self.pose
        self.face(at, 2, start.toward(pose, 0.2).squash(0.7))
        self.face(at + 2, 2, start.toward(pose, 1.1).squash(1.07))
        self.face(at + 4, 2, pose)

    def dart(self, at: int, pose: Pose) -> None:
        """Three frames: the eyes flick to a new place, dipping on the way."""
        self.face(at, 1, self.pose.toward(pose, 0.55).squash(0.82))
        self.face(at + 1, 2, pose)

    def blink(self, at: int, pose: Pose) -> None:
        """Seven frames: a blink that hides a change of pose."""
        self.face(at, 2, self.pose.toward(pose, 0.5).look(0, 4).squash(0.08))
        self.face(at + 2, 3, pose.squash(1.05))
        self.face(at + 5, 2, pose)
        self.sound(at + 1, "blink")

    def head(self, at: int, *moves: tuple[int, int]) -> None:
        """One move after another, each as (frames, degrees up)."""
        for frames, degrees in moves:
            self._key("HeadAngle", at, frames, angle_deg=degrees, angleVariability_deg=0)
            at += frames

    def lift(self, at: int, *moves: tuple[int, int]) -> None:
        """One move after another, each as (frames, millimetres high)."""
        for frames, height in moves:
            self._key("LiftHeight", at, frames, height_mm=height, heightVariability_mm=0)
            at += frames

    def drive(self, at: int, *moves: tuple[int, int], radius: int | str = "STRAIGHT") -> None:
        """One move after another, each as (frames, mm/s forward)."""
        for frames, speed in moves:
            self._key("BodyMotion", at, frames, radius_mm=radius, speed=speed)
            at += frames

    def spin(self, at: int, *moves: tuple[int, int]) -> None:
        """As `drive`, in degrees a second. Positive turns toward the viewer's right."""
        self.drive(at, *moves, radius="TURN_IN_PLACE")

    def record_heading(self, at: int) -> None:
        self._key("RecordHeading", at)

    def turn_back(self, at: int, frames: int) -> None:
        self._key(
            "TurnToRecordedHeading",
            at,
            frames,
            offset_deg=0,
            speed_degPerSec=150,
            accel_degPerSec2=1000,
            decel_degPerSec2=1000,
            tolerance_deg=2,
            numHalfRevs=0,
            useShortestDir=True,
        )

    def lights(self, at: int, frames: int, front: Rgb, middle: Rgb, back: Rgb) -> None:
        colours = {"Front": rgba(front), "Middle": rgba(middle), "Back": rgba(back)}
        self._key("BackpackLights", at, frames, **colours)

    def glow(self, at: int, frames: int, colour: Rgb) -> None:
        """All three lights swell and fade to black."""
        step = frames // 5
        for index, level in enumerate((0.4, 1, 0.6, 0.25, 0)):
            self.lights(at + index * step, step, *[dim(colour, level)] * 3)

    def sound(self, at: int, name: str, volume: float = 1) -> None:
        if name not in SOUNDS:
            raise ValueError(f"there is no sound named {name}")
        group = {"eventIds": [name], "volumes": [volume], "probabilities": [1]}
        self._key("RobotAudio", at, eventGroups=[group])

    def event(self, at: int, name: str) -> None:
        self._key("Event", at, event_id=name)

    def sequence(self, at: int, name: str) -> None:
        self._key("FaceAnimation", at, animName=name)

    def sprite(self, at: int, name: str, x: int, y: int) -> None:
        self._key(
            "SpriteBox",
            at,
            spriteBoxName="SpriteBox_1",
            layer="Layer_6",
            assetName=name,
            renderMethod="EyeColor",
            spriteSeqEndType="Hold",
            xPos=x,
            yPos=y,
            width=QUESTION_SIZE[0],
            height=QUESTION_SIZE[1],
            alpha=100,
        )

    def to_json(self, name: str) -> str:
        keys = [
            {"Name": f"{kind}KeyFrame", "triggerTime_ms": at * FRAME_MS} | fields
            for at, kind, fields in sorted(self.keys, key=lambda key: key[:2])
        ]
        return f'{{"{name}": {one_a_line(keys)}}}\n'


def one_a_line(items: Sequence[object]) -> str:
    return "[\n" + ",\n".join(f"  {json.dumps(item)}" for item in items) + "\n]"


# Clips. The eyes move a frame or two before the head, and the head before the body.


def greet_01() -> Clip:
    """Notices someone, lights up, and waves the lift."""
    c = Clip()
    c.snap(1, KEEN.look(0, -5))
    c.head(2, (3, -4), (5, 23), (4, 18))
    c.sound(4, "hello")
    c.snap(13, JOY.tilted(5))
    c.lift(14, (5, 82), (4, 58), (4, 84), (4, 58), (4, 78), (8, LIFT_DOWN))
    c.glow(14, 25, TEAL)
    c.event(19, "WAVE")
    c.sound(20, "trill", 0.8)
    c.face(20, 7, JOY.tilted(-5))
    c.face(27, 7, JOY.tilted(3))
    c.blink(40, PLEASED)
    c.head(42, (9, -2), (5, 0))
    c.face(49, 8, REST)
    return c


def greet_02() -> Clip:
    """A double take, a scoot forward and two quick waves."""
    c = Clip()
    c.dart(1, REST.look(-14, 2))
    c.dart(9, REST.look(3, -2))
    c.snap(13, ASTONISHED)
    c.sound(14, "query", 0.7)
    c.head(14, (4, 16), (4, 12))
    c.drive(19, (3, -40), (7, 70), (2, 30))
    c.snap(23, JOY)
    c.sound(25, "hello")
    c.lift(25, (4, 72), (3, 50), (3, 72), (6, LIFT_DOWN))
    c.glow(25, 20, GREEN)
    c.event(29, "WAVE")
    c.face(30, 3, JOY.look(0, -5))
    c.face(33, 4, JOY)
    c.drive(42, (12, -36))
    c.blink(44, REST)
    c.head(46, (8, -1), (3, 0))
    return c


def happy_01() -> Clip:
    """Crouches, springs up and wriggles."""
    c = Clip()
    c.face(0, 5, PLEASED.look(0, 9).squash(0.6))
    c.head(1, (5, -8), (4, 22), (4, 14))
    c.face(5, 3, JOY.look(0, -8).squash(1.12))
    c.sound(6, "trill")
    c.lift(6, (4, 60), (4, 40), (4, 56), (7, LIFT_DOWN))
    c.glow(6, 30, AMBER)
    c.face(8, 3, JOY)
    for at, side in ((12, 1), (16, -1), (21, 1), (26, -1)):
        c.face(at, 4, JOY.look(6 * side).tilted(6 * side))
    c.spin(14, (3, 140), (5, -150), (5, 150), (3, -140))
    c.sound(22, "giggle", 0.8)
    c.face(30, 5, JOY)
    c.blink(39, PLEASED)
    c.head(40, (8, -2), (4, 0))
    c.face(47, 7, REST)
    return c


def sad_01() -> Clip:
    """Draws a breath, sinks, steals a look up, and stays down."""
    c = Clip()
    c.face(0, 8, WORRIED.look(0, -4))
    c.head(2, (8, 6))
    c.face(13, 18, SAD)
    c.sound(14, "sigh")
    c.head(16, (22, -20), (6, -18))
    c.lift(16, (12, LIFT_DOWN))
    c.glow(16, 45, dim(BLUE, 0.6))
    c.drive(22, (16, -18))
    c.dart(45, SAD.toward(WORRIED, 0.4).look(-6, -3))
    c.face(57, 5, SAD.look(0, 5).squash(0.3))
    c.face(62, 10, SAD)
    return c


def curious_01() -> Clip:
    """Spots something, turns to it, leans in and wonders."""
    c = Clip()
    c.dart(1, KEEN.look(17, 0))
    c.sound(1, "dart")
    c.spin(5, (6, 80), (2, 30))
    c.face(7, 6, KEEN.look(4, 0))
    c.head(7, (3, -3), (6, 13), (4, 10))
    c.snap(16, replace(PUZZLED, x=-12, width=0.9))
    c.sound(18, "query")
    c.drive(18, (9, 35))
    for at, y in ((19, 22), (22, 6), (25, 10), (42, 10)):
        c.sprite(at, "question", 154, y)
    c.sprite(43, "clear_sprite_box", 154, 10)
    c.face(31, 6, replace(PUZZLED, x=-14, width=0.9, tilt=-6, lean=-0.16))
    c.head(33, (6, 15))
    c.blink(43, REST.look(-6))
    c.drive(45, (9, -35))
    c.head(46, (9, 0))
    c.spin(54, (9, -60))
    c.face(56, 7, REST)
    return c


def surprised_01() -> Clip:
    """Flinches, jumps back wide-eyed, and needs two blinks to recover."""
    c = Clip()
    c.face(0, 2, REST.look(0, 5).squash(0.45))
    c.face(2, 2, ASTONISHED.squash(1.1))
    c.face(4, 4, ASTONISHED)
    c.sound(2, "gasp")
    c.head(1, (2, -5), (3, 26), (5, 19))
    c.lift(3, (3, 70), (5, 60))
    c.drive(3, (4, -130), (3, -45))
    c.glow(3, 15, WHITE)
    c.blink(22, ASTONISHED.toward(REST, 0.4))
    c.blink(30, KEEN)
    c.lift(31, (12, LIFT_DOWN))
    c.head(33, (11, -2), (4, 0))
    c.drive(36, (15, 44))
    c.face(42, 8, REST)
    return c


def yes_01() -> Clip:
    """A nod of ten degrees, and a smaller echo."""
    c = Clip()
    c.head(0, (4, 0), (5, -10), (5, 0), (4, -7), (6, 0))
    c.face(0, 2, PLEASED.look(0, -4).squash(1.05))
    c.face(2, 5, PLEASED.look(0, 11).squash(0.68))
    c.sound(4, "agree")
    c.face(7, 5, PLEASED.look(0, -3))
    c.face(12, 4, PLEASED.look(0, 8).squash(0.8))
    c.face(16, 5, PLEASED)
    c.face(22, 6, REST)
    return c


def no_01() -> Clip:
    """Frowns and shakes its whole body, less each time."""
    c = Clip()
    c.face(0, 3, STERN.look(-4))
    c.head(1, (5, -5))
    for at, x in ((3, 15), (7, -15), (13, 11), (19, -6)):
        c.face(at, 4, STERN.look(x))
    c.spin(5, (4, 105), (6, -140), (6, 110), (4, -60))
    c.sound(5, "refuse")
    c.face(23, 3, STERN)
    c.blink(29, REST)
    c.head(30, (7, 0))
    return c


def dance_01() -> Clip:
    """Eight beats of swaying and pumping, a swoop, and back to where it faced."""
    beat, start = 12, 10
    c = Clip()
    c.record_heading(0)
    c.snap(1, PLEASED)
    c.head(2, (3, -4), (5, 14))
    palette = (PINK, AMBER, TEAL, BLUE)
    for count in range(8):
        at, side = start + count * beat, 1 if count % 2 == 0 else -1
        pose = (PLEASED if count < 4 else JOY).look(10 * side).tilted(7 * side)
        c.event(at, "BEAT")
        c.sound(at, "beat_low" if side > 0 else "beat_high")
        c.face(at - 2, 3, pose.look(0, 8).squash(0.72))
        c.face(at + 1, 6, pose.look(0, -5).squash(1.05))
        c.head(at, (4, -4), (8, 14 if count < 4 else 22))
        c.lights(at, beat, *(palette[(count + light) % 4] for light in range(3)))
        if count < 4:
            c.spin(at, (8, side * (70 if count == 0 else 140)))
        else:
            c.drive(at, (8, side * 70), radius=side * 60)
            c.lift(at, (4, 40), (8, 76))
    end = start + 8 * beat
    c.snap(end - 2, BLISS)
    c.sound(end, "trill")
    c.head(end, (5, 30), (4, 26))
    c.lift(end, (5, 92))
    c.glow(end, 20, WHITE)
    c.turn_back(end + 2, 36)
    c.lift(end + 18, (12, LIFT_DOWN))
    c.blink(end + 22, PLEASED)
    c.head(end + 24, (10, -2), (4, 0))
    c.face(end + 31, 7, REST)
    return c


def idle_01() -> Clip:
    """Looks one way, then the other."""
    c = Clip()
    c.dart(4, REST.look(-13, 2))
    c.head(7, (8, -3))
    c.dart(26, REST.look(11, -3))
    c.head(28, (9, 4))
    c.blink(48, REST)
    c.head(50, (9, 0))
    return c


def idle_02() -> Clip:
    """Glances up at a passing thought."""
    c = Clip()
    c.dart(3, KEEN.look(7, -6))
    c.head(5, (9, 9), (5, 8))
    c.face(18, 10, KEEN.look(9, -6).tilted(3))
    c.sound(20, "hum", 0.5)
    c.blink(38, REST)
    c.head(40, (11, -1), (4, 0))
    return c


def idle_03() -> Clip:
    """Cannot keep still."""
    c = Clip()
    c.dart(1, KEEN.look(14))
    c.spin(3, (4, 90))
    c.head(3, (4, 8))
    c.dart(11, KEEN.look(-14))
    c.spin(13, (8, -90))
    c.snap(23, PLEASED)
    c.spin(25, (4, 90))
    c.lift(25, (3, 44), (3, LIFT_DOWN), (3, 42), (4, LIFT_DOWN))
    c.sound(25, "giggle", 0.5)
    c.head(33, (7, 0))
    c.face(36, 6, REST)
    return c


def bored_01() -> Clip:
    """Drums the lift, rolls its eyes and sighs."""
    c = Clip()
    c.face(0, 12, BORED)
    c.head(4, (14, -7))
    c.dart(17, BORED.look(-13, 3))
    for at in (20, 28, 36):
        c.lift(at, (4, 41), (2, LIFT_DOWN))
        c.sound(at + 6, "tap", 0.5)
    c.face(44, 6, BORED.look(-7, -15))
    c.face(50, 5, BORED.look(8, -15))
    c.head(46, (11, 12), (16, -10))
    c.face(55, 12, BORED.look(11, 6).squash(0.8))
    c.sound(56, "sigh", 0.6)
    c.blink(80, REST)
    c.head(82, (11, 0))
    return c


def sleep_in_01() -> Clip:
    """Nods off, catches itself, and gives in."""
    c = Clip()
    c.face(0, 16, DROWSY)
    c.head(4, (22, -11))
    c.face(18, 9, DROWSY.toward(ASLEEP, 0.8))
    c.face(29, 3, REST.toward(DROWSY, 0.2))
    c.head(30, (3, 4), (5, 1))
    c.sound(30, "query", 0.35)
    c.face(39, 16, DROWSY)
    c.sound(45, "yawn")
    c.head(45, (36, HEAD_ASLEEP))
    c.lift(45, (20, LIFT_DOWN))
    c.face(58, 22, ASLEEP)
    return c


def sleep_loop_01() -> Clip:
    """One slow breath, ending as it starts."""
    c = Clip(ASLEEP)
    c.face(0, 40, replace(ASLEEP, y=20, width=0.98, height=0.13, light=0.62))
    c.head(0, (3, HEAD_ASLEEP), (40, HEAD_ASLEEP + 4), (50, HEAD_ASLEEP))
    c.sound(10, "snore", 0.6)
    c.glow(5, 85, dim(BLUE, 0.3))
    c.face(44, 48, ASLEEP)
    return c


def wake_01() -> Clip:
    """Peeks with one eye, stretches, and shakes off the sleep."""
    c = Clip(ASLEEP)
    c.face(3, 8, replace(DROWSY, y=17, height=0.4, lean=0.7))
    c.head(6, (9, -15))
    c.face(17, 4, ASLEEP)
    c.face(23, 12, replace(WINCE, y=-8, frown=8))
    c.head(24, (15, 27))
    c.lift(25, (15, 80))
    c.sound(24, "wake")
    c.snap(42, KEEN)
    c.head(44, (7, -4), (5, 0))
    c.lift(44, (8, LIFT_DOWN))
    c.glow(44, 20, TEAL)
    c.spin(50, (2, 120), (4, -120), (2, 120))
    c.blink(56, REST)
    return c


def touched_01() -> Clip:
    """Starts, then melts into the hand."""
    c = Clip()
    c.snap(0, KEEN.look(0, -5))
    c.head(2, (4, 7))
    c.face(9, 9, BLISS)
    c.head(11, (13, 21), (12, 16), (12, 21))
    c.sound(11, "purr")
    c.glow(11, 45, PINK)
    c.sequence(14, "hearts")
    c.face(18, 12, BLISS.look(4, 4).tilted(4))
    c.spin(20, (7, 25), (14, -25), (7, 25))
    c.face(30, 14, BLISS.look(-4, 4).tilted(-4))
    c.face(48, 8, PLEASED)
    c.head(51, (13, 0))
    c.face(58, 7, REST)
    return c


def picked_up_01() -> Clip:
    """Gasps and looks for the floor. The treads stay still, for the fingers' sake."""
    c = Clip()
    c.snap(0, ASTONISHED)
    c.sound(2, "whee")
    c.head(2, (4, 15))
    c.glow(2, 20, AMBER)
    c.dart(12, WORRIED.look(-12, 10))
    c.head(14, (7, -19), (3, -16))
    c.dart(25, WORRIED.look(12, 10))
    c.blink(37, KEEN)
    c.head(39, (7, 4), (5, 0))
    c.face(46, 6, REST)
    return c


def put_down_01() -> Clip:
    """Lands with a bump, bounces, and checks where it is."""
    c = Clip()
    c.face(0, 2, WINCE.look(0, 12))
    c.sound(1, "tap")
    c.head(1, (3, -12), (5, 7), (4, -2), (3, 0))
    c.face(3, 4, KEEN.look(0, -4))
    c.face(7, 4, REST)
    c.dart(15, REST.look(-13))
    c.dart(23, REST.look(13))
    c.blink(31, PLEASED)
    c.sound(35, "agree", 0.7)
    c.face(42, 6, REST)
    return c


def cliff_01() -> Clip:
    """Backs away at once, peers at the edge, and shudders."""
    c = Clip()
    c.drive(0, (10, -130), (6, -60), (4, -25))
    c.face(0, 2, ASTONISHED.look(0, 3))
    c.sound(0, "alarm")
    c.head(1, (3, 14), (4, 10))
    c.lift(1, (4, 58))
    for at in (0, 6, 12):
        c.lights(at, 3, RED, RED, RED)
        c.lights(at + 3, 3, BLACK, BLACK, BLACK)
    c.dart(14, WORRIED.look(0, 11))
    c.head(16, (8, -21), (3, -18))
    c.lift(16, (9, LIFT_DOWN))
    for at, x in ((30, 3), (32, -3), (34, 2), (36, 0)):
        c.face(at, 2, WORRIED.look(x, 11))
    c.blink(43, REST)
    c.head(45, (9, 2), (4, 0))
    return c


# Each trigger's clips. A clip is for the default mood unless MOODS names another.
TRIGGERS: dict[str, list[Callable[[], Clip]]] = {
    "greet": [greet_01, greet_02],
    "happy": [happy_01],
    "sad": [sad_01],
    "curious": [curious_01],
    "surprised": [surprised_01],
    "yes": [yes_01],
    "no": [no_01],
    "dance": [dance_01],
    "idle": [idle_01, idle_02, idle_03],
    "bored": [bored_01],
    "sleep_in": [sleep_in_01],
    "sleep_loop": [sleep_loop_01],
    "wake": [wake_01],
    "touched": [touched_01],
    "picked_up": [picked_up_01],
    "put_down": [put_down_01],
    "cliff": [cliff_01],
}
MOODS = {"idle_03": "HighStim"}


# Light patterns


def pattern(colour: Rgb, phases_ms: tuple[int, int, int, int], stagger_ms: int = 0) -> str:
    """The phases are rising, on, falling and off. A stagger runs from the back to the front."""
    names = ("transitionOnPeriod_ms", "onPeriod_ms", "transitionOffPeriod_ms", "offPeriod_ms")
    fields = {
        "onColors": [rgba(colour)] * 3,
        "offColors": [rgba(BLACK)] * 3,
        **{name: [phase] * 3 for name, phase in zip(names, phases_ms, strict=True)},
        "offset": [2 * stagger_ms, stagger_ms, 0],
    }
    lines = (f'  "{name}": {json.dumps(value)}' for name, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


PATTERNS = {
    "listening": pattern(BLUE, (330, 330, 330, 132), stagger_ms=132),
    "charging": pattern(GREEN, (660, 990, 660, 990), stagger_ms=495),
    "alert": pattern(RED, (33, 165, 33, 165)),
    "off": pattern(BLACK, (0, 0, 0, 0)),
}


# Sprites

HEARTS_FRAMES = 36
QUESTION_SIZE = (24, 38)


def png(size: tuple[int, int], colour: Rgb, inside: Callable[[float, float], bool]) -> bytes:
    """A shape on black, its edges smoothed by taking four samples a pixel."""

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(f">I4s{len(body)}sI", len(body), kind, body, zlib.crc32(kind + body))

    samples = [(dx, dy) for dx in (0.25, 0.75) for dy in (0.25, 0.75)]
    rows = bytearray()
    for y in range(size[1]):
        rows.append(0)
        rows.extend(sum(inside(x + dx, y + dy) for dx, dy in samples) for x in range(size[0]))
    palette = bytes(round(255 * c) for level in range(5) for c in dim(colour, level / 4))
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, 3, 0, 0, 0))
        + chunk(b"PLTE", palette)
        + chunk(b"IDAT", zlib.compress(rows, 9))
        + chunk(b"IEND", b"")
    )


def hearts(frame: int) -> bytes:
    """Three hearts that swell, drift up and shrink away, one after another."""
    shapes = []
    for x, y, size, first in ((17, 44, 13, 0), (167, 40, 12, 6), (92, 26, 11, 12)):
        age = (frame - first + 1) / 25
        if 0 < age < 1:
            swell = ease(age / 0.25) * ease((1 - age) / 0.3)
            shapes.append((x + 2 * math.sin(7 * age), y - (y - 10) * age, size * swell))

    def heart(x: float, y: float) -> bool:
        return (x * x + y * y - 1) ** 3 + x * x * y**3 <= 0

    return png(
        (184, 96),
        PINK,
        lambda x, y: any(heart((x - cx) / size, (y - cy) / size) for cx, cy, size in shapes),
    )


def question_mark() -> bytes:
    hook = [math.radians(degrees) for degrees in range(-170, 71, 10)]
    stroke = [(12 + 7.5 * math.cos(angle), 11 + 7.5 * math.sin(angle)) for angle in hook]
    stroke += [(13.4, 18.7), (12.5, 19.6), (12, 21), (12, 22.5), (12, 24), (12, 33)]
    return png(QUESTION_SIZE, WHITE, lambda x, y: any(math.dist((x, y), p) < 3 for p in stroke))


# Sounds

Samples = list[float]


def faded(samples: Samples, attack: float, release: float) -> Samples:
    """Starts and ends in silence, so that nothing clicks. Times are in seconds."""
    last = len(samples) - 1
    return [
        sample * ease(i / SAMPLE_RATE / attack) * ease((last - i) / SAMPLE_RATE / release)
        for i, sample in enumerate(samples)
    ]


def chirp(seconds: float, *pitches: float, warble: float = 0, rate: float = 24) -> Samples:
    """A soft whistle that glides through pitches in Hz, warbling by a share of its pitch."""
    count = round(seconds * SAMPLE_RATE)
    samples, phase = [], 0.0
    for i in range(count):
        index, share = divmod(i / count * (len(pitches) - 1), 1)
        start, end = pitches[int(index)], pitches[int(index) + 1]
        pitch = start * (end / start) ** ease(share)
        pitch *= 1 + warble * math.sin(math.tau * rate * i / SAMPLE_RATE)
        phase += math.tau * pitch / SAMPLE_RATE
        samples.append(math.sin(phase) + 0.25 * math.sin(2 * phase) + 0.08 * math.sin(3 * phase))
    return faded(samples, min(0.012, seconds / 4), seconds / 2)


def notes(seconds: float, *pitches: float) -> Samples:
    """Short notes, each scooping up to its pitch."""
    return [sample for pitch in pitches for sample in chirp(seconds, 0.88 * pitch, pitch, pitch)]


def pause(seconds: float) -> Samples:
    return [0.0] * round(seconds * SAMPLE_RATE)


def brown_noise(seconds: float) -> Samples:
    generator = random.Random(1)
    samples, level = [], 0.0
    for _ in range(round(seconds * SAMPLE_RATE)):
        # The leak keeps the walk from wandering away from zero.
        level = 0.98 * level + generator.random() - 0.5
        samples.append(level)
    return faded(samples, 0.01, 0.06)


# Each sound's peak, as a share of full scale, and its shape.
SOUNDS: dict[str, tuple[float, Samples]] = {
    "agree": (0.35, notes(0.09, 659) + pause(0.03) + notes(0.15, 988)),
    "alarm": (0.45, (chirp(0.11, 1568, 1175) + pause(0.02)) * 3),
    "beat_high": (0.35, notes(0.07, 784) + pause(0.128) + notes(0.07, 1047)),
    "beat_low": (0.45, chirp(0.16, 392, 196, 196)),
    "blink": (0.04, chirp(0.05, 1500, 950)),
    "dart": (0.025, chirp(0.035, 1250, 1650)),
    "gasp": (0.45, chirp(0.2, 494, 1568, 1760)),
    "giggle": (0.3, notes(0.065, 1319, 1175, 1319, 1047, 1175)),
    "glitch": (0.35, brown_noise(0.46)),
    "hello": (0.4, chirp(0.13, 587, 880) + pause(0.03) + chirp(0.26, 784, 1319, 1175)),
    "hum": (0.25, chirp(0.3, 440, 415, 523, warble=0.008, rate=8)),
    "purr": (0.3, chirp(0.9, 262, 330, 294, 247, warble=0.09, rate=27)),
    "query": (0.35, chirp(0.3, 659, 587, 1109)),
    "refuse": (0.38, chirp(0.15, 415, 392) + pause(0.05) + chirp(0.22, 330, 277)),
    "sigh": (0.3, chirp(0.75, 622, 659, 440, 311, warble=0.015, rate=7)),
    "snore": (0.15, chirp(0.8, 147, 196, 175, warble=0.12, rate=19)),
    "squint": (0.03, chirp(0.09, 900, 700, 760)),
    "tap": (0.35, chirp(0.07, 330, 131)),
    "trill": (0.35, notes(0.06, 784, 988, 1175) + chirp(0.26, 1568, 1661, warble=0.05)),
    "wake": (0.35, chirp(0.55, 262, 330, 659, warble=0.015) + notes(0.09, 784, 1047)),
    "whee": (0.38, chirp(0.42, 523, 1245, 1397, warble=0.035, rate=15)),
    "yawn": (0.28, chirp(0.85, 330, 554, 415, 220, warble=0.01, rate=6)),
}


def wav(peak: float, samples: Samples) -> bytes:
    gain = 32767 * peak / max(map(abs, samples))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(2)
        writer.setframerate(SAMPLE_RATE)
        writer.writeframes(struct.pack(f"{len(samples)}h", *(round(gain * s) for s in samples)))
    return file.getvalue()


# The pack


def trigger_map(targets: dict[str, str]) -> str:
    entries = [{"CladEvent": trigger, "AnimName": name} for trigger, name in targets.items()]
    return one_a_line(entries) + "\n"


def files() -> Iterator[tuple[str, str | bytes]]:
    """Every file's path in the pack, and its content."""
    for trigger, makers in TRIGGERS.items():
        entries = []
        for make in makers:
            name = make.__name__
            entries.append({"Name": name, "Weight": 1, "Mood": MOODS.get(name, "Default")})
            yield f"assets/animations/{name}.json", make().to_json(name)
        group = f'{{"Animations": {one_a_line(entries)}}}\n'
        yield f"assets/animationGroups/{trigger}_group.json", group

    maps = "assets/cladToFileMaps"
    yield f"{maps}/AnimationTriggerMap.json", trigger_map({t: f"{t}_group" for t in TRIGGERS})
    yield f"{maps}/BackpackAnimationTriggerMap.json", trigger_map({p: p for p in PATTERNS})
    for name, text in PATTERNS.items():
        yield f"config/engine/lights/backpackLights/{name}.json", text

    for frame in range(HEARTS_FRAMES):
        yield f"assets/sprites/spriteSequences/hearts/hearts_{frame:02}.png", hearts(frame)
    yield "assets/sprites/independentSprites/question.png", question_mark()
    for name, (peak, samples) in SOUNDS.items():
        yield f"sounds/{name}.wav", wav(peak, samples)


def main() -> None:
    built_in = Path(__file__).resolve().parent.parent / "resources" / "pack"
    parser = argparse.ArgumentParser(description="Writes Bunraku's built-in pack.")
    parser.add_argument("folder", nargs="?", type=Path, default=built_in)
    folder: Path = parser.parse_args().folder

    contents = dict(files())
    # Only the built-in pack is wholly ours to empty.
    if folder == built_in and folder.exists():
        shutil.rmtree(folder)
    for name, content in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    print(f"wrote {len(contents)} files to {folder}")


if __name__ == "__main__":
    main()
