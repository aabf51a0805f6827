import json

from studio import bundled
from studio.project.file import load
from studio.runtime.job import Job
from studio.serve.picture import described
from tests.support.teams import agent, node, parsed, project, team


def test_a_team_is_described_without_how_it_works():
    nodes = {
        "ask": node("input", fields=[{"name": "topic", "required": True, "description": "What about"}]),
        "boss": node("supervisor", instructions="PRIVATE", members=["aide"], description="PRIVATE"),
        "aide": agent("PRIVATE", extensions=["private"], title="Aide"),
        "each": node("map", team="inner", items="{{ ['PRIVATE'] }}"),
        "check": node("approval", prompt="PRIVATE"),
    }
    inner = {
        "code": node("python", code="def run(input): return 'PRIVATE'"),
        "web": node("http", address="https://private.example.com"),
    }
    edges = (("ask > boss", {"when": "input.topic != 'PRIVATE'"}), "boss > each > check.approved > answer")
    data = project(
        team(nodes, *edges), inner=team(inner, "ask > code > web > answer"), private=team({}, "ask > answer")
    )
    data["models"]["default"] = {"provider": "openai", "model": "PRIVATE", "key": "PRIVATE"}
    data["extensions"] = {"private": {"kind": "knowledge", "settings": {"paths": ["PRIVATE"]}}}
    data |= {
        "sample_input": {"topic": "PRIVATE"},
        "sticky_notes": {"main": {"one": {"text": "PRIVATE"}}},
        "layout": {"main": {"aide": [12, -34]}},
    }
    told = described(Job.checked(parsed(data)))
    assert "private" not in json.dumps(told).lower()
    assert told["fields"] == [
        {"name": "topic", "type": "text", "description": "What about", "choices": [], "required": True}
    ]
    assert told["nodes"][2] == {
        "id": "aide",
        "kind": "agent",
        "title": "Aide",
        "kind_title": "Agent",
        "x": 12,
        "y": -34,
        "ports": [],
        "extensions": ["Knowledge"],
        "runs": None,
    }
    assert [(one["from"], one["port"], one["to"], one["conditional"]) for one in told["edges"]] == [
        ("ask", "out", "boss", True),
        ("boss", "out", "each", False),
        ("each", "out", "check", False),
        ("check", "approved", "answer", False),
    ]
    assert told["attachments"] == [{"from": "boss", "port": "members", "to": "aide"}]
    assert (told["nodes"][3]["runs"], [one["team"] for one in told["teams"]]) == ("inner", ["inner"])


def test_a_team_that_is_served_by_itself_is_drawn_alone():
    told = described(Job(load(bundled.EXAMPLES / "order-processing.json"), "fulfilment"))
    assert (told["team"], told["teams"]) == ("fulfilment", [])
