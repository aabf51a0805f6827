import hashlib
import json

import pytest

from studio.nodes.child.functions import _read_docstring
from studio.project.wants import Want
from tests.support.clerk import Clerk, flaws_of, settings_of
from tests.support.one_step import one_step, output
from tests.support.teams import decided, outcome

SHOP = '''
from __future__ import annotations
import asyncio, enum, functools
from dataclasses import dataclass
from datetime import date
from os.path import join
from typing import Annotated, Literal, Optional, TypedDict
from pydantic import Field

class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"

@dataclass
class Item:
    name: str
    size: Size

class Address(TypedDict):
    city: str

def _helper():
    pass

async def order(
    items: list[Item],
    due: date,
    /,
    to: Optional[Address] = None,
    speed: Literal["slow", "fast"] = "slow",
    *,
    count: Annotated[int, "How many of each"] = 1,
    tips: Annotated[dict[str, float], Field(description="By name", max_length=2)] = {},
) -> dict:
    """Places an order.

    Args:
        due (date): The last day,
            at the latest.
    """
    await asyncio.sleep(0)
    return {"first": items[0], "weekday": due.weekday(), "to": to, "speed": speed, "count": count}

@functools.cache
def plain(json, **more):
    return [json, more]
'''


@pytest.fixture
def clerk(runtime, server):
    return Clerk(runtime, server, "function")


def test_the_default_code_works_and_is_approved_first(clerk):
    clerk.settings["approval"] = "changes"
    assert len(clerk.start([("count_words", {"text": "one two"})])["asks"]) == 1
    assert decided(clerk.run, {"approved": True})["output"] == "2"
    clerk.settings["changes_world"] = False
    assert clerk("count_words", text=7) == "1"


def test_the_schema_comes_from_the_hints(clerk):
    clerk.settings["code"] = SHOP
    offered = clerk.offered()
    assert list(offered) == ["order", "plain"]
    assert offered["order"]["description"] == "Places an order."
    item = {"name": {"type": "string"}, "size": {"type": "string", "enum": ["s", "l"]}}
    address = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    assert offered["order"]["parameters"] == {
        "type": "object",
        "additionalProperties": False,
        "required": ["items", "due"],
        "properties": {
            "items": {
                "type": "array",
                "items": {"type": "object", "properties": item, "required": ["name", "size"]},
            },
            "due": {"type": "string", "format": "date", "description": "The last day, at the latest."},
            "to": {"anyOf": [address, {"type": "null"}], "default": None},
            "speed": {"type": "string", "enum": ["slow", "fast"], "default": "slow"},
            "count": {"type": "integer", "default": 1, "description": "How many of each"},
            "tips": {
                "type": "object",
                "additionalProperties": {"type": "number"},
                "maxProperties": 2,
                "default": {},
                "description": "By name",
            },
        },
    }


def test_arguments_are_converted_and_judged(clerk):
    clerk.settings["code"] = SHOP
    sloppy = {"items": '[{"name": "tea", "size": "l"}]', "due": "2024-01-02", "speed": None, "count": "3"}
    wrong = {"items": [{"name": "tea", "size": "xl"}], "colour": "red"}
    good, bad, plain = clerk.results([("order", sloppy), ("order", wrong), ("plain", {"json": 1, "b": 2})])
    first = {"name": "tea", "size": "l"}
    assert json.loads(good) == {"first": first, "weekday": 1, "to": None, "speed": "slow", "count": 3}
    assert bad == (
        "Error: order was not run, because its arguments do not fit. "
        "items.0.size: Input should be 's' or 'l'; "
        "due: Missing required keyword only argument; colour: Unexpected keyword argument. Correct them."
    )
    assert plain == '[1, {"b": 2}]'


@pytest.mark.parametrize(
    "middle",
    [
        "Args:\n    a: The first,\n        or: none.\n    b (int, optional): The second.",
        "Parameters\n----------\na : str\n    The first,\n    or: none.\nb\n    The second.",
        ":param a: The first,\n    or: none.\n:type a: str\n:param int b: The second.",
    ],
)
def test_styles_of_docstring(middle):
    summary, meanings = _read_docstring(f"Adds.\n\n{middle}\n\nReturns:\n    a: The sum.", {"a", "b"})
    assert summary.split() == ["Adds.", "Returns:", "a:", "The", "sum."]
    assert meanings == {"a": "The first, or: none.", "b": "The second."}


