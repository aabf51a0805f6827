"""Tries an installed app through its `studio` command, on any system.

It needs only the standard library, so that the app's own Python can run it on a machine with no other.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path
from typing import Any

_LOOK_AROUND = """
import ctypes, imapclient, olefile, os, pathlib, smtplib, sys
from studio import bundled

def look() -> dict:
    # The build strips and prunes, so every compiled module must still load.
    for file in pathlib.Path(sys.prefix).rglob("*.so") if sys.platform == "linux" else ():
        if "PySide6" not in file.parts and not file.parent.name.endswith(".libs"):
            ctypes.CDLL(file)
    return {"examples": str(bundled.EXAMPLES), "app": str(bundled.APP), "environment": dict(os.environ)}
"""
_MCP_SERVER = """
import json, os, sys

ANSWERS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "a", "version": "1"}
    },
    "tools/list": {"tools": [{"name": "environment", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [], "structuredContent": dict(os.environ)},
}
for asked in map(json.loads, sys.stdin):
    if "id" in asked:
        known = ANSWERS.get(asked["method"])
        answer = {"result": known} if known else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""
_WORDS = "def question(topic: str) -> str:\n    return f'How many days of {topic.lower()} do I get?'\n"


def expect(holds: object, what: str, seen: object = "") -> None:
    if not holds:
        sys.exit(f"FAILED: {what}\n{seen}")
    print(f"ok: {what}", flush=True)


class App:
    def __init__(self, command: Path, folder: Path) -> None:
        self.command, self.folder, self.home = command, folder, folder / "home"
        # What a user has set up for another Python must not reach the app's.
        (folder / "json.py").write_text("raise SystemExit('Another Python was used.')", "utf-8")
        other = {"PYTHONHOME": str(folder), "PYTHONPATH": str(folder)}
        self.environment = os.environ | other | {"STUDIO_HOME": str(self.home)}

    @contextmanager
    def started(self, *words: str | Path, progress: int | None = None) -> Iterator["subprocess.Popen[str]"]:
        with subprocess.Popen(
            [self.command, *words],
            env=self.environment,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=progress,
            encoding="utf-8",
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def say(self, *words: str | Path) -> str:
        with self.started(*words, progress=subprocess.DEVNULL) as process:
            return process.communicate(timeout=1200)[0]

    def run(self, what: str, project: Path, *flags: str | Path) -> Any:
        question = () if "--input-file" in flags else ("--input", "HOLIDAY")
        result = json.loads(self.say("run", project, *question, "--json", "--trust", *flags))
        expect(result["status"] == "completed", what, result["error"])
        return result

    def save(self, name: str, project: object) -> Path:
        (path := self.folder / f"{name}.studio").write_text(json.dumps(project), "utf-8")
        return path

    def around(self, name: str, step: object, **more: object) -> Path:
        """A project with this one step."""
        nodes = {"a": {"kind": "input"}, "b": step, "c": {"kind": "output"}}
        team = {"nodes": nodes, "edges": [{"from": one, "to": other} for one, other in pairwise(nodes)]}
        return self.save(name, {"format": 1, **more, "teams": {"main": team}})

    def tool(self, kind: str, **settings: object) -> Path:
        """A project that calls the extension's only tool."""
        extension = {"kind": kind, "settings": {"approval": "never", **settings}}
        return self.around(kind, {"kind": "tool", "extensions": ["it"]}, extensions={"it": extension})


def try_children(app: App) -> Path:
    """Returns the folder of the examples."""
    seen = app.run("a Python tool runs", app.tool("function", code=_LOOK_AROUND, max_megabytes=4096))[
        "output"
    ]
    examples = Path(seen["examples"]).resolve()
    expect(examples.is_relative_to(Path(seen["app"]).resolve()), "the examples are the app's own", seen)
    server = app.tool("mcp", command=sys.executable, args=["-I", "-c", _MCP_SERVER])
    given = app.run("an MCP server answers", server)["output"]
    # A server's own folder goes first on its PATH, and this server happens to be the app's Python.
    given["PATH"] = given["PATH"].removeprefix(str(Path(sys.executable).parent))
    for environment in (seen["environment"], given):
        ours = {name: value for name, value in environment.items() if value != os.environ.get(name)}
        leaked = [name for name, value in ours.items() if seen["app"] in value or "LIBRARY_PATH" in name]
        expect(environment and not leaked, "a child inherits no path of the app", leaked)
    return examples


def try_imported_code(app: App) -> None:
    spans = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            spans.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response_only(200)
            self.end_headers()

    (app.folder / "words.py").write_text(_WORDS, "utf-8")
    imported = app.around("imported", {"kind": "function", "settings": {"target": "words:question"}})
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{collector.server_port}"
        said = app.run("imported code runs", imported, "--otel", address)["output"]
    expect("days of holiday" in said, "it gives its answer", said)
    expect(b"studio.step" in b"".join(spans), "its spans are sent")


def try_model(app: App, examples: Path, model: Path | None) -> None:
    project = json.loads((examples / "ask-my-documents.json").read_bytes())
    project["models"]["default"]["model"] = str(model.resolve()) if model else "smollm2-360m"
    project["extensions"]["documents"]["settings"]["paths"] = [str(examples / "samples/handbook")]
    project["extensions"]["words"] = {"kind": "function", "settings": {"code": _WORDS, "approval": "never"}}
    team = project["teams"]["main"]
    team["nodes"]["word"] = {"kind": "tool", "extensions": ["words"]}
    team["nodes"]["librarian"]["settings"]["max_tokens"] = 60
    order = ("question", "word", "librarian", "answer")
    team["edges"] = [{"from": one, "to": other} for one, other in pairwise(order)]
    what = "an example runs with a Python tool, Knowledge and the built-in model"
    result = app.run(what, app.save("example", project), "--download-model")
    expect(not result["rehearsal"] and result["usage"]["output_tokens"], f"it answered: {result['output']}")
    trace = app.say("trace", result["run_id"], "--json")
    expect("days of holiday" in trace and "handbook.pdf" in trace, "the model was given a passage", trace)
    by_words = [warning for warning in result["warnings"] if "words" in warning]
    expect(not by_words, "the search went by meaning", by_words)


def try_office(app: App, examples: Path, ocr: Path | None) -> None:
    samples = shutil.copytree(examples / "samples", app.folder / "samples", copy_function=shutil.copyfile)
    app.environment |= {"STUDIO_OCR_MODELS": str(ocr.resolve())} if ocr else {}
    row = [{"name": "Supplier", "value": "{{ input.name }}"}]
    steps: dict[str, dict[str, object]] = {
        "input": {"fields": [{"name": "invoices", "type": "folder"}]},
        "only_new": {"items": "{{ input.invoices }}"},
        "table": {"file": "samples/office/Invoices.xlsx", "action": "add", "columns": row},
        "feeds": {"paths": ["samples/feeds"]},
        "mail": {"action": "send", "ask": False, "to": "me@example.com", "subject": "News"},
        "template": {"text": "{{ details.table.added }} rows. {{ input.text }} {{ request.invoices }}"},
        "output": {},
    }
    nodes = {
        kind: {"kind": kind, "settings": settings, "extensions": ["box"] * (kind == "mail")}
        for kind, settings in steps.items()
    }
    project = {
        "format": 1,
        "extensions": {
            "box": {"kind": "mail", "settings": {"provider": "folder", "folder": "samples/office"}}
        },
        "teams": {"main": {"nodes": nodes, "edges": [{"from": a, "to": b} for a, b in pairwise(nodes)]}},
        "triggers": {"weekly": {"kind": "schedule", "settings": {"every": "week", "input": {}}}},
    }
    file = app.save("office", project)
    weeks = [app.run("an office job runs", file, "--input-file", samples / "invoices") for _ in range(2)]
    first = weeks[0]["output"]
    expect("3 rows" in first and "Brake pads recalled" in first, "it fills a workbook and mails news", first)
    expect("Toner black" in first and "Oat milk" in first, "a scan and a photo are read", first)
    expect(weeks[1]["output"] is None, "nothing is handled twice", weeks[1])
    app.say("triggers", "--on", file, "--trust")
    expect("Every Monday" in (listed := app.say("triggers")), "a trigger is switched on", listed)
    app.say("triggers", "--off", file)
    (app.folder / "rows.csv").write_text("No;Ask\n007;One\n008;Two\n", "utf-8")
    app.say(
        "batch", examples / "first-team.json", "rows.csv", "--column", "ask", "--out", "out.csv", "--rehearse"
    )
    table = (app.folder / "out.csv").read_text("utf-8")
    expect(table.count("completed") == 2 and "007;One" in table, "a batch fills a table", table)


def try_serving(app: App, examples: Path) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with app.started("serve", examples / "first-team.json", "--port", "0", "--rehearse", "--json") as server:
        assert server.stdout
        at = json.loads(server.stdout.readline())

        def ask(route: str, body: object = None, token: str = at["token"]) -> str:
            headers = {
                "Authorization": f"Bearer {token}",
                "Content-Type": "application/json",
                "Accept": "application/json, text/event-stream",
            }
            data = None if body is None else json.dumps(body).encode()
            try:
                reply = direct.open(urllib.request.Request(at["url"] + route, data, headers))
            except urllib.error.HTTPError as refusal:
                return str(refusal.code)
            return str(reply.read(), "utf-8")

        expect(json.loads(ask("/", {"input": "Hi"}))["status"] == "completed", "the server runs a team")
        expect(ask("/", {"input": "Hi"}, "wrong") == "401", "the server wants its token")
        client = {"name": "smoke", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        said = ask("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
        expect("serverInfo" in said, "the server speaks MCP", said)
        expect("skills" in (card := ask("/.well-known/agent-card.json")), "it has an A2A card", card)
        expect("studio_http_requests_total" in (counts := ask("/metrics")), "it has metrics", counts)
        expect(b"<form" in direct.open(at["url"]).read(), "the server has its page")


def try_window(app: App, project: Path) -> None:
    def soon(holds: Callable[[], object]) -> bool:
        end = time.monotonic() + 120
        while not holds() and window.poll() is None and time.monotonic() < end:
            time.sleep(0.1)
        return bool(holds()) and window.poll() is None

    def is_on_screen() -> bool:
        search = ["xdotool", "search", "--onlyvisible", "--name", "^First team"]
        return subprocess.run(search, capture_output=True, check=False).returncode == 0

    with app.started(project) as window:
        # The app notes its project once the window shows it.
        expect(soon((app.home / "window.json").exists), "the window opens a project")
        if sys.platform == "linux":
            expect(soon(is_on_screen), "the display shows the window")
        if sys.platform != "win32":
            window.terminate()
            expect(window.wait(60) == 0, "the window closes in good order")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the app's `studio`")
    parser.add_argument("--model", type=Path, help="a GGUF file, instead of fetching SmolLM2 360M")
    parser.add_argument("--ocr", type=Path, help="a folder with the OCR models, instead of fetching them")
    parser.add_argument("--no-window", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="studio smoke é ", ignore_cleanup_errors=True) as folder:
        app = App(options.command.absolute(), Path(folder))
        report = app.say("doctor", "--json")
        states = {finding["state"] for finding in json.loads(report)["findings"]}
        expect("ok" in states and "problem" not in states, "the doctor finds no problem", report)
        examples = try_children(app)
        try_imported_code(app)
        files = app.run("a report is written", examples / "spreadsheet-report.json", "--rehearse")["files"]
        expect({".docx", ".png"} <= {Path(file).suffix for file in files}, "it has a chart", files)
        try_model(app, examples, options.model)
        try_office(app, examples, options.ocr)
        try_serving(app, examples)
        if not options.no_window:
            try_window(app, app.save("first", json.loads((examples / "first-team.json").read_bytes())))
        faults = app.home / "faults.log"
        expect(
            not faults.exists(), "nothing unexpected happened", faults.exists() and faults.read_text("utf-8")
        )


if __name__ == "__main__":
    main()
