"""What once had to be typed as JSON can be said in rows."""

import json

import pytest

from tests.support.one_step import errors_in, failure, one_step, output
from tests.support.teams import node, outcome, project, team, template
from tests.support.web_server import WebServer

VALUES = [
    {"name": "text", "value": "{{ input }}"},
    {"name": "zip", "value": "0123"},
    {"name": "count", "value": "3", "type": "number"},
    {"name": "rush", "value": "Yes", "type": "yes_no"},
]


@pytest.mark.parametrize(
    ("body_as", "kind", "body"),
    [
        ("values", "application/json", '{"text":"\\"&","zip":"0123","count":3,"rush":true}'),
        ("form_values", "application/x-www-form-urlencoded", "text=%22%26&zip=0123&count=3&rush=true"),
    ],
)
def test_a_web_request_sends_named_values(runtime, body_as, kind, body):
    with WebServer() as web:
        data = one_step("http", address=web.origin, method="POST", body_as=body_as, values=VALUES)
        output(outcome(runtime, data, '"&'))
    assert [(seen.headers["Content-Type"], seen.body) for seen in web.seen] == [(kind, body)]


def test_wrong_named_values_are_refused_before_anything_is_sent(runtime):
    with WebServer() as web:

        def sending(*values):
            return one_step("http", address=web.origin, method="POST", body_as="values", values=values)

        assert failure(outcome(runtime, sending(VALUES[0] | {"type": "number"}), "many")) == (
            "http_bad_value",
            "Step cannot send its values. 'many' does not fit the field 'text'. "
            "Enter a number, such as 12 or 3.5.",
        )
        assert errors_in(sending(VALUES[0], VALUES[0])) == [
            "Step has a value to send without a name of its own. Enter one, or remove the row."
        ]
        [said] = errors_in(sending({"name": "password", "value": "hunter2hunter2"}))
    assert (said.startswith("Step seems to hold a key or password"), web.seen) == (True, [])


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ({"total": 3, "more": 1}, "passed"),
        (json.dumps({"total": 3, "items": [{"name": "tea", "more": 1}]}), "passed"),
        ({"more": 1}, "It does not have the required shape: it lacks the field 'total'."),
        ({"total": "3"}, "It does not have the required shape: 'total' is not of the type number."),
        (
            {"total": 3, "items": 1},
            "It does not have the required shape: 'items' is not of the type array or null.",
        ),
        ("three", "It does not have the required shape: it is not JSON."),
    ],
)
def test_a_guardrail_holds_a_value_to_its_fields(runtime, value, said):
    shape = [
        {"name": "total", "type": "number", "required": True},
        {"name": "items", "type": "list", "fields": [{"name": "name"}]},
    ]
    nodes = {
        "guard": node("guardrail", shape=shape),
        "yes": template("passed"),
        "no": template("{{ input.reason }}"),
    }
    data = project(team(nodes, "ask > guard.passed > yes > answer", "guard.blocked > no > answer"))
    assert output(outcome(runtime, data, value)) == said
