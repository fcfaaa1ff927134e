"""Flashes the backpack on the first two beats of a dance."""

import bunraku

with bunraku.connect() as robot:
    dance = robot.start.play("dance")
    for _ in range(2):
        print(f"beat at {dance.event('BEAT'):.2f} s")
        robot.steady_lights(0xFFFFFF, priority=1, duration=0.1).wait()
    print(dance.wait())
