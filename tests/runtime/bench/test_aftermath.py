"""The account of a drill says what the engine did, and nothing takes a drill or a test for a real run."""

import contextlib
import sqlite3

import pytest

from studio.cli.starting import run_id_of
from studio.errors import StudioError
from studio.project.format import Fault
from studio.runtime.bench import drill
from studio.runtime.bench.aftermath import aftermath
from studio.runtime.conversation import turns_up_to
from studio.runtime.decisions import decisions_made
from studio.runtime.history import list_runs
from studio.runtime.job import Job
from studio.runtime.revisiting import is_what_ran
from studio.runtime.telling.story import story_of
from studio.runtime.waiting import Waiting
from studio.serve.own_runs import OwnRuns
from tests.support.bench import case, kept, tried
from tests.support.model_server import Say
from tests.support.teams import (
    agent,
    decided,
    in_turn,
    node,
    parsed,
    project,
    settled,
    start,
    studio,
    team,
    template,
)

GAVE, FAILED = "The team still gave an answer.", "The whole run failed."
NOTHING = "The run met no fault, so this drill shows nothing."
CARRY_ON = "turn on “Carry on if it fails” under its More settings."
WIRE = f"wire its error port to a node that takes over, or {CARRY_ON}"
OPTIONAL = {"policy": {"optional": True}}


def begun(runtime, data, faults, value="q", **terms):
    faults = [
        Fault(node=one.partition(":")[0], how=one.partition(":")[2] or "fail") for one in faults.split()
    ]
    job = Job.checked(drill.prepared(parsed(data), faults))
    return drill.start_drill(runtime, job, value, faults, grants=job.wants, **terms)


def told(runtime, data, faults, value="q"):
    settled(run := begun(runtime, data, faults, value))
    return aftermath(run, runtime.home, parsed(data)).lines


def line(**nodes):
    return team(nodes, " > ".join(["ask", *nodes, "answer"]))


def led(member):
    return project(team({"boss": node("supervisor", members=["a"]), "a": member}, "ask > boss > answer"))


def routed(**edge):
    nodes = {"a": agent(), "b": template("Sorry")}
    return project(team(nodes, "ask > a > answer", ("a.error > b", edge), "b > answer"))


INNER = line(a=agent())
NO_ANSWER = "The run went on, but gave no answer."
DRILLS = {
    "uncaught": (project(INNER), "a", [FAILED, "a failed.", f"To get past a, {WIRE}"]),
    "error route": (routed(), "a", [GAVE, "a failed. The team took the error route to b."]),
    "closed error route": (
        routed(when="false"),
        "a",
        [NO_ANSWER, "a failed. Its error port is wired, but no node took over from there."],
    ),
    "optional": (
        project(line(a=agent(**OPTIONAL))),
        "a",
        [NO_ANSWER, "a failed. The team carried on without it."],
    ),
    "member": (led(agent()), "a", [FAILED, "a failed. That made boss fail.", f"To get past a, {CARRY_ON}"]),
    "optional member": (
        led(agent(**OPTIONAL)),
        "a",
        [GAVE, "a failed. Its supervisor, boss, went on without it."],
    ),
    "nested": (
        project(line(t=node("team", team="inner", **OPTIONAL)), inner=INNER),
        "inner/a",
        [NO_ANSWER, "a (in Inner) failed. That made t fail. The team carried on without it."],
    ),
    "map": (
        project(line(m=node("map", team="inner", items="{{ [1, 2, 3] }}")), inner=INNER),
        "inner/a",
        [GAVE, "a (in Inner) failed. m went on, with the error in place of that item's result. (3 times)"],
    ),
    "unreached": (
        routed(),
        "b",
        [NOTHING, "b was never reached.", "To drill b, give the team an input that leads to it."],
    ),
    "another failure": (
        project(
            team(
                {"f": node("fail", message="No."), "a": agent()},
                "ask > f",
                ("ask > a", {"when": "false"}),
                "a > answer",
            )
        ),
        "a",
        ["The run failed before the drill could strike. No.", "a was never reached."],
    ),
    "outage": (
        project(line(a=agent(policy={"retries": 0}))),
        "a:outage",
        [FAILED, "a could not reach its server.", f"To get past a, choose a fallback model, {WIRE}"],
    ),
    "outage of what sends": (
        project(line(a=node("http", method="POST", address="http://127.0.0.1:9/", policy={"retries": 0}))),
        "a:outage",
        [FAILED, "a could not reach its server.", f"To get past a, {WIRE}"],
    ),
}


DRILLS["rehearsed outage"] = (
    DRILLS["outage of what sends"][0] | {"rehearsal": True},
    "a:outage",
    [
        NOTHING,
        "a did not turn to its server in this run.",
        "A rehearsal spares the server of a. Drill it without rehearsing.",
    ],
)


@pytest.mark.parametrize("name", DRILLS)
def test_the_account(runtime, name):
    data, faults, expected = DRILLS[name]
    assert told(runtime, data, faults) == expected


