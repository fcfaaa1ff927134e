#!/usr/bin/env python3
"""Kills, freezes and restarts the processes in mid-drive, and judges by the driver's log."""

import argparse
import collections
import itertools
import random
import signal
import time
from collections.abc import Callable
from pathlib import Path

from harness import (
    ANY_PORT,
    FRAME,
    PATIENCE,
    Anim,
    Driver,
    Failure,
    Process,
    Stage,
    Tally,
    eventually,
    read_log,
    spread,
)

# Above the engine's character, and below a lock.
DRIVE = ("play", "drive", "--forever", "--priority", "50")
# How early a frame may seem, as a share of how late: the driver only estimates the sender's clock.
EARLY = 0.2
# Blows between two checks that everything recovers.
ROUND = 10


def write_drive(stage: Stage) -> None:
    times = {"triggerTime_ms": 0, "durationTime_ms": 9_900}
    stage.clip(
        "drive", {"Name": "BodyMotionKeyFrame", "radius_mm": "STRAIGHT", "speed": 100, **times}
    )


def await_driving(driver: Driver) -> None:
    since = time.time()

    def is_driving() -> bool:
        lines = read_log(driver.log)[-3:]
        return sum(it.drives and it.clip == "drive" and it.at > since for it in lines) == 3

    eventually("the treads to run", is_driving)


def time_to_stop(
    bunraku: Path, victim: str, blow: signal.Signals, pause: float
) -> tuple[float, str]:
    """From the signal to the treads' last stop, and the driver's reason."""
    with Stage(bunraku) as stage:
        write_drive(stage)
        driver = stage.driver()
        anim = stage.anim(driver.address, "timer")
        stage.client(anim, *DRIVE)
        await_driving(driver)
        time.sleep(pause)
        process = anim.process if victim == "anim" else driver.process
        struck = process.signal(blow)
        if blow in (signal.SIGTERM, signal.SIGINT):
            if status := process.child.wait(PATIENCE):
                raise Failure(f"exit status {status}")
            # Stopping first means that the driver never has to find out by the silence.
            ends = ("link closed", "shutdown")
        else:
            ends = ("link closed", "no frames")

        def has_ended() -> bool:
            last = read_log(driver.log)[-1]
            return last.stopped in ends or (last.stopped is not None and last.at < time.time() - 2)

        eventually("the log to end in a stop", has_ended)
        pairs = itertools.pairwise(read_log(driver.log))
        stop = [line for before, line in pairs if before.drives and not line.drives][-1]
        return stop.at - struck, stop.stopped or "a still frame"


def check_stops(tally: Tally, args: argparse.Namespace) -> None:
    chance = random.Random(args.seed)
    cases = [("anim", signal.SIGKILL), ("anim", signal.SIGSTOP)]
    cases += itertools.product(("anim", "robot"), (signal.SIGTERM, signal.SIGINT))
    for victim, blow in cases:
        with tally.part(name := f"{blow.name} to {victim}"):
            # At full speed, where a frame lets the treads run on for longest.
            pauses = [0.5 + chance.uniform(0, FRAME) for _ in range(args.times)]
            stops = [time_to_stop(args.bunraku, victim, blow, pause) for pause in pauses]
            delays, reasons = [it[0] for it in stops], collections.Counter(it[1] for it in stops)
            # On a starved machine, the treads' own expiry can come before any other stop.
            is_first = (
                args.loaded
                or blow in (signal.SIGKILL, signal.SIGSTOP)
                or set(reasons) <= {"halt", "link closed", "shutdown", "a still frame"}
            )
            tally.check(
                max(delays) <= args.limit and is_first,
                f"{name}, treads at zero: {spread(delays)}; by {dict(reasons)}",
            )


