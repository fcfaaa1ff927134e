#!/usr/bin/env python3
"""Counts the link's traffic through a relay on loopback: both ways, with IPv4 and UDP headers."""

import argparse
import collections
import contextlib
import random
import select
import socket
import threading
import time
from pathlib import Path

from harness import RATE, Failure, Stage, Tally, need_null_sink, read_log, write_wav

HEADERS = 28
LIMIT_MBIT_S = {"timer": 0.3, "robot": 2.0}
# Clips given to one `play`.
BATCH = 10


class Relay:
    def __init__(self, driver: str) -> None:
        self.front, self.back = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
        self.front.bind(("127.0.0.1", 0))
        self.back.connect(("127.0.0.1", int(driver.rpartition(":")[2])))
        self.address = f"127.0.0.1:{self.front.getsockname()[1]}"
        # The time, the size, and whether it went to the driver.
        self.packets: list[tuple[float, int, bool]] = []
        self.is_open = True
        self.thread = threading.Thread(target=self.carry)
        self.thread.start()

    def carry(self) -> None:
        sender = None
        while self.is_open:
            for side in select.select([self.front, self.back], [], [], 0.1)[0]:
                with contextlib.suppress(ConnectionRefusedError):
                    data, source = side.recvfrom(65_536)
                    self.packets.append((time.time(), len(data) + HEADERS, side is self.front))
                    if side is self.front:
                        sender = source
                        self.back.send(data)
                    elif sender:
                        self.front.sendto(data, sender)

    def close(self) -> None:
        self.is_open = False
        self.thread.join()
        self.front.close()
        self.back.close()


def measure(tally: Tally, stage: Stage, clock: str, roots: list[Path], count: int) -> list[str]:
    """Plays a spread of the clips, back to back. Gives the sounds that the bank lacked."""
    driver = stage.driver()
    with contextlib.closing(Relay(driver.address)) as relay:
        anim = stage.anim(relay.address, clock, *(f"--assets={root}" for root in roots))
        stage.await_ready(anim, clock)
        listed = stage.run(anim, "list", "--kind", "clip")[0]["assets"]
        count = min(count, len(listed))
        clips = [listed[index * len(listed) // count] for index in range(count)]
        start = time.time()
        for batch in (clips[at : at + BATCH] for at in range(0, count, BATCH)):
            seconds = sum(clip["duration"] for clip in batch)
            stage.run(anim, "play", *(clip["name"] for clip in batch), seconds=seconds)
        end, status = time.time(), stage.status(anim)
        anim.process.kill()

    packets = [packet for packet in relay.packets if start <= packet[0] < end]
    down, up = (
        sum(size for _, size, to_driver in packets if to_driver == way) * 8e-6 / (end - start)
        for way in (True, False)
    )
    by_second = collections.Counter[int]()
    for at, size, _ in packets:
        by_second[int(at - start)] += size
    played = {line.clip for line in read_log(driver.log)} & {clip["name"] for clip in clips}
    lacking: list[str] = status["library"]["unmapped_sounds"]
    if status["clock"]["source"] != clock or clock == "robot" and lacking:
        raise Failure(f"not every sound was sent: {status['clock']}, lacking {lacking}")
    tally.check(
        down + up <= LIMIT_MBIT_S[clock] and len(played) >= 0.9 * count,
        f"--clock {clock}: {down + up:.3f} Mbit/s (limit {LIMIT_MBIT_S[clock]}), {down:.3f} to the "
        f"driver and {up:.3f} back; {max(by_second.values()) * 8e-6:.2f} in the busiest second; "
        f"{len(played)} of {count} clips arrived, out of {len(listed)}, in {end - start:.0f} s",
    )
    return lacking


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bunraku", type=Path)
    parser.add_argument("roots", type=Path, nargs="*", help="assets [default: the built-in pack]")
    parser.add_argument("--clips", type=int, default=40)
    args = parser.parse_args()
    need_null_sink()
    tally, sounds = Tally(), []
    with tally.part("without sound"), Stage(args.bunraku) as stage:
        sounds = measure(tally, stage, "timer", args.roots, args.clips)
    with tally.part("with sound"), Stage(args.bunraku) as stage:
        chance = random.Random(1)
        noise = (chance.randint(-8_000, 8_000) for _ in range(RATE // 2))
        write_wav(stage.assets / "noise.wav", noise)
        entries = "".join(f'"{sound}" = "noise.wav"\n' for sound in sounds)
        (stage.assets / "sounds.toml").write_text(f"version = 1\n[sounds]\n{entries}")
        print(f"   {len(sounds)} sounds that the bank lacks are half a second of noise", flush=True)
        measure(tally, stage, "robot", args.roots, args.clips)
    tally.finish()


if __name__ == "__main__":
    main()
