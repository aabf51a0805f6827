"""Models and MCP servers that hang, flood or die. Each trial measures the peak of resident memory."""

import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from tests.campaigns.faults.faces import Terminal, clear, every_face
from tests.campaigns.faults.scene import scene_in
from tests.support import mcp_projects
from tests.support.batches import asker
from tests.support.model_server import Cut, ModelServer, Raw, delta
from tests.support.teams import settled, start, written
from tests.support.web_server import Answer, WebServer

MOST_MEGABYTES = 300
"""Over what the process had before. One answer may be 64 MB, and reading it takes copies."""
_LONG_FORM = 200
_UNRULY = [sys.executable, "-S", str(Path(__file__).with_name("unruly_mcp.py"))]
_SILENT, _FLOODED, _CUT = "got no answer|heard nothing", "64 MB", "lost (its|the) connection"


def _megabytes(pid, field):
    with contextlib.suppress(OSError, TypeError):
        return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10
    return 0


@contextlib.contextmanager
def _bounded(figures, what):
    """Counts this process and its children, such as a server's keeper. It ends the process at the limit."""

    def children():
        lists = (path.read_text() for path in Path("/proc/self/task").glob("*/children"))
        return {pid for text in lists for pid in text.split()}

    def in_use():
        return sum(_megabytes(pid, "VmRSS") for pid in (os.getpid(), *children()))

    def watch():
        while not over.wait(0.02):
            with contextlib.suppress(OSError):
                grown = in_use() - before
                figures["most MB gained"] = max(figures["most MB gained"], grown)
                if grown > MOST_MEGABYTES or time.monotonic() > deadline:
                    print(f"{what}: {grown} MB gained, and no end.", file=sys.__stderr__, flush=True)
                    os._exit(1)

    before, over, deadline = in_use(), threading.Event(), time.monotonic() + 150
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    except BaseException as error:
        error.add_note(str(what))
        raise
    finally:
        over.set()
        watcher.join()
    figures["trials"] += 1


def _slowly(chunk):
    while True:
        yield chunk
        time.sleep(0.02)


def _event(**fields):
    return f"data: {json.dumps(delta(**fields))}\n\n".encode()


def models(folder, chance, count):
    call = {"index": 0, "id": "a", "function": {"name": "f", "arguments": "x" * 2**16}}
    quick = {
        "silence": (lambda: Raw([threading.Event()]), _SILENT),
        "silence in mid-reply": (lambda: Raw([delta(content="Hi"), threading.Event()]), _SILENT),
        "keep-alives for ever": (lambda: Raw(_slowly(b": wait\n\n")), _SILENT),
        "empty events for ever": (lambda: Raw(_slowly(delta(content=""))), _SILENT),
        "death in mid-reply": (lambda: Cut("Hello"), _CUT),
        "an error that never ends": (None, "500"),
    }
    floods = {
        "an endless line": lambda: itertools.chain([b"data: "], itertools.repeat(b"x" * 2**16)),
        "endless text": lambda: itertools.repeat(_event(content="word " * 2000)),
        "endless thought": lambda: itertools.repeat(_event(content="<think>" + "word " * 2000)),
        "endless arguments": lambda: itertools.repeat(_event(tool_calls=[call])),
    }
    if count >= _LONG_FORM:
        floods["endless single words"] = lambda: itertools.repeat(_event(content="word ") * 200)
    chosen = list(floods) if count >= _LONG_FORM else chance.sample(list(floods), 1)
    cases = quick | {name: (lambda name=name: Raw(floods[name]()), _FLOODED) for name in chosen}
    figures = Counter()
    with scene_in(folder) as scene, ModelServer(None) as model, WebServer() as dripping:
        dripping.answers = [Answer("Sorry", 500, trouble="drip")]
        for name, (answer, cause) in cases.items():
            data = asker(model)
            # A name of its own, or the breaker that earlier trials have tripped would answer.
            data["models"]["default"] |= {"model": name, "timeout": 60 if cause in (_FLOODED, _CUT) else 0.1}
            data["models"]["default"] |= {} if answer else {"base_url": dripping.origin, "timeout": 0.3}
            file = written(folder, data)
            with (
                every_face(file) if count >= _LONG_FORM else contextlib.nullcontext([Terminal(file)]) as faces
            ):
                for face in faces:
                    model.script = lambda _, answer=answer: answer()
                    with _bounded(figures, name):
                        told = face.run("q")
                        assert told["status"] == "failed", told
                        clear(told["error"]["message"], cause)
        scene.require_earlier_work()
    return figures


@contextlib.contextmanager
def _server(habit, when, *, on_the_web):
    if not on_the_web:
        yield mcp_projects.program(*_UNRULY, habit, when)
        return
    with subprocess.Popen([*_UNRULY, habit, when, "web"], stdout=subprocess.PIPE) as process:
        try:
            yield {"url": f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"}
        finally:
            process.kill()


def mcp(folder, chance, count):
    habits = dict.fromkeys(["hang", "stderr", "chatter", "logs", "progress", "changes"], _SILENT)
    habits |= {"die": f"{_CUT}|stopped at once", "line": _FLOODED, "body": _FLOODED}
    habits |= {"pings": f"{_SILENT}|{_FLOODED}|too many"}
    cases = [
        (habit, when, on_the_web)
        for habit in habits
        for when in ("initialize", "tools/list", "tools/call")
        for on_the_web in (False, True)
        if habit not in (("stderr", "chatter") if on_the_web else ("body",))
    ]
    always = [("none", "", False), ("pages", "tools/list", False)]
    always += [("line", "tools/call", False), ("body", "tools/call", True)]
    figures, is_long = Counter(), count >= _LONG_FORM
    with scene_in(folder) as scene:
        for habit, when, on_the_web in always + (cases if is_long else chance.sample(cases, count)):
            ends_itself = habit in ("none", "pages", "die", "line", "body")
            with (
                _server(habit, when, on_the_web=on_the_web) as settings,
                _bounded(figures, (habit, when, on_the_web)),
                Runtime(Home.find()) as runtime,
            ):
                settings["timeout"] = 60 if ends_itself else 5 if is_long else 0.5
                summary = settled(start(runtime, mcp_projects.tool_project(settings, "look"), {}))
                if habit in ("none", "pages"):
                    assert summary["output"] == "seen", summary
                    assert any("left out" in one for one in summary["warnings"]) == (habit == "pages")
                else:
                    clear(summary["error"]["message"], habits[habit])
        scene.require_earlier_work()
    return figures