class Troupe:
    """The three processes, a client that drives and one that locks, with all their past lives."""

    def __init__(self, stage: Stage, chance: random.Random) -> None:
        self.stage, self.chance = stage, chance
        self.drivers: list[Driver] = []
        self.anims: list[Anim] = []
        # For each animation process, between what times of day its timeline began.
        self.origins: list[tuple[float, float]] = []
        # Each client that drove, and when it started.
        self.drives: list[tuple[Process, float]] = []
        # Every client, and the animation process that it was sent to.
        self.clients: list[tuple[Process, Process]] = []
        self.starters: dict[str, Callable[[], Process]] = {
            "robot": self.start_robot,
            "anim": self.start_anim,
            "engine": lambda: stage.client(self.anims[-1], "engine"),
            "drive": self.start_drive,
            "lock": self.start_lock,
        }
        self.current = {role: start() for role, start in self.starters.items()}

    def start_robot(self) -> Process:
        listen = self.drivers[0].address if self.drivers else ANY_PORT
        self.drivers.append(self.stage.driver(listen))
        return self.drivers[-1].process

    def start_anim(self) -> Process:
        listen = f"unix:{self.stage.folder}/anim"
        self.anims.append(self.stage.anim(self.drivers[0].address, "timer", listen=listen))
        before, now, after = time.time(), self.stage.status(self.anims[-1])["time"], time.time()
        self.origins.append((before - now, after - now))
        return self.anims[-1].process

    def client(self, *words: str) -> Process:
        self.clients.append((self.stage.client(self.anims[-1], *words), self.anims[-1].process))
        return self.clients[-1][0]

    def start_drive(self) -> Process:
        now = time.time()
        self.drives.append((self.client(*DRIVE), now))
        return self.drives[-1][0]

    def start_lock(self) -> Process:
        track = self.chance.choice(("head", "lift", "body"))
        return self.client("lock", track, "--lease", "1", "--owner", "locker")

    def is_up(self, role: str) -> bool:
        return self.current[role].is_alive() and not self.current[role].is_frozen()

    def is_driving(self) -> bool:
        last = read_log(self.drivers[-1].log)[-1:]
        return self.is_up("robot") and any(line.drives for line in last)

    def strike(self) -> str:
        """One of the three is killed, frozen, thawed or restarted; now and then a client is too."""
        roles = ["robot", "anim", "engine"]
        # One that is down is likelier, or few blows would find the robot driving.
        weights = [1 if self.is_up(role) else 6 for role in roles]
        role = self.chance.choices(roles, weights)[0]
        client = self.chance.choice(("drive", "lock"))
        luck, client_luck = self.chance.random(), self.chance.random()
        process = self.current[role]
        if not process.is_alive():
            if process.killed_at > time.time():
                raise Failure(f"{role} ended by itself: {process.output.read_text()}")
            blow, self.current[role] = "restart", self.starters[role]()
        elif process.is_frozen() and luck < 0.8:
            blow = "thaw"
            process.thaw()
        elif luck < 0.5:
            blow = "freeze"
            process.freeze()
        else:
            blow = "kill"
            process.kill()
        if not self.current["drive"].is_alive():
            self.current["drive"] = self.start_drive()
        elif not self.current[client].is_alive():
            self.current[client] = self.starters[client]()
        elif client_luck < 0.15:
            self.current[client].kill()
        elif client_luck < 0.3 and client == "lock":
            self.current[client].freeze()
        return blow

    def recover(self) -> None:
        """Brings the three back. A frozen client must lose its lock, and a new one must drive."""
        self.current["drive"].kill()
        self.current["lock"].freeze()
        for role in ("robot", "anim", "engine"):
            self.current[role].thaw()
            if not self.current[role].is_alive():
                self.current[role] = self.starters[role]()
        anim = self.anims[-1]
        self.stage.await_ready(anim, "timer")

        def owners() -> list[str]:
            return [activity["owner"] for activity in self.stage.status(anim)["activities"]]

        eventually("the lock to go", lambda: "locker" not in owners())
        self.current["lock"].thaw()
        eventually(
            "clients of dead animation processes to end",
            lambda: all(
                server.is_alive() or not client.is_alive() or client is self.current["lock"]
                for client, server in self.clients
            ),
        )
        self.current["lock"].kill()
        self.current["drive"] = self.start_drive()
        await_driving(self.drivers[-1])

    def finish(self) -> None:
        """The engine is at work again, and each process ends cleanly when asked."""
        self.current["drive"].kill()
        anim = self.anims[-1]
        eventually(
            "the engine to play",
            lambda: any("engine" in it["owner"] for it in self.stage.status(anim)["activities"]),
        )
        for role in ("engine", "anim", "robot"):
            self.current[role].signal(signal.SIGTERM)
            if status := self.current[role].child.wait(PATIENCE):
                raise Failure(f"{role} ended with status {status}")


