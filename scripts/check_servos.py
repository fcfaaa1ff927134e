"""Proves the fake servo buses with their makers' SDKs, then runs the three processes on them.

Usage: check_servos.py BUNRAKU    It needs the packages in .ci/requirements-servos.txt.
"""

import importlib
import math
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fake_servos import REGISTERS, TRIPPED, FakeBus
from harness import ANY_PORT, PATIENCE, Failure, Process, Stage, Tally, eventually

ROVER = """version = 1
name = "rover"
joint = [
  { name = "head", range_deg = [-22, 45], speed_deg_s = 300, acceleration_deg_s2 = 6000 },
  { name = "lift", range_mm = [32, 92], speed_mm_s = 300, acceleration_mm_s2 = 6000 },
]
servo = [
  { joint = "head", id = 1, reversed = true, zero_deg = 10, gear = 2 },
  { joint = "lift", id = 2, zero_deg = -90, mm_per_turn = 120 },
]
drive = { track_width_mm = 80, speed_mm_s = 200 }
wheels = { left_id = 3, right_id = 4, right_reversed = true, diameter_mm = 50 }
"""
# The head at 20° puts its servo at 10 - 2 × 20 degrees.
HEAD_STEP = 2048 + round(-30 / 360 * 4096)
# 100 mm/s on a 50 mm wheel is 4 rad/s: in units of 0.229 rpm, and in steps a second.
WHEEL_SPEED = {"dynamixel": round(4 / math.tau * 60 / 0.229), "feetech": round(4 / math.tau * 4096)}


class Trial:
    """One kind of bus, and the processes on it."""

    def __init__(self, kind: str, stage: Stage, tally: Tally) -> None:
        self.kind, self.stage, self.tally = kind, stage, tally
        self.port = stage.folder / "port"
        self.address = ANY_PORT

    def check(self, holds: bool, text: str) -> None:
        self.tally.check(holds, f"{self.kind}: {text}")

    def expect(self, text: str, look: Callable[[], object]) -> None:
        since = time.monotonic()
        eventually(f"this: {text}", look)
        self.check(True, f"{text} (after {time.monotonic() - since:.2f} s)")

    def start_driver(self, *options: str | Path) -> Process:
        self.driver = self.stage.spawn(
            *(self.stage.bunraku, "robot", "--backend", self.kind, "--device", self.port),
            *("--listen", self.address, *options),
        )
        self.address = self.driver.await_line("listening on ")
        return self.driver

    def start_anim(self) -> None:
        self.anim = self.stage.anim(self.address, "timer")
        eventually("the motors to come on", lambda: self.robot().get("motors_on"))

    def robot(self) -> Any:
        return self.stage.status(self.anim)["robot"] or {}

    def problem(self) -> str:
        return self.stage.status(self.anim)["driver"]["problem"] or ""

    def play(self, clip: str) -> None:
        self.stage.run(self.anim, "play", clip, "--forever", "--detach")

    def is_logged(self, text: str) -> bool:
        return text in self.driver.output.read_text()

    def run(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self.stage.bunraku, *words, "--backend", self.kind]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=2 * PATIENCE, check=False
        )


