"""What all builders have in common: a name, a policy, and the project that they compile to."""

import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, TypedDict

from pydantic import ValidationError

from studio.api.building.mistakes import mistake
from studio.api.runnable import Assembled, Runnable
from studio.nodes.imported.script import stop_if_importing
from studio.project import format
from studio.project.file import explain
from studio.project.overrides import Choice, model_from
from studio.project.problem import suggest

if TYPE_CHECKING:
    from studio.api.building.assembly import Drawing

Stage: TypeAlias = Runnable | Callable[..., object]
"""A builder, a loaded project, a function, or a class or an instance with `__call__`."""


class Options(TypedDict, total=False):
    description: str
    """What a supervisor or a group reads to decide what to ask of it."""
    retries: int
    timeout: float
    """In seconds."""
    optional: bool
    """Its failure skips what depends on it, and does not end the run."""
    fallback_model: Choice


class Part(Runnable):
    _edits: ClassVar[int] = 0
    """Counts every `use` and `remove`, since a part does not know what it is nested in."""

    def __init__(self, name: str, model: Choice | None, options: Mapping[str, Any]) -> None:
        super().__init__()
        if not isinstance(name, str) or not name.strip() or "\n" in name:
            raise mistake(f"A {type(self).__name__} needs a short name, and got {name!r:.60}. Give it one.")
        self._name = name
        for key in options.keys() - Options.__optional_keys__:
            remedy = suggest(key, Options.__optional_keys__, "Remove it.")
            raise mistake(f"{self!r} has no setting '{key}'. {remedy}")
        policy = dict(options)
        self._model = None if model is None else model_from(model)
        self._fallback = model_from(one) if (one := policy.pop("fallback_model", None)) else None
        self._description = str(policy.pop("description", ""))
        try:
            self._policy = format.Policy.model_validate(policy)
        except ValidationError as error:
            raise mistake(f"{self!r} has a wrong setting: {explain(error)}") from None
        self._compiled: tuple[int, Assembled] | None = None

    @property
    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._name!r})"

    @property
    def _words(self) -> str:
        """`count_words` and `CountWords` as `count words`. A name that is written as words stays."""
        if not re.fullmatch(r"\w+", self._name, re.ASCII):
            return self._name
        words = re.sub(r"(?<=[a-z])([A-Z])(?=[a-z])", lambda hump: f" {hump[1].lower()}", self._name)
        return words.replace("_", " ").strip() or self._name

    @property
    def _title(self) -> str:
        return self._words[0].upper() + self._words[1:]

    @property
    def _is_one_node(self) -> bool:
        """With one result, so that it can stand anywhere without a team around it."""
        return False

    def _inner(self) -> list[Runnable]:
        return []

    @abstractmethod
    def _draw(self, drawing: "Drawing", model: format.Model | None) -> None:
        """Adds itself as the next stage. `model` is that of what it is nested in."""

    def _assembled(self) -> Assembled:
        from studio.api.building.assembly import assembled

        if self._compiled is None or self._compiled[0] != Part._edits:
            self._compiled = Part._edits, assembled(self)
        return self._compiled[1]

    def _for_saving(self, path: Path) -> format.Project:
        from studio.api.building.assembly import assembled

        stop_if_importing()
        return assembled(self, path.absolute()).project


def holds(outer: Runnable, inner: Runnable) -> bool:
    waiting, seen = [outer], set[int]()
    while waiting:
        if (one := waiting.pop()) is inner:
            return True
        if isinstance(one, Part) and id(one) not in seen:
            seen.add(id(one))
            waiting += one._inner()
    return False
