"""The arguments and flags of each command. `settable` says which of them are settings too."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from studio.cli.settable import MODELS

_TAKES_A_TEAM = "run chat plan batch serve mcp"
_GOES_ON = "resume approve reject answer retry fork"
_RUNS = f"{_TAKES_A_TEAM} {_GOES_ON}"
_GRANTS = "the hosts, keys and code that the project wants"
_BUILT_IN = "take the built-in model from this GGUF file or folder"


class _Adder:
    def __init__(self, made: Mapping[str, argparse.ArgumentParser]) -> None:
        self.made = made

    def __call__(self, to: str, name: str, metavar: str | None, help: str, **more: Any) -> None:
        """A flag with no `metavar` is a switch."""
        shape: dict[str, Any] = {"metavar": metavar} if metavar else {"action": "store_true"}
        for command in to.split():
            self.made[command].add_argument(name, help=help, **shape, **more)

    def many(self, to: str, name: str, metavar: str, dest: str, help: str, **more: Any) -> None:
        self(to, name, metavar, f"{help}; may be repeated", dest=dest, action="append", default=[], **more)

    def all_but(self, commands: str) -> str:
        return " ".join(self.made.keys() - commands.split())


def add_flags(made: Mapping[str, argparse.ArgumentParser]) -> None:
    """In the order of each command's help."""
    add = _Adder(made)
    parts = (_subjects, _inputs, _steering, _batches, _tests, _models, _serving, _workers, _upkeep, _output)
    for part in parts:
        part(add)


def _subjects(add: _Adder) -> None:
    add("check run chat plan agents batch test serve seen", "file", "FILE", "the project", type=Path)
    add(
        f"trace pause cancel {_GOES_ON}", "run", "RUN", "the run's id, a unique start or end of it, or 'last'"
    )
    add(_TAKES_A_TEAM, "--team", "NAME", "the team to run (default: main)", default="main")
    add("run plan retry fork", "--trust", None, f"grant this run {_GRANTS}")
    add("chat batch test serve mcp", "--trust", None, f"grant every run {_GRANTS}")


def _inputs(add: _Adder) -> None:
    for command in ("run", "plan", "fork"):
        given = add.made[command].add_mutually_exclusive_group()
        given.add_argument("--input", metavar="TEXT", help="the question for the team")
        from_file = "read the question from a document or a picture; - is stdin"
        given.add_argument("--input-file", type=Path, metavar="PATH", help=from_file)
    add.many("run chat plan fork answer", "--field", "NAME=VALUE", "fields", "fill in one field")
    add.many("run plan", "--attach", "PATH", "attachments", "add a document or a picture", type=Path)
    add("run chat", "--after", "RUN", "go on with the conversation of that run, for agents with Memory")


def _steering(add: _Adder) -> None:
    add.many("run retry fork", "--break", "NODE", "breakpoints", "pause before this node")
    add("resume", "--step", None, "run one step, then pause again", dest="one_step")
    add("approve reject answer", "--id", "ID", "the request to decide (default: the oldest)")
    add("approve", "--edit", "TEXT", "approve this instead of what was shown")
    add("reject", "--reason", "TEXT", "why; it goes on with the rejected value", default="")
    add("answer", "text", "TEXT", "the answer, or that to a form's first field", nargs="?")
    one_step = "a node, or one step as 'trace' lists it; alone, it is run anew"
    add("fork", "--from", "STEP", one_step, dest="step")
    add("fork", "--prompt", "TEXT", "new instructions for that step's node")
    add("fork", "--model", "NAME", "another of the project's models for that step's node")
    add("fork", "--value", "TEXT", "the step gives this instead of running; a record or list as JSON")
    add("retry fork", "--project", "FILE", "use this version of the project", type=Path)
    add("trace", "--follow", None, "go on printing until the run has ended or waits")
    add("trace", "--step", "STEP", "only this node or step, with its prompts and replies")


