"""Makes one call of the user's code, in each role that it can have. The app and the host both use this."""

import asyncio
import contextlib
import functools
import inspect
import json
import sys
import threading
import traceback
import typing
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any

from studio.nodes.child.worker import as_json
from studio.nodes.imported.places import Ended, Place
from studio.values import Json, encode

Taker = Callable[[list[Json]], Any]
"""Calls some code with the values that a request gives."""

_REMEMBERED = 1024
_SORTS: dict[type, str] = {str: "text", dict: "a record", list: "a list"}
_INSTANCES: dict[type, tuple[threading.Lock, list[object]]] = {}


class CallError(Exception):
    """`trouble` is a key of the messages in `runtime/functions.py`, and `raised` the user's own exception."""

    def __init__(self, trouble: str, text: str, raised: BaseException | None = None) -> None:
        super().__init__(text)
        self.trouble = trouble
        self.text = text
        self.raised = raised


async def carry_out(code: Any, request: Json, place: Place) -> Json:
    role, given = request["role"], request["given"]
    if role == "describe":
        return _value_of(await place.blocking(lambda: described(request["name"], code)))
    if isinstance(code, type):
        code = _value_of(await place.blocking(functools.partial(_instance_of, code)))
    if role == "hook":
        hook = getattr(code, request["hook"], None)
        value = await _call(hook, lambda: hook(*given), place) if hook else None
        if request["hook"] == "start":
            return {"hooks": [name for name in request["of"] if hasattr(code, name)], "said": _plain(value)}
        return _plain(value) if request["hook"].endswith("_message") else None
    if not callable(code):
        raise CallError("unusable", f"it is a {type(code).__name__}, which cannot be called")
    if role == "tool":
        return _plain(await _call(code, lambda: _as_tool(request["name"], code, given[0]), place))
    if role == "rule":
        return _plain(await _call(code, lambda: taker_of(code)(given), place), _as_name)
    return _plain(await _call(code, lambda: taker_of(code)(given), place))


async def called_here(take: Taker, given: Json) -> "Json | CallError":
    """A step's call of async code, on the running loop. `asyncio.run` would log an error that is raised."""
    try:
        value = await take([given])
        if isinstance(value, AsyncIterator):
            value = [item async for item in value]
    except GeneratorExit:
        raise
    except BaseException as error:
        return _as_call_error(error)
    try:
        return _plain(value)
    except CallError as error:
        return error


def is_async(code: Any) -> bool:
    return inspect.iscoroutinefunction(code) or inspect.iscoroutinefunction(type(code).__call__)


async def _call(code: Any, begin: Callable[[], Any], place: Place) -> Any:
    async def finished(value: Any) -> Any:
        value = await value if inspect.isawaitable(value) else value
        return [item async for item in value] if isinstance(value, AsyncIterator) else value

    def listed() -> Any:
        return list(value) if isinstance(value := begin(), Iterator) else value

    if is_async(code):
        return _value_of(await place.awaiting(lambda: finished(begin())))
    value = _value_of(await place.blocking(listed))
    if isinstance(value, Awaitable | AsyncIterator):
        return _value_of(await place.awaiting(lambda: finished(value)))
    return value


def _value_of(ended: Ended) -> Any:
    if ended.error is None:
        return ended.value
    raise _as_call_error(ended.error)


def _as_call_error(error: BaseException) -> CallError:
    if isinstance(error, CallError):
        return error
    # Code that has not imported it cannot have raised it.
    kinds = sys.modules.get("studio.extensions.kind")
    if kinds and isinstance(error, kinds.ToolError):
        return CallError("refused", str(error), error)
    return CallError("raised", in_words(error), error)


def in_words(error: BaseException) -> str:
    """With the first place that is the user's own, followed as far down as that file goes."""
    ours = (str(Path(__file__).parent.parent), str(Path(asyncio.__file__).parent), "<")
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith(ours)
    ]
    own = [(file, line) for file, line in frames if file == frames[0][0]]
    where = f" (line {own[-1][1]} of {Path(own[-1][0]).name})" if own else ""
    said = ""
    with contextlib.suppress(Exception):
        said = str(error)[:1000].rstrip(".")
    return ": ".join(filter(None, (type(error).__name__, said))) + where


def _instance_of(cls: type) -> object:
    """A class is made once in each process, so it behaves like an instance at the top of its module."""
    lock, made = _INSTANCES.setdefault(cls, (threading.Lock(), []))
    with lock:
        if not made:
            made.append(cls())
    return made[0]


def signature_of(code: Any) -> inspect.Signature:
    """Without `self`, and without what a `partial` has settled. Raises ValueError for some built-ins."""
    if isinstance(code, type):
        return signature_of(functools.partial(code.__call__, None))
    whole = inspect.signature(code)
    settled = code.keywords if isinstance(code, functools.partial) else ()
    return whole.replace(parameters=[one for one in whole.parameters.values() if one.name not in settled])


