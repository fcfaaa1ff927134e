"""Saving what the flight recorder holds."""

from __future__ import annotations

import os
import threading

import grpc

from ._link import Link, encode
from ._waiting import Monitor


async def save(link: Link, file: str | os.PathLike[str], mode: str, **wish: object) -> None:
    """Copies the MCAP file on a thread, so that neither the call nor the disk blocks a task."""
    request, channel = encode("Record", {"mcap": True, **wish}), await link.channel()
    monitor = Monitor()
    ends: list[Exception | None] = []

    def copy() -> None:
        end: Exception | None = None
        try:
            # The file waits for the first reply, so that a refusal leaves nothing behind.
            first = next(call)
            with open(file, mode) as out:
                out.write(first.mcap)
                out.writelines(reply.mcap for reply in call)
        except grpc.RpcError:
            end = link.error(channel, call)
        except Exception as error:  # noqa: BLE001 - it is raised again by the caller
            end = error
        with monitor:
            ends.append(end)

    call = link.begin(channel, "Record", request)
    try:
        threading.Thread(target=copy, name="bunraku", daemon=True).start()
        await monitor.until(lambda: ends)
    finally:
        call.cancel()
    if ends[0]:
        raise ends[0]
