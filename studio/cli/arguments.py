"""The commands and their flags."""

import argparse
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from studio.cli.flags import MODELS, add_opposites

_COMMANDS = {
    "check": "list a project's problems and its worst case, and run nothing",
    "run": "run a project: the answer goes to stdout, progress to stderr",
    "chat": "talk with a team, one run for each message",
    "plan": "show whom a supervisor would ask for what, and ask nobody",
    "agents": "list a project's agents, with their models, members and extensions",
    "new": "list the templates, or start a project from one",
    "runs": "list runs, newest first",
    "trace": "play a run back: its log and its steps",
    "pause": "hold a running run before its next steps",
    "cancel": "stop a run for good",
    "resume": "continue an interrupted or paused run",
    "approve": "approve a waiting request, and continue",
    "reject": "reject a waiting request, and continue",
    "answer": "answer a waiting question, and continue",
    "retry": "run a failed run again, from its failure",
    "fork": "run a run again with a change, reusing all that is unchanged",
    "batch": "run a project once for each row of a table, or each file of a folder",
    "triggers": "list the triggers that are on, switch a project's on or off, or keep them running",
    "tray": "keep the triggers running from the system tray, with the window closed",
    "serve": "offer a project over HTTP, to callers who have its token",
    "mcp": "offer projects as tools to an MCP client, on stdin and stdout",
    "worker": "do the work of runs that were sent to a Temporal server",
    "import": "turn a steps-and-agents workflow definition into a project",
    "notes": "list the lasting notes that agents have kept, or delete one",
    "seen": "list what Only new steps remember, or reset it",
    "secrets": "list, set or delete keys in the system's keyring",
    "settings": "show each setting's value, and where it comes from",
    "schema": "print the JSON Schema of a project file",
    "doctor": "check this computer, and give versions and logs for a report, without secrets",
}
_ONCE_FILES = (
    "chat",
    "plan",
    "agents",
    "new",
    "cancel",
    "secrets",
    "settings",
    "schema",
    "mcp",
    "worker",
    "import",
)
"""`studio NAME` opened a project of such a name before it was a command, and still does."""


class Chosen(NamedTuple):
    """A model in place of one of a project's."""

    choice: Any
    source: str
    is_found: bool = False
    """It comes from a file that nobody named."""


class Options(argparse.Namespace):
    command: str
    file: Path | None = None
    run: str
    json: bool = False
    input: str | None = None
    input_file: Path | None = None
    attachments: Sequence[Path] = ()
    after: str | None = None
    delete: int | None = None
    fields: Sequence[str] = ()
    breakpoints: Sequence[str] = ()
    team: str
    trust: bool
    rehearse: bool
    download_model: bool
    model_from: Path | None
    id: str | None
    edit: str | None = None
    reason: str
    text: str | None = None
    one_step: bool = False
    retry: bool = False
    project: Path | None = None
    step: str | None = None
    prompt: str | None = None
    model: str | None = None
    value: str | None = None
    port: int
    host: str
    allowed_hosts: Sequence[str] = ()
    offered: Sequence[str] = ()
    tokens: Path | None = None
    max_runs: int | None = None
    max_streams: int | None = None
    max_rate: int | None = None
    max_body: int | None = None
    table: Path
    columns: Sequence[str] = ()
    out: Path
    sheet: str = ""
    at_once: int | None = None
    budget: float | None = None
    again: bool = False
    on: Path | None = None
    off: Path | None = None
    name: str | None = None
    watch: bool = False
    reset: bool = False
    where: str | None = None
    detach: bool = False
    project_files: Sequence[Path] = ()
    health: bool = False
    json_log: str | TextIO | None = None
    otel: str | None = None
    otel_content: bool = False
    settings: Sequence[Path] = ()
    models: Sequence[str] = ()
    chosen: Mapping[str, Chosen] = {}
    """`models`, and those of the environment and the files, by the name of the model that each replaces."""
    plain: bool = False
    follow: bool = False
    action: str = "list"
    template: str | None = None
    topic: str | None = None
    sources: Sequence[Path] = ()


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"Supervisor Studio {version('supervisor-studio')}")
        parser.exit()


