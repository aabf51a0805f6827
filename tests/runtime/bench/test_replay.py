"""A run becomes a case, and its recording stands in for the world."""

import json
import random
import threading

import pytest

from studio.errors import StudioError
from studio.project import edits
from studio.project.cases import with_cases
from studio.project.edits import changed
from studio.project.file import dumps
from studio.project.renaming import retitled
from studio.runtime.bench.making import case_from, recorded
from studio.runtime.bench.packing import packed, unpacked
from studio.runtime.job import Job, snapshot_of
from studio.runtime.kinds import CATALOGUE
from studio.runtime.trace import rejection
from tests.support.bench import case, kept, tried
from tests.support.model_server import Say, Status
from tests.support.teams import (
    agent,
    decided,
    echo,
    in_turn,
    node,
    parsed,
    project,
    settled,
    start,
    system,
    team,
    template,
    two_views,
    until,
    written,
)

KEY = "sk-ant-api03-" + "aB3dE5fG7hJ9" * 7


def ended(runtime, data, value="q", *answers):
    run = start(runtime, data, value)
    settled(run)
    for answer in answers:
        decided(run, answer)
    return run


def replayed(runtime, one, data):
    return tried(runtime, one, data, recorded=True)


@pytest.fixture
def views(runtime, server):
    server.script = echo
    one = kept(runtime, ended(runtime, two_views(server), "q", {"approved": True}))
    server.requests.clear()
    return one, two_views(server)


def test_a_replay_asks_nobody(runtime, server, views):
    outcome = replayed(runtime, *views)
    assert (outcome.state, outcome.output, server.requests) == ("passed", "For(q) / Against(q)", [])
    assert runtime.open(outcome.run_id).poll()["about"]["grants"] == []


def test_the_first_changed_request_is_named(runtime, server, views):
    one, data = views
    data["teams"]["main"]["nodes"]["con"] = agent("Against it", title="Critic")
    outcome = replayed(runtime, one, data)
    assert (outcome.state, outcome.change[:5], server.requests) == (
        "changed",
        (
            ("main", "con"),
            "con",
            "Critic asks its model differently, with a change in its instructions.",
            "Against",
            "Against it",
        ),
        [],
    )


def test_a_request_that_is_added_dropped_or_given_another_tool_is_a_change(runtime, server, views):
    one, _ = views
    more, fewer, armed = (two_views(server) for _ in range(3))
    more["teams"]["main"]["nodes"]["both"] = agent("Join")
    fewer["teams"]["main"]["nodes"]["con"] = template("Against(q)")
    armed["teams"]["main"]["nodes"]["pro"]["extensions"] = ["calc"]
    assert [replayed(runtime, one, data).why for data in (more, fewer, armed)] == [
        "both asks its model, which was not recorded.",
        "con no longer asks its model, as it did in the recording.",
        "pro asks its model differently, with a change in its tools.",
    ]
    assert "the message that it was given" in replayed(runtime, changed(one, input="r"), views[1]).why


def test_a_change_that_an_error_route_swallows_still_counts(runtime, server):
    def data(instructions):
        nodes = {"say": agent(instructions), "same": template("x")}
        return project(team(nodes, "ask > say > same > answer", "say.error > same"), server)

    server.script = echo
    assert replayed(runtime, kept(runtime, ended(runtime, data("A"))), data("B")).state == "changed"


def test_an_edit_without_a_request_fails_the_checks(runtime, views):
    one, data = views
    data["teams"]["main"]["nodes"]["both"] = template("{{ results.pro }}")
    assert (
        replayed(runtime, one, data).why == "Expected: The answer is “For(q) / Against(q)”. It is “For(q)”."
    )


def test_a_case_follows_a_renamed_node(runtime, views):
    one, data = views
    renamed = edits.rename_node(with_cases(parsed(data), {"c": one}), "main", "con", "critic", CATALOGUE)
    renamed = edits.rename_node(renamed, "main", "check", "gate", CATALOGUE)
    follows = renamed.tests["c"]
    assert ("critic" in [check.node for check in follows.checks], follows.answers[0].node) == (True, "gate")
    assert replayed(runtime, follows, renamed).state == "passed"


def test_a_run_from_before_a_renaming_names_the_nodes_as_they_are(runtime, server):
    server.script = echo
    run = ended(runtime, two_views(server), "q", rejection("No."))
    now = edits.rename_node(run.job.project, "main", "check", "gate", CATALOGUE)
    now, _ = retitled(now, "main", "both", "Both", CATALOGUE)
    made = case_from(run, runtime.home, now, None)
    assert [(one.node, one.approved, one.reason) for one in made.case.answers] == [("gate", False, "No.")]
    assert replayed(runtime, made.case, now).state == "passed"


def test_a_race_ends_as_it_did(runtime, server):
    slow = threading.Event()
    server.script = lambda body: Say("slow", hold=slow) if system(body) == "A" else "fast"
    nodes = {"a": agent("A"), "b": agent("B"), "won": template("{{ input }}") | {"policy": "first"}}
    nodes["pause"] = node("wait", seconds=0.02)
    data = project(team(nodes, "ask > a > won", "ask > pause > b > won > answer"), server)
    run = start(runtime, data)
    until(lambda: any(step["node"] == "won" and step["state"] == "done" for step in run.steps()))
    slow.set()
    settled(run)
    one = kept(runtime, run)
    assert {(got := replayed(runtime, one, data)).state + got.output for _ in range(5)} == {"passedfast"}


