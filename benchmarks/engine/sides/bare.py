"""Bare asyncio: a task for each node, and nothing stored."""

import asyncio

PACKAGES = ()


async def chain(bodies):
    async def run(number):
        for body in bodies:
            number = await asyncio.create_task(body(number))
        return number

    return run


async def loop(body, rounds):
    async def run(number):
        while (number := await asyncio.create_task(body(number))) < rounds:
            pass
        return number

    return run


async def fork(arms, join):
    runs = [arm[0] if len(arm) == 1 else await chain(arm) for arm in arms]

    async def run(number):
        return await asyncio.create_task(join(await asyncio.gather(*(one(number) for one in runs))))

    return run
