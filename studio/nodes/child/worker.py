"""Runs the user's code. It reads one line of JSON, and writes one with the value or the trouble.

It runs as a script and imports nothing from the app.
"""

import contextlib
import json
import os
import sys
import types
from collections.abc import Iterator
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
    line = _outcome(job["code"], job["input"])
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
        for limit, value in ((resource.RLIMIT_DATA, size), (resource.RLIMIT_CORE, 0)):
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))


def _outcome(code: str, argument: Any) -> bytes:
    # Dataclasses and pickles look their module up by its name.
    module = sys.modules["user_code"] = types.ModuleType("user_code")
    try:
        exec(compile(code, _FILE, "exec", dont_inherit=True), vars(module))
        value = module.run(argument)
        if isinstance(value, types.CoroutineType):
            import asyncio

            value = asyncio.run(value)
        if isinstance(value, Iterator):
            value = list(value)
        try:
            return _encoded({"value": value})
        except (TypeError, ValueError, RecursionError) as error:
            return _encoded({"trouble": "not_json", "text": str(error)[:300]})
    except MemoryError:
        return b'{"trouble": "memory"}'
    except BaseException as error:
        text = ": ".join(filter(None, (type(error).__name__, str(error)[:1000])))
        return _encoded({"trouble": "error", "line": _line_of(error), "text": text})


def _line_of(error: BaseException) -> int | None:
    """The last line of the user's own that was reached."""
    line, entry = None, error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename == _FILE:
            line = entry.tb_lineno
        entry = entry.tb_next
    return line


def _encoded(outcome: dict[str, Any]) -> bytes:
    text = json.dumps(outcome, allow_nan=False, ensure_ascii=False, default=_as_json)
    return text.encode(errors="replace")


def _as_json(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value)
    for conversion in ("isoformat", "tolist", "__float__", "__fspath__"):
        if hasattr(value, conversion):
            return getattr(value, conversion)()
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    raise TypeError(f"it holds a value of the type {type(value).__name__}")


if __name__ == "__main__":
    main()
    # Threads that the code left behind would keep the process alive.
    os._exit(0)
