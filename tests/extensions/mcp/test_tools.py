"""Listing and calling, in both eras of the protocol."""

import base64
import json

import pytest

from tests.support.mcp_projects import TROUBLES, agent_project, begin, calling, offered, program, used
from tests.support.one_step import failure, output
from tests.support.teams import outcome, settled, until

NEW = program(*TROUBLES, "new")
ALL = "repeat pid count meet hang ask_reading secrets give refuse grow ask crash hang_changing pay"


def test_three_pages_are_listed_and_a_new_tool_is_noticed(shared, peer):
    assert offered(shared, peer) == ALL.split()
    used(shared, peer, "grow")
    until(lambda: offered(shared, peer)[-1] == "grown")


def test_a_cursor_that_repeats_ends_the_list_without_duplicates(runtime):
    assert offered(runtime, program(*TROUBLES, "circle")) == ALL.split()[:10]


@pytest.mark.parametrize("habit", ["blank_start", "blank_end"])
def test_an_empty_cursor_is_followed_but_need_not_lead_anywhere(runtime, habit):
    assert offered(runtime, program(*TROUBLES, habit)) == ALL.split()


def test_an_unknown_name_in_the_selection_warns(shared):
    summary = settled(begin(shared, NEW | {"tools": ["repeat", "cuont"]}, ""))
    assert output(summary) == "{}"
    assert "'peer' has no tool called 'cuont'. Did you mean 'count'?" in summary["warnings"]


def test_the_server_gets_the_models_arguments_and_nothing_else(shared, server, peer):
    arguments = {"a": None, "b": {"c": ["1", 2.5]}, "_d": "{{ input }}"}
    calling(server, ("repeat", arguments), ("repeat", ""))
    assert output(outcome(shared, agent_project(server, peer))) == f"{json.dumps(arguments)}\n{{}}"


def test_errors_go_back_to_the_model(shared, server, peer):
    calling(
        server, ("give", {"isError": True, "content": [{"type": "text", "text": "Full."}]}), ("refuse", {})
    )
    assert output(outcome(shared, agent_project(server, peer))) == "Error: Full.\nError: No such field."


def test_calls_that_only_read_run_together_on_one_connection(shared, peer):
    # Once an older server has asked a question, its calls take turns.
    peer = program(*TROUBLES, "old", "silent") if "old" in peer.get("args", ()) else peer
    runs = [begin(shared, peer, "meet") for _ in range(2)]
    assert [output(settled(run)) for run in runs] == ["done", "done"]


def test_progress_is_shown_and_cancelling_reaches_the_server(shared, peer):
    before = int(used(shared, peer, "count", of="stopped"))
    run = begin(shared, peer, "hang")
    until(lambda: run.poll()["progress"] == "hang: Half way (1 of 3)")
    run.cancel()
    until(lambda: used(shared, peer, "count", of="stopped") == str(before + 1))


@pytest.mark.parametrize(("tool", "in_doubt"), [("hang", False), ("hang_changing", True)])
def test_a_call_has_a_time_limit_and_is_not_repeated(shared, tool, in_doubt):
    before = int(used(shared, NEW, "count", of=tool))
    code, message = failure(settled(begin(shared, NEW | {"timeout": 0.3}, tool, 3)))
    assert (code, "within 0.3 s" in message, "all the same" in message) == ("mcp_timeout", True, in_doubt)
    assert used(shared, NEW, "count", of=tool) == str(before + 1)


def test_binary_content_becomes_files_and_nothing_is_dropped_silently(shared):
    def blob(name, media_type, data):
        inner = {"uri": f"file:///x/{name}", "mimeType": media_type, "blob": base64.b64encode(data).decode()}
        return {"type": "resource", "resource": inner}

    content = [
        {"type": "audio", "mimeType": "audio/mpeg", "data": "AAEC"},
        blob("..%2F..%2Freport.pdf", "application/pdf", b"%PDF"),
        blob("a.csv", "text/csv; charset=utf-8", "é,1".encode()),
        blob("logo.png", "image/png", b"no picture"),
        {"type": "image", "mimeType": "image/png", "data": "A"},
        {"type": "resource_link", "uri": "db://1", "name": "First", "description": "A row"},
    ]
    run = begin(shared, NEW, "give", content=content)
    assert output(settled(run)).split("\n\n") == [
        "[The file give.mp3 (audio/mpeg, 3 bytes) was saved.]",
        "[The file report.pdf (application/pdf, 4 bytes) was saved.]",
        "é,1",
        "[The file logo.png (image/png, 10 bytes) was saved.]",
        "[give from 'peer' was left out, because it arrived damaged.]",
        "- db://1: First. A row",
    ]
    assert {path.relative_to(run.folder).as_posix(): path.read_bytes() for path in run.files()} == {
        "files/give.mp3": b"\0\1\2",
        "files/report.pdf": b"%PDF",
        "files/logo.png": b"no picture",
    }


def test_a_large_answer_arrives_whole(shared, peer):
    assert used(shared, peer, "repeat", text="x" * 2_000_000) == json.dumps({"text": "x" * 2_000_000})
