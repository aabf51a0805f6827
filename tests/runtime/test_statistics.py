"""Real runs, whose journals are then given exact times."""

import threading
from datetime import date, datetime

from hypothesis import given
from hypothesis import strategies as st

from studio.runtime.job import Job
from studio.runtime.run_filter import RunFilter
from studio.runtime.run_index import RunIndex
from studio.runtime.runs import Runtime
from studio.runtime.statistics import statistics
from studio.runtime.working_time import length, without
from tests.support.model_server import Say
from tests.support.past import DAY, let_go, moody, newsroom, priced, ran, timed
from tests.support.teams import (
    agent,
    decided,
    decision,
    echo,
    in_turn,
    node,
    parsed,
    project,
    start,
    team,
    until,
)
from tests.support.tool_use import calling, equipped, extension

MONDAY = int(datetime(2025, 3, 3, 12).timestamp() * 1000)
HOUR = 3_600_000
APPROVED = {"approved": True}


def figures(home, **wanted):
    index = RunIndex(home)
    index.refresh()
    return statistics(RunFilter(**wanted).apply(index)[0])


def table(rows):
    return {
        one.name: (
            one.count,
            one.completion,
            one.median,
            one.slow,
            one.retries,
            one.tokens,
            one.cost,
            one.unpriced,
        )
        for one in rows
    }


def test_the_figures_of_a_team_and_its_agents(runtime, home, server):
    server.script = moody()
    for number in range(1, 21):
        run = ran(runtime, newsroom(server), "rush" if number == 3 else "news")
        timed(run, MONDAY + number % 2 * 3 * DAY, writer=number * 100, editor=50)
    for _ in range(5):
        timed(ran(runtime, newsroom(server), "secret"), MONDAY, writer=10)
    found = figures(home)
    assert table(found.teams) == {"Newsroom": (25, 0.8, 1100, 1950, 1, 675, 0.9, 0)}
    assert table(found.agents) == {
        "Writer": (25, 1, 800, 1900, 1, 375, 0.5, 0),
        "Editor": (25, 0.8, 50, 50, 0, 300, 0.4, 0),
    }
    [(count, message)] = found.total.errors
    assert (count, message.startswith("Editor"), "Not for print" in message) == (5, True, True)
    assert [one.errors for one in found.agents] == [[], found.total.errors]
    assert (found.unit, len(found.periods)) == ("day", 7)
    assert {start.date(): dict(counts) for start, counts in found.periods.items() if counts} == {
        date(2025, 3, 3): {"completed": 10, "failed": 5},
        date(2025, 3, 6): {"completed": 10},
    }
    assert table(figures(home, since=date(2025, 3, 4)).teams) == {
        "Newsroom": (10, 1, 1050, 1950, 1, 300, 0.4, 0)
    }


def test_waiting_for_a_person_is_not_working_at_any_depth(runtime, home, server):
    server.script = calling([("calculator", {"expression": "1"})])
    data = equipped(server, sums=extension("calculator", approval="always"))
    data["teams"] = {
        "desk": data["teams"]["main"],
        "main": team({"desk": node("team", team="desk")}, "ask > desk > answer"),
    }
    run = ran(runtime, priced(data, "Office"))
    decided(run, APPROVED)
    timed(let_go(run), MONDAY, clerk=700, decided=HOUR, run_resumed=HOUR)
    found = figures(home)
    both_calls = (1, 1, 1400, 1400, 0, 30, 0.04, 0)
    assert table(found.teams + found.agents) == dict.fromkeys(("Office", "desk", "Clerk"), both_calls)
    assert [one.within for one in found.teams + found.agents] == ["", "Office", "Office › desk"]


def test_one_arm_works_on_while_the_other_waits(runtime, home, server):
    replied = threading.Event()
    server.script = lambda body: Say("done", hold=replied)
    nodes = {"gate": {"kind": "approval"}, "slow": agent("S")}
    run = start(
        runtime, priced(project(team(nodes, "ask > gate > answer", "ask > slow > answer"), server), "Arms")
    )
    until(lambda: run.poll()["asks"] and server.requests)
    replied.set()
    decided(run, APPROVED)
    timed(let_go(run), MONDAY, slow=5000, decided=HOUR)
    assert figures(home).total.median == 5000


