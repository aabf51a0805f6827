"""A test that should fail does not pass, and an unchanged team neither changes nor flips."""

import contextlib
import json
import threading

import pytest

from studio.api.moving import moved
from studio.errors import StepError, StudioError
from studio.project.format import Answer, Check
from studio.runtime.bench import harness, replay
from studio.runtime.bench.answering import Answering
from studio.runtime.bench.judging import Judges, judge_job
from studio.runtime.bench.making import recorded
from studio.runtime.bench.results import flips_in
from studio.runtime.job import Job
from tests.support.a2a_peer import TravelAgent
from tests.support.bench import case, kept, sat, tried
from tests.support.model_server import Say, Status
from tests.support.teams import (
    agent,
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
    until,
    written,
)


def ran(runtime, data, file, value="q"):
    job = Job.checked(parsed(data))
    settled(run := runtime.start(job, value, file=file, grants=job.wants))
    return run


def test_code_that_was_held_back_vouches_for_nothing_that_it_was_not_given(runtime, server):
    nodes = {"say": agent("A"), "shout": node("python", code="def run(input):\n    return input.upper()")}
    edges = ("ask > say > shout", ("shout > fine", {"when": "input == 'ROME'"}), "fine > answer")
    data = project(team(nodes | {"fine": template("{{ input }}")}, *edges), server)
    server.script = in_turn("Rome", "Rome", "Lyon")
    one = kept(runtime, ran(runtime, data, None))
    before = {"kind": "contains", "node": "say", "value": "o"}
    one = one.model_copy(update={"checks": (*one.checks, *case("q", before).checks)})
    assert [check.kind for check in one.checks] == ["equals", "through", "contains"]
    assert tried(runtime, one, data).state == "passed"
    worse = tried(runtime, one, data)
    assert (worse.state, [verdict.passed for verdict in worse.verdicts]) == ("unjudged", [None, None, True])
    assert worse.why.startswith("A check rests on shout, which was held back and has no recorded result")
    # Recording that run does not make the result its own.
    server.script = lambda body: "Lyon"
    again = recorded(one, runtime.open(worse.run_id), runtime.home)
    assert [tried(runtime, again, data, recorded=way).state for way in (False, True)] == ["unjudged"] * 2


def test_a_stand_in_passes_no_check_beyond_its_team_but_spoils_none_beside_it(runtime):
    inner = team({"save": node("python")}, "ask > save > answer")
    nodes = {"call": node("team", team="inner"), "beside": template("x")}
    data = project(team(nodes, "ask > call > answer", "ask > beside"), inner=inner)
    got = tried(runtime, case("q", ("lacks", "q!"), {"kind": "equals", "node": "beside", "value": "x"}), data)
    assert [verdict.passed for verdict in got.verdicts] == [None, True]
    assert kept(runtime, runtime.open(got.run_id)).checks == ()


def test_an_agent_works_without_hooks_that_are_held_back(runtime, server, tmp_path):
    (tmp_path / "hooked.py").write_text(
        "import pathlib\nclass Hooks:\n    def after_message(self, text):\n"
        "        with pathlib.Path(__file__).with_name('log').open('a') as log:\n"
        "            log.write(text)\n"
        "        return text + '!'\n"
    )
    data = project(team({"say": agent("A", extensions=["hooks"])}, "ask > say > answer"), server)
    data["extensions"]["hooks"] = node("imported", target="hooked:Hooks", role="hooks")
    server.script, file = in_turn("Rome", "Rome", "Lyon", "Nice"), written(tmp_path, data)
    one = kept(runtime, ran(runtime, data, file), file)
    outputs = [tried(runtime, it, data, file=file).output for it in (one, one, case())]
    assert (outputs, (tmp_path / "log").read_text()) == (["Rome!", "Lyon", "Nice"], "Rome")


def test_a_real_runs_task_at_another_agent_is_left_alone(runtime):
    with TravelAgent() as peer:
        data = project(team({"desk": node("a2a_agent", address=peer.url)}, "ask > desk > answer"))
        run = start(runtime, data, "slow trip")
        until(lambda: len(peer.requests) > 2)
        peer.go_on.set()
        settled(run)
        one = kept(runtime, run)
        peer.requests.clear()
        same, other = (tried(runtime, it, data) for it in (one, one.model_copy(update={"input": "slow 2"})))
        assert (same.state, other.state, other.error) == ("passed", "unjudged", None)
        assert {path for path, _ in peer.requests} == {"/.well-known/agent-card.json"}


def test_a_reply_is_tested_after_its_mail_has_gone(runtime, server, tmp_path):
    (inbox := tmp_path / "mail").mkdir()
    (inbox / "a.eml").write_text("From: kim@example.com\nSubject: Hi\nMessage-ID: <a@example.com>\n\nHello")
    nodes = {
        "read": node("mail", action="read", which="all", extensions=["box"]),
        "say": agent("A"),
        "reply": node("mail", action="draft", message="{{ results.read[0] }}", extensions=["box"]),
    }
    data = project(team(nodes, "ask > read > say > reply > answer"), server)
    data["extensions"]["box"] = node("mail", provider="folder", folder=str(inbox))
    server.script = in_turn("One", "Two")
    one = kept(runtime, ran(runtime, data, None))
    (inbox / "a.eml").unlink()
    got = tried(runtime, one, data)
    assert (got.error, got.output["to"], got.output["text"]) == (None, "kim@example.com", "Two")


