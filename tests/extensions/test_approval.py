"""The approval that wraps any tool, and the questions that a running tool asks."""

import json
import threading

import pytest

from studio.errors import StudioError
from studio.extensions.kind import Answer, ExtensionKind, Tool, ToolError
from studio.project.edits import rehearsed
from studio.project.fields import PlainField, record
from studio.runtime.job import Job
from studio.runtime.kinds import EXTENSIONS
from studio.runtime.runs import Runtime
from studio.runtime.trace import answer, approval, rejection
from studio.runtime.trial import Trial, trial_job
from tests.support.one_step import failure, one_step, output
from tests.support.teams import decided, node, outcome, parsed, settled, start, team, until
from tests.support.tool_use import calling, equipped, extension, results_in

APPROVED = {"approved": True}
TO = record(to={"type": "string"})


@pytest.fixture
def done(monkeypatch):
    """Installs the kind `post`, and lists what its tools do."""
    done = []

    def send(desk, arguments):
        done.append(arguments["to"])
        return f"sent to {arguments['to']}"

    def print_label(desk, arguments):
        path = desk.new_file(arguments["to"])
        path.write_text("label")
        return Answer("printed", {"pages": 1}, [path])

    async def book(desk, arguments):
        done.append("began")
        try:
            day = await desk.ask("Which day?", [PlainField(name="day", required=True)])
            return "no booking" if day is None else f"{day['day']}: {await desk.ask('Sure?', [])}"
        finally:
            done.append("ended")

    tools = [
        Tool(name="send", description="", parameters=TO, run=send),
        Tool(name="look", description="", parameters=record(), run=lambda *_: "empty", changes_world=False),
        Tool(
            name="read",
            description="",
            parameters=record(),
            run=lambda *_: "x" * 150_000,
            changes_world=False,
        ),
        Tool(name="label", description="", parameters=TO, run=print_label, changes_world=False),
        Tool(name="book", description="", parameters=record(), run=book, changes_world=False),
    ]
    monkeypatch.setitem(
        EXTENSIONS, "post", ExtensionKind(name="post", title="Post", summary="", tools=lambda _: tools)
    )
    return done


def post(server, *turns, **settings):
    server.script = calling(*turns)
    return equipped(server, post=extension("post", **settings))


@pytest.mark.parametrize(
    ("when", "asked"), [("changes", ["send"]), ("always", ["look", "send"]), ("never", [])]
)
def test_which_tools_wait(runtime, server, done, when, asked):
    summary = outcome(runtime, post(server, [("look", {}), ("send", {"to": "a"})], approval=when))
    assert [ask["question"]["tool"]["name"] for ask in summary["asks"]] == asked
    assert done == ([] if asked else ["a"])


def test_of_two_gated_tools_in_one_turn_each_answer_reaches_its_own_call(runtime, server, done):
    run = start(runtime, post(server, [("send", {"to": "a"}), ("send", {"to": "b"})]))
    first, second = settled(run)["asks"]
    assert (first["question"]["value"], second["question"]["value"]) == ({"to": "a"}, {"to": "b"})
    run.decide(second["id"], APPROVED)
    run.decide(first["id"], rejection("Wrong address"))
    refusal = "Error: The person did not allow this, so it was not done. Their reason: Wrong address"
    assert (output(settled(run)), done) == (f"{refusal} | sent to b", ["b"])


def test_two_identical_calls_need_two_approvals(runtime, server, done):
    run = start(runtime, post(server, [("send", {"to": "a"})] * 2))
    assert len(decided(run, APPROVED)["asks"]) == 1
    assert (decided(run, rejection())["status"], done) == ("completed", ["a"])


def test_an_edit_is_what_runs_and_the_agent_is_told(runtime, server, done):
    run = start(runtime, post(server, [("send", {"to": "a"})]))
    [ask] = settled(run)["asks"]
    with pytest.raises(StudioError, match="are a record"):
        approval(ask, '"b"')
    with pytest.raises(StudioError, match="does not fit send"):
        approval(ask, '{"too": "b"}')
    told = 'The person changed the arguments to {"to": "b"}. With those, the result is:\nsent to b'
    assert (output(decided(run, approval(ask, '{"to": "b"}'))), done) == (told, ["b"])


def test_nobody_is_asked_about_arguments_that_do_not_fit(runtime, server, done):
    assert output(outcome(runtime, post(server, [("send", {"too": "a"})]))) == (
        "Error: There is no argument 'too'. Did you mean 'to'?"
    )


def test_a_request_from_a_nested_team_survives_a_restart_and_continues_both_levels(home, server, done):
    data = post(server, [("send", {"to": "a"})], [("send", {"to": "b"})])
    outer = team({"sub": node("team", team="inner")}, "ask > sub > answer")
    data["teams"] = {"main": outer, "inner": data["teams"]["main"]}
    with Runtime(home) as first:
        run = start(first, data)
        assert decided(run, APPROVED)["asks"][0]["step"] == "sub#0/clerk"
    with Runtime(home) as second:
        assert output(decided(second.open(run.id), APPROVED)) == "sent to a | sent to b"
    assert (done, len(server.requests)) == (["a", "b"], 3)


