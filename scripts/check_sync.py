#!/usr/bin/env python3
"""Measures sound against motion at the outputs: a PulseAudio null sink, and the driver's log.

No time here comes from Bunraku's clock. The sink renders one block ahead of what it plays, and its
monitor passes each block on at once. A block can be delayed on the way but never hurried, so the
earliest arrivals, plus one block, say when each sample left the sink. Clicks from a reference
player, timed by PulseAudio's own account of its latency, bound that method's error.
"""

import argparse
import array
import bisect
import contextlib
import ctypes
import itertools
import os
import random
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from harness import (
    FRAME,
    PATIENCE,
    RATE,
    Anim,
    Driver,
    Failure,
    Stage,
    Tally,
    eventually,
    need_null_sink,
    percentile,
    read_log,
    spread,
    write_wav,
)

SYNC, TOGETHER, HUSH = 0.010, 0.005, 0.100
CLICK = [16_000] * 96
FLICK_DEG = 30
# Clips start the flick at different places within a frame.
PHASES_MS = range(0, 33, 3)
# The second robot's click comes this late in its file, to tell it from the first one's.
SECOND_CLICK = 0.1
# How far from its place a click or a flick is looked for.
NEAR = 0.2


class Recording:
    def __init__(self, server: str) -> None:
        self.server = server
        self.data = bytearray()
        # For each read: the samples so far, and the time of day less their length.
        self.counts: list[int] = []
        self.origins: list[float] = []
        self.parec = subprocess.Popen(
            ["parec", "-s", server, "-d", "out.monitor", "--raw", "--format=s16le"]
            + ["--channels=1", f"--rate={RATE}", "--latency-msec=10"],
            stdout=subprocess.PIPE,
        )
        threading.Thread(target=self.record, daemon=True).start()

    def record(self) -> None:
        assert self.parec.stdout
        while piece := os.read(self.parec.stdout.fileno(), 1 << 20):
            now = time.time()
            self.data += piece
            self.origins.append(now - len(self.data) // 2 / RATE)
            self.counts.append(len(self.data) // 2)

    def close(self) -> None:
        self.parec.kill()
        self.parec.wait()

    def run_on(self, seconds: float) -> int:
        """Records this much more, and gives the samples so far."""
        wanted = len(self.data) // 2 + int(seconds * RATE)
        eventually("the recording", lambda: self.counts and self.counts[-1] > wanted)
        return wanted

    def block(self) -> float:
        """How far ahead the sink renders."""
        command = ["pactl", "-s", self.server, "list", "sinks"]
        sinks = subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})
        if not (found := re.search(r"configured (\d+) usec", sinks)):
            raise Failure("pactl does not give the sink's latency")
        return int(found[1]) / 1e6

    def sounds(self, since: int) -> list[tuple[float, float]]:
        """When each sound after this sample began and ceased to leave the sink."""
        until, block = self.run_on(1), self.block()

        def time_of(sample: int) -> float:
            near = (max(since, sample - 2 * RATE), sample + 2 * RATE)
            low, high = (bisect.bisect(self.counts, count) for count in near)
            return min(self.origins[low:high]) + block + sample / RATE

        spans: list[list[int]] = []
        samples = array.array("h", self.data[2 * since : 2 * until])
        for index in itertools.compress(itertools.count(since), samples):
            if not spans or index - spans[-1][1] > RATE // 50:
                spans.append([index, index])
            spans[-1][1] = index + 1
        return [(time_of(first), time_of(last)) for first, last in spans]