@pytest.mark.parametrize("whose", ["run", "team"])
def test_a_time_limit_around_a_step_runs_out_in_a_replay_too(runtime, server, monkeypatch, whose):
    monkeypatch.setattr(replay, "_NEVER_STOPPED", 0.2)
    server.script = lambda body: Say("abc", hold=threading.Event())
    call = node("team", team="inner", policy={"timeout": 0.5} if whose == "team" else {})
    inner = team({"say": agent("A")}, "ask > say > answer")
    data = project(team({"call": call}, "ask > call > answer"), server, inner=inner)
    data["limits"] = {"timeout": 0.5} if whose == "run" else {}
    got = tried(runtime, kept(runtime, run := ran(runtime, data, None)), data, recorded=True)
    assert (got.state, run.poll()["error"]["message"].endswith("then retry.")) == ("passed", True)
    replayed = runtime.open(got.run_id)
    told = [got.error, replayed.poll(), replayed.log(), replayed.steps(), replayed.detail("call")["error"]]
    assert ("Raise it (timeout)." in got.error["message"], "retry" in json.dumps(told)) == (True, False)


def test_a_recorded_time_out_keeps_the_words_that_later_requests_hold(runtime, server):
    server.script = lambda body: Say("abc", hold=threading.Event()) if len(server.requests) == 1 else "Sorry"
    nodes = {"slow": agent("A", policy={"timeout": 0.2}), "tell": agent("B")}
    data = project(team(nodes, "ask > slow > answer", "slow.error > tell > answer"), server)
    one = kept(runtime, runtime.open(tried(runtime, case(), data).run_id))
    assert tried(runtime, one, data, recorded=True).state == "passed"


@pytest.mark.parametrize("first", [Status(400), "fallback", "hang"])
def test_a_servers_bad_moment_flips_nothing(runtime, server, monkeypatch, first):
    monkeypatch.setattr(harness, "_LATER", 0.2)
    answers = {"fallback": [Status(400), "Lyon"], "hang": [Say("abc", hold=threading.Event())]}
    server.script = in_turn(*(answers[first] if isinstance(first, str) else [first]), "Rome", "Rome")
    say = agent("A", policy={"fallback_model": "spare"} if first == "fallback" else {})
    call = node("team", team="inner", policy={"timeout": 0.3} if first == "hang" else {})
    inner = team({"say": say}, "ask > say > answer")
    data = project(team({"call": call}, "ask > call > answer"), server, inner=inner)
    data["models"]["spare"] = data["models"]["default"] | {"model": "spare"}
    outcomes = sat(runtime, {"case": case("q", ("equals", "Rome"))}, data, data).in_order()
    assert ([one.state for one in outcomes], flips_in(outcomes)) == (["failed", "failed"], [])


def test_a_fallback_that_one_side_has_gained_is_really_asked(runtime, server):
    server.script = lambda body: "Rome" if body["model"] == "spare" else Status(400)
    sides = [
        project(team({"say": agent("A", policy=policy)}, "ask > say > answer"), server)
        for policy in ({}, {"fallback_model": "spare"})
    ]
    for data in sides:
        data["models"]["spare"] = data["models"]["default"] | {"model": "spare"}
    assert [one.state for one in sat(runtime, {"case": case()}, *sides).in_order()] == ["failed", "passed"]


@pytest.mark.parametrize("place", ["elsewhere/team.json", "own/below/team.json"])
def test_a_project_that_is_saved_elsewhere_replays(runtime, tmp_path, place):
    (own := tmp_path / "own").mkdir()
    (own / "beside.py").write_text("def same(text: str):\n    return text\n")
    nodes = {
        "list": node("tool", tool="list_files", extensions=["files"]),
        "call": node("function", target="beside:same"),
        "use": node("tool", extensions=["code"]),
    }
    data = project(team(nodes, "ask > list > call > use > answer"))
    data["extensions"]["files"] = node("files", folder=".")
    data["extensions"]["code"] = node("imported", target="beside:same", changes_world=False)
    one = kept(runtime, ran(runtime, data, file := written(own, data), {}), file)
    there = moved(parsed(data), file, tmp_path / place)
    assert tried(runtime, one, there, file=tmp_path / place, recorded=True).state == "passed"
    data["extensions"]["files"] = node("files", folder="below")
    changed = tried(runtime, one, data, file=file, recorded=True)
    assert changed.why == "list uses list_files differently, with a change in the settings of 'files'."


def test_instructions_that_have_gone_are_quoted(runtime, server):
    old, new = (
        project(team({"say": agent(text)}, "ask > say > answer"), server) for text in ("Be brief.", "")
    )
    change = tried(runtime, kept(runtime, ran(runtime, old, None)), new, recorded=True).change
    assert (change.before, change.after) == ("Be brief.", "")


