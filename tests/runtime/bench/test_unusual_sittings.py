"""Cases and drills that are stopped, cannot be judged, or go another way than was planned."""

import os
import threading
from xml.etree import ElementTree

import pytest

from studio.errors import StudioError
from studio.project.format import Check, Fault
from studio.runtime.bench import clearing, drill, judging
from studio.runtime.bench.aftermath import aftermath
from studio.runtime.bench.findings import change_in_words
from studio.runtime.bench.junit import write_junit, write_refusal
from studio.runtime.bench.making import case_from
from studio.runtime.bench.replay import Change
from studio.runtime.bench.results import Score
from studio.runtime.bench.standing import standing
from studio.runtime.job import Job
from tests.support.bench import case, kept, sat, tried
from tests.support.model_server import Status
from tests.support.systems import only_on
from tests.support.teams import agent, node, parsed, project, settled, start, team, template

NOTHING = "The run met no fault, so this drill shows nothing."


def line(**nodes):
    return team(nodes, " > ".join(["ask", *nodes, "answer"]))


ECHO = project(line())


def drilled(runtime, data, place, how, **terms):
    faults = [Fault(node=place, how=how)]
    job = Job.checked(drill.prepared(parsed(data), faults))
    return drill.start_drill(runtime, job, "q", faults, grants=job.wants, **terms)


def account(runtime, run):
    settled(run)
    return aftermath(run, runtime.home, None).lines


def test_a_drill_that_is_stopped_says_so(runtime):
    run = drilled(runtime, project(line(a=agent())), "a", "outage", breakpoints={("main", "a")})
    settled(run)
    run.cancel()
    assert account(runtime, run) == [
        "The drill was stopped before its end.",
        "a was stopped before the drill could strike.",
    ]


def test_a_failure_of_the_nodes_own_is_not_put_down_to_the_drill(runtime):
    run = drilled(runtime, project(line(a=agent("{{ input // 2 }}"))), "a", "outage")
    error = settled(run)["error"]["message"]
    assert account(runtime, run) == [
        f"The run failed before the drill could strike. {error}",
        f"a failed before the drill could strike. {error}",
    ]


def test_an_outage_shows_nothing_of_a_node_whose_result_is_pinned(runtime):
    pinned = {("main", "a"): {"port": "out", "value": "x"}}
    run = drilled(runtime, project(line(a=agent())), "a", "outage", pinned=pinned)
    assert account(runtime, run) == [NOTHING, "a did not turn to its server in this run."]


def test_a_fallback_that_fails_in_an_outage_is_told_with_its_own_error(runtime, server):
    data = project(line(a=agent(policy={"retries": 0, "fallback_model": "spare"})), server)
    data["models"]["spare"] = data["models"]["default"] | {"model": "other"}
    server.script = lambda _: Status(400, "Busy.")
    error = settled(run := drilled(runtime, data, "a", "outage"))["error"]["message"]
    assert account(runtime, run)[:2] == [
        "The whole run failed.",
        f"a could not reach its server. It fell back to the model “spare”. That failed too: {error}",
    ]


def test_a_limit_on_cost_cannot_be_judged_without_prices(runtime, server):
    data = project(line(a=agent()), server)
    data["models"]["default"]["output_price"] = None
    outcome = tried(runtime, case("q", ("cost", 1)), data)
    assert (outcome.state, outcome.why) == ("unjudged", "Its cost is unknown. Enter the model's prices.")


@pytest.mark.parametrize(("number", "state"), [(3, "passed"), (12.5, "passed"), (1, "failed")])
def test_a_number_is_found_anywhere_in_a_record(runtime, number, state):
    answer = {"lines": [{"count": 3}, "costs 12.5"], "paid": True}
    assert tried(runtime, case(answer, ("number", number)), ECHO).state == state


def test_a_case_of_a_team_that_is_gone_is_not_judged(runtime):
    outcome = tried(runtime, case(team="gone"), ECHO)
    assert (outcome.state, outcome.why) == (
        "unjudged",
        "It runs the team 'gone', which is not there. Choose another.",
    )


@pytest.mark.parametrize("repeats", [0, 10**6])
def test_repeats_have_their_bounds(runtime, repeats):
    with pytest.raises(StudioError, match="can be repeated from 1 to"):
        sat(runtime, {"c": case()}, ECHO, repeats=repeats)


def test_no_runs_say_nothing_of_the_pass_rate():
    assert (Score.of([]).interval, Score.of([]).rate_in_words) == ((0, 1), "no pass rate")


