"""The settings that a builder was given for a kind of node or extension, before there is a project."""

from collections.abc import Collection, Mapping
from typing import Any

from studio.api.building.mistakes import (
    as_written,
    judged,
    mistake,
    refuse_unknown,
    require_callable,
    role_of,
)
from studio.api.building.naming import name_of
from studio.api.runnable import Runnable
from studio.project import format
from studio.project.catalogue import Declaration
from studio.project.overrides import model_from

_STAND_IN = "stand:in"


class Declared:
    """Models, teams and code are objects here. Only the project gives them names."""

    def __init__(
        self,
        kind: Declaration,
        given: Mapping[str, Any],
        subject: str,
        beside: Collection[str] = (),
        node: format.Node | None = None,
    ) -> None:
        from studio.api.building.node import as_part

        self.kind = kind
        self.models: dict[str, format.Model] = {}
        self.teams: dict[str, Runnable] = {}
        self.code: dict[str, object] = {}
        plain = {}
        refuse_unknown(dict.fromkeys(given), kind.settings, subject, beside)
        for key, value in given.items():
            role = role_of(kind, key)
            if role == "model":
                self.models |= {} if value is None else {key: model_from(value)}
            elif role == "team":
                self.teams[key] = as_part(value)
            elif role == "code" and not isinstance(value, str):
                if given.get("role") != "hooks":
                    require_callable(value, name_of(value), None, "count_words(text: str)")
                self.code[key] = value
            else:
                plain[key] = value
        self.plain: dict[str, Any] = {key: as_written(one, key, subject) for key, one in plain.items()}
        whole = self.plain | dict.fromkeys([*self.models, *self.teams, *self.code], _STAND_IN)
        self.settings = judged(kind, whole, node or format.Node(kind="agent"), subject, beside)
        for key in kind.settings.model_fields:
            if role_of(kind, key) == "team" and key not in self.teams:
                raise mistake(f"{subject} has nothing to run. Give it a builder or a function as {key}=.")
