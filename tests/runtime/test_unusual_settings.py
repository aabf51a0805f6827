"""Keys, paths and values in the less usual places and shapes that a project or a run can have."""

import pytest

from studio.project.format import Model
from studio.runtime.bench.check_kinds import _meant_tool
from studio.runtime.bench.requests import comparable
from studio.runtime.evidence import own_fields
from studio.runtime.extension_work import _MOST_WARNINGS, _receipt
from studio.runtime.job import Job
from studio.runtime.key_moves import into_keyring, where
from studio.runtime.loose_keys import as_data, loose_keys
from studio.runtime.observing.genai import _parts
from studio.runtime.project_paths import mentions
from studio.runtime.record_edits import shape_of, text_of
from studio.runtime.terms import _most_read
from studio.runtime.turn import asked
from studio.runtime.working_time import own_work
from tests.support.teams import agent, node, parsed, project, team

KEY = "sk-Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hs1Jf5G"


def having(step=None, **more):
    return parsed(project(team({"a": step or agent()}, "ask > a > answer")) | more)


def with_server(**settings):
    return having(extensions={"shop": {"kind": "mcp", "settings": {"command": "db", **settings}}})


def moved(planted):
    return into_keyring(planted, loose_keys(planted, to_share=True))


def test_a_key_outside_any_settings_is_found_and_cannot_move():
    planted = having(sample_input=f"Use {KEY}")
    [key] = moved(planted).stuck
    assert (where(planted, key), key.text) == ("Project › sample_input", KEY)


def test_a_key_stays_where_moving_it_would_change_what_is_sent():
    behind_a_word = having(models={"default": {"provider": "openai", "token": f"Basic {KEY}"}})
    for planted in (behind_a_word, with_server(args=["--pass", KEY], env="unfinished")):
        moves = moved(planted)
        assert ([key.text for key in moves.stuck], moves.entries, moves.project) == ([KEY], {}, planted)


def test_a_key_amid_a_field_that_nothing_reads_leaves_a_note_of_where_it_went():
    moves = moved(having(agent(settings={"memo": f"Use {KEY} here"})))
    [(entry, key)] = moves.entries.items()
    settings = as_data(moves.project)["teams"]["main"]["nodes"]["a"]["settings"]
    assert (key, settings["memo"]) == (KEY, f"Use [in the keyring as {entry}] here")


@pytest.mark.parametrize(
    ("planted", "paths"),
    [
        (with_server(env={"DATA": "data/shop.db"}), ["data/shop.db"]),
        (with_server(env=["no row", {"name": "DATA", "value": "data/shop.db"}]), ["data/shop.db"]),
        (having(node("of_another_package", file="data/shop.db")), []),
    ],
)
def test_paths_are_found_only_where_a_kind_declares_them(planted, paths):
    assert [one.text for one in mentions(planted)] == paths


def test_a_recording_ignores_where_a_file_lies_but_not_which_package_or_address_is_meant():
    def request(argument):
        used = {"extension": "shop", "tool": "find", "arguments": {}}
        return comparable(with_server(args=[argument]), "tool", used)

    assert request("one/shop.db") == request("other/shop.db")
    assert request("@one/server") != request("@other/server")
    assert request("db://one/shop") != request("db://other/shop")


def test_a_value_in_place_of_a_router_has_no_port_of_its_own():
    job = Job(having(node("router", routes=[{"name": "yes", "when": "true"}])), "main")
    assert (job.port_for_value("main", "a"), job.port_for_value("main", "ask")) == (None, "out")


def test_anthropics_preface_for_tools_is_reserved_in_the_budget():
    def more(chat):
        return _most_read(Model(provider="anthropic"), chat) - _most_read(Model(provider="openai"), chat)

    assert (more({"messages": []}), more({"messages": [], "tools": []})) == (0, 800)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (["red", "green"], "red\ngreen"),
        ([{"name": name, "path": f"/{name}", "text": ""} for name in ("a.pdf", "b.pdf")], "a.pdf, b.pdf"),
        ([" red", 1], '[" red", 1]'),
    ],
)
def test_a_list_is_edited_as_lines_only_if_that_loses_nothing(value, text):
    assert text_of(value).replace(",1", ", 1") == text


def test_a_group_that_one_record_lacks_gets_no_column_of_its_own():
    shape = shape_of([{"address": None}, {"address": {"city": "Bonn"}}], {})
    assert list(shape.columns) == [("address", "city")]


def test_a_quotation_of_a_quotation_stays_a_field():
    record = {"total": 1, "total_quote": "1", "total_quote_quote": "one"}
    assert own_fields(record) == ["total", "total_quote_quote"]


def test_an_input_that_is_a_number_is_shown_as_it_was_entered():
    assert asked(42) == ("42", [])


def test_a_tool_is_not_called_misspelt_while_a_server_may_offer_it():
    assert _meant_tool("calculater", having()) == "calculator"
    both = {"calc": {"kind": "calculator"}, "shop": {"kind": "mcp", "settings": {"command": "db"}}}
    assert _meant_tool("calculater", having(extensions=both)) is None


def test_a_flood_of_warnings_is_counted():
    warnings = [f"W{number}." for number in range(_MOST_WARNINGS + 2)]
    told = _receipt(type("Desk", (), {"name": "docs", "warnings": warnings * 2}))["warning"]
    assert told == " ".join([*warnings[:-2], "There are 2 more warnings from 'docs'."])


def test_a_span_carries_no_picture():
    parts = [{"type": "image", "data": "AAAA"}, {"type": "text", "text": "See"}]
    assert list(_parts({"role": "user", "parts": parts})) == [{"type": "text", "content": "See"}]


@pytest.mark.parametrize(("state", "spans"), [("paused", []), ("cancelled", []), ("running", [(10, 50)])])
def test_a_step_that_stood_before_its_work_has_no_working_time(state, spans):
    assert own_work({"state": state, "started": 10, "ended": None}, [], [], 50) == spans
