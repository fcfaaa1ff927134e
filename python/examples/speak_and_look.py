"""Speaks while looking at someone, and follows them half-way through. This one uses asyncio."""

import asyncio
import math
from array import array

from bunraku import Gaze, Marker, aio

RATE = 16_000


def syllable(hertz: float) -> "array[float]":
    """Half a second of a swelling tone, where a speech synthesiser's output would go."""
    times = (n / RATE for n in range(RATE // 2))
    return array("f", (math.sin(math.tau * t) * math.sin(math.tau * hertz * t) / 2 for t in times))


async def main() -> None:
    async with aio.connect() as robot, robot.gaze(Gaze.degrees(25, 0)) as gaze:
        words = (syllable(220), Marker("second"), syllable(330))
        speech = await robot.start.speak(words, sample_rate=RATE, format="f32")
        await speech.event("second")
        gaze.steer(Gaze.degrees(10, 20))
        print(await speech.wait())


asyncio.run(main())
