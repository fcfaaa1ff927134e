"""Adding files to the library."""

import asyncio

import pytest

import bunraku

CLIP = 'version = 1\n[clip.mine]\nevents = [{ name = "HERE" }]\nsounds = [{ sound = "lost" }]\n'


def test_a_file_is_uploaded_played_and_removed(robot, tmp_path):
    (tmp_path / "mine.toml").write_text(CLIP)
    uploaded = robot.upload(tmp_path / "mine.toml")
    assert (uploaded.name, uploaded.clips) == ("mine.toml", ("mine",))
    assert "lost" in uploaded.warnings[0]
    library = robot.status().library
    assert (library.uploads, library.revision) == (("mine.toml",), uploaded.revision)
    robot.start.play("mine").event("HERE")
    robot.remove_upload("mine.toml")
    with pytest.raises(bunraku.NotFound):
        robot.play("mine")


def test_a_bad_file_is_refused_with_its_cause(robot):
    with pytest.raises(bunraku.Invalid, match=r"a\.toml: line 3.*evnets"):
        robot.upload("a.toml", CLIP.replace("events", "evnets"))
    with pytest.raises(bunraku.Invalid, match="too large"):
        robot.upload("a.bin", bytes(5_000_000))
    assert robot.status().library.uploads == ()


def test_asyncio_uploads_too(world):
    async def main():
        async with bunraku.aio.connect(world.address, wait=True) as robot:
            await robot.upload("a.toml", CLIP)
            return await robot.clear_uploads()

    assert asyncio.run(main()) == ["a.toml"]
