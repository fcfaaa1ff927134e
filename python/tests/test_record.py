"""Recordings, which the program must be able to replay."""

import subprocess

import pytest
from conftest import PROGRAM

import bunraku


def test_a_recording_replays_and_replaces_nothing_unasked(robot, tmp_path):
    file = tmp_path / "a.mcap"
    with pytest.raises(bunraku.Invalid, match="seconds"):
        robot.record(file, -1)
    assert not file.exists()

    file.write_text("precious")
    with pytest.raises(FileExistsError):
        robot.record(file)
    assert file.read_text() == "precious"

    robot.start.play("greet", detached=True)
    robot.record(file, 0.3, force=True)
    said = subprocess.check_output([PROGRAM, "replay", file], text=True)
    assert "matched bit for bit" in said
    assert "cut off" not in said