def test_a_fork_with_an_edited_result_is_not_recorded(runtime, server):
    run = ran(runtime, project(team({"say": agent("A")}, "ask > say > answer"), server), None)
    for values, is_recorded in (({}, True), ({"say": "Mine"}, False)):
        settled(fork := runtime.fork(run, run.job, values=values, grants=run.job.wants))
        assert (kept(runtime, fork).recording is not None) == is_recorded


def test_only_the_case_agrees_to_open_a_tools_page():
    question, place = {"kind": "confirmation", "value": ""}, ("main", "step")
    with pytest.raises(StepError, match="has no answer"):
        Answering([], approves=True).to(question, "step", place)
    assert Answering([Answer(node="step")], approves=True).to(question, "step", place) == {"approved": True}


@pytest.mark.parametrize("is_lenient", [True, False])
def test_a_built_in_judge_that_passes_anything_judges_nothing(is_lenient):
    rubrics = []

    def judge(job, value):
        rubrics.append(value["rubric"])
        ruling = {"meets_rubric": is_lenient or value["rubric"] == "Kind", "reason": ""}
        return {"status": "completed", "output": ruling, "cost": 0}

    data = project(team({}, "ask > answer")) | {"models": {"default": {"provider": "builtin"}}}
    judges = Judges({"default": judge_job(parsed(data), "default")}, judge)
    for answer in "ab":
        with pytest.raises(StudioError, match="cannot judge") if is_lenient else contextlib.nullcontext():
            assert judges.rule(Check(kind="judged", value="Kind"), "q", answer).passed
    assert (rubrics[1:], judges.costs) == (([], []) if is_lenient else (["Kind"] * 2, [0, 0]))


def test_a_race_is_won_by_the_longer_way_again(runtime, server):
    hops = {f"hop{at}": template("{{ input }}") for at in range(3)}
    nodes = {"quick": agent("A"), "slow": agent("B"), "won": agent("C", policy={"join": "first"})}
    edges = (f"ask > quick > {' > '.join(hops)} > won", "ask > slow > won > answer")
    data, is_won = project(team(nodes | hops, *edges), server), threading.Event()

    def script(body):
        if system(body) == "C":
            is_won.set()
        return Say("B", hold=is_won) if system(body) == "B" else echo(body)

    server.script = script
    one = kept(runtime, ran(runtime, data, None))
    for effect in one.recording["effects"]:
        # On a fast machine the lead is shorter than a busy one needs.
        effect["at"] = {"quick": 1, "slow": 200, "won": 201}[effect["node"]]
    one.recording["effects"].sort(key=lambda effect: effect["at"])
    assert tried(runtime, one, data, recorded=True).output == "C(A(q))"


def test_only_a_path_loses_its_folder(runtime, server, tmp_path):
    server.script = lambda body: f"https://example.com{tmp_path}/1 and {tmp_path}/2"
    data = project(
        team({"name": node("ask"), "say": agent("A")}, "ask > name.answered > say > answer"), server
    )
    file = written(tmp_path, data)
    plain = tried(runtime, case(answers=[{"node": "name", "value": "Kim"}]), data, file=file)
    assert plain.output == f"https://example.com{tmp_path}/1 and 2"
    one = case(answers=[{"node": "name", "value": f"{tmp_path}/3"}])
    one = recorded(one, runtime.open(tried(runtime, one, data, file=file).run_id), runtime.home)
    assert tried(runtime, one, data, file=file, recorded=True).state == "passed"


@pytest.mark.parametrize(
    ("one", "why"),
    [
        (
            case(answers=[{"node": "chek", "approved": False}]),
            "It has an answer for the node 'chek', which is not there. Did you mean 'check'?",
        ),
        (
            case("q", ("no_tool", "calculater"), answers=[{"node": "name", "value": "Kim"}]),
            "A check names the tool “calculater”, which is not there. Did you mean 'calculator'?",
        ),
        (
            case("q", ("lacks", ["Kim"]), answers=[{"node": "name", "value": "Kim"}]),
            "The check 'Does not contain' has a list, and takes one text. Write one check for each.",
        ),
        (
            case(
                "q",
                {"kind": "through", "node": "name", "value": False},
                answers=[{"node": "name", "value": 1}],
            ),
            "The check 'Goes through' takes no value. For the opposite, use the other kind of check.",
        ),
        (
            case(f"![Map](picture:{'0' * 32}.png)"),
            "Its picture “Map” is not on this computer, so it can only be replayed. "
            "Run the team with that picture, and make a case of it.",
        ),
        (case(), "name asks a person, and the case has no answer for it. Add one."),
    ],
)
def test_a_slip_in_a_case_does_not_pass(runtime, one, why):
    nodes = {"check": node("approval"), "name": node("ask")}
    data = project(team(nodes, "ask > check.approved > name.answered > answer", "name.error > answer"))
    got = tried(runtime, one, data)
    assert (got.state, got.why) == ("unjudged", why)