def _batches(add: _Adder) -> None:
    add("batch", "table", "TABLE", "a CSV or Excel file, or a folder", type=Path)
    column = "the column that is the input; for an input with fields, FIELD=NAME"
    add.many("batch", "--column", "NAME", "columns", column)
    add.many("batch", "--field", "NAME=VALUE", "fields", "give a field the same value in every row")
    sheet = "the workbook's sheet (default: the first that has the columns)"
    add("batch", "--sheet", "NAME", sheet, default="")
    at_once = "how many rows run together (default: 8, or 2 with a local model)"
    add("batch", "--at-once", "N", at_once, type=int)
    add("batch", "--budget", "DOLLARS", "start no row that is likely to take the batch past this", type=float)
    add("batch", "--again", None, "run every row anew, even those that already have a result")
    add("batch", "--out", "PATH", "where to write the table with the results", type=Path, required=True)


def _tests(add: _Adder) -> None:
    way = add.made["test"].add_mutually_exclusive_group()
    replay = "replay the recordings, with no model, key or network"
    way.add_argument("--recorded", action="store_true", help=replay)
    way.add_argument("--record", action="store_true", help="run, and store the recordings in the project")
    add.many("test", "--case", "NAME", "cases", "only this case, or those with this in their name")
    add("test", "--repeats", "N", "run each case this often (default: 1)", type=int, default=1)
    add("test", "--against", "OTHER", "compare with another file, a named version or PROVIDER:MODEL")
    add("test", "--junit", "PATH", "also write the results as JUnit XML", type=Path)
    adding = "make a case of a run, or of each row of a spreadsheet"
    add.many("test", "--add", "RUN|TABLE", "additions", adding)
    add("test", "--sheet", "NAME", "the workbook's sheet (default: the first that has an input)", default="")
    add("test", "--team", "NAME", "the team that a spreadsheet's cases run (default: main)", default="main")
    fault = "a drill, in which this node goes wrong: fail (the default), time_out or outage"
    add.many("run", "--fail", "NODE[=HOW]", "faults", fault)
    add("test", "--allow-changes", None, "really send, write and post, instead of holding that back")
    add("run", "--allow-changes", None, "in a drill, really send, write and post")


def _models(add: _Adder) -> None:
    choice = "use this for the project's model NAME, or for all, with @ADDRESS for a server of your own"
    add.many(f"{_TAKES_A_TEAM} test check agents retry", "--model", "[NAME=]PROVIDER:MODEL", MODELS, choice)
    add(
        f"{_TAKES_A_TEAM} test",
        "--rehearse",
        None,
        "use stand-in answers instead of any model, and change nothing",
    )
    consent = "consent to fetching the built-in model, or the small one if that cannot be had"
    drafter = "the model that drafts, and that the team then uses (default: the built-in one)"
    add.many("draft", "--model", "PROVIDER:MODEL", MODELS, drafter)
    add("draft", "--rehearse", None, "ask no model, and draft from the keywords alone")
    add(f"{_RUNS} test draft", "--download-model", None, consent)
    add(f"{_RUNS} test draft", "--model-from", "PATH", _BUILT_IN, type=Path)


def _serving(add: _Adder) -> None:
    add("mcp", "sources", "FILE", "a project, whose team becomes a tool", type=Path, nargs="+")
    add("serve", "--port", "N", "the port (default: 8000); 0 picks a free one", type=int, default=8000)
    add("serve", "--host", "ADDRESS", "where to listen (default: this computer only)", default="127.0.0.1")
    add.many("serve", "--allow-host", "NAME", "allowed_hosts", "also answer to this host name")
    add.many("serve mcp", "--offer", "TEAM", "offered", "also offer this team as an MCP tool")
    add("serve", "--tokens", "FILE", "take these named tokens too, one NAME=TOKEN on each line", type=Path)
    add("serve", "--max-runs", "N", "how many runs may be at work at once (default: 256)", type=int)
    add("serve", "--max-streams", "N", "how many event streams may be open (default: 512)", type=int)
    add("serve", "--max-rate", "N", "how many requests a token may make a minute (default: 600000)", type=int)
    add("serve", "--max-body", "MB", "how large a request's body may be (default: 4)", type=int)


