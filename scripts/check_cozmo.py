#!/usr/bin/env python3
"""Proves the fake Cozmo with pycozmo's client, then runs all three processes against the fake.

What the driver sends is read by pycozmo's parser. It needs Python 3.11 or 3.12, for audioop.
"""

import argparse
import array
import contextlib
import importlib
import itertools
import math
import random
import re
import signal
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fake_cozmo as wire
from fake_cozmo import FakeCozmo
from harness import ANY_PORT, RATE, Anim, Process, Stage, Tally, eventually, write_wav
from PIL import Image

warnings.simplefilter("ignore", DeprecationWarning)
# Neither has type stubs.
audioop = importlib.import_module("audioop")
pycozmo = importlib.import_module("pycozmo")

DRIVE = ("play", "drive", "--forever", "--priority", "50")
TONE_HZ, TONE_PEAK = 1_000, 12_000
tally = Tally()


def holds(what: str, look: Any) -> None:
    """Passes once it is so, and fails the part if it never is."""
    eventually(what, look)
    tally.check(True, what)


def prove_the_fake() -> None:
    with contextlib.closing(FakeCozmo()) as fake:
        # Without an address, the client would call a real robot.
        client = pycozmo.Client(robot_addr=fake.address, enable_procedural_face=False)
        client.start()
        try:
            client.connect()
            holds("pycozmo shakes hands with the fake", lambda: client.serial_number == 2)
            fake.status = wire.PICKED_UP
            holds(
                "pycozmo reads its state",
                lambda: client.battery_voltage == fake.volts and client.robot_picked_up,
            )
            holds("pycozmo streams to it", lambda: client.num_audio_frames_played > 10)
            client.drive_wheels(40, 60)
            holds("pycozmo drives it", lambda: client.right_wheel_speed.mmps == 60)
            client.stop_all_motors()
            holds("pycozmo stops it", lambda: fake.wheels == (0, 0))
        finally:
            client.disconnect()
            client.stop()


def check_a_law() -> None:
    digest = 0xCBF29CE484222325
    for code in audioop.lin2alaw(array.array("h", range(-32_768, 32_768)).tobytes(), 2):
        digest = (digest ^ code ^ 0xD5) * 0x100000001B3 % 2**64
    test = Path(__file__).parents[1] / "robot/src/backend/cozmo/test.rs"
    found = re.search(r"A_LAW_DIGEST: u64 = (\w+);", test.read_text())
    tally.check(
        found is not None and int(found[1], 16) == digest,
        "the digest of 65,536 codes that `cargo test` holds the encoder to is audioop's",
    )


def write_assets(stage: Stage) -> None:
    def key(kind: str, millis: int, **fields: object) -> dict[str, object]:
        return {"Name": f"{kind}KeyFrame", "triggerTime_ms": 0, "durationTime_ms": millis, **fields}

    stage.clip("drive", key("BodyMotion", 9_900, radius_mm="STRAIGHT", speed=100))
    stage.clip("pose", key("HeadAngle", 660, angle_deg=30), key("LiftHeight", 660, height_mm=80))
    turns = (math.tau * TONE_HZ * index / RATE for index in range(RATE))
    write_wav(stage.folder / "tone.wav", (round(TONE_PEAK * math.sin(turn)) for turn in turns))


class Chain:
    def __init__(self, stage: Stage, fake: FakeCozmo, clock: str) -> None:
        self.stage, self.fake, self.clock = stage, fake, clock
        self.driver, self.address = self.start_driver(ANY_PORT)
        self.anim = self.start_anim()

    def start_driver(self, listen: str) -> tuple[Process, str]:
        device = "{}:{}".format(*self.fake.address)
        options = ("--backend", "cozmo", "--device", device, "--listen", listen)
        process = self.stage.spawn(self.stage.bunraku, "robot", *options)
        return process, process.await_line("listening on ")

    def start_anim(self) -> Anim:
        anim = self.stage.anim(self.address, self.clock)
        eventually("the motors", lambda: (self.stage.status(anim)["robot"] or {}).get("motors_on"))
        return anim

    def state(self) -> Any:
        return self.stage.status(self.anim)["robot"] or {}

    def run(self, *words: str) -> None:
        self.stage.run(self.anim, *words, seconds=2)

    def drive(self) -> Process:
        client = self.stage.client(self.anim, *DRIVE)
        eventually("the treads to run", self.drives)
        return client

    def drives(self) -> bool:
        return all(abs(speed - 100) < 0.5 for speed in self.fake.wheels)

    def stands(self) -> bool:
        return self.fake.wheels == (0, 0)

    def packets(self, name: str) -> list[Any]:
        return [packet for packet in parse(self.fake).values() if type(packet).__name__ == name]


