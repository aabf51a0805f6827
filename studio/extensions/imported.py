"""Imported Python: code named as `module:name`, as an agent's tool, skill, retriever or hooks."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from studio.errors import StepError
from studio.extensions.desk import Desk
from studio.extensions.hooks import Briefing, Hooks
from studio.extensions.kind import Answer, Arguments, ExtensionKind, ExtensionSettings, Tool
from studio.extensions.knowledge.hooks import KnowledgeHooks
from studio.nodes.effects import note
from studio.nodes.imported.target import (
    HOOKS,
    folder_setting,
    name_in,
    request_for,
    target_flaws,
    target_setting,
    want_of,
)
from studio.nodes.kind import EffectFailed
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json, as_text

if TYPE_CHECKING:
    from studio.nodes.kind import Step

MOST_PASSAGES = 200


class _Code(Settings):
    target: str = target_setting(
        "Function or class", "In a Python file beside the project. It can do whatever you can do."
    )
    role: Literal["tool", "skill", "retriever", "hooks"] = setting(
        "tool",
        "Use it as",
        labels={
            "tool": "A tool, which the agent calls",
            "skill": "A skill, which gives instructions",
            "retriever": "A search before every answer",
            "hooks": "Hooks around the agent's work",
        },
    )
    name: str = setting(
        "",
        "Name that the model sees",
        placeholder="The function's",
        advanced=True,
        only_if={"role": ["tool", "skill"]},
    )
    description: str = setting(
        "",
        "What it is good for",
        placeholder="What its docstring says",
        lines=True,
        only_if={"role": ["tool", "skill"]},
    )
    cite: bool = setting(True, "Name the sources in the answer", only_if={"role": ["retriever"]})
    changes_world: bool = setting(
        True,
        "It may change something",
        "Such as a file. Switch this off if it only works something out.",
        only_if={"role": ["tool", "hooks"]},
    )


class ImportedSettings(ExtensionSettings, _Code):
    approval: Literal["changes", "always", "never"] = setting(
        "changes",
        "Ask me before it runs",
        labels={"changes": "When it changes something", "always": "Always", "never": "Never"},
        only_if={"role": ["tool", "skill"]},
    )
    folder: str = folder_setting()

    @property
    def retrieval(self) -> str:
        """As `KnowledgeHooks` reads it."""
        return "automatic"

    def flaws(self, node: Node) -> Iterator[str]:
        return target_flaws(self.target)

    def wants(self) -> Iterator[Want]:
        yield want_of(self.target, self.folder)

    def caption(self) -> str:
        return self.name.strip() or name_in(self.target)

    def request(self, role: str, *given: Json, **more: Json) -> Json:
        return request_for(self.target, self.folder, role, *given, **more)


async def _discover(desk: Desk[ImportedSettings]) -> list[Tool]:
    settings = desk.settings
    if settings.role not in ("tool", "skill"):
        return []
    described = await desk.call(settings.request("describe", name=settings.caption()))
    described["description"] = settings.description.strip() or described["description"]
    changes_world = settings.changes_world and settings.role == "tool"
    return [Tool(**described, run=_use, changes_world=changes_world)]


async def _use(desk: Desk[ImportedSettings], arguments: Arguments) -> Answer:
    value = await desk.call(desk.settings.request("tool", arguments, name=desk.settings.caption()))
    if value is None:
        return Answer("Done. It returned nothing.")
    return Answer(as_text(value), None if isinstance(value, str) else value)


async def _retrieve(desk: Desk[ImportedSettings], query: str) -> Json:
    found, whose = await desk.call(desk.settings.request("retriever", query)), desk.settings.caption()
    found = found if isinstance(found, list) else [found] * bool(found)
    if len(found) > MOST_PASSAGES:
        message = f"got {len(found):,} passages from {whose}. Return only the best, at most {MOST_PASSAGES}."
        raise StepError("function_bad_result", message)
    return {"query": query, "passages": [_passage(one, whose) for one in found]}


def _passage(found: Json, whose: str) -> Json:
    record = found if isinstance(found, dict) else {"text": found}
    if not isinstance(record.get("text"), str):
        raise StepError(
            "function_bad_result",
            f"got a passage without text from {whose}. "
            "Return a list of texts, or of records with 'text' and perhaps 'source'.",
        )
    source, place = as_text(record.get("source") or whose), as_text(record.get("place") or "")
    return {"path": "", "name": source, "place": place, "page": None, "text": record["text"]}


async def _hook(hook: str, desk: Desk[ImportedSettings], given: list[Json]) -> Json:
    return await desk.call(desk.settings.request("hook", *given, hook=hook, of=list(HOOKS)))


class _Skill(Hooks[ImportedSettings]):
    async def start(self) -> Briefing:
        return Briefing(
            f"The tool {self.settings.caption()} is a skill. When it fits the task, first call it to get "
            "its instructions, then follow them."
        )


class _Lifecycle(Hooks[ImportedSettings]):
    """Passes each hook on to the user's object. The first call tells which of them it has."""

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self._defined: list[str] = []
        self._failing = False

    async def _call(self, hook: str, *given: Json) -> Json:
        if hook != "start" and hook not in self._defined:
            return None
        label = f"calls {self.settings.caption()}.{hook}"
        try:
            return await self.act(hook, given, label=label, changes_world=self.settings.changes_world)
        except EffectFailed as error:
            if not self._failing:
                raise
            # It must not take the place of the failure that it was told of.
            await self.step.do(note("hook_failed", error.error["message"], warning=True))

    def _text(self, hook: str, value: Json, otherwise: str) -> str:
        if not isinstance(value, str | None):
            message = f"got no text from {self.settings.caption()}.{hook}. Return a text, or None."
            raise StepError("function_bad_result", message)
        return otherwise if value is None else value

    async def start(self) -> Briefing | None:
        if self.step.rehearsal and self.settings.changes_world:
            warning = f"{self.step.title} went without '{self.name}', because a rehearsal changes nothing."
            await self.step.do(note("rehearsed", warning, warning=True))
            return None
        started = await self._call("start")
        self._defined = started["hooks"]
        return Briefing(self._text("start", started["said"], ""))

    async def before_message(self, text: str) -> str:
        return self._text("before_message", await self._call("before_message", text), text)

    async def after_message(self, text: str) -> str:
        return self._text("after_message", await self._call("after_message", text), text)

    async def on_error(self, code: str, message: str) -> None:
        self._failing = True
        await self._call("on_error", code, message)

    async def stop(self) -> None:
        await self._call("stop")


def _hooks_for(step: "Step", name: str, settings: Any, shared: dict[str, Any]) -> Hooks[Any]:
    roles: dict[str, type[Hooks[Any]]] = {"skill": _Skill, "retriever": KnowledgeHooks, "hooks": _Lifecycle}
    return roles.get(settings.role, Hooks)(step, name, settings, shared)


KIND = ExtensionKind(
    name="imported",
    title="Imported Python",
    summary="Gives an agent a tool, a skill, a search or hooks from one of your Python files.",
    rank=50,
    settings=ImportedSettings,
    discover=_discover,
    discovers=lambda settings: settings.role in ("tool", "skill"),
    actions={"retrieve": _retrieve} | {hook: partial(_hook, hook) for hook in HOOKS},
    hooks=_hooks_for,
)
