"""What a test holds back, how it answers for the person, and what a drill breaks."""

import pytest

from studio.errors import StudioError
from studio.project.format import Fault
from studio.runtime.bench.drill import WAYS, prepared, start_drill, ways_for
from studio.runtime.bench.making import case_from
from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from tests.support.bench import case, kept, tried
from tests.support.model_server import Say, Status
from tests.support.teams import (
    agent,
    decided,
    echo,
    node,
    outcome,
    parsed,
    project,
    settled,
    start,
    team,
    template,
    until,
    written,
)


def writer(server, tmp_path):
    data = project(team({"clerk": agent(extensions=["files"])}, "ask > clerk > answer"), server)
    data["extensions"]["files"] = {"kind": "files", "settings": {"folder": str(tmp_path), "writable": True}}
    call = Say(calls=[("write_file", {"path": "a.txt", "text": "x"})])
    server.script = lambda body: call if len(body["messages"]) < 3 else body["messages"][-1]["content"]
    return data


def test_a_tool_that_changes_the_world_is_held_back_unless_allowed(runtime, server, tmp_path):
    data, one = writer(server, tmp_path), case("q", ("tool", "write_file"))
    held = tried(runtime, one, data)
    assert (held.state, held.output, held.held) == ("passed", "Done.", ("clerk uses write_file: a.txt, x.",))
    # Where approving has consequences, the case must say so.
    assert tried(runtime, one, data, allow_changes=True).state == "unjudged"
    assert not (tmp_path / "a.txt").exists()
    allowed = tried(runtime, case("q", answers=[{"node": "clerk"}]), data, allow_changes=True)
    assert (allowed.held, (tmp_path / "a.txt").read_text()) == ((), "x")


def test_a_held_step_gives_what_it_once_gave_or_is_passed_over(runtime, server):
    server.script = lambda body: Status(200, {"id": 7})
    post = node("http", address=f"{server.url}/chat/completions", method="POST", body='{"a": 1}')
    data = project(team({"post": post}, "ask > post > answer"))
    run = start(runtime, data)
    real = settled(run)["output"]
    assert (tried(runtime, kept(runtime, run), data).output, "7" in str(real)) == (real, True)
    assert tried(runtime, case(), data).output == "[Test] A stand-in result of post."
    assert len(server.requests) == 1


def test_tests_share_no_memory_with_real_runs(runtime, server, tmp_path):
    server.script = echo
    nodes = {"new": node("only_new"), "once": node("reuse", team="inner"), "pause": node("wait", seconds=0)}
    inner = team({"say": agent("A")}, "ask > say > answer")
    data = project(team(nodes, "ask > new > once > pause > answer"), server, inner=inner)
    file, job = written(tmp_path, data), Job.checked(parsed(data))
    outputs = []
    for _ in range(2):
        outputs.append(tried(runtime, case(), data, file=file).output)
        outputs.append(settled(runtime.start(job, "q", file=file, grants=job.wants))["output"])
    assert (outputs, len(server.requests)) == (["A(q)", "A(q)", "A(q)", None], 3)


def test_a_nodes_answers_are_given_in_turn_and_a_question_needs_one(runtime):
    nodes = {"draft": template("d"), "check": node("approval"), "name": node("ask")}
    loop = ("check.rejected > draft", {"max_rounds": 5})
    data = project(team(nodes, "ask > draft > check.approved > name.answered > answer", loop))
    answers = [{"node": "check", "approved": False}] * 2 + [{"node": "check"}]
    got = tried(runtime, case(answers=[*answers, {"node": "name", "value": "Kim"}]), data)
    rounds = [step for step in runtime.open(got.run_id).steps() if step["node"] == "draft"]
    assert (got.output, len(rounds)) == ("Kim", 3)
    unanswered = tried(runtime, case(answers=answers), data)
    assert (unanswered.state, unanswered.why) == (
        "unjudged",
        "name asks a person, and the case has no answer for it. Add one.",
    )


def drilled(runtime, data, *faults):
    faults = [Fault(node=name, how=how) for name, how in faults]
    job = Job.checked(prepared(parsed(data), faults))
    return start_drill(runtime, job, "q", faults, grants=job.wants)


@pytest.mark.parametrize(
    ("how", "code"), [("fail", "drill"), ("time_out", "step_timeout"), ("outage", "drill")]
)
def test_a_drill_takes_the_error_route_and_becomes_a_case(runtime, server, how, code):
    nodes = {"say": agent(policy={"retries": 1}), "sorry": template("{{ input.code }}")}
    data = project(team(nodes, "ask > say > answer", "say.error > sorry > answer"), server)
    run = drilled(runtime, data, ("say", how))
    assert (settled(run)["output"], server.requests) == (code, [])
    assert tried(runtime, kept(runtime, run), data, recorded=True).why == ""
    assert case_from(run, runtime.home, parsed(data), None).name == f"say {WAYS[how]}: q"
    with pytest.raises(StudioError, match="was a test or a drill"):
        runtime.fork(run, run.job, grants=run.job.wants)


def test_an_outage_tries_the_fallback_and_trips_no_breaker(runtime, server):
    server.script = lambda body: body["model"]
    data = project(
        team({"say": agent(policy={"retries": 0, "fallback_model": "b"})}, "ask > say > answer"), server
    )
    data["models"]["default"]["breaker_failures"] = 1
    data["models"]["b"] = data["models"]["default"] | {"model": "spare"}
    run = drilled(runtime, data, ("say", "outage"))
    assert (settled(run)["output"], outcome(runtime, data)["output"]) == ("spare", "demo")
    assert tried(runtime, kept(runtime, run), data, recorded=True).why == ""


def test_a_drill_stays_harmless_in_another_process(runtime, home, server, tmp_path):
    run = drilled(runtime, writer(server, tmp_path))
    settled(run)
    run.release()
    until(lambda: not run.is_owned)
    with Runtime(home) as other:
        assert decided(other.open(run.id), {"approved": True})["output"] == "Done."
    assert not (tmp_path / "a.txt").exists()


def test_only_what_can_happen_is_drilled():
    data = parsed(project(team({"say": agent(), "text": template("x")}, "ask > say > text > answer")))
    assert [len(ways_for(data, ("main", one))) for one in ("ask", "text", "say")] == [0, 2, 3]
    for name, how in (("gone", "fail"), ("ask", "fail"), ("text", "outage")):
        with pytest.raises(StudioError):
            prepared(data, [Fault(node=name, how=how)])
