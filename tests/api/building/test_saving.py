"""A team that was built in code, as a file: its names, and the process that imports them."""

import functools
import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import studio
from studio import Agent, Function, Pipeline
from studio.api.runtimes import close_runtimes
from studio.runtime import function_hosts
from tests.support import teams
from tests.support.model_server import Say
from tests.support.teams import echo, node, studio_json, until

SHOP = '''
from __future__ import annotations

import json, os, sys
from dataclasses import dataclass

import studio

with open(os.path.join(os.path.dirname(__file__), "imports.txt"), "a") as imports:
    print(__name__, file=imports)


@dataclass
class Size:
    letters: int


class Prices:
    def __init__(self, **prices):
        self.prices = prices

    def price(self, item: str) -> int:
        """Looks a price up."""
        return self.prices[item]


class Signature:
    def start(self):
        self.mark = "signed"

    def after_message(self, text):
        return f"{text} {self.mark}"


async def measure(text: str) -> Size:
    print("measuring")
    return Size(len(text))


def route(request):
    return "clerk"


@studio.Retriever
def notes(query):
    return ["A note."]


prices = Prices(tea=3)
tidy = lambda text: text.strip()
clerk = studio.Agent("clerk", use=[prices.price, Signature(), notes])
team = studio.Pipeline(
    tidy,
    studio.Supervisor("lead", [clerk], rule=route),
    studio.Parallel(measure, str.upper),
    model=os.environ["SHOP_MODEL"],
)
team.save(os.path.join(os.path.dirname(__file__), "teams", "shop.json"))
built = team.run(" tea? ")
loaded = studio.load(os.path.join(os.path.dirname(__file__), "teams", "shop.json"), trust=True).run(" tea? ")
print(json.dumps([[one.output, [step.key for step in one.steps]] for one in (built, loaded)]))
'''


def clerk(body):
    last = body["messages"][-1]
    return f"It is {last['content']}." if last["role"] == "tool" else Say(calls=[("price", {"item": "tea"})])


def test_a_script_gives_the_same_built_loaded_and_from_the_terminal(server, model, tmp_path, monkeypatch):
    """The script has no guard, and runs the very file whose functions are in it."""
    server.script = clerk
    monkeypatch.setenv("SHOP_MODEL", model)
    (tmp_path / "teams").mkdir()
    (script := tmp_path / "my-shop.py").write_text(SHOP)
    ran = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    built, loaded = json.loads(ran.stdout.splitlines()[-1])
    assert built == loaded
    assert built[0] == [{"letters": 15}, "IT IS 3. SIGNED"]

    saved = json.loads((file := tmp_path / "teams" / "shop.json").read_text())
    assert saved["teams"]["main"]["nodes"]["measure"]["settings"] == {
        "target": "my-shop:measure",
        "folder": "..",
    }
    targets = [one["settings"]["target"] for one in saved["extensions"].values()]
    assert targets == ["my-shop:prices.price", "my-shop:Signature", "my-shop:notes"]
    assert studio.load(file).check() == []
    refused = teams.studio("run", file, "--input", "q")
    assert (refused.returncode, "the Python code my-shop:route in .." in refused.stderr) == (2, True)
    answered = studio_json("run", file, "--input", " tea? ", "--trust")
    assert [answered["output"], [step.key for step in studio.open_run(answered["run_id"]).steps]] == built
    assert (tmp_path / "imports.txt").read_text().split() == ["__main__", "my-shop", "my-shop"]
    assert server.requests[:2] == server.requests[2:4] == server.requests[4:]


class Scaled:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, number):
        return number * self.factor


def closure():
    def inner(text): ...

    return inner


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        (lambda text: text, "is a lambda. Write it with def"),
        (closure(), "(closure.<locals>.inner) has no name at the top level"),
        (Scaled(2), "as in: my_scaled = Scaled(...)"),
        (Scaled(2).__call__, "is a method of an instance of Scaled"),
        (functools.partial(echo), "an instance of partial"),
        ([].append, "is a method of an instance of list"),
    ],
)
def test_code_without_a_name_is_refused_and_nothing_is_written(code, remedy, tmp_path):
    with pytest.raises(studio.StudioError) as refusal:
        Pipeline(Function(code, name="step")).save(tmp_path / "team.json")
    assert ("the code of 'step'" in str(refusal.value), remedy in str(refusal.value)) == (True, True)
    assert not (tmp_path / "team.json").exists()


