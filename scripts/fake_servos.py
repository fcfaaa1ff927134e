"""Ideal Dynamixel X or Feetech STS servos on a pty, which can be made to misbehave.

Usage: fake_servos.py dynamixel|feetech LINK [ID...]    LINK becomes the bus's serial port.
"""

import fcntl
import os
import random
import select
import sys
import termios
import threading
import time
import tty
from collections.abc import Iterable
from pathlib import Path
from typing import Self

PING, READ, WRITE, SYNC_READ, SYNC_WRITE, EVERYONE = 1, 2, 3, 0x82, 0x83, 0xFE
MARK = b"\xff\xff\xfd"
TRIPPED = 0xFF
# Each register's address and size.
REGISTERS = {
    "dynamixel": {
        "model": (0, 2),
        "mode": (11, 1),
        "top_speed": (44, 4),
        "max": (48, 4),
        "min": (52, 4),
        "torque": (64, 1),
        "faults": (70, 1),
        "watchdog": (98, 1),
        "goal_speed": (104, 4),
        "goal": (116, 4),
        "speed": (128, 4),
        "position": (132, 4),
    },
    "feetech": {
        "model": (3, 2),
        "min": (9, 2),
        "max": (11, 2),
        "mode": (33, 1),
        "torque": (40, 1),
        "goal": (42, 2),
        "goal_speed": (46, 2),
        "position": (56, 2),
        "speed": (58, 2),
        "faults": (65, 1),
    },
}


def number(data: bytes | bytearray) -> int:
    return int.from_bytes(data, "little")


def crc(data: bytes) -> bytes:
    value = 0
    for byte in data:
        value ^= byte << 8
        for _ in range(8):
            value = (value << 1 ^ (0x8005 if value & 0x8000 else 0)) & 0xFFFF
    return value.to_bytes(2, "little")


class Servo:
    def __init__(self, kind: str, position: int) -> None:
        self.is_dynamixel = kind == "dynamixel"
        self.registers = REGISTERS[kind]
        self.memory = bytearray(256)
        self.visited = {position}
        # The most steps that one write has moved it.
        self.longest_move = 0
        # How often torque came on with the goal somewhere else.
        self.jumps = 0
        self["position"], self["max"], self["model"] = position, 4095, 777
        if self.is_dynamixel:
            self["model"], self["mode"], self["top_speed"] = 1200, 3, 445

    def __getitem__(self, name: str) -> int:
        address, size = self.registers[name]
        value = number(self.memory[address : address + size])
        if size == 1 or value < 1 << (8 * size - 1):
            return value
        return value - (1 << 8 * size) if self.is_dynamixel else 0x8000 - value

    def __setitem__(self, name: str, value: int) -> None:
        address, size = self.registers[name]
        if value < 0:
            value = value + (1 << 8 * size) if self.is_dynamixel else 0x8000 - value
        self.memory[address : address + size] = value.to_bytes(size, "little")

    def write(self, address: int, data: bytes) -> None:
        before, had_torque = self.memory[:], self["torque"]
        if self.is_dynamixel:
            is_tripped = self["watchdog"] == TRIPPED
            if (had_torque and address < 64) or (is_tripped and 100 <= address < 120):
                return
        self.memory[address : address + len(data)] = data
        if self.is_dynamixel and abs(self["goal_speed"]) > self["top_speed"]:
            self.memory = before
        is_wheel = self["mode"] == 1
        if self["torque"] and not is_wheel:
            self.jumps += not had_torque and self["goal"] != self["position"]
            self.longest_move = max(self.longest_move, abs(self["goal"] - self["position"]))
            self["position"] = self["goal"]
            self.visited.add(self["goal"])
        self["speed"] = self["goal_speed"] if self["torque"] and is_wheel else 0

    def endure_silence(self, seconds: float) -> None:
        is_armed = self.is_dynamixel and self["torque"] and 0 < self["watchdog"] < TRIPPED
        if is_armed and seconds > self["watchdog"] * 0.02:
            self["watchdog"], self["goal_speed"], self["speed"] = TRIPPED, 0, 0