def check_logs(tally: Tally, troupe: Troupe, limit: float) -> None:
    runs, ages, unasked = [], [], 0
    lives = [(it.process, at) for it, (at, _) in zip(troupe.anims, troupe.origins, strict=True)]
    for driver in troupe.drivers:
        lines = read_log(driver.log)
        ends = [line.at for line in lines[1:]] + [time.time()]
        for line, end in zip(lines, ends, strict=False):
            if not line.drives:
                continue
            # A driver that is frozen or dead can stop nothing; that is left to the hardware.
            runs.append(driver.process.awake(line.at, end))
            origin = line.at - line.frame * FRAME
            earliest = origin + EARLY * limit
            since = [origin - late for early, late in troupe.origins if early < earliest]
            ages.append(max(0, min(since, default=PATIENCE)))
            # An animation process can learn that a client has gone only while it is awake.
            servers = [it for it, began in lives if began < line.at <= it.killed_at + limit]
            unasked += line.clip == "drive" and not any(
                start < line.at and server.awake(client.killed_at, line.at) <= limit
                for client, start in troupe.drives
                for server in servers
            )
    tally.check(max(runs, default=PATIENCE) <= limit, f"a frame's drive lasts: {spread(runs)}")
    # The origins are known only to within a `status` call, so lesser lateness reads as none.
    stale = sum(age > limit for age in ages)
    tally.check(not stale, f"{stale} of {len(ages)} driving frames were old or out of their time")
    tally.check(not unasked, f"{unasked} frames drove for a client that had gone")
    panics = [it.child.args for it in troupe.stage.processes if "panicked" in it.output.read_text()]
    tally.check(not panics, f"{len(panics)} of {len(troupe.stage.processes)} processes panicked")


def check_chaos(tally: Tally, args: argparse.Namespace) -> None:
    chance = random.Random(args.seed)
    with tally.part("random blows"), Stage(args.bunraku) as stage:
        write_drive(stage)
        troupe = Troupe(stage, chance)
        troupe.recover()
        blows, mid_drive, slowest = collections.Counter[str](), 0, 0.0
        for number in range(1, args.blows + 1):
            mid_drive += troupe.is_driving()
            blows[troupe.strike()] += 1
            time.sleep(chance.choice((0.01, 0.05, 0.15, 0.3, 0.6, 1.2)))
            if number % ROUND == 0 or number == args.blows:
                start = time.monotonic()
                troupe.recover()
                slowest = max(slowest, time.monotonic() - start)
        troupe.finish()
        tally.check(
            mid_drive > 0 or args.loaded,
            f"after {dict(blows)}, {mid_drive} of them in mid-drive: no hang or stuck lock; "
            f"driving again within {slowest:.1f} s",
        )
        check_logs(tally, troupe, args.limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bunraku", type=Path)
    parser.add_argument("--times", type=int, default=10, help="for each signal in mid-drive")
    parser.add_argument("--blows", type=int, default=200, help="random ones")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--loaded", action="store_true", help="allow 5 s for 250 ms: check what happens, not when"
    )
    args = parser.parse_args()
    args.limit = 5.0 if args.loaded else 0.25
    tally = Tally()
    if args.times:
        check_stops(tally, args)
    if args.blows:
        check_chaos(tally, args)
    tally.finish()


if __name__ == "__main__":
    main()
