"""A list of sources must not spoil an answer for the step that reads it."""

import pytest

from tests.support.one_step import output
from tests.support.teams import agent, in_turn, node, outcome, project, team, template, user
from tests.support.tool_use import extension

SOURCES = "\n\nSources:\n[1] leave.txt, line 1"


@pytest.fixture
def answering(runtime, server, tmp_path):
    (folder := tmp_path / "papers").mkdir()
    (folder / "leave.txt").write_text("Leave is 28 days.")
    (folder / "hotels.txt").write_text("Hotels may cost 120.")

    def run(nodes, *edges, replies=(), question="leave", top_k=5, **teams):
        server.script = in_turn(*replies) if replies else user
        data = project(team({"a": agent(extensions=["docs"])} | nodes, *edges), server, **teams)
        data["extensions"] = {"docs": extension("knowledge", paths=[str(folder)], match="words", top_k=top_k)}
        return output(outcome(runtime, data, question))

    return run


def test_a_condition_reads_a_bare_word(answering):
    assert answering({}, "ask > a", ("a > answer", {"when": "input == 'yes'"}), replies=["yes"]) == "yes"


@pytest.mark.parametrize("written", ['["x [1]", "y"]', '```json\n["x [1]", "y"]\n```'])
def test_a_map_reads_a_list(answering, written):
    each = team({"t": template("<{{ input }}>")}, "ask > t > answer")
    nodes = {"all": node("map", team="each")}
    assert answering(nodes, "ask > a > all > answer", replies=[written], each=each) == ["<x [1]>", "<y>"]


def test_a_group_hears_a_handoff_and_an_ending(answering):
    nodes = {"talk": node("group", members=["a", "b"], mode="handoff", result="transcript"), "b": agent()}
    talk = answering(nodes, "ask > talk > answer", replies=["28 [1].\nNEXT: b", "Fine."])
    assert talk == f"## a to everybody\n28 [1].{SOURCES}\n\n## b to everybody\nFine."
    nodes["talk"] = node("group", members=["a", "b"])
    assert answering(nodes, "ask > talk > answer", replies=["28 [1]. DONE"]) == f"28 [1].{SOURCES}"


def test_a_task_does_not_drown_in_what_comes_with_it(answering):
    question = "hotels\n\nThis is part of the request:\nLeave is 28 days, is it not? And hotels."
    assert answering({}, "ask > a > answer", question=question, top_k=1).endswith("[1] hotels.txt, line 1")