def favour_server(server: str) -> bool:
    """A sound card is never kept waiting by other programs, so neither should the null sink be."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(server.removeprefix("unix:"))
        pid = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
    try:
        for thread in os.listdir(f"/proc/{pid}/task"):
            os.sched_setscheduler(int(thread), os.SCHED_RR, os.sched_param(6))
    except PermissionError:
        return False
    return True


def nearest(times: list[float], wanted: float) -> float | None:
    near = [at for at in times if abs(at - wanted) < NEAR]
    return min(near, key=lambda at: abs(at - wanted), default=None)


def reference_clicks(server: str, count: int) -> list[float]:
    """Plays clicks through libpulse, and gives when it says that each will be heard."""
    pulse = ctypes.CDLL("libpulse-simple.so.0")
    pulse.pa_simple_new.restype = ctypes.c_void_p
    pulse.pa_simple_get_latency.restype = ctypes.c_uint64
    playback, s16le, default = 1, 3, 0xFFFF_FFFF
    spec = (ctypes.c_uint32 * 3)(s16le, RATE, 1)
    buffer = (ctypes.c_uint32 * 5)(default, 2 * RATE // 5, default, default, default)
    stream = ctypes.c_void_p(
        pulse.pa_simple_new(
            server.encode(), b"reference", playback, None, b"clicks", spec, None, buffer, None
        )
    )
    if not stream:
        raise Failure("the reference player cannot connect")

    def write(samples: list[int]) -> None:
        data = array.array("h", samples).tobytes()
        pulse.pa_simple_write(stream, data, ctypes.c_size_t(len(data)), None)

    # Its estimate of the latency takes a while to settle.
    write([0] * 3 * RATE)
    times = []
    for _ in range(count):
        times.append(pulse.pa_simple_get_latency(stream, None) / 1e6 + time.time())
        write(CLICK + [0] * (RATE // 4))
    pulse.pa_simple_drain(stream, None)
    pulse.pa_simple_free(stream)
    return times


def check_method(tally: Tally, recording: Recording) -> None:
    since = recording.run_on(0.5)
    # Starved, libpulse misjudges its latency. Its thread inherits this priority.
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(5))
    try:
        told = reference_clicks(recording.server, 20)
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    heard = [start for start, _ in recording.sounds(since)]
    if len(heard) != len(told):
        raise Failure(f"{len(heard)} of {len(told)} reference clicks were recorded")
    errors = [at - wanted for at, wanted in zip(heard, told, strict=True)]
    # The reference's own error is in these too. Beyond the tightest promise, the method is no use.
    tally.check(
        percentile(map(abs, errors), 95) <= TOGETHER,
        f"the method's error, with blocks of {recording.block() * 1e3:.1f} ms: {spread(errors)}",
    )


def write_assets(stage: Stage) -> None:
    def flick(name: str, start: int, sound: str) -> None:
        def head(at: int, length: int, angle: int) -> dict[str, object]:
            times = {"triggerTime_ms": at, "durationTime_ms": length}
            return {"Name": "HeadAngleKeyFrame", "angle_deg": angle, **times}

        # The click marks the middle of the flick, where the head is fastest and half-way.
        click = {"triggerTime_ms": start + 99, "eventGroups": [{"eventIds": [sound]}]}
        there_and_back = head(0, 33, 0), head(start, 198, FLICK_DEG), head(start + 231, 99, 0)
        stage.clip(name, *there_and_back, {"Name": "RobotAudioKeyFrame", **click})

    for phase in PHASES_MS:
        flick(f"flick_{phase}", 66 + phase, "click")
    flick("flick_second", 66, "second")
    write_wav(stage.assets / "click.wav", CLICK)
    write_wav(stage.assets / "second.wav", [0] * int(SECOND_CLICK * RATE) + CLICK)
    write_wav(stage.assets / "speech.wav", ([8_000] * 60 + [-8_000] * 60) * 4_000)
    # Keep-alive's own sounds would be taken for clicks.
    for name in ("blink", "dart"):
        write_wav(stage.assets / f"{name}.wav", [0] * 480)


def flicks(driver: Driver) -> list[float]:
    """When the head rose through the middle of each flick."""
    half = FLICK_DEG / 2
    lines = [line for line in read_log(driver.log) if not line.stopped]
    return [
        line.at + FRAME * (half - before.head_deg) / (line.head_deg - before.head_deg)
        for before, line in itertools.pairwise(lines)
        if (line.clip or "").startswith("flick") and before.head_deg < half <= line.head_deg
    ]


def start_robot(stage: Stage, clock: str) -> tuple[Driver, Anim]:
    driver = stage.driver()
    anim = stage.anim(driver.address, clock)
    stage.await_ready(anim, clock)
    return driver, anim


def judge(tally: Tally, what: str, errors: list[float], count: int, limit: float) -> None:
    """One that was not found counts as beyond the limit."""
    missing = count - len(errors)
    holds = percentile([*map(abs, errors), *[NEAR] * missing], 95) <= limit
    tally.check(holds, f"{what}: {spread(errors)}, {missing} missing (limit {limit * 1e3:.0f} ms)")


def print_account(stage: Stage, anim: Anim) -> None:
    """Not judged, but it tells a starved sound server from a fault."""
    print(f"   Bunraku's own account: {stage.status(anim)['clock']}", flush=True)


def check_clips(tally: Tally, stage: Stage, recording: Recording, clock: str, count: int) -> None:
    driver, anim = start_robot(stage, clock)
    since = recording.run_on(0.5)
    for phase in itertools.islice(itertools.cycle(PHASES_MS), count):
        stage.run(anim, "play", f"flick_{phase}", "--blend", "0")
    clicks = [start for start, _ in recording.sounds(since)]
    errors = [click - at for at in flicks(driver) if (click := nearest(clicks, at))]
    judge(tally, f"--clock {clock}, sound less motion", errors, count, SYNC)
    print_account(stage, anim)


def check_start(tally: Tally, stage: Stage, recording: Recording, clock: str, count: int) -> None:
    robots = [start_robot(stage, clock) for _ in range(2)]
    since, middles = recording.run_on(0.5), []
    for _ in range(count):
        start = time.time() + 0.6
        plays = [
            stage.client(anim, "play", name, "--blend", "0", "--start-at", str(start))
            for (_, anim), name in zip(robots, ("flick_0", "flick_second"), strict=True)
        ]
        for play in plays:
            play.child.wait(PATIENCE)
        middles.append(start + 0.165)
    clicks = [start for start, _ in recording.sounds(since)]
    moves = [flicks(driver) for driver, _ in robots]
    by_sound, by_motion = [], []
    for middle in middles:
        pair = [at for at in clicks if -NEAR < at - middle < NEAR + SECOND_CLICK]
        if len(pair) == 2:
            by_sound.append(pair[1] - SECOND_CLICK - pair[0])
        first, second = (nearest(times, middle) for times in moves)
        if first and second:
            by_motion.append(second - first)
    judge(tally, f"--clock {clock}, two starts by sound", by_sound, count, TOGETHER)
    judge(tally, f"--clock {clock}, two starts by motion", by_motion, count, TOGETHER)
    for _, anim in robots:
        print_account(stage, anim)


def check_hush(tally: Tally, stage: Stage, recording: Recording, clock: str, count: int) -> None:
    """Counted from the Ctrl-C of `say`, so the client's part is included."""
    _, anim = start_robot(stage, clock)
    since, chance, cuts = recording.run_on(0.5), random.Random(1), []
    for _ in range(count):
        say = stage.client(anim, "say", "speech")
        say.await_line("started")
        time.sleep(chance.uniform(0.3, 0.4))
        cuts.append(say.signal(signal.SIGINT))
        say.child.wait(PATIENCE)
        time.sleep(0.3)
    sounds = recording.sounds(since)
    # What comes back after a gap counts too.
    ends = [[end for start, end in sounds if start < cut + 0.3 and end > cut] for cut in cuts]
    delays = [max(after) - cut for after, cut in zip(ends, cuts, strict=True) if after]
    judge(tally, f"--clock {clock}, interrupted speech is silent", delays, count, HUSH)
    print_account(stage, anim)


