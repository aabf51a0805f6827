"""Which values a node is offered to name."""

from studio.project.readable import Reader, mentions_for, nodes_before
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, node, parsed, project, team, template


def offered(main, reader, names=None):
    found = mentions_for(parsed(project(main)).teams["main"], reader, CATALOGUE, names or {})
    return {".".join(mention.path): mention for mention in found}


def test_a_node_that_is_gone_is_offered_nothing():
    main, reader = team({}, "ask > answer"), Reader("main", "gone")
    assert (offered(main, reader), nodes_before(parsed(project(main)).teams["main"], reader)) == ({}, [])


def test_a_file_is_offered_by_its_text_and_its_name():
    main = team({"t": template("")}, "ask > t > answer")
    main["nodes"]["ask"] = node("input", fields=[{"name": "doc", "type": "file"}])
    paths = [path for path in offered(main, Reader("main", "t")) if path.startswith("request")]
    assert paths == ["request", "request.doc.text", "request.doc.name", "request.doc"]


def test_an_earlier_run_tells_a_date_from_a_text():
    names = {"request": {"due": "2030-01-31", "note": "by 2030-01-31"}}
    found = offered(team({"t": template("")}, "ask > t > answer"), Reader("main", "t"), names)
    assert (found["request.due"].type, found["request.note"].type) == ("date", "any")


def test_the_condition_of_a_group_is_offered_the_last_message():
    main = team({"boss": node("group", members=["a"]), "a": agent()}, "ask > boss > answer")
    assert "input" in offered(main, Reader("main", "boss"))
    found = offered(main, Reader("main", "boss", is_condition=True))
    assert list(found) == ["input.text", "input.sender", "input.to", "input.round", "request"]