def test_a_run_of_another_project_makes_no_case(runtime):
    settled(run := start(runtime, ECHO))
    other = parsed(project({"nodes": {}, "edges": []}))
    with pytest.raises(StudioError, match="not of a team in this project"):
        case_from(run, runtime.home, other, None)


def test_a_replay_says_that_nothing_is_carried_out(runtime):
    settled(run := start(runtime, data := project(line(a=agent()))))
    outcome = tried(runtime, kept(runtime, run), data, recorded=True)
    assert standing(runtime.open(outcome.run_id).poll()["about"], parsed(data)) == (
        "This is a replay of the test case “case”. "
        "Its results come from a recording, and nothing is carried out."
    )


def test_a_case_that_was_recorded_in_a_rehearsal_is_run_with_the_real_model(runtime, server):
    data = project(line(a=agent("Say")), server)
    settled(run := start(runtime, data | {"rehearsal": True}))
    assert tried(runtime, kept(runtime, run), data).output == "Say(q)"


def test_a_judge_rules_once_on_an_answer_and_refuses_what_it_cannot_rule_on(server):
    endings = [
        {"status": "completed", "output": {"meets_rubric": True, "reason": "Kind."}, "error": None},
        {"status": "completed", "output": {"meets_rubric": None}, "error": None},
        {"status": "failed", "output": None, "error": {"message": "The server is busy."}},
    ]
    jobs = {"default": judging.judge_job(parsed(project(line(), server)), "default")}
    judges = judging.Judges(jobs, lambda *_: endings.pop(0) | {"cost": 0.5})
    check = Check(kind="judged", value="Polite", model="default")
    rulings = [judges.rule(check, "q", "Sorry.").model_dump() for _ in range(2)]
    assert (rulings, judges.costs) == ([{"passed": True, "reason": "Kind.", "by": "demo"}] * 2, [0.5])
    for answer, why in (("x" * 10**6, "reads at most"), ("a", "gave no ruling"), ("b", "server is busy")):
        with pytest.raises(StudioError, match=why):
            judges.rule(check, "q", answer)


def test_runs_part_where_a_step_takes_another_route(runtime):
    def switch(when):
        routes = [{"name": "left", "when": when}]
        return project(team({"a": node("router", routes=routes)}, "ask > a.left > answer"))

    change = sat(runtime, {"c": case()}, switch("true"), switch("false")).in_order()[1].change
    assert change[2:5] == ("a takes another route.", "left", "default")


def test_junit_tells_the_pass_rate_and_where_a_flipped_case_parts(runtime, tmp_path):
    sides = [project(line(a=template(text))) for text in ("yes", "no")]
    write_junit(sat(runtime, {"c": case("q", ("equals", "yes"))}, *sides, repeats=2), tmp_path / "j.xml")
    assert ElementTree.parse(tmp_path / "j.xml").findtext(".//system-out").splitlines()[:5] == [
        "0 of 2 runs passed: 0% (likely 0 to 66%).",
        "Flipped. It passes 0 of 2 times, and 2 with side 0.",
        "a gives another result.",
        "  before: yes",
        "  after:  no",
    ]


def test_a_change_without_texts_is_one_line():
    assert list(change_in_words(Change(("main", "a"), "a@2", "a no longer runs."))) == [
        "a no longer runs. [a@2]"
    ]


@only_on("posix", "Windows keeps its pipes outside the folders")
def test_junit_is_written_into_a_pipe_and_leaves_it_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_refusal("Team", StudioError("usage", "No."), pipe)
        assert ElementTree.fromstring(reader.read()).findtext(".//error") == "No."
    assert pipe.is_fifo()


def test_in_a_test_everything_is_new_and_nothing_is_remembered(runtime):
    data = project(line(only=node("only_new")))
    settled(run := start(runtime, data, ["a"]))
    outcomes = [tried(runtime, one, data) for one in (case(["a", "b"]), kept(runtime, run))]
    assert [one.output for one in outcomes] == [["a", "b"], ["a"]]
    assert settled(start(runtime, data, ["a", "b"]))["output"] == ["b"]


def test_old_sittings_stay_listed_while_one_of_their_runs_is_at_work(runtime, home, server, monkeypatch):
    monkeypatch.setattr(clearing, "KEPT", 1)
    go = threading.Event()
    server.script = lambda _: go.wait() and "Done"
    run = start(runtime, project(line(a=agent()), server))
    for _ in range(3):
        (roll := clearing.Roll(home, None)).note(run.id)
    roll.clear_older()
    assert (len(list(home.folder.glob("sittings/*/*"))), run.folder.exists()) == (3, True)
    go.set()
    settled(run)
