"""How time, disk and memory grow with ten times the work."""

import gc
import os
import statistics
from functools import partial
from pathlib import Path

import psutil

import studio
from benchmarks.engine import graphs
from benchmarks.engine.bodies import add_one
from benchmarks.engine.peers import ROUNDS
from benchmarks.engine.sides import ours
from benchmarks.engine.worker import seconds

AGENTS = 20


async def messages(count):
    async def handle(message):
        return await add_one(message.content)

    bus = studio.Bus()
    for agent in range(AGENTS):
        bus.register(str(agent), handle)

    async def work():
        for number in range(count):
            bus.send("user", str(number % AGENTS), 0)
        await bus.adispatch()
        assert [reply.content for reply in bus.take("user")] == [1] * count

    return work


async def runs(count):
    one = await graphs.chain(ours, 5)

    async def work():
        for _ in range(count):
            await one()

    return work


WORKS = {
    "steps of a chain": partial(graphs.chain, ours),
    "rounds of a loop": partial(graphs.loop, ours),
    "arms of a fan-out": partial(graphs.fan_out, ours),
    "messages": messages,
    "runs": runs,
}


def _stored():
    files = (file for file in Path(os.environ["STUDIO_HOME"]).rglob("*") if file.is_file())
    return sum(file.stat().st_size for file in files)


async def tenfold(make):
    """The ratios of time and of disk, between 10,000 and 1,000."""
    works, disk = [await make(size) for size in (1000, 10_000)], []
    for work in works:
        await seconds(work)
        before = _stored()
        await seconds(work)
        disk.append(_stored() - before)
    rounds = [[await seconds(work) for work in works] for _ in range(ROUNDS)]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    return large / small, disk[1] / disk[0]


async def resident():
    """Bytes in memory after each 2,000 runs, up to 20,000."""
    work, sizes = await runs(2000), []
    for _ in range(10):
        await seconds(work)
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss)
    return sizes
