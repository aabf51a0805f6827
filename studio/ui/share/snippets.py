"""The lines with which other programs use a project, quoted for this system's shell. It needs no Qt."""

import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from studio import bundled, programs
from studio.nodes.input import input_fields
from studio.project.edits import fresh_id
from studio.project.fields import Field
from studio.project.format import MAIN, Project, Team
from studio.runtime.home import Home
from studio.values import Json, as_text

_QUESTION = "Your question"
_EXAMPLES = {"number": 1, "date": "2030-01-31", "yes_no": True, "list": ["…"], "text": "…"}
_PATHS = {"file": "notes.txt", "folder": "notes"}
_SENT_FILE = {"name": "notes.txt", "text": "The text of the file"}
_PLAIN_SAMPLE = re.compile(r'(?!-)[^"\\\x00-\x1f]{1,120}')
"""Windows PowerShell would garble a quotation mark on its way to a program."""


def own_command(system: str = sys.platform) -> list[str]:
    """With its whole path, since an MCP client does not have the PATH of a terminal."""
    # The portable file, and not the folder that it unpacks to, which may be cleared away.
    if bundled.PORTABLE:
        return [str(bundled.PORTABLE)]
    if app := bundled.APP:
        commands = {"win32": app / "bin" / "studio.exe", "darwin": app.parent / "MacOS" / "studio"}
        return [str(commands.get(system, app / "studio"))]
    script = Path(sys.executable).with_name("studio.exe" if system == "win32" else "studio")
    return [str(script)] if script.is_file() else [programs.python(), "-P", "-m", "studio"]


def quoted(word: str, system: str = sys.platform) -> str:
    """For a POSIX shell, or for PowerShell, which takes typographic quotes for plain ones."""
    if system != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"-{0,2}[A-Za-z][A-Za-z-]*", word):
        return word
    return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"


def for_terminal(project: Project, file: Path, system: str = sys.platform) -> str:
    command = own_command(system)
    if (on_path := programs.which("studio")) and [Path(on_path).resolve()] == [
        Path(one).resolve() for one in command
    ]:
        command = ["studio"]
    given = [["--input", _question(project)]]
    if fields := _fields(project):
        entries = ((field.name, _entry(project, field)) for field in fields)
        given = [
            ["--field", f"{name}={one[0] if isinstance(one, list) else as_text(one)}"]
            for name, one in entries
        ]
    lines = [
        " ".join(quoted(word, system) for word in words) for words in ([*command, "run", str(file)], *given)
    ]
    line = _continued(lines, system)
    home = _moved_home()
    if system == "win32":
        setting = "".join(f"$env:{name} = {quoted(value, system)}\n" for name, value in home.items())
        return setting + "& " * line.startswith("'") + line
    return "".join(f"{name}={quoted(value, system)} " for name, value in home.items()) + line


def for_python(project: Project, file: Path) -> str:
    fields, given = _fields(project), _literal(_question(project))
    if fields:
        entries = ((field, _literal(_entry(project, field))) for field in fields)
        lines = (
            f'    "{one.name}": {f"Path({text})" if one.type in _PATHS else text},\n' for one, text in entries
        )
        given = f"{{\n{''.join(lines)}}}"
    imports = "from pathlib import Path\n\n" * any(field.type in _PATHS for field in fields)
    return (
        f"{imports}import studio\n\nteam = studio.load({_literal(str(file))})\n"
        f"result = team.run({given})\nprint(result.status, result.output)"
    )


def for_curl(project: Project, address: str, token: str, system: str = sys.platform) -> str:
    files = {"file": _SENT_FILE, "folder": [_SENT_FILE]}
    record = {field.name: files.get(field.type) or _entry(project, field) for field in _fields(project)}
    body = json.dumps({"input": record or _question(project)}, ensure_ascii=system == "win32")
    headers = (f"Authorization: Bearer {token}", "Content-Type: application/json")
    lines = [quoted(f"{address}/", system), *(f"-H {quoted(header, system)}" for header in headers)]
    if system == "win32":
        # Through a pipe and in ASCII, the body reaches curl whole in every version of PowerShell.
        return _continued([f"{quoted(body, system)} | curl.exe {lines[0]}", *lines[1:], "-d '@-'"], system)
    return _continued([f"curl {lines[0]}", *lines[1:], f"-d {quoted(body, system)}"], system)


def for_mcp(name: str, file: Path, system: str = sys.platform) -> str:
    program, *arguments = own_command(system)
    server: Json = {"command": program, "args": [*arguments, "mcp", str(file)]}
    server |= {"env": home} if (home := _moved_home()) else {}
    return json.dumps({"mcpServers": {fresh_id(name, (), "team"): server}}, indent=2, ensure_ascii=False)


def for_a2a(address: str) -> str:
    return f"{address}/.well-known/agent-card.json"


def _continued(lines: Sequence[str], system: str) -> str:
    return (" `\n  " if system == "win32" else " \\\n  ").join(lines)


def _moved_home() -> dict[str, str]:
    """What the project was allowed is kept there."""
    return {"STUDIO_HOME": str(Home.find().folder)} if os.environ.get("STUDIO_HOME") else {}


def _fields(project: Project) -> Sequence[Field]:
    """Names that `check` would refuse could not be quoted."""
    fields = input_fields(project.teams.get(MAIN, Team()))
    return [field for field in fields if re.fullmatch(r"[A-Za-z]\w*", field.name, re.ASCII)]


def _question(project: Project) -> str:
    sample = project.sample_input
    return sample if isinstance(sample, str) and _PLAIN_SAMPLE.fullmatch(sample) else _QUESTION


def _entry(project: Project, field: Field) -> Json:
    if field.type in _PATHS:
        return _PATHS[field.type]
    sample = project.sample_input.get(field.name) if isinstance(project.sample_input, dict) else None
    if isinstance(sample, str | int | float) and _PLAIN_SAMPLE.fullmatch(str(sample)):
        return sample
    return _EXAMPLES.get(field.type) or next(filter(None, field.choices), "")


def _literal(value: Json) -> str:
    return (
        json.dumps(value, ensure_ascii=False)
        if isinstance(value, str) and value.isprintable()
        else repr(value)
    )
