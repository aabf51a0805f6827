"""What an agent is told when a tool, a search or a hook has nothing usable to give."""

import pytest

from studio.extensions.files import reading
from tests.support.clerk import Clerk
from tests.support.one_step import failure, output
from tests.support.samples import picture
from tests.support.teams import outcome, team, template
from tests.support.tool_use import calling, equipped, extension

CODE = """
def flood(query): return ["a"] * 201
def textless(query): return [{"source": "a"}]
class Counting:
    def before_message(self, text): return 7
class Broken:
    def before_message(self, text): raise ValueError("Broke")
"""


def test_imported_code_that_gives_the_wrong_thing_fails_its_step(runtime, server, tmp_path):
    (tmp_path / "own.py").write_text(CODE)
    for name, role, words in [
        ("flood", "retriever", "got 201 passages from flood"),
        ("textless", "retriever", "got a passage without text from textless"),
        ("Counting", "hooks", "got no text from Counting.before_message"),
        ("Broken", "hooks", "ValueError: Broke"),
    ]:
        clerk = Clerk(runtime, server, "imported", tmp_path / "team.json", target=f"own:{name}", role=role)
        assert words in failure(clerk.start())[1]
    assert server.requests == []


def test_an_agent_that_is_alone_is_told_so(runtime, server):
    told = Clerk(runtime, server, "a2a").results([("list_agents", {}), ("broadcast", {"text": "Hello"})])
    assert told == ["No other agent shares this extension.", "Error: No other agent shares this extension."]


def test_a_team_that_gives_no_answer_is_an_error_for_the_model(runtime, server):
    inner = team({"work": template("x")}, ("ask > work", {"when": "input == 'go'"}), "work > answer")
    server.script = calling([("orders", {"task": "stay"})])
    data = equipped(server, teams={"orders": inner}, orders=extension("team_tool", team="orders"))
    assert output(outcome(runtime, data)).startswith("Error: The team gave no answer.")


def test_calls_beyond_a_turns_limit_are_not_run(runtime, server, monkeypatch):
    monkeypatch.setattr("studio.nodes.conversation.MAX_CALLS_PER_TURN", 1)
    told = Clerk(runtime, server, "a2a").results([("list_agents", {})] * 2)
    assert told[1] == "Error: not run, because one turn may use at most 1 tools."


@pytest.fixture
def files(runtime, server, tmp_path):
    (tmp_path / "papers").mkdir()
    return Clerk(runtime, server, "files", tmp_path / "team.json", folder="papers", writable=True)


def test_a_picture_that_is_too_large_is_not_read(files, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MOST_PICTURE_MEGABYTES", 0)
    picture(tmp_path / "papers" / "a.png")
    assert files("read_file", path="a.png") == "Error: 'a.png' is larger than 0 MB. Save a smaller copy."


def test_a_search_counts_the_folders_that_it_could_not_read(files, monkeypatch):
    def closed(*_):
        raise PermissionError

    monkeypatch.setattr(reading, "_entries", closed)
    assert "Folders that could not be read: 1." in files("find_files", name="a")
