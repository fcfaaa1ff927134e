#!/usr/bin/env python3
"""A strict stand-in for Cozmo, on loopback. Run it, and give a driver the address it prints.

Where a real robot's behaviour is unknown it takes the unkind choice: its treads run on when the
link ends, and its counters leave out what an abort drops.
"""

import contextlib
import json
import math
import random
import socket
import struct
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

MAGIC = b"COZ\x03RE\x01"
LAST_NUMBER, MAX_BODY, MAX_FRAMES, MAX_BYTES = 65_534, 1_037, 14, 8_192
FRAME, TIMEOUT = 744 / 22_320, 5.0
CONNECT, CONNECTED, DISCONNECT, RELIABLE, UNRELIABLE, BATCH, MIXED, PING = 1, 2, 3, 4, 5, 7, 9, 11
AUDIO, SILENCE, HEAD, LIFT, FACE, BACKPACK, END = 0x8E, 0x8F, 0x93, 0x94, 0x97, 0x98, 0x9A
WHEELS, STOP, ABORT = 0x32, 0x3B, 0x8D
PICKED_UP, ON_CHARGER, CLIFF = 0x8, 0x1000, 0x4000


def number(index: int) -> int:
    return index % LAST_NUMBER + 1


def items(kind: int, body: bytes) -> Iterator[tuple[int, bytes]]:
    if not BATCH <= kind <= MIXED:
        yield kind, body
        return
    while body:
        kind, length = struct.unpack_from("<BH", body)
        yield kind, body[3 : 3 + length]
        body = body[3 + length :]


def item(kind: int, body: bytes) -> bytes:
    return struct.pack("<BH", kind, len(body)) + body


@dataclass
class Connection:
    peer: tuple[str, int]
    heard_at: float
    received: int = 1
    delivered: int = 0
    waiting: deque[bytes] = field(default_factory=deque)
    echoes: list[bytes] = field(default_factory=list)
    reports: bool = False
    animates: bool = False
    buffer: deque[list[bytes]] = field(default_factory=deque)
    played_bytes: int = 0
    played_frames: int = 0