def test_a_tool_node_is_gated_too_and_a_rehearsal_asks_nothing(runtime, done):
    data = one_step("tool", extensions=["post"], tool="send") | {"extensions": {"post": extension("post")}}
    assert failure(decided(start(runtime, data, "a"), rejection("No")))[0] == "tool_rejected"
    rehearsal = settled(runtime.start(Job.checked(rehearsed(parsed(data))), "b"))
    assert rehearsal["warnings"] == ["Step was passed over, because a rehearsal changes nothing."]
    assert (output(decided(start(runtime, data, "c"), APPROVED)), done) == ("sent to c", ["c"])


def test_a_retry_asks_again_after_a_rejection_and_tries_again_after_an_error(runtime, monkeypatch):
    replies = [ToolError("The box is full."), None]

    def send(desk, arguments):
        if error := replies.pop(0):
            raise error
        return "sent"

    tool = Tool(name="send", description="", parameters=TO, run=send)
    monkeypatch.setitem(
        EXTENSIONS, "post", ExtensionKind(name="post", title="", summary="", tools=lambda _: [tool])
    )
    run = start(runtime, one_step("tool", extensions=["post"]) | {"extensions": {"post": extension("post")}})
    assert failure(decided(run, rejection()))[0] == "tool_rejected"
    assert failure(decided(run := runtime.fork(run, run.job), APPROVED))[0] == "tool_failed"
    assert output(settled(runtime.fork(run, run.job))) == "sent"


@pytest.mark.parametrize("nothing", ["null", "", "{}"])
def test_a_tool_without_parameters_runs_however_they_are_left_out(runtime, server, done, nothing):
    assert output(outcome(runtime, post(server, [("look", nothing)]))) == "empty"


def test_a_long_result_is_cut_visibly(runtime, server, done):
    summary = outcome(runtime, post(server, [("read", {})]))
    cut = "only the first 100,000 of 150,000 characters"
    assert summary["warnings"] == [f"Clerk was given {cut} that read returned."]
    assert results_in(server.requests[1]) == [f"{'x' * 100_000}\n\n[This is {cut}. Ask for less at a time.]"]


def test_tools_of_the_same_name_are_told_apart(runtime, server, done):
    server.script = calling([("other_post_send", {"to": "a"})])
    data = equipped(server, post=extension("post"), **{"other post": extension("post")})
    assert outcome(runtime, data)["asks"][0]["question"]["tool"]["extension"] == "other post"


def test_files_stay_in_the_runs_folder_and_are_listed_with_a_fork_too(runtime, server, done):
    names = ["../../a.txt", "C:\\b\\a.txt", "NUL.txt", ".."]
    run = start(runtime, post(server, *([("label", {"to": name})] for name in names)))
    settled(run)
    assert run.files() == [run.folder / "files" / name for name in ("a.txt", "a 2.txt", "_NUL.txt", "file")]
    again = runtime.fork(run, run.job)
    assert (settled(again)["status"], again.files()) == ("completed", run.files())


def test_a_tool_that_asks_waits_where_it_is(runtime, server, done):
    run = start(runtime, post(server, [("book", {})]))
    [ask] = settled(run)["asks"]
    assert (ask["question"]["kind"], ask["question"]["prompt"]) == ("form", "Which day?")
    assert decided(run, answer(ask, {"day": "Monday"}))["asks"][0]["question"]["kind"] == "confirmation"
    assert (output(decided(run, APPROVED)), done) == ("Monday: {}", ["began", "ended"])
    assert output(decided(start(runtime, post(server, [("book", {})])), rejection())) == "no booking"


def test_after_a_restart_it_runs_again_and_no_question_is_put_twice(home, server, done):
    with Runtime(home) as first:
        run = start(first, post(server, [("book", {})]))
        decided(run, answer(settled(run)["asks"][0], {"day": "Monday"}))
    with Runtime(home) as second:
        assert output(decided(second.open(run.id), rejection())) == "Monday: None"
    assert done == ["began", "ended"] * 2


def test_cancelling_ends_a_tool_that_waits(runtime, server, done):
    run = start(runtime, post(server, [("book", {})]))
    settled(run)
    run.cancel()
    assert until(lambda: len(done) == 2 and done) == ["began", "ended"]


def test_try_it_needs_no_model_and_no_approval(runtime, done):
    project = parsed({"format": 1, "extensions": {"post": extension("post", approval="always")}})
    tools = Trial(runtime, project, "post", None, ()).tools().result()
    assert [tool.name for tool in tools] == ["send", "look", "read", "label", "book"]
    for tool, arguments, result in [("send", {"to": "a"}, "sent to a"), ("label", {"to": "a"}, {"pages": 1})]:
        assert output(settled(runtime.start(trial_job(project, "post", tool), arguments))) == result


def test_long_work_shows_its_progress_and_hears_of_a_cancel(runtime, monkeypatch):
    heard = threading.Event()

    def work(desk, arguments):
        desk.progress("3 of 9 files")
        desk.stopped.wait()
        heard.set()
        return ""

    tool = Tool(name="work", description="", parameters=record(), run=work, changes_world=False)
    monkeypatch.setitem(
        EXTENSIONS, "slow", ExtensionKind(name="slow", title="", summary="", tools=lambda _: [tool])
    )
    run = start(runtime, one_step("tool", extensions=["slow"]) | {"extensions": {"slow": extension("slow")}})
    assert until(lambda: run.poll()["progress"]) == "3 of 9 files"
    run.cancel()
    heard.wait()
    assert (settled(run)["progress"], "3 of 9" in json.dumps(run.log())) == (None, False)
