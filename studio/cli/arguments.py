"""The commands and their flags."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class Options(argparse.Namespace):
    command: str
    file: Path | None = None
    run: str
    json: bool = False
    input: str | None
    input_file: Path | None
    team: str
    trust: bool
    rehearse: bool
    download_model: bool
    model_from: Path | None
    id: str | None
    edit: str | None = None
    reason: str


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"Supervisor Studio {version('supervisor-studio')}")
        parser.exit()


def parse(argv: Sequence[str]) -> Options:
    # Abbreviated flags are off: each would become a promise that a later flag could break.
    parser = argparse.ArgumentParser(
        prog="studio",
        usage="studio [FILE]\n       studio COMMAND ...",
        description="Draw a team of AI agents, run it, watch it and approve what it does. "
        "Without a command, the window opens.",
        epilog="Exit codes: 0 completed, 1 failed or cancelled, 2 invalid project or usage, "
        "3 waiting for a person. STUDIO_HOME moves all stored state to one folder.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND", prog="studio")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.add_argument("--json", action="store_true", help="print the result as JSON")
        return added

    check = command("check", "list a project's problems, and run nothing")
    run = command("run", "run a project: the answer goes to stdout, progress to stderr")
    command("runs", "list runs, newest first")
    resume = command("resume", "continue an interrupted run")
    approve = command("approve", "approve a waiting request, and continue")
    reject = command("reject", "reject a waiting request, and continue")

    for takes_file in (check, run):
        takes_file.add_argument("file", type=Path, metavar="FILE", help="the project")
    given = run.add_mutually_exclusive_group()
    given.add_argument("--input", metavar="TEXT", help="the question for the team")
    given.add_argument("--input-file", type=Path, metavar="PATH", help="read the question from a text file")
    run.add_argument("--team", default="main", metavar="NAME", help="the team to run (default: main)")
    run.add_argument(
        "--trust", action="store_true", help="grant this run the hosts and keys that the project wants"
    )
    run.add_argument("--rehearse", action="store_true", help="use stand-in answers instead of any model")
    for takes_run in (resume, approve, reject):
        takes_run.add_argument("run", metavar="RUN", help="the run's id, or a unique start or end of it")
    for decides in (approve, reject):
        decides.add_argument("--id", help="the request to decide (default: the oldest)")
    approve.add_argument("--edit", metavar="TEXT", help="approve this instead of what was shown")
    reject.add_argument(
        "--reason", default="", metavar="TEXT", help="why; it goes on with the rejected value"
    )
    for may_need_model in (run, resume, approve, reject):
        may_need_model.add_argument(
            "--download-model",
            action="store_true",
            help="consent to fetching the built-in model, or the small one if that cannot be had",
        )
        may_need_model.add_argument(
            "--model-from",
            type=Path,
            metavar="PATH",
            help="take the built-in model from this GGUF file or folder",
        )

    if len(argv) <= 1 and not any(word.startswith("-") or word in commands.choices for word in argv):
        if argv and not Path(argv[0]).exists():
            parser.error(f"'{argv[0]}' is neither a file nor a command ({', '.join(commands.choices)})")
        return Options(command="open", file=Path(argv[0]) if argv else None)
    options = parser.parse_args(argv, Options())
    if options.command is None:
        parser.error("name a file or a command")
    return options
