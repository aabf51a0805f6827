"""What an agent can be given: any kind of extension, or your own code as a tool, a skill or a retriever."""

import difflib
import functools
import inspect
from collections.abc import Callable
from typing import Any

from studio.api.building.declared import Declared
from studio.api.building.mistakes import (
    kind_among,
    mistake,
    require_callable,
    require_plain_constructor,
    takes,
)
from studio.api.building.naming import name_of
from studio.api.building.part import Part
from studio.api.runnable import Runnable
from studio.nodes.imported.calls import CallError, described
from studio.nodes.imported.importing import Wrapper
from studio.nodes.imported.target import HOOKS, target_flaws
from studio.runtime.kinds import EXTENSIONS

_HOOK_VALUES = ("self", "self, text", "self, code, message")


class Extension:
    """An extension of any kind, with its settings as in a project file: `Extension("knowledge", paths=[…])`.

    Agents that are given equal ones share one, unless they differ in `name`.
    """

    def __init__(self, kind: str, /, **settings: Any) -> None:
        declared = kind_among(EXTENSIONS, kind, "extension")
        is_own = "name" in declared.settings.model_fields
        self._name = str((settings.get if is_own else settings.pop)("name", None) or kind)
        self._declared = Declared(declared, settings, repr(self), ["name"])

    @property
    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"{type(self).__name__.strip('_')}({self._name!r})"

    def _is(self, other: object) -> bool:
        """Whether `use` or `remove` means this by it."""
        inner = [*self._declared.code.values(), *self._declared.teams.values()]
        is_equal = (isinstance(other, str) and other == self._name) or (
            inspect.ismethod(other) and other in inner
        )
        return is_equal or any(other is one for one in (self, *inner))


class _OwnCode(Extension, Wrapper):
    def __init__(self, role: str, code: object, name: str | None, **settings: Any) -> None:
        if isinstance(code, str) and any(target_flaws(code)):
            raise mistake(f"A {type(self).__name__} is made of a function, not of text. Give it one.")
        self._code = code
        self._name = name or name_of(code)
        given = {key: value for key, value in settings.items() if value is not None}
        self._declared = Declared(EXTENSIONS["imported"], {"target": code, "role": role} | given, repr(self))

    def _offer(self) -> None:
        if self._name == "lambda":
            raise mistake("A model needs a name to call a lambda by. Give one, as in Tool(…, name='double').")
        try:
            described(self._name, self._code)
        except CallError as error:
            raise mistake(
                f"{self!r} cannot be offered to a model: {error.text.rstrip('.')}. "
                "Use types such as str, int, list, dict, a dataclass or a pydantic model."
            ) from None
        self._declared.plain["name"] = self._name


class Tool(_OwnCode):
    """A function that the model may call. Its type hints and its docstring tell the model how.

    Raise `ToolError` to tell the model what went wrong. Any other exception fails the step.
    """

    def __init__(
        self,
        function: Callable[..., object],
        /,
        *,
        name: str | None = None,
        description: str | None = None,
        approval: bool = False,
        changes_world: bool = True,
    ) -> None:
        asks = "always" if approval else "never"
        super().__init__(
            "tool", function, name, description=description, approval=asks, changes_world=changes_world
        )
        self._offer()


class Skill(_OwnCode):
    """A function that returns instructions. The model sees its docstring, and calls it when that fits."""

    def __init__(
        self, function: Callable[..., object], /, *, name: str | None = None, description: str | None = None
    ) -> None:
        super().__init__("skill", function, name, description=description)
        self._offer()


class Retriever(_OwnCode):
    """A function from the question to passages: texts, or records with `text` and perhaps `source`."""

    def __init__(
        self, function: Callable[..., object], /, *, name: str | None = None, cite: bool = True
    ) -> None:
        require_callable(function, name_of(function), [1], "search(query: str) -> list[str]")
        super().__init__("retriever", function, name, cite=cite)


class _Hooks(_OwnCode):
    def __init__(self, code: object) -> None:
        name, is_class = name_of(code), isinstance(code, type)
        if isinstance(code, type):
            require_plain_constructor(code)
        for other in (one for one in dir(code) if one not in HOOKS and not one.startswith("_")):
            for meant in difflib.get_close_matches(other, [h for h in HOOKS if not hasattr(code, h)], 1, 0.9):
                raise mistake(f"{name}.{other} is no hook, and would never be called. Call it {meant}.")
        defined = {hook: count for hook, count in HOOKS.items() if hasattr(code, hook)}
        if not defined:
            raise mistake(
                f"{name} cannot be an extension. Give a function, a Tool, a Skill, a Retriever, "
                f"an Extension, a builder, or an object with any of the methods {', '.join(HOOKS)}."
            )
        for hook, count in defined.items():
            method = getattr(code, hook)
            if is_class and inspect.isfunction(inspect.getattr_static(code, hook)):
                method = functools.partial(method, None)
            if not (callable(method) and takes(method, count)):
                raise mistake(
                    f"{name}.{hook} cannot be called as a hook. Write: def {hook}({_HOOK_VALUES[count]})"
                )
        super().__init__("hooks", code, None, changes_world=bool(getattr(code, "changes_world", True)))


def as_extension(given: Any) -> Extension:
    if isinstance(given, Extension):
        return given
    if isinstance(given, str):
        return Extension(given)
    if isinstance(given, list | tuple):
        raise mistake("A list is no extension. Give each by itself, as in use(a, b) or use(*tools).")
    if isinstance(given, Runnable):
        name, said = (given.name, given._description) if isinstance(given, Part) else ("team", "")
        return Extension("team_tool", name=name, team=given, description=said)
    can_be_called = (
        any("__call__" in vars(one) for one in given.__mro__) if isinstance(given, type) else callable(given)
    )
    # Much that is no extension has a start and a stop.
    if inspect.iscoroutine(given) or (
        can_be_called and not any(hasattr(given, one) for one in HOOKS if "_" in one)
    ):
        return Tool(given)
    return _Hooks(given)