def parse(fake: FakeCozmo) -> dict[int, Any]:
    """The commands of a fake's only connection, by number, in order."""
    frames = map(pycozmo.frame.Frame.from_bytes, set(fake.datagrams[:]))
    found = {it.seq: it for frame in frames for it in frame.pkts if not it.is_oob()}
    return dict(sorted(found.items()))


@contextlib.contextmanager
def chain_of(bunraku: Path, clock: str, loss: float = 0) -> Iterator[Chain]:
    with contextlib.closing(FakeCozmo(loss)) as fake, Stage(bunraku) as stage:
        write_assets(stage)
        yield Chain(stage, fake, clock)
        tally.check(
            not fake.faults and 0 < fake.deepest <= 9,
            f"no overflow or bad datagram; at most {fake.deepest} frames waited {fake.faults[:1]}",
        )


def check_motion(chain: Chain) -> None:
    def has_posed() -> bool:
        chain.run("play", "pose")
        keys = [(it[0], it[3]) for frame in chain.fake.played[:] for it in frame if len(it) == 4]
        return (wire.HEAD, 30) in keys and (wire.LIFT, 80) in keys

    holds(f"head and lift follow a clip, by the {chain.clock} clock", has_posed)
    heads, lifts = chain.packets("AnimHead"), chain.packets("AnimLift")
    tally.check(
        any(it.angle_deg == 30 for it in heads) and any(it.height_mm == 80 for it in lifts),
        "pycozmo reads the same targets",
    )


def check_face(chain: Chain) -> None:
    # Sprites are laid out on 184 x 96, and scaled to fit.
    picture, chance = Image.new("RGB", (184, 96)), random.Random(1)
    for _ in range(6):
        x, y = chance.randrange(150), chance.randrange(70)
        picture.paste((255, 255, 255), (x, y, x + 30, y + 20))
    picture.save(chain.stage.folder / "blocks.png")
    client = chain.stage.client(chain.anim, "picture", str(chain.stage.folder / "blocks.png"))
    scale = 64 / 96

    def is_the_picture(packet: Any) -> bool:
        cells = pycozmo.image_encoder.ImageDecoder(bytes(packet.image)).decode()
        for row, x in itertools.product(range(2, 30), range(6, 122)):
            across, down = (x + 0.5 - 64) / scale + 92, (2 * row + 1 - 32) / scale + 48
            # A cell on an edge may round either way.
            near = itertools.product((across - 2, across, across + 2), (down - 3, down, down + 3))
            lit = {picture.getpixel((int(u), int(v))) != (0, 0, 0) for u, v in near}
            if bool(cells[row * 128 + x]) not in lit:
                return False
        return True

    holds(
        f"the face decodes to the picture sent, by the {chain.clock} clock",
        lambda: any(map(is_the_picture, chain.packets("DisplayImage")[-1:])),
    )
    client.kill()
    client = chain.stage.client(chain.anim, "lights", "--colour", "ff0000")
    holds(
        "the backpack turns red",
        lambda: any(
            tuple(it.colors[1:4]) == (0x7C00,) * 3 for it in chain.packets("AnimBackpackLights")
        ),
    )
    client.kill()


def check_sound(chain: Chain) -> None:
    def noise(codes: bytes) -> float:
        """What is left beside a steady tone, as a share of it."""
        pcm = array.array("h", audioop.alaw2lin(bytes(code ^ 0xD5 for code in codes), 2))
        turns = [math.tau * TONE_HZ * index / 22_320 for index in range(len(pcm))]
        parts = (
            sum(it * f(turn) for it, turn in zip(pcm, turns, strict=True))
            for f in (math.sin, math.cos)
        )
        tone = 2 * sum(part**2 for part in parts) / len(pcm)
        return math.sqrt(abs(sum(it**2 for it in pcm) - tone) / max(tone, 1)) if tone else 1.0

    def is_clean() -> bool:
        chain.run("say", str(chain.stage.folder / "tone.wav"))
        frames = [bytes(it & 0xFF for it in p.samples) for p in chain.packets("OutputAudio")[-30:]]
        return any(noise(b"".join(frames[at : at + 9])) < 0.03 for at in range(len(frames) - 8))

    chain.stage.await_ready(chain.anim, "robot")
    tally.check(True, "the robot's counter keeps time")
    holds("a tone keeps its pitch and has no seam over nine frames", is_clean)


