"""Plays a greeting."""

import bunraku

with bunraku.connect() as robot:
    print(robot.play("greet"))
