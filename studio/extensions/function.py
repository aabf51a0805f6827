"""Python functions: each public function of the user's code is a tool, and runs in a process of its own."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from studio.errors import StepError
from studio.extensions.desk import Desk
from studio.extensions.kind import Answer, Arguments, ExtensionKind, ExtensionSettings, Tool, ToolError
from studio.files import reason
from studio.nodes.child.source import memory_setting, outline_of, timeout_setting, want_for
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json, as_text, well_formed

_EXAMPLE = '''def count_words(text: str) -> int:
    """Counts the words in a text."""
    return len(text.split())
'''
_MOST_REMEMBERED = 64
_DESCRIBED: dict[str, list[Json]] = {}
"""By code. Each description costs a process."""


class _Code(Settings):
    code: str = setting(
        _EXAMPLE,
        "Code",
        "Each function is a tool, unless its name begins with _. It runs in a process of its own, which "
        "limits its time and memory but is no sandbox: it can reach your files, keys and network.",
        editor="code",
        max_length=100_000,
    )
    changes_world: bool = setting(
        True, "It may change something", "Such as a file. Switch this off if it only works something out."
    )


class FunctionSettings(ExtensionSettings, _Code):
    timeout: float = timeout_setting()
    max_megabytes: int = memory_setting()

    @property
    def names(self) -> list[str]:
        defined = dict.fromkeys(function.name for function in outline_of(self.code).functions)
        return [name for name in defined if not name.startswith("_")]

    def flaws(self, node: Node) -> Iterator[str]:
        if flaw := outline_of(self.code).flaw:
            yield flaw
        elif not self.names:
            yield "has code without a function. Write one that begins like: def count_words(text: str):"

    def wants(self) -> Iterator[Want]:
        yield want_for(self.code)

    def holds_key(self) -> bool:
        from studio.nodes.guards.secrets import has_key_shape

        return has_key_shape(self.code)

    def caption(self) -> str:
        return self.names[0] if len(self.names) == 1 else f"{len(self.names)} functions" * bool(self.names)


def _foresee(settings: FunctionSettings) -> dict[str, Json] | None:
    """A decorator may change what a function takes, so then any argument is let through."""
    names, tools = settings.names, {}
    for function in outline_of(settings.code).functions:
        given = function.args
        by_place = [*given.posonlyargs, *given.args]
        needed = by_place[: len(by_place) - len(given.defaults)]
        needed += [one for one, usual in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not usual]
        tools[function.name] = {
            "properties": {one.arg: {} for one in (*by_place, *given.kwonlyargs)},
            "required": [] if function.decorator_list else [one.arg for one in needed],
            "additionalProperties": bool(given.kwarg or function.decorator_list),
        }
    return {name: tools[name] for name in names} or None


async def _discover(desk: Desk[FunctionSettings]) -> list[Tool]:
    """Only the running code knows what its type hints mean."""
    settings = desk.settings
    if (described := _DESCRIBED.get(settings.code)) is None:
        described = (await _in_child(settings, "It", {"describe": settings.names}))["value"]
        if len(_DESCRIBED) >= _MOST_REMEMBERED:
            del _DESCRIBED[next(iter(_DESCRIBED))]
        _DESCRIBED[settings.code] = described
    return [
        Tool(**one, run=partial(_call, one["name"]), changes_world=settings.changes_world)
        for one in described
    ]


async def _call(name: str, desk: Desk[FunctionSettings], arguments: Arguments) -> Answer:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="studio-files-", ignore_cleanup_errors=True) as outbox:
        outcome = await _in_child(desk.settings, name, {"call": name, "input": arguments, "outbox": outbox})
        files = await asyncio.to_thread(_taken_in, desk, Path(outbox))
    value = _renamed(outcome["value"], files) if files else outcome["value"]
    if value is None:
        return Answer(_without_a_value(outcome["printed"]))
    return Answer(as_text(value), None if isinstance(value, str) else value, list(files.values()))


def _without_a_value(printed: str) -> str:
    """Beginners print what they mean to return."""
    from studio.nodes.child.launch import LONGEST_PRINT

    if not printed.strip():
        return "Done. It returned nothing."
    cut = " a long text, of which this is only the end" * (len(printed.encode()) >= LONGEST_PRINT)
    return f"It returned nothing, and printed{cut}:\n{printed.strip()}"


async def _in_child(settings: FunctionSettings, who: str, job: dict[str, Json]) -> Json:
    from studio.nodes.child.launch import attempt

    limits = {"seconds": settings.timeout, "megabytes": settings.max_megabytes}
    try:
        outcome, _ = await attempt({"code": well_formed(settings.code)} | limits | job)
    except StepError as error:
        if error.retryable:
            raise
        ran = "call" in job and error.code not in ("python_bad_arguments", "python_bad_hints")
        doubt = " What it had done until then stays done." * (ran and settings.changes_world)
        raise ToolError(f"{who} {error.message}{doubt}") from None
    return outcome


def _taken_in(desk: Desk[FunctionSettings], outbox: Path) -> dict[str, Path]:
    """The run's own copy of each file that was returned, by the path that the result holds."""
    import shutil

    returned = sorted(outbox.glob("*/*"), key=lambda path: (len(path.parent.name), path))
    try:
        return {str(path): shutil.copyfile(path, desk.new_file(path.name)) for path in returned}
    except OSError as error:
        raise ToolError(f"It ran, but its files cannot be kept: {reason(error)}.") from None


def _renamed(value: Json, files: dict[str, Path]) -> Json:
    if isinstance(value, list):
        return [_renamed(item, files) for item in value]
    if isinstance(value, dict):
        return {name: _renamed(item, files) for name, item in value.items()}
    return str(files.get(value, value)) if isinstance(value, str) else value


KIND = ExtensionKind(
    name="function",
    title="Python functions",
    summary="Gives an agent tools that you write in Python.",
    rank=50,
    settings=FunctionSettings,
    discover=_discover,
    foresee=_foresee,
)
