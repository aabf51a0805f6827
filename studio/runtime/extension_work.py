"""Carries out one attempt at a tool or an action, or at finding an extension's tools."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from studio.errors import StepError, StudioError
from studio.extensions.desk import Desk, Services, Workplace
from studio.extensions.kind import Answer, ExtensionKind, Tool, ToolError, tool_failed
from studio.nodes.kind import Receipt
from studio.project.fields import PlainField
from studio.project.format import Project
from studio.runtime.conversation import turns_up_to
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.kinds import NODES, attached
from studio.runtime.questions import Ask, Inquiry
from studio.values import Json

_SPEC = ("name", "description", "parameters", "changes_world", "for_model")
_MOST_WARNINGS = 10


@dataclass(frozen=True, eq=False)
class Setting:
    """Where a run, or a trial, takes place."""

    job: Job
    file: Path | None
    folder: Path
    """The run's own."""
    follows: str | None = None
    """The run before it in its conversation."""
    pinned: Collection[str] = ()
    """The teams that have pinned results."""
    cut_off: set[str] = field(default_factory=set)
    """The steps in whose calls a model's reply was cut off."""

    @property
    def project(self) -> Project:
        return self.job.project


async def _nobody(prompt: str, fields: Sequence[PlainField]) -> None:
    return None


class ExtensionWork:
    """Lives on the performer's thread."""

    def __init__(
        self, services: Services, home: Home, call: Callable[[Setting, Json], Awaitable[Json]]
    ) -> None:
        self._call_function = call
        self._services = services
        self._home = home
        self._waiting: dict[str, tuple[tuple[Path, str], Inquiry]] = {}
        """The tools that wait for a person, each with its run's folder and its step."""

    def _desk(
        self, setting: Setting, name: str, progress: Callable[[str], None], ask: Ask = _nobody
    ) -> tuple[ExtensionKind, Desk[Any]]:
        kind, settings = attached(setting.project.extensions[name])
        earlier = partial(turns_up_to, self._home, setting.follows)
        place = self._workplace(setting, kind.name, name, progress)
        call = partial(self._call_function, setting)
        return kind, Desk(**vars(place), settings=settings, ask=ask, earlier=earlier, call=call)

    def _workplace(
        self, setting: Setting, kind: str, name: str, progress: Callable[[str], None]
    ) -> Workplace:
        return Workplace(
            name=name,
            project=setting.project,
            file=setting.file,
            services=self._services,
            store=self._home.extensions / kind,
            pictures=self._home.pictures,
            originals=self._home.originals,
            samples=self._home.samples,
            models=self._home.models,
            made=setting.folder / "files",
            progress=progress,
            pinned=setting.pinned,
        )

    async def act_for_node(
        self, setting: Setting, step: str, title: str, request: Json, progress: Callable[[str], None]
    ) -> tuple[Json, Receipt]:
        place = self._workplace(setting, request["kind"], title, progress)
        place = replace(place, step=step, was_cut_off=step in setting.cut_off)
        try:
            value = await _call(NODES[request["kind"]].actions[request["action"]], place, request["request"])
        except StudioError as error:
            raise StepError(error.code, f"cannot go on. {error.message}") from None
        return value, _receipt(place)

    async def act(
        self, setting: Setting, request: Json, progress: Callable[[str], None], step: str = ""
    ) -> tuple[Json, Receipt]:
        """With no action, it lists the tools that the extension discovers."""
        kind, desk = self._desk(setting, request["extension"], progress)
        desk = replace(desk, step=step)
        try:
            if request["action"]:
                return await _call(kind.actions[request["action"]], desk, request["request"]), _receipt(desk)
            tools = await _call(kind.discover, desk) if kind.discover else ()
        except ToolError as error:
            raise StepError("extension_failed", f"cannot use '{desk.name}'. {error}") from None
        except StudioError as error:
            raise StepError(error.code, f"cannot use '{desk.name}'. {error.message}") from None
        return [{key: getattr(tool, key) for key in _SPEC} for tool in tools], _receipt(desk)

    async def use(
        self, setting: Setting, step: str, request: Json, progress: Callable[[str], None]
    ) -> tuple[Json, Receipt]:
        _, inquiry = self._waiting.pop(request.get("waiting", ""), (None, None))
        if inquiry is None or not inquiry.take(request["answers"][-1][1]):
            inquiry = Inquiry(partial(self._use, setting, request, progress), request.get("answers", ()))
        got, is_question = await inquiry.proceed()
        if is_question:
            self._waiting[inquiry.id] = ((setting.folder, step), inquiry)
            return got, {"note": f"got a question from {request['tool']}"}
        return got[0], got[1]

    async def _use(
        self, setting: Setting, request: Json, progress: Callable[[str], None], ask: Ask
    ) -> tuple[Json, Receipt]:
        kind, desk = self._desk(setting, request["extension"], progress, ask)
        name, tool = request["tool"], None
        try:
            tool = _named(name, kind.tools(desk.settings))
            if tool is None and kind.discover:
                tool = _named(name, await _call(kind.discover, desk))
            if tool is None or tool.run is None:
                raise ToolError("This tool is no longer offered.")
            answer: str | Answer = await _call(tool.run, desk, request["arguments"])
        except (ToolError, StudioError) as error:
            if request.get("must_succeed"):
                raise tool_failed(name, error) from None
            # A fork tries again, unless the tool may have changed something before its error.
            again = {"in_doubt": tool is not None and not tool.changes_world}
            return {"error": str(error)}, _receipt(desk, f"got from {name}: Error: {error}") | again
        text, data, files = Answer(answer) if isinstance(answer, str) else answer
        whole = {"text": text, "data": data, "files": list(map(str, files))}
        return text if data is None and not files else whole, _receipt(desk, f"got from {name}: {text}")

    def abandon(self, folder: Path, step: str) -> None:
        """Stops the tools that wait for an answer which a stopped step will never bring."""
        for key in [key for key, (place, _) in self._waiting.items() if place == (folder, step)]:
            self._waiting.pop(key)[1].stop()

    def close(self) -> None:
        while self._waiting:
            self._waiting.popitem()[1][1].stop()


def _named(name: str, tools: Sequence[Tool]) -> Tool | None:
    return next((tool for tool in tools if tool.name == name), None)


async def _call(work: Callable[..., Any], desk: Workplace, *more: Json) -> Any:
    try:
        if inspect.iscoroutinefunction(work):
            return await work(desk, *more)
        result = await asyncio.to_thread(work, desk, *more)
        return await result if inspect.isawaitable(result) else result
    except asyncio.CancelledError:
        desk.stopped.set()
        raise


def _receipt(desk: Workplace, note: str | None = None) -> Receipt:
    warnings = list(dict.fromkeys(desk.warnings))
    if (more := len(warnings) - _MOST_WARNINGS) > 1:
        warnings[_MOST_WARNINGS:] = [f"There are {more:,} more warnings from '{desk.name}'."]
    # It is cut only after the keys in it have been hidden, or half a key could remain.
    return {"note": note, "warning": " ".join(warnings) or None}