class FakeBus:
    def __init__(self, kind: str, link: Path, ids: Iterable[int]) -> None:
        self.is_dynamixel, self.link = kind == "dynamixel", link
        self.servos = {id: Servo(kind, 2048 + 50 * (id % 8)) for id in ids}
        self.absent: set[int] = set()
        # The share of replies that are dropped, cut short or garbled, and how many have been.
        self.noise, self.spoilt = 0.0, 0
        self.chance = random.Random(1)
        # The ids in each write of goal positions.
        self.goal_writes: list[list[int]] = []
        self.is_plugged = False

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def plug(self) -> None:
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        self.link.symlink_to(os.ttyname(self.slave))
        self.is_plugged = True
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def unplug(self) -> None:
        if self.is_plugged:
            self.is_plugged = False
            self.thread.join()
            self.link.unlink()
            os.close(self.master)
            os.close(self.slave)

    def serve(self) -> None:
        pending, heard = bytearray(), time.monotonic()
        while self.is_plugged:
            if select.select([self.master], [], [], 0.01)[0]:
                pending += os.read(self.master, 4096)
                heard = time.monotonic()
                while packet := self.take_packet(pending):
                    self.obey(*packet)
            else:
                # A real port is free again once its user is killed; a pty that we hold is not.
                fcntl.ioctl(self.slave, termios.TIOCNXCL)
                for servo in self.servos.values():
                    servo.endure_silence(time.monotonic() - heard)

    def seal(self, packet: bytes) -> bytes:
        return packet + (crc(packet) if self.is_dynamixel else bytes([~sum(packet[2:]) & 0xFF]))

    def take_packet(self, pending: bytearray) -> tuple[int, int, bytes] | None:
        """Its id, instruction and parameters."""
        header, width = (MARK + b"\0", 2) if self.is_dynamixel else (b"\xff\xff", 1)
        body = len(header) + 1 + width
        while len(pending) > body:
            if pending.startswith(header):
                end = body + number(pending[body - width : body])
                if len(pending) < end:
                    return None
                packet = bytes(pending[: end - width])
                if self.seal(packet) == pending[:end]:
                    del pending[:end]
                    data = packet[body + 1 :]
                    data = data.replace(MARK + b"\xfd", MARK) if self.is_dynamixel else data
                    return packet[len(header)], packet[body], data
            del pending[0]
        return None

    def obey(self, target: int, instruction: int, data: bytes) -> None:
        width = 2 if self.is_dynamixel else 1
        address, size = number(data[:width]), number(data[width : 2 * width])
        rest = data[2 * width :]
        servos = {id: servo for id, servo in self.servos.items() if id not in self.absent}
        if instruction == SYNC_WRITE:
            parts = {rest[at]: rest[at + 1 :][:size] for at in range(0, len(rest), size + 1)}
            if address == (116 if self.is_dynamixel else 42):
                self.goal_writes.append(list(parts))
            for id in parts.keys() & servos.keys():
                servos[id].write(address, parts[id])
            return
        everyone = list(rest) if instruction == SYNC_READ else sorted(servos)
        for id in everyone if target == EVERYONE else [target]:
            if not (servo := servos.get(id)):
                continue
            if instruction == PING:
                self.reply(id, bytes(servo.memory[:2]) + b"\x34" if self.is_dynamixel else b"")
            elif instruction in (READ, SYNC_READ):
                self.reply(id, bytes(servo.memory[address : address + size]))
            elif instruction == WRITE:
                servo.write(address, data[width:])
                if target != EVERYONE:
                    self.reply(id, b"")

    def reply(self, id: int, data: bytes) -> None:
        faults = self.servos[id]["faults"]
        if self.is_dynamixel:
            body = (bytes([0x55, 0x80 if faults else 0]) + data).replace(MARK, MARK + b"\xfd")
            packet = self.seal(MARK + bytes([0, id]) + (len(body) + 2).to_bytes(2, "little") + body)
        else:
            packet = self.seal(bytes([0xFF, 0xFF, id, len(data) + 2, faults]) + data)
        if self.chance.random() < self.noise:
            at = self.chance.randrange(len(packet))
            garbled = packet[:at] + bytes([packet[at] ^ 0x15]) + packet[at + 1 :]
            packet = self.chance.choice([b"", packet[:at], garbled])
            self.spoilt += 1
        os.write(self.master, packet)


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in REGISTERS:
        sys.exit(__doc__)
    with FakeBus(sys.argv[1], Path(sys.argv[2]), map(int, sys.argv[3:] or ["1", "2"])) as bus:
        try:
            while True:
                print({id: servo["position"] for id, servo in bus.servos.items()}, flush=True)
                time.sleep(0.5)
        except KeyboardInterrupt:
            pass


if __name__ == "__main__":
    main()
