import json

import pytest

from studio.extensions.kind import ExtensionKind, Tool
from studio.runtime.kinds import EXTENSIONS
from tests.support.one_step import errors_in, failure, one_step, output
from tests.support.teams import outcome

PARAMETERS = {
    "type": "object",
    "properties": {"item": {"type": "string"}, "count": {"type": "integer"}, "rush": {"type": "boolean"}},
    "required": ["item", "count"],
}


@pytest.fixture
def shop(runtime, monkeypatch):
    order = Tool(
        name="order",
        description="",
        parameters=PARAMETERS,
        run=lambda desk, given: json.dumps(given),
        changes_world=False,
    )
    monkeypatch.setitem(
        EXTENSIONS,
        "shop",
        ExtensionKind(name="shop", title="Shop", summary="", discover=lambda desk: [order]),
    )

    def use(value, tool="order", **arguments):
        rows = [{"name": name, "value": text} for name, text in arguments.items()]
        data = one_step("tool", extensions=["calc", "shop"], tool=tool, arguments=rows)
        data["extensions"]["shop"] = {"kind": "shop"}
        return outcome(runtime, data, value)

    return use


def test_a_single_tool_needs_no_settings(runtime):
    assert output(outcome(runtime, one_step("tool", extensions=["calc"]), "17 x 32")) == "544"


def test_an_error_of_the_tool_fails_the_step(runtime):
    assert failure(outcome(runtime, one_step("tool", extensions=["calc"]), "1/0")) == (
        "tool_failed",
        'Step got an error from calculator: "That divides by zero." Check what it is given.',
    )


def test_arguments_get_the_types_that_the_tool_declares(shop):
    summary = shop(7, "shop.order", item="{{ input }}", count="3", rush="Yes")
    assert json.loads(output(summary)) == {"item": "7", "count": 3, "rush": True}


def test_a_record_gives_the_arguments_that_it_has_fields_for(shop):
    assert json.loads(output(shop({"item": "tea", "count": 2, "note": "x"}))) == {"item": "tea", "count": 2}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tool": ""}, "has several tools to choose from. Enter one of these: calc.calculator, shop.order."),
        ({"tool": "ordr"}, "has no tool called 'ordr'. Did you mean 'order'?"),
        ({"itme": "a"}, "cannot use order. There is no argument 'itme'. Did you mean 'item'?"),
        ({"item": "a"}, "cannot use order. The argument 'count' is needed. Add it."),
        (
            {"item": "a", "count": "1.5"},
            "cannot use order. 'count' must be a whole number, but is '1.5'. Correct it.",
        ),
    ],
)
def test_mistakes_are_named(shop, settings, message):
    assert failure(shop("q", **settings))[1] == f"Step {message}"


def test_unfinished_settings_are_found_before_the_run():
    assert errors_in(one_step("tool", arguments=[{}, {"name": "a"}, {"name": "a"}])) == [
        "Step has no tool to run. Attach an extension, such as the calculator.",
        "Step has no name for argument no. 1. Enter one, or remove the row.",
        "Step gives the argument 'a' twice. Remove one.",
    ]