def test_an_outage_takes_an_agents_model_and_leaves_it_its_tools(runtime, server):
    data = project(
        line(a=agent(extensions=["calc"], policy={"retries": 0, "fallback_model": "spare"})), server
    )
    data["models"]["spare"] = data["models"]["default"] | {"model": "other"}
    server.script = in_turn(Say(calls=[("calculator", {"expression": "6 * 7"})]), "Done")
    assert told(runtime, data, "a:outage") == [
        GAVE,
        "a could not reach its server. It fell back to the model “spare”.",
    ]
    assert server.requests[-1]["messages"][-1]["content"] == "42"


@pytest.mark.parametrize(("faults", "undoing"), [("b", "u undid a."), ("b u", "u could not undo a.")])
def test_undoing(runtime, faults, undoing):
    nodes = {"a": agent(policy={"undo": "u"}), "b": agent(), "u": template("Undone")}
    lines = told(runtime, project(team(nodes, "ask > a > b > answer")), faults)
    assert lines == [FAILED, "b failed.", *["u failed."] * ("u" in faults), undoing, f"To get past b, {WIRE}"]


def test_a_time_limit_is_that_of_the_project_and_not_the_drills(runtime, monkeypatch):
    monkeypatch.setattr(drill, "SECONDS", 0.01)
    data = routed()
    data["teams"]["main"]["policy"] = {"timeout": 30}
    summary = settled(run := begun(runtime, data, "a:time_out"))
    assert aftermath(run, runtime.home, parsed(data)).lines == [
        GAVE,
        "a timed out. The team took the error route to b.",
        "A real hang of a would last until its time limit of 30 s.",
    ]
    assert aftermath(run, runtime.home, None).advice == []
    assert is_what_ran(parsed(data), summary["about"])


def test_a_server_and_a_conversation_know_only_real_runs(runtime, tmp_path):
    data, file = project(line(check=node("approval"), t=template("x"))), tmp_path / "team.json"
    test = tried(runtime, case(), data, file=file)
    settled(run := begun(runtime, data, "", file=file))
    served = OwnRuns(runtime, Job.checked(parsed(data)), file)
    assert (served.history(9, None, None), served.approvals()) == ([], [])
    for run_id in (run.id, test.run_id):
        with pytest.raises(StudioError, match="no run of that id"):
            served.open(run_id)
    assert [one.origin.bench for one in Waiting(runtime.home).requests()] == ["Drill"]
    assert decided(run, {"approved": True})["output"] == "x"
    assert [one.origin.bench for one in decisions_made(runtime, 9)[0]] == ["Drill"]
    assert turns_up_to(runtime.home, run.id, 9) == []


def test_an_index_from_before_tests_gains_their_label(runtime):
    settled(real := start(runtime, project(INNER)))
    settled(run := begun(runtime, project(INNER), "a"))
    with contextlib.closing(sqlite3.connect(runtime.home.folder / "index.sqlite")) as index, index:
        index.execute("CREATE TABLE ended (run_id, status, started, name, file, question, rehearsal)")
        index.execute("INSERT INTO ended VALUES (?, 'completed', 1, 'Kept', NULL, 'q', 0)", [real.id])
    for _ in range(2):
        assert [(one.run_id, one.bench, one.name == "Kept") for one in list_runs(runtime.home)] == [
            (run.id, "Drill", False),
            (real.id, "", True),
        ]


def test_a_story_tells_what_the_case_answered_and_what_was_held_back(runtime, server):
    nodes = {"check": node("approval"), "send": node("http", method="POST", address=server.url)}
    run = runtime.open(tried(runtime, case(), project(line(**nodes), server)).run_id)
    run.poll()
    chapters = [story_of(step, run.detail(step["step"]), run.job.project)[2] for step in run.steps()[1:3]]
    assert [(one.facts, [part.label or part.value for part in one.parts]) for one in chapters] == [
        ("answered by the test case", ["Question", "Shown", "Decision"]),
        ("held back", ["This was not carried out, because tests and drills change nothing.", "Request"]),
    ]


def test_the_terminal_labels_a_drill_and_passes_over_test_cases(runtime):
    data = project(line(a=agent()))
    settled(run := begun(runtime, data, "a"))
    tried(runtime, case(), data)
    listed = studio("runs")
    assert (listed.stdout.split()[0], listed.stdout.count("\n")) == (run.id, 1)
    assert "(drill, rehearsal): q" in listed.stdout
    assert listed.stderr == "Left out: 1 run of a test case. --json lists them too.\n"
    assert run_id_of(runtime.home, "last") == run.id


def test_an_outage_of_what_sends_is_replayed(runtime):
    data = DRILLS["outage of what sends"][0]
    settled(run := begun(runtime, data, "a:outage"))
    assert tried(runtime, kept(runtime, run), data, recorded=True).state == "passed"
