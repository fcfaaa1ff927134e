import asyncio

import pytest
from conftest import is_idle

import bunraku as b


def test_requests_run_side_by_side(world):
    async def chunks():
        for _ in range(2):
            await asyncio.sleep(0)
            yield bytes(3200)

    async def main():
        async with b.aio.connect(world.address, wait=True) as robot, robot.lock("lift"):
            gaze = await robot.gaze(b.Gaze.degrees(10))
            await gaze.set_target(b.Gaze.degrees(5))
            play = await asyncio.create_task(robot.start.play("greet", speed=4))
            speech = robot.speak(chunks(), sample_rate=16_000)
            _, spoken, played = await asyncio.gather(play.event("WAVE"), speech, play)
            assert spoken.played == pytest.approx(0.2, abs=0.01)
            assert [update async for update in play][-1].ending == played
            async with robot.watch("frames") as watch:
                assert isinstance(await anext(aiter(watch)), b.Frame)

    asyncio.run(main())


def test_cancelling_the_task_cancels_the_play(world, robot):
    async def main():
        client = await b.aio.connect(world.address, wait=True)
        play = await client.start.play("yes", forever=True)
        task = asyncio.create_task(play.wait())
        await asyncio.sleep(0)
        task.cancel()
        assert (await play.ended(30)).outcome is b.Outcome.CANCELLED
        assert task.cancelled()

    asyncio.run(main())
    assert is_idle(robot)