def test_a_failure_a_fallback_and_a_timeout_replay(runtime, server):
    never = threading.Event()
    answers = {"A": Status(400), "B": Say("late", hold=never), "C": Status(400)}
    server.script = lambda body: "spare" if body["model"] == "spare" else answers[system(body)]
    nodes = {
        "a": agent("A"),
        "b": agent("B", policy={"timeout": 0.5}),
        "c": agent("C", policy={"fallback_model": "spare"}),
        "tell": agent("A", settings={"model": "spare"}),
    }
    edges = ("ask > a.error > tell", "ask > b.error > tell", "ask > c > tell > answer")
    data = project(team(nodes, *edges), server)
    data["models"]["spare"] = data["models"]["default"] | {"model": "spare"}
    one = kept(runtime, ended(runtime, data))
    never.set()
    assert (replayed(runtime, one, data).why, len(one.recording["effects"])) == ("", 4)


def test_an_edit_counts_only_for_the_draft_that_was_edited(runtime, server):
    server.script = echo
    one = kept(runtime, ended(runtime, two_views(server), "q", {"approved": True, "value": "Better."}))
    assert replayed(runtime, one, two_views(server)).output == "Better."
    server.script = lambda body: "worse"
    assert tried(runtime, one, two_views(server)).output == "worse / worse"


def test_a_judges_ruling_is_recorded(runtime, server):
    server.script = in_turn("Hello.", {"reason": "Kind.", "meets_rubric": True})
    data = project(team({"say": agent()}, "ask > say > answer"), server)
    live = tried(runtime, one := case("q", ("judged", "Polite")), data)
    one = recorded(one, runtime.open(live.run_id), runtime.home, live.rulings)
    assert replayed(runtime, one, data).verdicts[0][2:] == (True, "Kind.", "demo")
    stricter = changed(one, checks=case("q", ("judged", "Very polite")).checks)
    assert (replayed(runtime, stricter, data).state, len(server.requests)) == ("unjudged", 2)


def test_a_file_is_named_by_its_path_and_replayed_without_it(runtime, server, tmp_path):
    from studio.nodes.input import input_fields
    from studio.runtime.intake import take_in

    data = project(team({"say": agent("Read {{ request.paper.path }}")}, "ask > say > answer"), server)
    data["teams"]["main"]["nodes"]["ask"] = node("input", fields=[{"name": "paper", "type": "file"}])
    file, job = written(tmp_path, data), Job.checked(parsed(data))
    (paper := tmp_path / "a.txt").write_text("old")
    server.script = lambda body: "ok"
    value = take_in(input_fields(job.project.teams["main"]), {"paper": str(paper)})[0]
    settled(run := runtime.start(job, value, file=file, grants=job.wants))
    one = kept(runtime, run, file)
    assert (one.input, tmp_path.name in one.model_dump_json()) == ({"paper": "a.txt"}, False)
    paper.write_text("new")
    assert (tried(runtime, one, data, file=file).state, "new" in str(server.requests[-1])) == ("passed", True)
    paper.unlink()
    assert replayed(runtime, one, data).state == "passed"
    for outside in ("../a.txt", str(tmp_path.parent / "a.txt")):
        outcome = tried(runtime, changed(one, input={"paper": outside}), data, file=file)
        assert "a case reads only what lies in the saved project's folder" in outcome.why


@pytest.mark.parametrize(
    "damage",
    [
        {"effects": 3},
        {"effects": [{"step": "pro"}]},
        {"shared": [{"$": 0}]},
        {"shared": ["x" * 999, *([{"$": at}] * 9 for at in range(30))]},
    ],
)
def test_a_damaged_recording_is_named(runtime, views, damage):
    outcome = replayed(runtime, changed(views[0], recording=views[0].recording | damage), views[1])
    assert (outcome.state, outcome.why) == ("unjudged", "Its recording is damaged. Record the case again.")


def test_a_case_without_a_recording_does_not_pass(runtime):
    assert replayed(runtime, case(), project(team({}, "ask > answer"))).state == "unjudged"


def test_no_key_gets_into_a_case(runtime, server):
    data = project(team({"say": agent(), "short": template("ok")}, "ask > say > short > answer"), server)
    server.script = lambda body: f"It is\n{KEY}"
    made = case_from(ended(runtime, data), runtime.home, parsed(data), None)
    assert (made.case.recording, "looks like a key" in made.notes[0]) == (None, True)
    with pytest.raises(StudioError, match="looks like a key"):
        case_from(ended(runtime, data, KEY), runtime.home, parsed(data), None)


def test_only_an_ended_run_becomes_a_case(runtime):
    run = ended(runtime, two_views())
    with pytest.raises(StudioError, match="Let it finish first"):
        case_from(run, runtime.home, run.job.project, None)


def test_cases_are_not_in_a_runs_copy_of_the_project_and_each_effect_has_a_line(views):
    bare = parsed(views[1])
    whole = with_cases(bare, {"c": views[0]})
    assert snapshot_of(whole) == snapshot_of(bare)
    assert sum(line.lstrip().startswith('{"step"') for line in dumps(whole).splitlines()) == 2


def test_packing_loses_nothing_and_stores_a_long_talk_once():
    chance = random.Random(9)

    def value(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice([None, 1, "x" * 90, "y" * 90, {"$": 0}, {"$": {"$": "z" * 90}}])
        inner = [value(depth - 1) for _ in range(chance.randrange(4))]
        return inner if chance.random() < 0.5 else dict(zip("$ab", inner, strict=False))

    for _ in range(300):
        values = [value(4) for _ in range(3)]
        assert unpacked(*json.loads(json.dumps(packed(values)))) == values
    turns = [f"{at}" * 1000 for at in range(10)]
    assert len(json.dumps(packed([turns[:at] for at in range(11)]))) < 11_000
