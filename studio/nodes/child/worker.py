"""Runs the user's code. It reads one line of JSON, and writes one with the value or the trouble.

It runs as a script and imports nothing from the app.
"""

import contextlib
import enum
import json
import os
import sys
import types
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

_FILE = "<code>"


def main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    # Whatever the code or its programs print goes to stderr, and cannot be taken for the result.
    report = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    _limit_memory(job["megabytes"] * 2**20)
    own_id = os.getpid()
    line = _outcome(job)
    # A copy that the code forked must not answer too.
    if os.getpid() == own_id:
        with contextlib.suppress(Exception):
            sys.stderr.flush()
        report.write(line + b"\n")
        report.flush()


def _limit_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        # Unlike the address space, this leaves out what libraries and threads merely reserve.
        # macOS does not hold a process to it in any useful way, so there the keeper watches.
        limits = {resource.RLIMIT_CORE: 0} | (
            {} if sys.platform == "darwin" else {resource.RLIMIT_DATA: size}
        )
        for limit, value in limits.items():
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))


def _outcome(job: dict[str, Any]) -> bytes:
    """The job is to `describe` some functions, to `call` one, or else to call `run`."""
    # Dataclasses and pickles look their module up by its name.
    module = sys.modules["user_code"] = types.ModuleType("user_code")
    tools = None
    try:
        tools = _tools() if job.keys() & {"describe", "call"} else None
        convert = tools.keeping_files(job["outbox"], as_json) if tools and "call" in job else as_json
        exec(compile(job["code"], _FILE, "exec", dont_inherit=True), vars(module))
        if tools is None:
            value = module.run(job["input"])
        elif "call" in job:
            value = tools.called(job["call"], getattr(module, job["call"]), job["input"])
        else:
            value = [tools.described(name, getattr(module, name, None)) for name in job["describe"]]
        if isinstance(value, types.CoroutineType | AsyncIterator):
            import asyncio

            value = asyncio.run(_listed(value) if isinstance(value, AsyncIterator) else value)
        if isinstance(value, Iterator):
            value = list(value)
        try:
            return _encoded({"value": value}, convert)
        except (TypeError, ValueError, RecursionError) as error:
            return _encoded({"trouble": "not_json", "text": str(error)[:300]})
    except MemoryError:
        return b'{"trouble": "memory"}'
    except BaseException as error:
        if tools and isinstance(error, tools.Trouble):
            return _encoded(error.report)
        text = ": ".join(filter(None, (type(error).__name__, str(error)[:1000])))
        return _encoded({"trouble": "error", "line": _line_of(error), "text": text})


def _tools() -> types.ModuleType:
    """This folder is not on the path, so that the user's code cannot import from it by mistake."""
    import typing
    from importlib.machinery import SourceFileLoader
    from pathlib import Path

    import typing_extensions

    # Before Python 3.12, pydantic takes only this one.
    if sys.version_info < (3, 12):
        vars(typing)["TypedDict"] = typing_extensions.TypedDict
    module = sys.modules["studio_functions"] = types.ModuleType("studio_functions")
    SourceFileLoader(module.__name__, str(Path(__file__).with_name("functions.py"))).exec_module(module)
    return module


async def _listed(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def _line_of(error: BaseException) -> int | None:
    """The last line of the user's own that was reached."""
    line, entry = None, error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename == _FILE:
            line = entry.tb_lineno
        entry = entry.tb_next
    return line


def _encoded(outcome: dict[str, Any], convert: Callable[[Any], Any] | None = None) -> bytes:
    text = json.dumps(outcome, allow_nan=False, ensure_ascii=False, default=convert)
    return text.encode(errors="replace")


def as_json(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, enum.Enum):
        return value.value
    if type(value).__name__ in ("UUID", "timedelta"):
        return str(value)
    for conversion in ("isoformat", "tolist", "model_dump", "__float__", "__fspath__"):
        if hasattr(value, conversion):
            return getattr(value, conversion)()
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    raise TypeError(f"it holds a value of the type {type(value).__name__}")


if __name__ == "__main__":
    main()
    # Threads that the code left behind would keep the process alive.
    os._exit(0)