def test_a_function_that_an_import_would_not_define_is_refused(tmp_path, monkeypatch):
    (script := tmp_path / "app.py").write_text('if __name__ == "__main__":\n    def step(text): ...\n')
    main = type(sys)("__main__")
    exec(script.read_text(), vars(main))
    monkeypatch.setitem(sys.modules, "__main__", main)
    with pytest.raises(studio.StudioError, match="notebook"):
        Function(main.step).save(tmp_path / "team.json")
    main.__file__ = str(script)
    with pytest.raises(studio.StudioError, match="Move it above that line"):
        Function(main.step).save(tmp_path / "team.json")


def test_paths_and_packages_are_found_from_where_the_file_is_saved(tmp_path, monkeypatch):
    (tmp_path / "src" / "shop_steps").mkdir(parents=True)
    (tmp_path / "src" / "shop_steps" / "__init__.py").write_text("def step(text): ...")
    monkeypatch.syspath_prepend(tmp_path / "src")
    monkeypatch.chdir(tmp_path)
    reader = Agent("reader", use=[studio.Extension("knowledge", paths=[Path("docs")])])
    Pipeline(importlib.import_module("shop_steps").step, json.dumps, reader).save("src/team.json")
    saved = json.loads(Path("src/team.json").read_text())
    nodes = saved["teams"]["main"]["nodes"]
    assert [nodes[one]["settings"] for one in ("step", "dumps")] == [
        {"target": "shop_steps:step"},
        {"target": "json:dumps"},
    ]
    assert saved["extensions"]["knowledge"]["settings"] == {"paths": ["../docs"]}


STEPS = """
import asyncio, os, sys, threading

def own(text): return [os.getpid(), 1]
def fails(text): return {}[text]
def crashes(text): os._exit(7)
def hangs(text): threading.Event().wait()
async def waits(text): await asyncio.Event().wait()
def reads(text): return sys.stdin.read()
sys.exit(0)
print(1 / 0)
def late(text): return "late"
"""


def calling(folder, target, **more):
    data = teams.project(teams.team({"f": node("function", target=target, **more)}, "ask > f > answer"))
    return studio.load(teams.written(folder, data), trust=True).run("k")


def test_the_host_is_kept_until_its_code_changes_hangs_or_crashes(tmp_path, monkeypatch):
    (module := tmp_path / "steps.py").write_text(STEPS)
    (tmp_path / "broken.py").write_text("import no_such_package")
    first, _ = calling(tmp_path, "steps:own").output
    for target, code, said in [
        ("steps:fails", "function_error", "KeyError: 'k' (line 5 of steps.py)"),
        ("steps:gone", "function_not_found", "steps.py has no gone"),
        ("nowhere:f", "function_not_found", "there is no module nowhere"),
        ("broken:f", "function_not_imported", "No module named 'no_such_package' (line 1 of broken.py)"),
        ("steps:os", "function_unusable", "it is a module"),
    ]:
        error = calling(tmp_path, target).error
        assert (error.code, said in error.message) == (code, True), error.message
    assert [calling(tmp_path, f"steps:{name}").output for name in ("reads", "late", "own")] == [
        "",
        "late",
        [first, 1],
    ]

    assert "timeout" in calling(tmp_path, "steps:waits", policy={"timeout": 0.1}).error.code
    assert calling(tmp_path, "steps:own").output == [first, 1]

    module.write_text(STEPS.replace("(), 1]", "(), 2]"))
    os.utime(module, (1, 1))
    second, version = calling(tmp_path, "steps:own").output
    assert version == 2
    monkeypatch.setattr(function_hosts, "_SECONDS_TO_STOP", 0.01)
    assert "timeout" in calling(tmp_path, "steps:hangs", policy={"timeout": 0.1}).error.code
    until(lambda: not any(map(psutil.pid_exists, (first, second))))
    assert "exit code 7" in calling(tmp_path, "steps:crashes").error.message
    last, _ = calling(tmp_path, "steps:own").output
    close_runtimes()
    assert not psutil.pid_exists(last)


@pytest.mark.parametrize("target", ["", "steps", "steps.py:own", "C:\\steps:own", "steps:a b"])
def test_a_wrong_target_is_found_by_the_check(target, tmp_path):
    with pytest.raises(studio.StudioError, match="my_tools:count_words"):
        calling(tmp_path, target)
