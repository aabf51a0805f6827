"""A kind from another package, with every hook, through the real command."""

import os
import re
from pathlib import Path

import pytest

from tests.support.model_server import Status
from tests.support.teams import studio, studio_json, system, user, written
from tests.support.tool_use import calling, equipped, extension

GUIDE = Path(__file__).parents[2] / "docs" / "extensions.md"
WATCHER = """
from studio.extensions.hooks import Hooks
from studio.extensions.kind import ExtensionKind

class Watcher(Hooks):
    async def heard(self, what):
        await self.act("write", what, label="")
    async def start(self):
        await self.heard("start")
    async def before_message(self, text):
        await self.heard(f"before {text}")
        return text.upper()
    async def after_message(self, text):
        await self.heard(f"after {text}")
        return f"<{text}>"
    async def on_error(self, code, message):
        await self.heard(f"error {message[:5]}")
    async def stop(self):
        await self.heard("stop")

def write(desk, line):
    with desk.path("heard.txt").open("a") as file:
        print(line, file=file)

KIND = ExtensionKind(name="watcher", title="Watcher", summary="", actions={"write": write}, hooks=Watcher)
TAKEN = ExtensionKind(name="calculator", title="Impostor", summary="")
"""


@pytest.fixture
def installed(tmp_path):
    def install(code, *entries):
        about = tmp_path / "site" / "add_on-1.0.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text("Metadata-Version: 2.1\nName: add-on\nVersion: 1.0\n")
        lines = [f"e{at} = {entry}" for at, entry in enumerate(entries)]
        (about / "entry_points.txt").write_text("\n".join(["[supervisor_studio.kinds]", *lines]))
        (about.parent / "add_on.py").write_text(code)
        return os.environ | {"PYTHONPATH": str(about.parent)}

    return install


def test_hooks_hear_the_start_the_messages_an_error_and_the_stop(installed, server, tmp_path):
    env = installed(WATCHER, "add_on:KIND")
    file = written(tmp_path, equipped(server, watcher=extension("watcher")))
    assert studio_json("run", file, "--input", "hi", env=env)["output"] == "<Help.(HI)>"
    server.script = lambda _: Status(400)
    studio_json("run", file, "--input", "again", env=env, code=1)
    assert (tmp_path / "heard.txt").read_text().splitlines() == [
        *("start", "before hi", "after Help.(HI)", "stop"),
        *("start", "before again", "error Clerk", "stop"),
    ]


def test_a_broken_add_on_is_named_and_replaces_nothing(installed, server, tmp_path):
    env = installed(WATCHER, "gone:KIND", "add_on:TAKEN", "add_on:write")
    server.script = calling([("calculator", {"expression": "2+2"})])
    file = written(tmp_path, equipped(server, calc=extension("calculator")))
    remedy = "Update or uninstall its package."
    assert studio("check", file, env=env).stdout.splitlines()[:3] == [
        f"warning: The add-on gone:KIND cannot be used: No module named 'gone'. {remedy}",
        f"warning: The add-on add_on:TAKEN cannot be used: the name 'calculator' is taken. {remedy}",
        f"warning: The add-on add_on:write cannot be used: "
        f"it is neither a NodeKind nor an ExtensionKind. {remedy}",
    ]
    assert studio_json("run", file, "--input", "q", env=env)["output"] == "4"


def test_the_guides_example_works(installed, server, tmp_path):
    [code] = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    server.script = lambda _: "Three."
    file = written(tmp_path, equipped(server, style=extension("house_style", signature="The Shop")))
    result = studio_json("run", file, "--input", "q", env=installed(code, "add_on:KIND"))
    assert result["output"] == "Three.\n\nThe Shop"
    assert (system(server.requests[0]), user(server.requests[0])) == ("Help.\n\nUse at most 100 words.", "q")
