"""The graphs that every side runs, each with the result that it must give."""

import asyncio

from benchmarks.engine.bodies import add_one, add_one_to_last, total, waiting

SIZE = 1000


def _checked(run, expected):
    async def work():
        if (result := await run(0)) != expected:
            raise AssertionError(f"The result is {result}, not {expected}.")

    return work


async def chain(side, size=SIZE):
    return _checked(await side.chain([add_one] * size), size)


async def loop(side, size=SIZE):
    return _checked(await side.loop(add_one_to_last, size), size)


async def fan_out(side, size=SIZE):
    return _checked(await side.fork([[add_one]] * size, total), size)


async def concurrent(side, size=SIZE):
    bodies = [waiting(0.05)] * 5
    if getattr(side, "ONE_RUN_AT_A_TIME", False):
        runs = [await side.chain(bodies) for _ in range(size)]
    else:
        runs = [await side.chain(bodies)] * size

    async def work():
        results = await asyncio.gather(*(run(number) for number, run in enumerate(runs)))
        if results != list(range(5, size + 5)):
            raise AssertionError("A run gave another's result, or a wrong one.")

    return work


async def arms(side):
    return _checked(await side.fork([[waiting(0.02)] * 10, [waiting(0.2)]], total), 11)


GRAPHS = {"chain": chain, "loop": loop, "fan-out": fan_out, "concurrent": concurrent, "arms": arms}
