"""Real processes on free ports. The program is $BUNRAKU, or else the workspace's debug build."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import bunraku

PROGRAM = os.environ.get("BUNRAKU", Path(__file__).parents[2] / "target/debug/bunraku")
# Only a failing test waits this long.
PATIENCE = 30

# A config file may name a real robot.
os.environ["BUNRAKU_CONFIG"] = ""


def eventually(find):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_idle(robot):
    return eventually(lambda: not robot.status().activities)


def head_reaches(robot, degrees):
    angle = bunraku.Angle.degrees(degrees).as_radians
    return eventually(lambda: abs(robot.robot_state().joints["head"] - angle) < 0.02)


class World:
    def __init__(self):
        self.processes = []

    def spawn(self, *command, **how):
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **how)
        self.processes.append(process)
        return process

    def serve(self, *arguments, listen="127.0.0.1:0"):
        process = self.spawn(PROGRAM, *arguments, "--listen", listen)
        return process, process.stdout.readline().split()[-1]

    def start_anim(self, listen="127.0.0.1:0"):
        arguments = ("anim", "--robot", self.driver, "--clock", "timer")
        self.anim, self.address = self.serve(*arguments, listen=listen)

    def script(self, text, **variables):
        env = {**os.environ, "BUNRAKU_ANIM": self.address, **variables}
        # A shell's background jobs inherit an ignored SIGINT.
        prelude = "import asyncio, bunraku, signal\n"
        prelude += "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        how = {"env": env, "stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        return self.spawn(sys.executable, "-uc", prelude + text, **how)


@pytest.fixture
def world():
    world = World()
    try:
        _, world.driver = world.serve("robot")
        world.start_anim()
        yield world
    finally:
        for process in world.processes:
            process.kill()
            process.communicate()


@pytest.fixture
def robot(world):
    with bunraku.connect(world.address, wait=True) as robot:
        eventually(robot.robot_state)
        yield robot