def test_a_type_that_holds_itself(clerk):
    clerk.settings["code"] = (
        "import dataclasses\n@dataclasses.dataclass\nclass Tree:\n    below: list['Tree']\n"
        "def depth(tree: Tree):\n    return 1 + max(map(depth, tree.below), default=0)"
    )
    assert clerk("depth", tree={"below": [{"below": []}]}) == "2"
    assert list(clerk.server.requests[-1]["tools"][0]["function"]["parameters"]["$defs"]) == ["Tree"]


def test_defaults_that_json_cannot_hold(clerk):
    clerk.settings["code"] = (
        "import math\ndef f(most: float = math.inf, mark=object(), ratio: float = math.nan):\n"
        "    return [str(most), type(mark).__name__]"
    )
    assert clerk("f") == '["inf", "object"]'


TROUBLES = """
import os
def divide(by: int):
    return 1 / by
def grow():
    return [bytearray(2**30), sum(range(10**15))]
def crash():
    os._exit(3)
def talk():
    print("hello", os.environ.get("PLANTED"))
"""


def test_trouble_goes_back_to_the_model(clerk, monkeypatch):
    monkeypatch.setenv("PLANTED", "secret")
    clerk.settings |= {"code": TROUBLES, "max_megabytes": 64, "changes_world": False}
    divide, grow, crash, talk = clerk.results(
        [("divide", {"by": 0}), ("grow", {}), ("crash", {}), ("talk", {})]
    )
    assert divide.startswith(
        "Error: divide met an error at line 4 of its code: ZeroDivisionError: division by"
    )
    assert grow.startswith("Error: grow was stopped, because its code needed more than 64 MB of memory.")
    assert crash.startswith("Error: crash got no result, because its code ended abruptly (exit code 3).")
    assert talk == "It returned nothing, and printed:\nhello None"


def test_the_time_limit(clerk):
    clerk.settings["code"] = "def spin():\n    while True: pass"
    clerk.offered()
    clerk.settings["timeout"] = 0.5
    assert clerk("spin") == (
        "Error: spin was stopped, because its code ran for more than 0.5 s. Look for a loop that never ends, "
        "or allow it more time (timeout). What it had done until then stays done."
    )


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("import absent\ndef f(): pass", "met an error at line 1 of its code: ModuleNotFoundError"),
        (
            "import io\ndef f(a: io.BytesIO): pass",
            "in f, a model cannot write a value of the type _io.BytesIO.",
        ),
    ],
)
def test_code_that_gives_no_tools_fails_the_step(clerk, code, why):
    clerk.settings["code"] = code
    failed, message = clerk.failure("f")
    assert (failed, clerk.server.requests) == ("extension_failed", [])
    assert why in message


def test_returned_files_are_kept_with_the_run(clerk, tmp_path):
    (tmp_path / "own.txt").write_text("own")
    clerk.settings["code"] = (
        "from pathlib import Path\ndef make(other: Path):\n"
        "    for name in ('a.csv', 'scratch.txt'): Path(name).write_text(name)\n"
        "    return {'files': [Path('a.csv'), Path('a.csv').absolute(), other]}"
    )
    told = json.loads(clerk("make", other=str(tmp_path / "own.txt")))
    [kept] = clerk.run.files()
    assert (kept.name, kept.read_text()) == ("a.csv", "a.csv")
    assert told == {"files": [str(kept), str(kept), str(tmp_path / "own.txt")]}


def test_a_tool_node_passes_on_the_value(runtime):
    data = one_step("tool", extensions=["it"])
    data["extensions"] = {"it": {"kind": "function", "settings": {"approval": "never"}}}
    assert output(outcome(runtime, data, "a b c")) == 3


def test_checking_and_rehearsing_run_nothing(clerk, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef f(): pass"
    settings = settings_of("function", code=code)
    assert (flaws_of("function", code=code), settings.caption()) == ([], "f")
    assert list(settings.wants()) == [Want("code", hashlib.sha256(code.encode()).hexdigest())]
    clerk.settings["code"], clerk.changes = code, {"rehearsal": True}
    assert clerk.start()["status"] == "completed"
    assert not (tmp_path / "ran").exists()


def test_flaws():
    assert flaws_of("function", code="def f(:")[0].startswith("has a mistake at line 1 of its code")
    assert flaws_of("function", code="def _f(): pass")[0].startswith("has code without a function.")