def prove_fake(trial: Trial, bus: FakeBus) -> None:
    sdk = importlib.import_module("dynamixel_sdk" if bus.is_dynamixel else "scservo_sdk")
    # The SDKs' own few milliseconds are too little for a busy machine.
    vars(sdk.port_handler)["LATENCY_TIMER"] = 5_000
    port = sdk.PortHandler(str(trial.port))
    port.setBaudRate(1_000_000)
    one, two = bus.servos[1], bus.servos[2]
    if bus.is_dynamixel:
        handler = sdk.PacketHandler(2.0)
        pinged = handler.ping(port, 1) == (1200, 0, 0)
        writer = sdk.GroupSyncWrite(port, handler, 116, 4)
        for id, goal in ((1, 1000), (2, 3072)):
            writer.addParam(id, list(goal.to_bytes(4, "little")))
        writer.txPacket()
        written = [handler.write1ByteTxRx(port, id, 64, 1) for id in (1, 2)]
        reader = sdk.GroupSyncRead(port, handler, 132, 4)
        two["speed"] = 0x00FDFFFF
        is_odd_read = handler.read4ByteTxRx(port, 2, 128) == (0x00FDFFFF, 0, 0)
    else:
        handler = sdk.sms_sts(port)
        pinged = handler.ping(1) == (777, 0, 0)
        for id, goal in ((1, 1000), (2, 3072)):
            handler.SyncWritePosEx(id, goal, 0, 0)
        handler.groupSyncWrite.txPacket()
        written = [handler.write1ByteTxRx(id, sdk.SMS_STS_TORQUE_ENABLE, 1) for id in (1, 2)]
        reader = sdk.GroupSyncRead(handler, sdk.SMS_STS_PRESENT_POSITION_L, 2)
        handler.WheelMode(3)
        handler.WriteSpec(3, -300, 0)
        handler.write1ByteTxRx(3, sdk.SMS_STS_TORQUE_ENABLE, 1)
        is_odd_read = handler.ReadSpeed(3) == (-300, 0, 0) and bus.servos[3]["speed"] == -300
    reader.addParam(1)
    reader.addParam(2)
    reader.txRxPacket()
    read = [reader.getData(id, *REGISTERS[trial.kind]["position"]) for id in (1, 2)]
    port.closePort()
    trial.check(pinged and written == [(0, 0)] * 2, "the maker's SDK pings the fake and writes")
    trial.check(read == [1000, 3072], f"its synchronised write and read agree: {read}")
    trial.check(is_odd_read, "it reads an escaped reply (Dynamixel) or a negative speed (Feetech)")
    trial.check(one.jumps == 1, "the fake notices torque that comes on far from the goal")


def new_robot(trial: Trial, bus: FakeBus) -> None:
    rig = trial.stage.folder / "mine.toml"
    scan = ("scan", "--device", trial.port, "--out", rig)
    # A reply that a busy machine holds up is a servo missed, so it may take another scan.
    for _ in range(3):
        done = trial.run(*scan, "--force")
        if listed := done.stdout.startswith("2 servos") and "id 7:" in done.stdout:
            break
    trial.check(listed and not done.returncode, f"scan lists {done.stdout + done.stderr!r}")
    if not rig.exists():
        raise Failure("scan wrote no rig")
    text = rig.read_text()
    refused = trial.run(*scan)
    trial.check("--force" in refused.stderr and rig.read_text() == text, "it keeps a file it finds")
    trial.check("--device" in trial.run("robot", "--listen", ANY_PORT).stderr, "a port is required")
    trial.start_driver("--rig", rig)
    trial.start_anim()
    trial.play("greet_01")
    trial.expect(
        "a clip of the pack moves both servos of the scanned rig",
        lambda: all(max(it.visited) - min(it.visited) > 50 for it in bus.servos.values()),
    )
    trial.check(all(ids == [1, 7] for ids in bus.goal_writes), "each write of goals holds both")
    trial.check(not any(it.jumps for it in bus.servos.values()), "torque came on without a jump")


def shipped_rig(trial: Trial, bus: FakeBus) -> None:
    head, tail = bus.servos[1], bus.servos[2]
    trial.start_driver()
    trial.start_anim()
    trial.play("greet_01")
    trial.expect("the pet moves", lambda: len(head.visited) > 10 and len(tail.visited) > 10)
    trial.stage.run(trial.anim, "motors", "off")
    trial.expect("motors off takes torque away", lambda: not head["torque"] and not tail["torque"])
    head["position"] = 2048 + 256
    trial.expect(
        "a joint that is moved by hand is read back",
        lambda: abs(trial.robot()["joints"]["head"] - math.radians(22.5)) < 1e-3,
    )
    trial.stage.run(trial.anim, "motors", "on")
    eventually("torque", lambda: head["torque"] and tail["torque"])
    trial.check(head.jumps + tail.jumps == 0, "motors on holds it where it was left")


