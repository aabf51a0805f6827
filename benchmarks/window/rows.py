"""Each row plays its scenes in turn with the bare window's, and gives the medians with their targets."""

import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass

from benchmarks.window import projects
from studio import bundled
from studio.runtime.home import Home
from tests.support.teams import written


@dataclass
class Figure:
    what: str
    value: float
    unit: str
    bare: float | None = None
    target: str = ""
    met: bool | None = None


def _under(what, value, limit, bare=None):
    return Figure(what, value, "ms", bare, f"under {limit:,} ms", value < limit)


def _within(what, value, unit, bare, times):
    return Figure(what, value, unit, bare, f"within {times}× (is {value / bare:.2f}×)", value <= times * bare)


def _medians(rounds, *plays):
    played = [[play() for play in plays] for _ in range(rounds)]
    return [
        {name: statistics.median(one[name] for one in figures) for name in figures[0]}
        for figures in zip(*played, strict=True)
    ]


def example(display):
    return shutil.copy(bundled.EXAMPLES / "first-team.json", display.folder)


def start(display):
    file, home = example(display), display.new_home()
    ours, bare = _medians(
        9, lambda: display.play("starting.start", file, home), lambda: display.play("bare.start")
    )
    yield _within("start to a usable canvas", ours["start"], "ms", bare["start"], 3)
    yield Figure("  then the first click on a card", ours["first click"], "ms")


def memory(display):
    file = example(display)
    ours, bare = _medians(1, lambda: display.play("starting.idle", file), lambda: display.play("bare.idle"))
    yield _within("memory when idle", ours["memory"], "MB", bare["memory"], 2.5)


def opening(display):
    def scene(name, with_layout):
        file = written(display.folder, projects.thousand(with_layout=with_layout), name)
        return lambda: display.play("canvas.opening", example(display), SCENE_FILE=file)

    placed, unplaced = _medians(3, scene("placed.json", True), scene("unplaced.json", False))
    yield _under("1,000 nodes open, with a stored layout", placed["opens"], 1000)
    yield _under("1,000 nodes open, without one", unplaced["opens"], 1000)


def frames(display):
    file = written(display.folder, projects.thousand(with_layout=True), "placed.json")
    ours, bare = _medians(3, lambda: display.play("canvas.frames", file), lambda: display.play("bare.frames"))
    select = ours.pop("select")
    for what, rate in sorted(ours.items(), key=lambda item: item[0].partition(",")[0]):
        yield Figure(f"1,000 nodes: {what}", rate, "frames/s", bare["frames"], "30 or more", rate >= 30)
    yield Figure("  selecting a card", select, "ms")


def _timer(what, ours, bare):
    yield _under(f"{what}: timer late at p99", ours["late"], 50, bare["late"])
    yield Figure("  at worst", ours["latest"], "ms", bare["latest"])


def streaming(display):
    command = [sys.executable, "-m", "benchmarks.window.model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as model:
        file = written(display.folder, projects.chorus(model.stdout.readline().strip()), "chorus.json")
        ours, bare = _medians(
            3, lambda: display.play("running.streaming", file), lambda: display.play("bare.timer")
        )
    yield from _timer("50 agents stream", ours, bare)


def trace(display):
    file, homes = written(display.folder, projects.long_map(), "map.json"), []

    def live():
        homes.append(display.new_home())
        return display.play("running.trace", file, homes[-1])

    ours, bare = _medians(3, live, lambda: display.play("bare.timer"))
    yield from _timer("100,000 events arrive", ours, bare)
    yield _under("100,000 events: the slowest of 5 filters", ours["filter"], 100)
    stored = display.play("running.stored_trace", example(display), homes[0], SCENE_FILE=file)
    yield Figure("  opening the stored run", stored["stored"], "ms")


def history(display):
    file, home = example(display), display.new_home()
    projects.fill_history(Home(home))
    first = display.play("history.unindexed", file, home)
    ours, early = _medians(
        3,
        lambda: display.play("history.indexed", file, home),
        lambda: display.play("history.at_once", file, home),
    )
    yield _under("10,000 runs are listed", ours["lists"], 200)
    yield _under("  in the first second after the start", early["lists"], 200)
    yield _under("10,000 runs: the slowest of 3 searches", ours["searches"], 200)
    yield Figure("  with no index yet: the newest rows", first["first rows"], "ms")
    yield Figure("  and all, in the background", first["all rows"], "ms")


ROWS = {row.__name__: row for row in (start, memory, opening, frames, streaming, trace, history)}
