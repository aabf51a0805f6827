"""The functions that every side's nodes call."""

import asyncio


async def add_one(number):
    return number + 1


async def add_one_to_last(arrived):
    """In its later rounds, the head of our loop gets the value from outside and then the loop's."""
    return (arrived[-1] if isinstance(arrived, list) else arrived) + 1


async def total(numbers):
    return sum(numbers)


def waiting(seconds):
    async def wait(number):
        await asyncio.sleep(seconds)
        return number + 1

    return wait