def _inner(code: Any) -> Any:
    while isinstance(code, functools.partial):
        code = code.func
    return inspect.unwrap(code)


def docstring_of(code: Any) -> str:
    """Not an inherited one, which would be that of `object` or of a framework's base class."""
    code = _inner(code)
    own = code.__doc__ if inspect.isroutine(code) or code.__doc__ else code.__call__.__doc__
    return inspect.cleandoc(own) if isinstance(own, str) else ""


def _names_around(code: Any) -> dict[str, Any]:
    """Those that its hints may use, if they are written as text."""
    code = _inner(code)
    module = sys.modules.get(getattr(code, "__module__", None) or "")
    return getattr(code, "__globals__", None) or (vars(module) if module else {})


def taker_of(code: Any) -> Taker:
    """The code gets as many of the values as it takes, the first as the type that its hint names."""
    try:
        parameters = list(signature_of(code).parameters.values())
    except ValueError:
        return lambda given: code(given[0])
    by_place = [one for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    if not by_place:
        return lambda given: code(*given[: any(one.kind is one.VAR_POSITIONAL for one in parameters)])
    further = [one for one in by_place[1:] if one.default is one.empty or one.name == "results"]
    hint = by_place[0].annotation
    return lambda given: code(_fitted(code, hint, given[0]), *given[1 : len(further) + 1])


def _fitted(code: Any, hint: Any, value: Json) -> Any:
    if hint in (inspect.Parameter.empty, Any, object, type(value), type(value).__name__):
        return value
    from pydantic import ValidationError

    try:
        if isinstance(hint, str):
            hint = eval(hint, dict(_names_around(code)))
        adapter = _adapter_for(hint)
    except Exception:
        # A hint that names nothing here, or that no JSON can meet, is no reason to refuse the call.
        return value
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        misfits = error.errors()
    with contextlib.suppress(ValidationError):
        if isinstance(value, str):
            return adapter.validate_json(value)
        if isinstance(value, dict):
            # A form gives null for a field that was left empty, which then has its default.
            wrong = {one["loc"][0] for one in misfits if one["loc"] and one["input"] is None}
            return adapter.validate_python({key: one for key, one in value.items() if key not in wrong})
    said = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}".removeprefix(": ") for one in misfits[:5])
    kind = _SORTS.get(type(value)) or json.dumps(value)[:40]
    raise CallError("misfit", f"It got {kind}. {'; '.join(said)[:600]}")


@functools.lru_cache(_REMEMBERED)
def _adapter_for(hint: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(hint)


def _tool_face(code: Any) -> Any:
    """A plain function with the signature, hints and docstring that a model is to see."""

    def face(*by_place: Any, **by_name: Any) -> Any:
        return code(*by_place, **by_name)

    try:
        signature = signature_of(code)
        face.__annotations__ = {
            name: one.annotation
            for name, one in signature.parameters.items()
            if one.annotation is not one.empty
        }
        hints = typing.get_type_hints(face, _names_around(code), include_extras=True)
    except Exception as error:
        raise CallError("unusable", f"its type hints cannot be read: {error}") from None
    parameters = [
        one.replace(annotation=hints.get(one.name, one.empty)) for one in signature.parameters.values()
    ]
    vars(face)["__signature__"] = signature.replace(parameters=parameters)
    face.__doc__ = docstring_of(code)
    return face


@contextlib.contextmanager
def _tools() -> Iterator[Any]:
    from studio.nodes.child import functions

    try:
        yield functions
    except functions.Trouble as error:
        trouble = "arguments" if error.report["trouble"] == "arguments" else "unusable"
        raise CallError(trouble, error.report["text"]) from None


def described(name: str, code: Any) -> Json:
    """Its name, description and parameters as a tool."""
    with _tools() as functions:
        return functions.described(name, _tool_face(code))


def _as_tool(name: str, code: Any, arguments: dict[str, Json]) -> Any:
    with _tools() as functions:
        return functions.called(name, _tool_face(code), arguments)


def _as_name(value: Any) -> Json:
    """A rule may choose a member by the agent or the function itself."""
    name = getattr(value, "name", None) or getattr(value, "__name__", None)
    return name if isinstance(name, str) and not hasattr(value, "value") else as_json(value)


def _plain(value: Any, convert: Callable[[Any], Json] = as_json) -> Json:
    """A copy, so that nothing which the code does later can change a result."""
    if value is None or isinstance(value, str) or (type(value) is int and value.bit_length() < 64):
        return value
    # By its module's name, since this package lies below the API.
    if type(value).__module__ == "studio.api.result":
        raise CallError("not_json", "it is a run's Result, whose answer is its .output")
    if convert is _as_name and isinstance(value, dict):
        value = {key if isinstance(key, str) else _plain(key, convert): task for key, task in value.items()}
    try:
        plain = json.loads(json.dumps(value, allow_nan=False, default=convert))
        encode(plain)
    except Exception as error:
        raise CallError("not_json", str(error)[:300]) from None
    return plain
