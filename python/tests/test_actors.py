"""A world through the real processes: actors that start, wait to be played, or are steered."""

import pytest
from conftest import eventually

import bunraku as b

ACTOR = """<actor name="{0}"><script><loop>false</loop><auto_start>{1}</auto_start><trajectory>
<waypoint><time>0</time></waypoint><waypoint><time>0.2</time><pose>{2} 0 0 0 0 0</pose></waypoint>
</trajectory></script></actor>"""


def has_past(robot):
    try:
        return robot.why("shy.x")
    except b.Invalid:
        return None


def test_actors_start_by_themselves_or_when_played_and_a_puppet_is_steered(world, tmp_path):
    file = tmp_path / "yard.world"
    actors = ACTOR.format("eager", "true", 1) + ACTOR.format("shy", "false", 2)
    file.write_text(f"<sdf><world>{actors}</world></sdf>")
    _, driver = world.serve("robot", "--rig", file)
    _, address = world.serve("anim", "--robot", driver, "--clock", "timer", "--world", file)

    with b.connect(address, wait=True) as robot:

        def reaches(joint, metres):
            eventually(lambda: abs(robot.why(joint).readings[0].wanted - metres) < 1e-3)

        # Until a frame has been heard, `why` has nothing to explain.
        eventually(robot.robot_state)
        eventually(lambda: has_past(robot))
        reaches("shy.x", 0)
        robot.play("shy")
        reaches("shy.x", 2)

        start = b.Placement(b.Length.metres(0), b.Length.metres(3))
        with robot.puppet("eager", start) as puppet:
            reaches("eager.y", 3)
            puppet.steer(b.Placement(start.x, b.Length.metres(-1), yaw=b.Angle.degrees(180)))
            reaches("eager.y", -1)
        with pytest.raises(b.NotFound, match="nobody"):
            robot.puppet("nobody", start)