class FakeCozmo:
    def __init__(self, loss: float = 0.0) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.address: tuple[str, int] = self.socket.getsockname()
        self.loss, self.random = loss, random.Random(1)
        self.link: Connection | None = None
        self.status, self.volts = 0, 3.875
        self.wheels = (0.0, 0.0)
        self.x = self.y = self.heading = 0.0
        # Head in degrees and lift in millimetres; and for each, a target and the seconds left.
        self.joints = {HEAD: 0.0, LIFT: 32.0}
        self.moves: dict[int, tuple[float, float]] = {}
        # Every datagram sent to it, lost or not; what it accepted; and what it has played.
        self.datagrams: list[bytes] = []
        self.accepted: list[bytes] = []
        self.played: list[list[bytes]] = []
        self.faults: list[str] = []
        self.gone: set[tuple[str, int]] = set()
        self.connections = self.deepest = self.lost = 0
        self.is_running = True
        self.thread = threading.Thread(target=self.run, daemon=True)
        self.thread.start()

    def close(self) -> None:
        self.is_running = False
        self.thread.join()
        self.socket.close()

    def run(self) -> None:
        tick_at = time.monotonic()
        while self.is_running:
            self.socket.settimeout(max(tick_at - time.monotonic(), 1e-4))
            with contextlib.suppress(TimeoutError):
                self.receive(*self.socket.recvfrom(2_048))
            if time.monotonic() >= tick_at:
                tick_at += FRAME
                self.tick()

    def loses(self) -> bool:
        is_lost = self.random.random() < self.loss
        self.lost += is_lost
        return is_lost

    def receive(self, data: bytes, peer: tuple[str, int]) -> None:
        self.datagrams.append(data)
        if not data.startswith(MAGIC) or not 14 <= len(data) <= 14 + MAX_BODY:
            return self.faults.append("a malformed datagram")
        if peer in self.gone:
            return self.faults.append("a datagram after a disconnect")
        if self.loses():
            return
        kind, first, _, ack = struct.unpack_from("<BHHH", data, 7)
        if kind == CONNECT and not (self.link and self.link.peer == peer):
            self.link = Connection(peer, time.monotonic())
            self.connections += 1
            signature = json.dumps({"version": 2381}).encode()
            self.link.waiting.append(item(CONNECTED, b""))
            self.say(struct.pack("<BIH", 0xC9, 1, 5))
            self.say(struct.pack("<BHH", 0xEE, 0, len(signature)) + signature)
        if not (link := self.link) or link.peer != peer:
            return
        link.heard_at = time.monotonic()
        count = (ack - link.delivered) % LAST_NUMBER
        if ack and count <= len(link.waiting):
            link.delivered += count
            for _ in range(count):
                link.waiting.popleft()
        for part, body in items(kind, data[14:]):
            if part == PING:
                link.echoes.append(item(PING, body))
            elif part <= RELIABLE:
                if first == number(link.received):
                    link.received += 1
                    if part == DISCONNECT:
                        self.gone.add(peer)
                        self.link = None
                    elif part == RELIABLE:
                        self.accepted.append(body)
                        self.obey(link, body)
                first = number(first)

    def say(self, message: bytes) -> None:
        if link := self.link:
            link.waiting.append(item(RELIABLE, message))

    def obey(self, link: Connection, message: bytes) -> None:
        tag = message[0]
        if tag == 0x25:
            self.say(struct.pack("<BIIi", 0xED, 2, 5, 2))
        elif tag == 0x4B:
            link.reports = True
            self.say(b"\xc2")
            for started in (1, 0):
                for motor in (2, 3):
                    self.say(bytes([0xD1, motor, started, 0]))
        elif tag == 0x9F:
            link.animates = True
        elif tag == WHEELS:
            self.wheels = struct.unpack_from("<ff", message, 1)
        elif tag == STOP:
            self.wheels, self.moves = (0.0, 0.0), {}
        elif tag == ABORT:
            link.buffer.clear()
        elif AUDIO <= tag <= 0x9B and link.animates:
            # What comes after its frame has played waits for the next.
            opens = tag in (AUDIO, SILENCE, END)
            if not link.buffer or (opens and self.is_frame(link.buffer[-1])):
                link.buffer.append([])
            link.buffer[-1].append(message)
            self.deepest = max(self.deepest, len(link.buffer))
            size = sum(len(part) for frame in link.buffer for part in frame)
            if len(link.buffer) > MAX_FRAMES or size > MAX_BYTES:
                self.faults.append("the buffer overflowed")

    @staticmethod
    def is_frame(messages: list[bytes]) -> bool:
        return any(message[0] in (AUDIO, SILENCE, END) for message in messages)

    def tick(self) -> None:
        self.move()
        if self.link and time.monotonic() > self.link.heard_at + TIMEOUT:
            self.link = None
        if not (link := self.link):
            return
        if link.buffer and self.is_frame(link.buffer[0]):
            frame = link.buffer.popleft()
            self.played.append(frame)
            link.played_frames += 1
            link.played_bytes += sum(map(len, frame))
            for key in (message for message in frame if message[0] in self.joints):
                millis, target = struct.unpack_from("<Hb", key, 1)
                self.moves[key[0]] = (target, millis / 1e3)
        self.report(link)

    def move(self) -> None:
        left, right = self.wheels
        self.heading = math.remainder(self.heading + (right - left) / 45 * FRAME, math.tau)
        self.x += (left + right) / 2 * FRAME * math.cos(self.heading)
        self.y += (left + right) / 2 * FRAME * math.sin(self.heading)
        for joint, (target, seconds) in self.moves.items():
            self.joints[joint] += (target - self.joints[joint]) * FRAME / max(seconds, FRAME)
            self.moves[joint] = (target, seconds - FRAME)

    def report(self, link: Connection) -> None:
        extras, link.echoes = link.echoes[-4:], []
        if link.reports:
            joints = math.radians(self.joints[HEAD]), math.asin((self.joints[LIFT] - 45) / 66)
            reals = (
                self.x,
                self.y,
                0,
                self.heading,
                0,
                *self.wheels,
                *joints,
                0,
                0,
                9_810,
                0,
                0,
                0,
            )
            state = struct.pack("<B3I16fI11x", 0xF0, 0, 0, 1, *reals, self.volts, self.status)
            extras.append(item(UNRELIABLE, state))
        if link.animates:
            counts = struct.pack(
                "<BIii3B", 0xF1, 0, link.played_bytes, link.played_frames, 255, 0, 0
            )
            extras.append(item(UNRELIABLE, counts))
        body, count = b"", 0
        while count < len(link.waiting) and len(body) + len(link.waiting[count]) <= 840:
            body += link.waiting[count]
            count += 1
        span = (number(link.delivered), number(link.delivered + count - 1)) if count else (0, 0)
        header = MAGIC + struct.pack("<BHHH", MIXED, *span, number(link.received - 1))
        if not self.loses():
            self.socket.sendto(header + body + b"".join(extras), link.peer)


if __name__ == "__main__":
    fake = FakeCozmo()
    print("listening on {}:{}".format(*fake.address), flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)
            for log in (fake.datagrams, fake.accepted, fake.played):
                log.clear()