def out_of_range(trial: Trial, bus: FakeBus) -> None:
    head = bus.servos[1]
    head["position"] = 3400
    trial.start_driver()
    trial.start_anim()
    trial.expect("a joint that starts out of range comes in", lambda: head["position"] == 2560)
    trial.stage.run(trial.anim, "motors", "off")
    eventually("torque to go", lambda: not head["torque"])
    head["position"] = 1000
    trial.stage.run(trial.anim, "motors", "on")
    trial.expect("so does one that drooped out of it", lambda: head["position"] == 1798)
    # 270°/s is 61 steps in 20 ms, a busy machine joins a few writes, and each way is over 790.
    trial.check(head.longest_move < 500, f"by at most {head.longest_move} steps in a write")

    trial.stage.run(trial.anim, "motors", "off")
    eventually("torque to go", lambda: not head["torque"])
    head["position"], head["min"] = 1200, 1900
    command = [str(trial.stage.bunraku), "motors", "on", "--anim", trial.anim.address]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    trial.check(done.returncode == 1, f"outside its stored limits, {done.stderr.strip()!r}")
    trial.expect("status names it", lambda: 'servo 1 ("head") stands outside' in trial.problem())
    trial.check((head["torque"], head["position"]) == (0, 1200), "it has not moved")
    head["position"] = 2000
    trial.expect("turned inside them, it gets torque", lambda: head["torque"])


def causes(trial: Trial, bus: FakeBus) -> None:
    bus.absent = {1, 2}
    trial.start_driver()
    trial.anim = trial.stage.anim(trial.address, "timer")
    words = ('servo 1 ("head"), servo 2 ("tail") do not answer', "power", "baud", "bunraku scan")
    trial.expect(
        "status names every silent servo, and what to try",
        lambda: all(word in trial.problem() for word in words),
    )
    bus.absent = {2}
    trial.expect("then the one", lambda: trial.problem() == 'servo 2 ("tail") does not answer')
    bus.absent = set()
    trial.expect("then none", lambda: trial.robot().get("motors_on") and not trial.problem())
    bus.servos[1]["faults"] = 4
    hot = 'servo 1 ("head") reports: overheating'
    trial.expect("it names a fault under torque", lambda: trial.problem() == hot)
    bus.servos[1]["faults"] = 0
    trial.expect("until that has gone", lambda: not trial.problem())
    refusal = trial.run("scan", "--device", trial.port).stderr
    trial.check("is a driver running" in refusal, f"scan on its port says {refusal.strip()!r}")