def _add_arguments(made: dict[str, argparse.ArgumentParser]) -> None:
    def add(to: str, name: str, metavar: str | None, help: str, **more: Any) -> None:
        """A flag with no `metavar` is a switch."""
        shape: dict[str, Any] = {"metavar": metavar} if metavar else {"action": "store_true"}
        for command in to.split():
            made[command].add_argument(name, help=help, **shape, **more)

    continues = "run chat plan resume approve reject answer retry fork batch serve mcp"
    add(" ".join(made.keys() - {"tray", "mcp"}), "--json", None, "print the result as JSON")
    add("check run chat plan agents batch serve", "file", "FILE", "the project", type=Path)
    add("batch", "table", "TABLE", "a CSV or Excel file, or a folder", type=Path)
    add(
        "trace pause cancel resume approve reject answer retry fork",
        "run",
        "RUN",
        "the run's id, a unique start or end of it, or 'last'",
    )
    for command in ("run", "plan", "fork"):
        given = made[command].add_mutually_exclusive_group()
        given.add_argument("--input", metavar="TEXT", help="the question for the team")
        given.add_argument(
            "--input-file", type=Path, metavar="PATH", help="read the question from a document or a picture"
        )
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add(
        "run chat plan fork answer",
        "--field",
        "NAME=VALUE",
        "fill in one field; may be repeated",
        dest="fields",
        **repeated,
    )
    add(
        "run plan",
        "--attach",
        "PATH",
        "add a document or a picture; may be repeated",
        dest="attachments",
        type=Path,
        **repeated,
    )
    add("run chat", "--after", "RUN", "go on with the conversation of that run, for agents with Memory")
    add("notes", "--delete", "NUMBER", "delete this note", type=int)
    add(
        "batch",
        "--column",
        "NAME",
        "the column that is the input; for an input with fields, FIELD=NAME, which may be repeated",
        dest="columns",
        **repeated,
    )
    add(
        "batch",
        "--field",
        "NAME=VALUE",
        "give a field the same value in every row; may be repeated",
        dest="fields",
        **repeated,
    )
    add(
        "batch",
        "--sheet",
        "NAME",
        "the workbook's sheet (default: the first that has the columns)",
        default="",
    )
    add(
        "batch",
        "--at-once",
        "N",
        "how many rows run together (default: 8, or 2 with a local model)",
        type=int,
    )
    add("batch", "--budget", "DOLLARS", "start no row that is likely to take the batch past this", type=float)
    add("batch", "--again", None, "run every row anew, even those that already have a result")
    add("batch", "--out", "PATH", "where to write the table with the results", type=Path, required=True)
    switch = made["triggers"].add_mutually_exclusive_group()
    switch.add_argument("--on", type=Path, metavar="FILE", help="switch this project's triggers on")
    switch.add_argument("--off", type=Path, metavar="FILE", help="switch this project's triggers off")
    add("triggers", "--retry", None, "retry what has failed, from its failure")
    add("triggers", "--name", "NAME", "only this trigger")
    add("triggers", "--watch", None, "run the triggers that are on, until Ctrl+C")
    add("triggers", "--trust", None, "grant its runs the hosts, keys and code that the project wants")
    add(
        "import",
        "sources",
        "FILE",
        "the definition: one file, or the steps and the agents",
        type=Path,
        nargs="+",
    )
    add("import", "--out", "PATH", "where to write the project", type=Path, required=True)
    add("mcp", "sources", "FILE", "a project, whose team becomes a tool", type=Path, nargs="+")
    add("seen", "file", "FILE", "the project", type=Path)
    add("seen", "--name", "NODE", "only this step")
    add("seen", "--reset", None, "forget it all, so that everything is new again")
    add("run chat plan batch serve mcp", "--team", "NAME", "the team to run (default: main)", default="main")
    add(
        "run chat plan batch serve mcp",
        "--rehearse",
        None,
        "use stand-in answers instead of any model, and change nothing",
    )
    add(
        "run plan retry fork",
        "--trust",
        None,
        "grant this run the hosts, keys and code that the project wants",
    )
    add(
        "chat batch serve mcp",
        "--trust",
        None,
        "grant every run the hosts, keys and code that the project wants",
    )
    add("serve", "--port", "N", "the port (default: 8000); 0 picks a free one", type=int, default=8000)
    add("serve", "--host", "ADDRESS", "where to listen (default: this computer only)", default="127.0.0.1")
    add(
        "serve",
        "--allow-host",
        "NAME",
        "also answer to this host name; may be repeated",
        dest="allowed_hosts",
        **repeated,
    )
    add(
        "serve mcp",
        "--offer",
        "TEAM",
        "also offer this team as an MCP tool; may be repeated",
        dest="offered",
        **repeated,
    )
    add("serve", "--tokens", "FILE", "take these named tokens too, one NAME=TOKEN on each line", type=Path)
    add("serve", "--max-runs", "N", "how many runs may be at work at once (default: 256)", type=int)
    add("serve", "--max-streams", "N", "how many event streams may be open (default: 512)", type=int)
    add("serve", "--max-rate", "N", "how many requests a token may make a minute (default: 600000)", type=int)
    add("serve", "--max-body", "MB", "how large a request's body may be (default: 4)", type=int)
    add(
        "run retry fork",
        "--break",
        "NODE",
        "pause before this node; may be repeated",
        dest="breakpoints",
        **repeated,
    )
    add("resume", "--step", None, "run one step, then pause again", dest="one_step")
    add("approve reject answer", "--id", "ID", "the request to decide (default: the oldest)")
    add("approve", "--edit", "TEXT", "approve this instead of what was shown")
    add("reject", "--reason", "TEXT", "why; it goes on with the rejected value", default="")
    add("answer", "text", "TEXT", "the answer, or that to a form's first field", nargs="?")
    add(
        "fork",
        "--from",
        "STEP",
        "a node, or one step as 'trace' lists it; alone, it is run anew",
        dest="step",
    )
    add("fork", "--prompt", "TEXT", "new instructions for that step's node")
    add("fork", "--model", "NAME", "another of the project's models for that step's node")
    add("fork", "--value", "TEXT", "the step gives this instead of running; a record or list as JSON")
    add("retry fork", "--project", "FILE", "use this version of the project", type=Path)
    add(
        continues,
        "--download-model",
        None,
        "consent to fetching the built-in model, or the small one if that cannot be had",
    )
    add(
        "run chat runs trace pause cancel resume approve reject answer retry fork serve mcp worker",
        "--on",
        "temporal://HOST:PORT",
        "the Temporal server that has the runs",
        dest="where",
    )
    add("run retry fork", "--detach", None, "return once the Temporal server has the run")
    add(
        "worker", "project_files", "FILE", "a project whose runs may have what it wants", type=Path, nargs="*"
    )
    add(
        "worker", "--trust", None, "grant what those projects want; with no FILE, what any run wants but keys"
    )
    add(
        "worker",
        "--at-once",
        "N",
        "how many model calls and the like it makes together (default: 100)",
        type=int,
    )
    add(
        "worker", "--download-model", None, "consent to fetching the built-in model, if those projects use it"
    )
    add("worker", "--model-from", "PATH", "take the built-in model from this GGUF file or folder", type=Path)
    add("worker", "--health", None, "only check that a worker on this computer is at work; exit 1 if not")
    observed = f"{continues} cancel triggers"
    add(
        f"{observed} worker",
        "--json-log",
        "FILE",
        "add a line of JSON for each run, step and request; - is stderr",
    )
    add(
        observed, "--otel", "URL", "send spans to this OpenTelemetry collector, such as http://localhost:4318"
    )
    add(observed, "--otel-content", None, "put prompts, replies and tools' arguments in the spans")
    add(continues, "--model-from", "PATH", "take the built-in model from this GGUF file or folder", type=Path)
    add(
        "check run chat plan agents retry batch serve mcp",
        "--model",
        "[NAME=]PROVIDER:MODEL",
        "use this for the project's model NAME, or for all; end it with @ADDRESS for a server of your own",
        dest=MODELS,
        **repeated,
    )
    add(
        "run chat plan trace cancel resume approve reject answer retry fork",
        "--plain",
        None,
        "print progress line by line, even on a terminal",
    )
    add("trace", "--follow", None, "go on printing until the run has ended or waits")
    add("trace", "--step", "STEP", "only this node or step, with its prompts and replies")
    add("new", "template", "TEMPLATE", "without one, they are listed", nargs="?")
    add("new", "file", "FILE", "where to write it (default: TEMPLATE.json)", type=Path, nargs="?")
    add(
        "secrets",
        "action",
        "list|set|delete",
        "'set' reads the key from a hidden prompt or stdin",
        nargs="?",
        default="list",
    )
    add("secrets", "name", "NAME", "the key's name; for 'list', a project whose keys are wanted", nargs="?")
    made["secrets"].add_argument("text", nargs="?", help=argparse.SUPPRESS)
    add("settings", "topic", "COMMAND", "only the settings of this command", nargs="?")
    add(
        " ".join(made.keys() - {"tray", "new", "schema", "import"}),
        "--settings",
        "FILE",
        "take settings from this YAML or .env file; may be repeated",
        type=Path,
        **repeated,
    )