def check_delivery(chain: Chain) -> None:
    fake = chain.fake
    sent = parse(fake)
    eventually("the last message", lambda: len(fake.accepted) >= len(sent))
    tally.check(
        fake.connections == 1
        and fake.lost > 0
        and list(sent) == list(range(1, len(sent) + 1))
        and all(
            it.id == got[0] and len(it) == len(got) - 1
            for it, got in zip(sent.values(), fake.accepted, strict=False)
        ),
        f"all {len(sent)} messages arrived in order, though {fake.lost} datagrams were lost",
    )


def check_state(chain: Chain) -> None:
    fake = chain.fake
    client = chain.drive()
    for name, bit in (
        ("cliff", wire.CLIFF),
        ("picked_up", wire.PICKED_UP),
        ("on_charger", wire.ON_CHARGER),
    ):
        fake.status = bit
        holds(
            f"{name} comes back, and stops it", lambda n=name: chain.state()[n] and chain.stands()
        )
        fake.status = 0
        eventually("the treads to run again", chain.drives)
    client.kill()
    eventually("the treads to stop", chain.stands)

    def joints_agree() -> bool:
        joints = chain.state()["joints"]
        head, lift = math.degrees(joints["head"]), float(joints["lift"]) * 1e3
        return abs(head - fake.joints[wire.HEAD]) + abs(lift - fake.joints[wire.LIFT]) < 0.1

    holds("head and lift come back", joints_agree)
    holds("the battery comes back", lambda: chain.state()["battery_volts"] == fake.volts)
    holds("the pose comes back", lambda: fake.x > 0 and abs(chain.state()["x"] * 1e3 - fake.x) < 1)


def check_failures(chain: Chain) -> None:
    fake = chain.fake

    def is_aborted(since: int) -> bool:
        return chain.stands() and bytes([wire.ABORT]) in fake.accepted[since:]

    for blow in (signal.SIGSTOP, signal.SIGKILL, signal.SIGTERM):
        chain.drive()
        since = len(fake.accepted)
        chain.anim.process.signal(blow)
        holds(f"{blow.name} to anim stops it, past the buffer", lambda s=since: is_aborted(s))
        chain.anim.process.kill()
        chain.anim = chain.start_anim()

    def freeze_in_mid_drive() -> bool:
        """A pause of a busy machine may stop the treads just before the blow."""
        chain.driver.signal(signal.SIGCONT)
        eventually("the treads to run", chain.drives)
        chain.driver.signal(signal.SIGSTOP)
        time.sleep(0.3)
        return chain.drives()

    def runs_on(blow: signal.Signals) -> None:
        """Nothing tells the robot to stop, and the fake does not stop by itself."""
        eventually("the treads to run", freeze_in_mid_drive)
        chain.driver.signal(blow)
        since, x = len(fake.accepted), fake.x
        eventually("the link to time out", lambda: fake.link is None)
        tally.check(
            chain.drives() and len(fake.accepted) == since and fake.x - x > 300,
            f"after {blow.name} to the driver it runs on, as its page warns: "
            f"{fake.x - x:.0f} mm by the time that its link ends, and still going",
        )

    chain.drive()
    runs_on(signal.SIGSTOP)
    since = len(fake.accepted)
    chain.driver.signal(signal.SIGCONT)
    holds(
        "it reconnects by itself",
        lambda: fake.connections == 2 and fake.link and fake.link.played_frames,
    )
    holds("and stops every motor as it does", lambda: bytes([wire.STOP]) in fake.accepted[since:])

    runs_on(signal.SIGKILL)
    chain.anim.process.kill()
    chain.driver, chain.address = chain.start_driver(ANY_PORT)
    holds("a new driver stops what a killed one left running", chain.stands)
    chain.anim = chain.start_anim()
    chain.drive()
    chain.driver.signal(signal.SIGTERM)
    holds("SIGTERM to the driver stops it, then disconnects", lambda: chain.stands() and fake.gone)


def check_wrap(chain: Chain) -> None:
    """The driver's own numbers take a quarter of an hour to wrap, so `cargo test` has those."""
    link = chain.fake.link
    assert link
    link.waiting.extend([wire.item(wire.RELIABLE, b"\x01")] * 66_000)
    check_motion(chain)
    check_face(chain)
    holds("66,000 messages from the robot are taken as its numbers wrap", lambda: not link.waiting)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bunraku", type=Path)
    bunraku = parser.parse_args().bunraku
    check_a_law()
    with tally.part("the fake"):
        prove_the_fake()
    with tally.part("at 10% loss"), chain_of(bunraku, "robot", loss=0.1) as chain:
        for check in (check_motion, check_face, check_sound, check_state, check_delivery):
            with tally.part(check.__name__):
                check(chain)
    with tally.part("by the timer"), chain_of(bunraku, "timer") as chain:
        check_wrap(chain)
        check_failures(chain)
    tally.finish()


if __name__ == "__main__":
    main()
