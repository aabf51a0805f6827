"""The index of runs, and a node's surroundings, while runs and edges come and go."""

import pytest

from studio.runtime.alone import Arrival, surroundings
from studio.runtime.digest import digest
from studio.runtime.run_index import RunIndex
from tests.support.teams import node, parsed, project, settled, start, team, template

INNER = team({"check": node("approval")}, "ask > check.approved > answer")


def test_a_folder_without_a_journal_is_no_run_and_changes_nothing(runtime, home):
    settled(run := start(runtime, project(team({}, "ask > answer"))))
    (home.runs / (unborn := run.id[:-1] + ("1" if run.id[-1] == "0" else "0"))).mkdir()
    (index := RunIndex(home)).refresh()
    version = index.version
    index.refresh()
    assert (list(index.digests), index.version, digest(home, unborn)) == ([run.id], version, None)


@pytest.mark.parametrize("outcome", ["unfinished", "cancelled"])
def test_a_called_team_that_has_not_ended_counts_as_neither_done_nor_failed(runtime, home, outcome):
    main = team({"t": node("team", team="inner")}, "ask > t > answer")
    settled(run := start(runtime, project(main, inner=INNER)))
    if outcome == "cancelled":
        run.cancel()
        settled(run)
    assert [(one.team, one.outcome) for one in digest(home, run.id)[0].parts] == [("inner", outcome)]


def test_a_node_that_was_rewired_gets_what_would_reach_it_now(runtime):
    nodes = {"a": template("A"), "b": template("B"), "c": template("{{ input }}")}
    settled(run := start(runtime, project(team(nodes, "ask > a > c > answer", "ask > b"))))
    now = parsed(project(team(nodes, "ask > b > c > answer", "ask > a")))
    assert surroundings(now, "main", "c", run, {}, "typed").arrivals == [Arrival("b", "B")]