def _workers(add: _Adder) -> None:
    remote = f"run chat runs trace pause cancel {_GOES_ON} serve mcp worker"
    add(remote, "--on", "temporal://HOST:PORT", "the Temporal server that has the runs", dest="where")
    add("run retry fork", "--detach", None, "return once the Temporal server has the run")
    allowed = "a project whose runs may have what it wants"
    add("worker", "project_files", "FILE", allowed, type=Path, nargs="*")
    trust = "grant what those projects want; with no FILE, what any run wants but keys"
    add("worker", "--trust", None, trust)
    at_once = "how many model calls and the like it makes together (default: 100)"
    add("worker", "--at-once", "N", at_once, type=int)
    consent = "consent to fetching the built-in model, if those projects use it"
    add("worker", "--download-model", None, consent)
    add("worker", "--model-from", "PATH", _BUILT_IN, type=Path)
    add("worker", "--health", None, "only check that a worker on this computer is at work; exit 1 if not")


def _upkeep(add: _Adder) -> None:
    switch = add.made["triggers"].add_mutually_exclusive_group()
    switch.add_argument("--on", type=Path, metavar="FILE", help="switch this project's triggers on")
    switch.add_argument("--off", type=Path, metavar="FILE", help="switch this project's triggers off")
    add("triggers", "--retry", None, "retry what has failed, from its failure")
    add("triggers", "--name", "NAME", "only this trigger")
    add("triggers", "--watch", None, "run the triggers that are on, until Ctrl+C")
    add("triggers", "--trust", None, f"grant its runs {_GRANTS}")
    definition = "the definition: one file, or the steps and the agents"
    add("import", "sources", "FILE", definition, type=Path, nargs="+")
    add("draft", "words", "WORDS", "what the team should do, in quotes")
    add("import draft", "--out", "PATH", "where to write the project", type=Path, required=True)
    add("notes", "--delete", "NUMBER", "delete this note", type=int)
    add("seen", "--name", "NODE", "only this step")
    add("seen", "--reset", None, "forget it all, so that everything is new again")
    add("new", "template", "TEMPLATE", "without one, they are listed", nargs="?")
    add("new", "file", "FILE", "where to write it (default: TEMPLATE.json)", type=Path, nargs="?")
    action = "'set' reads the key from a hidden prompt or stdin"
    add("secrets", "action", "list|set|delete", action, nargs="?", default="list")
    add("secrets", "name", "NAME", "the key's name; for 'list', a project whose keys are wanted", nargs="?")
    # Taken only to be refused with the reason.
    add("secrets", "text", "KEY", argparse.SUPPRESS, nargs="?")
    add("settings", "topic", "COMMAND", "only the settings of this command", nargs="?")


def _output(add: _Adder) -> None:
    add(add.all_but("tray mcp"), "--json", None, "print the result as JSON")
    followed = f"run chat plan test trace cancel {_GOES_ON}"
    add(followed, "--plain", None, "print progress line by line, even on a terminal")
    observed = f"{_RUNS} cancel triggers"
    lines = "add a line of JSON for each run, step and request; - is stderr"
    add(f"{observed} worker", "--json-log", "FILE", lines)
    collector = "send spans to this OpenTelemetry collector, such as http://localhost:4318"
    add(observed, "--otel", "URL", collector)
    add(observed, "--otel-content", None, "put prompts, replies and tools' arguments in the spans")
    settled, file = add.all_but("tray new schema import"), "take settings from this YAML or .env file"
    add.many(settled, "--settings", "FILE", "settings", file, type=Path)