@contextlib.contextmanager
def busy_stage(bunraku: Path) -> Iterator[Stage]:
    with Stage(bunraku) as stage:
        write_assets(stage)
        stage.spawn(sys.executable, "-c", f"import os\nwhile os.getppid() == {os.getpid()}: pass")
        yield stage


def main() -> None:
    parts = {"clips": check_clips, "start": check_start, "hush": check_hush}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bunraku", type=Path)
    parser.add_argument("--clips", type=int, default=100, help="for each clock")
    parser.add_argument("--trials", type=int, default=20, help="starts and interruptions")
    parser.add_argument("--clock", choices=("audio", "robot"), help="only this one")
    parser.add_argument("--part", choices=("method", *parts), help="only this one")
    parser.add_argument("--ordinary-sink", action="store_true", help="with no real-time priority")
    args = parser.parse_args()
    tally, server = Tally(), need_null_sink()
    is_favoured = not args.ordinary_sink and favour_server(server)
    print(f"   the sink has {'real-time' if is_favoured else 'ordinary'} priority", flush=True)
    with contextlib.closing(Recording(server)) as recording:
        if args.part in (None, "method"):
            with tally.part("the method's error"), busy_stage(args.bunraku):
                check_method(tally, recording)
        for name, clock in itertools.product(parts, ("robot", "audio")):
            if args.part in (None, name) and args.clock in (None, clock):
                with tally.part(f"--clock {clock}, {name}"), busy_stage(args.bunraku) as stage:
                    count = args.clips if name == "clips" else args.trials
                    parts[name](tally, stage, recording, clock, count)
    tally.finish()


if __name__ == "__main__":
    main()
