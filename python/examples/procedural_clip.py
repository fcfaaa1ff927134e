"""Builds a bow in code, and plays it twice."""

import bunraku
from bunraku import Angle, Clip, Face, Length

bow = (
    Clip("bow")
    .joint("head", at=0.0, duration=0.3, target=Angle.degrees(-20))
    .joint("lift", at=0.0, duration=0.3, target=Length.millimetres(60))
    .face(0.3, Face({"scale_y": 0.3}))
    .joint("head", at=0.4, duration=0.4, target=Angle.degrees(0))
    .joint("lift", at=0.4, duration=0.4, target=Length.millimetres(32))
    .face(0.8, Face({}))
)

with bunraku.connect() as robot:
    print(robot.play(bow, loops=2))