def rover(trial: Trial, bus: FakeBus) -> None:
    head, _, left, right = bus.servos.values()
    speed, rig = WHEEL_SPEED[trial.kind], trial.stage.folder / "rover.toml"
    rig.write_text(ROVER)
    body = {"Name": "BodyMotionKeyFrame", "radius_mm": "STRAIGHT", "speed": 100}
    nod = {"Name": "HeadAngleKeyFrame", "angle_deg": 20, "angleVariability_deg": 0}
    trial.stage.clip(
        "drive",
        {**body, "triggerTime_ms": 0, "durationTime_ms": 9_900},
        {**nod, "triggerTime_ms": 0, "durationTime_ms": 99},
    )

    def drives() -> bool:
        return (left["speed"], right["speed"]) == (speed, -speed)

    def stands() -> bool:
        return left["speed"] == right["speed"] == 0

    def stops_for(cause: str) -> None:
        trial.expect(f"it stops, and logs: {cause}", lambda: stands() and trial.is_logged(cause))

    bus.absent = {2}
    trial.start_driver("--rig", rig)
    stops_for('servo 2 ("lift") does not answer')
    time.sleep(1)
    count = trial.driver.output.read_text().count('"lift") does not answer')
    trial.check(count == 1 and not head["torque"], "it says so once, and gives no servo torque")
    bus.absent = set()
    trial.start_anim()
    trial.play("drive")
    trial.expect("the wheels turn at the clip's speed", drives)
    trial.expect("zero, gear and direction apply", lambda: head["position"] == HEAD_STEP)
    trial.expect("odometry follows the wheels", lambda: trial.robot()["x"] > 0.02)

    bus.noise = 0.05
    trial.expect("it drives on through 15 bad replies", lambda: bus.spoilt >= 15 and drives())
    bus.noise = 1
    trial.expect("it stops when all are bad", lambda: stands() and not trial.robot()["motors_on"])
    bus.noise = 0
    trial.expect("it recovers", drives)

    bus.absent = {1}
    stops_for('servo 1 ("head") does not answer')
    bus.absent = set()
    trial.expect("it drives when the servo is back", drives)
    head["faults"] = 0x20
    head["torque"] = 0
    stops_for('servo 1 ("head") has shut down (overload)')
    head["faults"] = 0
    trial.expect("it drives when the fault has gone", drives)

    bus.unplug()
    trial.expect(
        "an unplugged port is named, and the motors are reported off",
        lambda: trial.is_logged(f'port "{trial.port}"') and not trial.robot()["motors_on"],
    )
    left["speed"] = right["speed"] = 0
    bus.plug()
    trial.expect("it drives when plugged in again", drives)

    trial.anim.process.freeze()
    trial.expect("freezing the animation process stops it", stands)
    trial.anim.process.thaw()
    for blow in (signal.SIGTERM, signal.SIGKILL):
        eventually("the wheels to turn", drives)
        trial.anim.process.signal(blow)
        trial.expect(f"{blow.name} to the animation process stops it", stands)
        trial.start_anim()
        trial.play("drive")

    def freeze_in_mid_drive() -> bool:
        """A pause of a busy machine may stop the wheels just before a blow."""
        trial.driver.signal(signal.SIGCONT)
        eventually("the wheels to turn", drives)
        trial.driver.signal(signal.SIGSTOP)
        time.sleep(0.3)
        return drives()

    for blow in (signal.SIGSTOP, signal.SIGKILL):
        eventually("the wheels to turn", drives if bus.is_dynamixel else freeze_in_mid_drive)
        trial.driver.signal(blow)
        if bus.is_dynamixel:
            trial.expect(
                f"after {blow.name} to the driver, the bus watchdog stops it",
                lambda: stands() and left["watchdog"] == TRIPPED,
            )
        else:
            time.sleep(0.5)
            trial.check(drives(), f"after {blow.name} to the driver it runs on, as its page warns")
        if blow == signal.SIGSTOP:
            bus.goal_writes.clear()
            trial.driver.signal(signal.SIGCONT)
            trial.expect("thawed, it drives", lambda: len(bus.goal_writes) > 20 and drives())
    trial.anim.process.kill()
    trial.start_driver("--rig", rig)
    trial.expect("a new driver starts with the wheels still", stands)
    trial.start_anim()
    trial.play("drive")
    eventually("the wheels to turn", drives)
    trial.driver.signal(signal.SIGTERM)
    trial.driver.child.wait(PATIENCE)
    trial.expect("SIGTERM to the driver stops it", lambda: left["goal_speed"] == 0 and stands())
    trial.check(not any(it.jumps for it in bus.servos.values()), "no servo ever jumped")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    tally = Tally()
    parts = {prove_fake: (1, 2, 3), new_robot: (1, 7), shipped_rig: (1, 2), rover: (1, 2, 3, 4)}
    parts |= {out_of_range: (1, 2), causes: (1, 2)}

    def run(kind: str) -> None:
        for part, ids in parts.items():
            with tally.part(f"{kind}: {part.__name__}"), Stage(Path(sys.argv[1])) as stage:
                trial = Trial(kind, stage, tally)
                with FakeBus(kind, trial.port, ids) as bus:
                    part(trial, bus)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, REGISTERS))
    tally.finish()


if __name__ == "__main__":
    main()