def test_neither_a_pause_nor_an_interruption_is_working(home, server):
    server.script = lambda body: Say("never", hold=threading.Event())
    with Runtime(home) as first:
        run_id = start(first, newsroom(server)).id
        until(lambda: server.requests)
    server.script = echo
    with Runtime(home) as second:
        run = second.open(run_id)
        run.resume()
        timed(let_go(run), MONDAY, writer=300, editor=40, run_resumed=DAY)
        run = ran(second, newsroom(server), breakpoints=[("main", "editor")])
        run.proceed()
        timed(let_go(run), MONDAY, writer=300, editor=40, step_released=DAY)
    found = figures(home)
    assert [(one.timed, one.median, one.slow) for one in found.teams + found.agents] == [
        (2, 340, 340),
        (2, 300, 300),
        (2, 40, 40),
    ]


def test_reused_and_pinned_work_is_no_fast_run(runtime, home, server):
    first = ran(runtime, newsroom(server))
    job = Job.checked(parsed(newsroom(server)))
    again = let_go(runtime.fork(first, job, again=["editor"], grants=job.wants))
    given = let_go(runtime.fork(first, job, values={"writer": "mine"}, grants=job.wants))
    pinned = ran(runtime, newsroom(server), pinned={("main", "writer"): {"port": "out", "value": "mine"}})
    for run in (first, again, given, pinned):
        timed(run, MONDAY, writer=900, editor=200)
    found = figures(home)
    assert table(found.agents) == {
        "Writer": (1, 1, 900, 900, 0, 15, 0.02, 0),
        "Editor": (4, 1, 200, 200, 0, 60, 0.08, 0),
    }
    assert table(found.teams) == {"Newsroom": (4, 1, 1100, 1100, 0, 75, 0.1, 0)}


def test_an_unknown_cost_is_counted_apart_and_a_map_counts_each_item(runtime, home, server):
    data = project(
        team({"each": node("map", team="one")}, "ask > each > answer"),
        server,
        one=team({"reader": agent("R")}, "ask > reader > answer"),
    )
    ran(runtime, data | {"name": "Shelf"}, ["a", "b", "c"])
    ran(runtime, priced(data, "Shelf"), ["d"])
    found = figures(home)
    assert [
        (one.name, one.count, one.tokens, one.cost, one.unpriced) for one in found.teams + found.agents
    ] == [
        ("Shelf", 2, 60, 0.02, 1),
        ("one", 4, 60, 0.02, 3),
        ("reader", 4, 60, 0.02, 3),
    ]


def test_a_supervisor_has_its_members_time_but_not_their_tokens(runtime, home, server):
    server.script = in_turn(decision("member"), "found", "summed up")
    nodes = {"boss": node("supervisor", members=["member"], instructions="Lead."), "member": agent("M")}
    run = ran(runtime, priced(project(team(nodes, "ask > boss > answer"), server), "Firm"))
    assert (run.poll()["output"], len(server.requests)) == ("summed up", 3)
    timed(run, MONDAY, boss=100, member=5000)
    found = figures(home)
    assert [(one.name, one.median, one.tokens) for one in found.teams + found.agents] == [
        ("Firm", 5200, 45),
        ("boss", 5200, 30),
        ("member", 5000, 15),
    ]


def test_an_undo_counts_for_the_run_and_an_agent_may_fail_before_it_asks(runtime, home, server):
    nodes = {
        "book": agent("Book", policy={"undo": "refund"}),
        "refund": agent("Refund"),
        "broken": agent("{{ 1 / 0 + [] }}"),
    }
    run = ran(runtime, priced(project(team(nodes, "ask > book > broken > answer"), server), "Trips"))
    timed(run, MONDAY, book=100, refund=30)
    index = RunIndex(home)
    index.refresh()
    assert (index.digests[run.id].working, index.digests[run.id].whole.cost) == (130, 0.04)
    assert {one.name: one.completion for one in figures(home).agents} == {"book": 1, "broken": 0, "refund": 1}


def test_long_histories_get_longer_periods(runtime, home):
    data = project(team({}, "ask > answer"))
    units = []
    for days in (0, 100, 1000):
        timed(ran(runtime, data), MONDAY + days * DAY)
        found = figures(home)
        units.append(
            (found.unit, len(found.periods), sum(counts.total() for counts in found.periods.values()))
        )
    assert units == [("hour", 7, 1), ("week", 15, 2), ("month", 33, 3)]


_SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=6)


@given(_SPANS, _SPANS)
def test_spans_subtract_like_sets(spans, holes):
    def moments(some):
        return {at for start, end in some for at in range(start, end)}

    left = without(spans, holes)
    assert (moments(left), length(left)) == (moments(spans) - moments(holes), len(moments(left)))
