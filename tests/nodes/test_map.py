import threading

import pytest

from tests.support.model_server import Status
from tests.support.teams import (
    agent,
    node,
    outcome,
    project,
    settled,
    start,
    team,
    template,
    until,
    user,
)


def mapped(body, server=None, **settings):
    each = team({"work": body}, "ask > work > answer")
    return project(
        team({"map": node("map", team="each", **settings)}, "ask > map > answer"), server, each=each
    )


def test_results_keep_their_order_and_no_more_run_than_allowed(runtime, server):
    turns = {item: threading.Event() for item in "abcd"}
    server.script = lambda body: turns[user(body)].wait() and user(body).upper()
    run = start(runtime, mapped(agent(), server, concurrency=2), list("abcd"))
    for finishing, started in (("b", "ab"), ("c", "abc"), ("d", "abcd"), ("a", "abcd")):
        until(lambda started=started: len(server.requests) == len(started))
        assert len([step for step in run.steps() if step["node"] == "work"]) == len(started)
        turns[finishing].set()
    assert settled(run)["output"] == list("ABCD")


def test_a_failed_item_keeps_its_place_or_fails_the_step(runtime, server):
    server.script = lambda body: Status(400) if user(body) == "b" else "fine"
    summary = outcome(runtime, mapped(agent(), server), list("abc"))
    assert (summary["output"][::2], summary["output"][1]["error"]["node"]) == (["fine", "fine"], "work")
    assert summary["warnings"][0].startswith("1 of the 3 items of map failed. Item 2: work had its request")

    server.requests.clear()
    summary = outcome(runtime, mapped(agent(), server, on_error="fail", concurrency=1), list("abc"))
    assert (summary["error"]["code"], len(server.requests)) == ("model_request_refused", 2)


def test_a_map_may_fail_only_if_all_its_items_do(runtime, server):
    server.script = lambda body: Status(400) if user(body) in "bc" else "fine"
    each = mapped(agent(), server, on_error="fail_if_all")
    ends = [outcome(runtime, each, list(items)) for items in ("", "ab", "bc")]
    assert [one["status"] for one in ends] == ["completed", "completed", "failed"]
    assert (ends[2]["error"]["code"], ends[2]["error"]["node"]) == ("model_request_refused", "work")
    assert ends[2]["warnings"][0].startswith("2 of the 2 items of map failed.")


def test_past_the_cap_nothing_runs(runtime, server):
    error = outcome(runtime, mapped(agent(), server), [0] * 101)["error"]
    assert (error["code"], server.requests) == ("too_many_items", [])
    assert "got 101 items, and may take 100" in error["message"]


@pytest.mark.parametrize(
    ("value", "settings", "output"),
    [
        ([], {}, []),
        ('["a", null]', {}, ["a", None]),
        ("n;m\n1;2\n", {"read_as": "table"}, [{"n": "1", "m": "2"}]),
        (
            {"k": 7, "rows": [1]},
            {"items": "{{ input.rows }}", "shared": "{{ input.k }}"},
            [{"item": 1, "shared": 7}],
        ),
    ],
)
def test_what_counts_as_items(runtime, value, settings, output):
    assert outcome(runtime, mapped(template("{{ input }}"), **settings), value)["output"] == output


def test_two_shelves_of_two_books_are_four_body_runs(runtime):
    data = mapped(node("map", team="book"))
    data["teams"]["book"] = team({"read": template("<{{ input }}>")}, "ask > read > answer")
    run = start(runtime, data, [["a", "b"], ["c", "d"]])
    assert settled(run)["output"] == [["<a>", "<b>"], ["<c>", "<d>"]]
    assert sum(step["node"] == "read" for step in run.steps()) == 4


def test_parallel_items_lose_no_change_to_the_run_state(runtime):
    data = mapped(node("set_state", name="sum", how="add"), concurrency=50)
    nodes = {"map": data["teams"]["main"]["nodes"]["map"], "sum": node("read_state", name="sum")}
    data["teams"]["main"] = team(nodes, "ask > map > sum > answer")
    assert outcome(runtime, data, ["0.1"] * 100)["output"] == 10
    assert outcome(runtime, data, [])["output"] == ""
    assert outcome(runtime, data, ["many"])["warnings"][0].endswith("no plain number. Correct its value.")
