"""Measures each row, checks every result, and says which targets are met."""

import argparse
import asyncio
import os
import platform
import statistics
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks.engine import growth, model_calls, start
from benchmarks.engine.graphs import GRAPHS
from benchmarks.engine.instant_model import ANSWER, instant_model
from benchmarks.engine.peers import BARE, FRAMEWORK, LANGGRAPH, OURS, SQLITE, race
from studio.api.runtimes import close_runtimes

ROWS = (*GRAPHS, "model", "growth", "start")
CRITICAL_PATH = 0.2
FLAT = 100
"""Bytes for each run, which is less than anything that a run could leave behind."""


def judge(what, figure, target, is_met):
    print(f"{what:<52}{figure:>8.2f}   target {target:<8}{'met' if is_met else 'MISSED'}", flush=True)


def at_least(what, figure, target):
    judge(what, figure, f"≥ {target}", figure >= target)


def at_most(what, figure, target):
    judge(what, figure, f"≤ {target}", figure <= target)


def tell_race(versions, medians):
    print(f"Python {platform.python_version()},", ", ".join(map(" ".join, versions.items())))
    print(f"{'milliseconds':<26}" + "".join(f"{graph:>12}" for graph in medians))
    for side in next(iter(medians.values())):
        print(f"{side:<26}" + "".join(f"{1000 * times[side]:>12,.0f}" for times in medians.values()))
    for graph, times in medians.items():
        own = times[OURS]
        if graph == "concurrent":
            at_most(f"{graph}: times bare asyncio", own / times[BARE], 2)
        elif graph == "arms":
            at_most(f"{graph}: times the critical path", own / CRITICAL_PATH, 1.1)
        else:
            at_least(
                f"{graph}: times as fast as the best peer", min(times[FRAMEWORK], times[LANGGRAPH]) / own, 5
            )
            at_least(f"{graph}: times as fast as {SQLITE}", times[SQLITE] / own, 20)


async def in_this_process(rows):
    if "model" in rows:
        own, bare = await model_calls.measure()
        at_most(f"model: our ms per call, beyond a bare {1000 * bare:.2f}", 1000 * (own - bare), 2)
    if "growth" in rows:
        sizes = await growth.resident()
        at_most(
            f"growth: bytes kept per run, at {sizes[-1] / 2**20:.0f} MB",
            statistics.median(after - before for before, after in pairwise(sizes)) / 2000,
            FLAT,
        )
        for name, make in growth.WORKS.items():
            for measure, ratio in zip(("time", "disk"), await growth.tenfold(make), strict=True):
                at_most(f"growth: {measure} for ten times the {name}", ratio, 11)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; all by default")
    parser.add_argument("--chart", type=Path, metavar="PNG", help="draws the race")
    given = parser.parse_args()
    if unknown := set(rows := given.rows or ROWS) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STUDIO_HOME"] = str(home := Path(folder, "home"))
        home.mkdir()
        if graphs := [row for row in rows if row in GRAPHS]:
            versions, medians = race(graphs, Path(folder))
            tell_race(versions, medians)
            if given.chart:
                from benchmarks.engine.chart import draw

                draw(medians, given.chart)
        if "start" in rows:
            with instant_model() as port:
                own, theirs = start.measure(Path(folder), port, ANSWER)
            at_most(f"start: {own:.2f} s over importing LangGraph's {theirs:.2f} s", own / theirs, 1)
        asyncio.run(in_this_process(rows))
        close_runtimes()


main()
