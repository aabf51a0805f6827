"""The projects and the history that the scenes open."""

import random
import time
from types import SimpleNamespace

from benchmarks.window.model import AGENTS
from tests.support.teams import agent, node, project, team, template

ITEMS = 10_000
RUNS, REAL_RUNS = 10_000, 20
_ROW = 40
_WORDS = ("harbour", "invoice", "printer", "travel", "policy", "refund", "supplier", "contract")


def thousand(*, with_layout):
    """Input, 25 rows of agents that each feed the next, and Output."""
    names = [f"n{at}" for at in range(998)]
    nodes = {name: agent(f"Do part {name} well, and then say so.") for name in names}
    rows = (" > ".join(["ask", *names[at : at + _ROW], "answer"]) for at in range(0, len(names), _ROW))
    places = {name: (at % _ROW * 240, at // _ROW * 160) for at, name in enumerate(names)}
    places |= {"ask": (-400, 1920), "answer": (_ROW * 240 + 160, 1920)}
    return project(team(nodes, *rows)) | {"extensions": {}, "layout": {"main": places} if with_layout else {}}


def chorus(url):
    nodes = {f"a{at}": agent(f"{at}") for at in range(AGENTS)}
    return project(team(nodes, *(f"ask > {name} > answer" for name in nodes)), SimpleNamespace(url=url))


def long_map():
    each = node("map", team="one", items=f"{{{{ range({ITEMS}) | list }}}}", max_items=ITEMS)
    steps = {"twice": template("{{ input * 2 }}"), "more": template("{{ input + 1 }}")}
    steps |= {"less": template("{{ input - 1 }}")}
    main = team({"each": each, "count": template("{{ input | length }}")}, "ask > each > count > answer")
    return project(main, one=team(steps, "ask > twice > more > less > answer"))


def fill_history(home):
    """A few real runs of two agents with answers of 200 words, copied over fifty days."""
    from studio.runtime.history import list_runs, new_run_id
    from studio.runtime.runs import Runtime
    from tests.support.model_server import ModelServer
    from tests.support.past import DAY, newsroom, ran, timed

    chance = random.Random(1)
    with ModelServer(lambda _: " ".join(chance.choices(_WORDS, k=200))) as server, Runtime(home) as runtime:
        real = [ran(runtime, newsroom(server), f"question-{number:02}") for number in range(REAL_RUNS)]
    journals = [(run.folder / "journal").read_bytes() for run in real]
    for number in range(REAL_RUNS, RUNS):
        (folder := home.runs / new_run_id()).mkdir()
        (folder / "journal").write_bytes(journals[number % REAL_RUNS])
        timed(SimpleNamespace(folder=folder), time.time() * 1000 - chance.random() * 50 * DAY, writer=3000)
    list_runs(home)