@cache
def parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The command's own, and one for each of its commands."""
    # Abbreviated flags are off: each would become a promise that a later flag could break.
    parser = argparse.ArgumentParser(
        prog="studio",
        usage="studio [FILE]\n       studio COMMAND ...",
        description="Draw a team of AI agents, run it, watch it and approve what it does. "
        "Without a command, the window opens.",
        epilog="Exit codes: 0 completed, 1 failed or cancelled, 2 invalid project or usage, "
        "3 waiting for a person or paused. STUDIO_HOME moves all stored state to one folder.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND", prog="studio")
    made = {
        name: commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in _COMMANDS.items()
    }
    _add_arguments(made)
    for one in made.values():
        add_opposites(one)
    return parser, made


def _is_project(path: Path) -> bool:
    if not path.is_file():
        return False
    from studio.errors import StudioError
    from studio.project.file import load

    try:
        load(path)
    except StudioError:
        return False
    return True


def parse(argv: Sequence[str]) -> Options:
    parser, commands = parsers()
    if len(argv) == 1 and argv[0] in _ONCE_FILES and _is_project(Path(argv[0])):
        return Options(command="open", file=Path(argv[0]))
    if len(argv) <= 1 and not any(word.startswith("-") or word in commands for word in argv):
        if argv and not Path(argv[0]).exists():
            parser.error(f"'{argv[0]}' is neither a file nor a command ({', '.join(commands)})")
        return Options(command="open", file=Path(argv[0]) if argv else None)
    options = parser.parse_args(argv, Options())
    if options.command is None:
        parser.error("name a file or a command")
    return options
