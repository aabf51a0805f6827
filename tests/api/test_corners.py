"""Refusals and rarer ways through `import studio`."""

import asyncio
import threading

import pytest

import studio
from studio.api import courses
from studio.api.chat import _with_memory
from studio.api.moving import moved
from tests.api.test_running import ECHO, FORM, loaded, refusal, with_fields
from tests.support.teams import agent, node, parsed, project, team, template, written

CHECKED = project(team({"check": node("approval")}, "ask > check.approved > answer"))


def test_a_wrong_option_of_a_builder_is_named():
    with pytest.raises(studio.StudioError, match=r"has no setting 'retrys'\. Did you mean 'retries'\?"):
        studio.Function(str.upper, name="up", retrys=1)
    with pytest.raises(studio.StudioError, match="max_rounds should be a whole number from 1"):
        studio.Node("reviewer", max_rounds=0)


def test_a_run_that_waits_is_not_retried_and_one_that_has_ended_is_not_cancelled(tmp_path):
    waiting = loaded(tmp_path, CHECKED).run("q")
    assert refusal(waiting.retry) == "not_ended"
    after = waiting.approve().cancel()
    assert (after.status, after.output) == ("completed", "q")


def test_a_run_that_is_opened_by_its_id_is_retried_with_its_stored_project(tmp_path):
    cancelled = loaded(tmp_path, CHECKED).run("q").cancel()
    (tmp_path / "team.json").unlink()
    again = studio.open_run(cancelled.run_id).retry()
    assert (again.run_id != cancelled.run_id, again.approve().output) == (True, "q")


def test_a_plain_yes_answers_no_question(tmp_path):
    asking = loaded(tmp_path, project(team({"plan": FORM}, "ask > plan.answered > answer")))
    with pytest.raises(studio.StudioError, match=r"wants an answer, not an approval\. It asks for: day\."):
        asking.run("q", decide=lambda _: True)


def test_files_are_not_attached_to_a_record(tmp_path):
    form = loaded(tmp_path, with_fields({"name": "item"}))
    assert refusal(form.run, {"item": "x"}, attach=[tmp_path / "team.json"]) == "bad_input"


def test_a_chat_takes_one_turn_at_a_time(tmp_path):
    chat = loaded(tmp_path, ECHO).chat()
    first = chat.stream("one")
    next(first)
    assert refusal(chat.send, "two") == "not_ended"
    assert (list(first)[-1].output, chat.send("two").output) == ("one", "two")


def test_retrying_an_earlier_turn_does_not_move_the_chat_back(tmp_path):
    chat = loaded(tmp_path, CHECKED).chat()
    first = chat.send("one").cancel()
    second = chat.send("two").approve()
    assert (first.retry().status, chat.run_id) == ("waiting", second.run_id)


def test_a_chat_leaves_memory_as_its_author_gave_it():
    nodes = {"a": agent("A", extensions=["mind"]), "b": agent("B")}
    own = parsed(project(team(nodes, "ask > a > b > answer")) | {"extensions": {"mind": {"kind": "memory"}}})
    assert _with_memory(own) == own


def test_a_moved_project_rewrites_only_the_arguments_that_name_its_files(tmp_path):
    (tmp_path / "tools.py").touch()
    tools = {"kind": "mcp", "settings": {"command": "python", "args": ["tools.py", "serve"]}}
    own, old = parsed(ECHO | {"extensions": {"tools": tools}}), tmp_path / "team.json"
    assert moved(own, old, tmp_path / "other.json") == own
    below = moved(own, old, tmp_path / "below" / "team.json")
    assert list(below.extensions["tools"].settings["args"]) == ["../tools.py", "serve"]


def test_a_project_with_only_a_warning_can_be_a_part(tmp_path):
    part = loaded(
        tmp_path,
        project(team({"say": template("<{{ input }}>"), "idle": template("x")}, "ask > say > answer")),
    )
    assert {problem.severity for problem in part.check()} == {"warning"}
    assert studio.Pipeline(part, part).run("q").output == "<<q>>"


def test_functions_takes_a_dictionary_of_names_that_the_project_has(tmp_path):
    file = written(tmp_path, ECHO)
    assert refusal(studio.load, file, functions=[len]) == "usage"
    with pytest.raises(studio.StudioError, match=r"names no code 'shop:tidy'\. It names: none\."):
        studio.load(file, functions={"shop:tidy": len})


def tidying(done):
    """A course that needs one more wait to clear up when it is left."""
    try:
        yield courses.Emit("first")
    except courses.Interrupted:
        try:
            (bell := courses.Bell()).ring()
            yield courses.Sleep(bell)
            done.append("waited")
        finally:
            done.append("closed")
        raise


def test_a_stream_that_is_collected_on_the_performers_thread_does_not_block_it():
    stream = courses.stream_of(tidying(done := []))
    assert next(stream) == "first"
    collector = threading.Thread(target=stream.close, name="studio-performer")
    collector.start()
    collector.join()
    assert done == ["closed"]


def test_an_async_stream_waits_to_clear_up_only_where_it_has_a_loop():
    async def leave(stream):
        assert await anext(stream) == "first"
        await stream.aclose()

    asyncio.run(leave(courses.astream_of(tidying(on_a_loop := []))))
    with pytest.raises(StopIteration):
        leave(courses.astream_of(tidying(without := []))).send(None)
    assert (on_a_loop, without) == (["waited", "closed"], [])
