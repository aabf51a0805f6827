"""Two sides of a sitting: what flips, where runs part, and what the cases cover."""

import itertools
import threading

import pytest

from studio.project import edits
from studio.runtime.bench import clearing
from studio.runtime.bench.coverage import uncovered
from studio.runtime.bench.results import Outcome, Score, Side, flips_in
from studio.runtime.bench.sitting import Sitting
from studio.runtime.history import stored_ids
from studio.runtime.kinds import CATALOGUE
from tests.support.bench import case, sat
from tests.support.model_server import Say
from tests.support.teams import agent, echo, node, parsed, project, system, team, template, until, user

CASES = {word: case(word, ("contains", word)) for word in ("one", "two", "three")}


def speaker(server, instructions="Repeat", **more):
    return project(team({"say": agent(instructions, **more)}, "ask > say > answer"), server)


def test_an_unchanged_team_never_flips_however_its_model_wavers(runtime, server):
    turns = itertools.count()
    server.script = lambda body: user(body) if next(turns) % 2 else "no idea"
    sitting = sat(runtime, CASES, speaker(server), speaker(server), repeats=4)
    scores = [Score.of(sitting.in_order(side)) for side in (0, 1)]
    assert (flips_in(sitting.outcomes), scores[0], scores[0][:2]) == ([], scores[1], (6, 12))
    assert ({one.change for one in sitting.outcomes}, len(server.requests)) == ({None}, 12)


def test_a_worse_prompt_flips_the_cases_that_it_spoils(runtime, server):
    server.script = lambda body: user(body)[: 3 if "briefly" in system(body) else None]
    sitting = sat(runtime, CASES, speaker(server), speaker(server, "Repeat briefly"), repeats=2)
    [flip] = flips_in(sitting.in_order())
    assert (flip[:4], flip.is_worse, flip.may_be_chance) == (("three", 2, 0, 2), True, False)
    assert flip.outcome.change[2:5] == (
        "say asks its model differently, with a change in its instructions.",
        "Repeat",
        "Repeat briefly",
    )


def test_another_model_is_really_asked(runtime, server):
    server.script = lambda body: user(body) if body["model"] == "large" else "eh"
    better = speaker(server)
    better["models"]["default"]["model"] = "large"
    flips = flips_in(sat(runtime, CASES, speaker(server), better).in_order())
    assert [(flip.case, flip.is_worse) for flip in flips] == [(name, False) for name in CASES]
    assert flips[0].outcome.change[2:5] == ("say gets another reply from its model.", "eh", "one")


@pytest.mark.parametrize(
    ("text", "when", "parted"),
    [
        ("b", "true", ("inner", "word", "word gives another result.")),
        ("a", "false", ("main", "extra", "extra no longer runs.")),
    ],
)
def test_runs_part_at_the_cause(runtime, text, when, parted):
    def version(text, when):
        nodes = {"nest": node("team", team="inner"), "extra": template("x")}
        main = team(nodes, "ask > nest > answer", ("nest > extra", {"when": when}))
        return project(main, inner=team({"word": template(text)}, "ask > word > answer"))

    change = sat(runtime, {"c": case()}, version("a", "true"), version(text, when)).in_order()[1].change
    assert (*change.place, change.text) == parted


def test_a_renamed_node_is_no_parting(runtime, server):
    server.script = echo
    before = parsed(speaker(server))
    sitting = sat(runtime, {"c": case()}, before, edits.rename_node(before, "main", "say", "tell", CATALOGUE))
    assert (sitting.in_order()[1].change, len(server.requests)) == (None, 1)


@pytest.mark.parametrize(
    ("passed", "runs", "words"),
    [
        (8, 10, "80% (likely 49 to 94%)"),
        (10, 10, "100% (likely 72 to 100%)"),
        (0, 5, "0% (likely 0 to 43%)"),
        (0, 0, "no pass rate"),
    ],
)
def test_the_pass_rate_has_wilsons_interval(passed, runs, words):
    states = ["passed"] * passed + ["failed"] * (runs - passed) + ["unjudged"]
    assert Score.of([Outcome(case="c", side=0, repeat=0, state=one) for one in states]).rate_in_words == words


def test_coverage_holds_through_edits(runtime):
    edges = [(f"ask > {name}", {"when": f"input == '{name}'"}) for name in "ab"]
    then = parsed(project(team({"a": template("a"), "b": template("b")}, *edges, "a > answer", "b > answer")))
    outcomes = sat(runtime, {"c": case("a")}, then).outcomes
    assert uncovered(outcomes, then, then) == ({("main", 1), ("main", 3)}, {("main", "b")}, 4)
    now = edits.change_edge(edits.rename_node(then, "main", "a", "c", CATALOGUE), "main", 0, when="true")
    assert uncovered(outcomes, then, now).edges == {("main", 0), ("main", 1), ("main", 3)}


def test_stopping_cancels_what_is_under_way(runtime, server):
    server.script = lambda body: Say("never", hold=hold)
    hold = threading.Event()
    sitting = Sitting(runtime, CASES, [Side("", parsed(speaker(server)), None)], repeats=9)
    sitting.start(sitting.jobs[0][1].wants)
    until(lambda: server.requests)
    sitting.stop()
    sitting.wait()
    hold.set()
    assert (sitting.outcomes, sitting.was_stopped) == ([], True)
    assert {runtime.open(one).poll()["status"] for one in sitting.run_ids} == {"cancelled"}


def test_the_runs_of_old_sittings_are_deleted(runtime, home, monkeypatch):
    monkeypatch.setattr(clearing, "KEPT", 1)
    sittings = [sat(runtime, {"c": case()}, project(team({}, "ask > answer"))) for _ in range(4)]
    left = set(stored_ids(home))
    assert [set(sittings[at].run_ids) <= left for at in (0, -1)] == [False, True]
