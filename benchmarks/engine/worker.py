"""One side in a process of its own: is told a graph on each line, and answers with its seconds."""

import asyncio
import contextlib
import importlib
import json
import logging
import os
import sys
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.engine.graphs import GRAPHS


async def seconds(work):
    """Then waits until the process is idle, so that nobody else is timed beside what it does afterwards."""
    start = time.perf_counter()
    await work()
    taken, used = time.perf_counter() - start, 0
    while time.process_time() - used > 0.002:
        used = time.process_time()
        await asyncio.sleep(0.1)
    return taken


async def serve(module, option=""):
    side, works = importlib.import_module(f"benchmarks.engine.sides.{module}"), {}
    async with contextlib.AsyncExitStack() as held:
        if option == "syncing":
            side.changes_world = True
        elif option == "sqlite":
            from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

            file = Path(os.environ["STUDIO_HOME"], "checkpoints.sqlite")
            side.checkpointer = await held.enter_async_context(AsyncSqliteSaver.from_conn_string(str(file)))
        print(json.dumps({name: version(name) for name in side.PACKAGES}), flush=True)
        for name in map(str.strip, sys.stdin):
            if name not in works:
                works[name] = await GRAPHS[name](side)
                await seconds(works[name])
            print(await seconds(works[name]), flush=True)


if __name__ == "__main__":
    # Agent Framework warns of every loop.
    logging.disable(logging.WARNING)
    asyncio.run(serve(*sys.argv[1:]))
