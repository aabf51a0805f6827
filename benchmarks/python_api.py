"""What a run and a message cost from Python, against bare asyncio doing the same calls and storing nothing.

python benchmarks/python_api.py
"""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable

import studio
from studio.api.runtimes import close_runtimes

ROUNDS = 3
RUNS = 200
STAGES = 5
AGENTS, MESSAGES = 20, 2000
HOPS = 200

Work = Callable[[], Awaitable[object]]


async def add_one(number: int) -> int:
    await asyncio.sleep(0)
    return number + 1


async def bare_run() -> int:
    number = 0
    for _ in range(STAGES):
        number = await asyncio.create_task(add_one(number))
    return number


def runs(one: Callable[[], Awaitable[int]], *, together: bool) -> Work:
    async def work() -> None:
        if together:
            outputs = await asyncio.gather(*(one() for _ in range(RUNS)))
        else:
            outputs = [await one() for _ in range(RUNS)]
        assert outputs == [STAGES] * RUNS

    return work


async def bare_messages(agents: int, count: int, hops: int) -> None:
    """A queue and a task for each agent. A message goes on to the next agent until it has had `hops`."""
    inboxes = [asyncio.Queue[int]() for _ in range(agents)]
    arrived = asyncio.Queue[int]()

    async def serve(at: int) -> None:
        while True:
            number = await add_one(await inboxes[at].get())
            (inboxes[(at + 1) % agents] if number < hops else arrived).put_nowait(number)

    tasks = [asyncio.create_task(serve(at)) for at in range(agents)]
    for number in range(count):
        inboxes[number % agents].put_nowait(0)
    assert [await arrived.get() for _ in range(count)] == [hops] * count
    for task in tasks:
        task.cancel()


async def bus_messages(agents: int, count: int, hops: int) -> None:
    async def handle(message: studio.Message) -> None:
        number = await add_one(message.content)
        message.send(str((int(message.recipient) + 1) % agents) if number < hops else "user", number)

    bus = studio.Bus()
    for at in range(agents):
        bus.register(str(at), handle)
    for number in range(count):
        bus.send("user", str(number % agents), 0)
    await bus.adispatch_until_idle(hops)
    assert [message.content for message in bus.take("user")] == [hops] * count


async def seconds(work: Work) -> float:
    async def once() -> float:
        start = time.perf_counter()
        await work()
        return time.perf_counter() - start

    await work()
    return statistics.median([await once() for _ in range(ROUNDS)])


async def main() -> None:
    team, hooked = studio.Pipeline(*[add_one] * STAGES), studio.Pipeline(*[add_one] * STAGES)
    hooked.on("step_end", lambda step: None)
    pure = studio.Pipeline(*(studio.Function(add_one, changes_world=False) for _ in range(STAGES)))

    def through(runnable: studio.Runnable) -> Callable[[], Awaitable[int]]:
        async def one() -> int:
            return int((await runnable.arun(0)).output)

        return one

    async def blocking() -> int:
        return int(pure.run(0).output)

    in_turn = runs(bare_run, together=False)
    cases: list[tuple[str, int, Work, Work]] = [
        (f"arun, {STAGES} functions", RUNS, runs(through(team), together=False), in_turn),
        ("  with a hook", RUNS, runs(through(hooked), together=False), in_turn),
        ("  with changes_world=False", RUNS, runs(through(pure), together=False), in_turn),
        ("  the same by run", RUNS, runs(blocking, together=False), in_turn),
        (
            f"  {RUNS} of those at once",
            RUNS,
            runs(through(pure), together=True),
            runs(bare_run, together=True),
        ),
        (
            f"message, {MESSAGES:,} to {AGENTS} agents",
            MESSAGES,
            lambda: bus_messages(AGENTS, MESSAGES, 1),
            lambda: bare_messages(AGENTS, MESSAGES, 1),
        ),
        ("message, to and fro", HOPS, lambda: bus_messages(2, 1, HOPS), lambda: bare_messages(2, 1, HOPS)),
    ]
    print(f"{'microseconds for each':<34}{'studio':>9}{'asyncio':>9}{'ratio':>7}")
    for name, count, ours, theirs in cases:
        own, bare = await seconds(ours), await seconds(theirs)
        print(f"{name:<34}{1e6 * own / count:>9.0f}{1e6 * bare / count:>9.1f}{own / bare:>7.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STUDIO_HOME"] = folder
        asyncio.run(main())
        close_runtimes()
