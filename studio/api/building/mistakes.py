"""Finds a builder's mistakes on the line that makes them, and says how to put them right."""

import inspect
import json
from collections.abc import Collection, Mapping
from pathlib import PurePath
from typing import Any, TypeVar

from pydantic import ValidationError

from studio import _core
from studio.errors import StudioError
from studio.nodes.imported.calls import signature_of
from studio.project import format
from studio.project.catalogue import Declaration, Settings, hints_of, rows_of
from studio.project.file import explain
from studio.project.plan import as_template
from studio.project.problem import suggest

_Kind = TypeVar("_Kind", bound=Declaration)
_GIVEN_TO_USE = ("tools", "skills", "extensions", "retrievers")


def mistake(message: str) -> StudioError:
    return StudioError("bad_team", message)


def kind_among(kinds: Mapping[str, _Kind], kind: object, what: str) -> _Kind:
    if isinstance(kind, str) and kind in kinds:
        return kinds[kind]
    remedy = suggest(str(kind), kinds, f"The kinds are: {', '.join(sorted(kinds))}.")
    raise mistake(f"There is no kind of {what} called {kind!r}. {remedy}")


def as_written(value: Any, key: str, subject: str) -> Any:
    """A copy as a project file would hold it."""

    def path(other: object) -> str:
        if not isinstance(other, PurePath):
            raise TypeError(f"it holds a {type(other).__name__}")
        return other.as_posix()

    try:
        return json.loads(json.dumps(value, allow_nan=False, default=path))
    except (TypeError, ValueError) as error:
        raise mistake(f"The setting '{key}' of {subject} is not JSON: {error}. Give a plain value.") from None


def judged(
    kind: Declaration, values: dict[str, Any], node: format.Node, subject: str, beside: Collection[str]
) -> Settings:
    """`beside` are the other keywords that the builder takes."""
    refuse_unknown(values, kind.settings, subject, beside)
    try:
        settings = kind.settings.model_validate(values)
    except ValidationError as error:
        why = explain(error).replace(" in quotes", "").replace("an object in { }", "a dict")
        raise mistake(f"{subject} has a wrong setting: {why}") from None
    for flaw in settings.flaws(node):
        raise mistake(f"{subject} {flaw}")
    conditions = [(label, as_template(text)) for label, text in settings.holding("condition") if text.strip()]
    for label, text in (*settings.holding("template"), *conditions):
        try:
            _core.Template(text)
        except ValueError as error:
            remedy = "It is Jinja: correct it, or put text that is meant literally in {% raw %}…{% endraw %}."
            raise mistake(f"{subject} has a mistake in '{label}': {error}. {remedy}") from None
    return settings


def refuse_unknown(values: object, declared: type[Settings], subject: str, beside: Collection[str]) -> None:
    """In a file this is a warning, since a later version may have written it."""
    for key, value in values.items() if isinstance(values, dict) else ():
        if key not in declared.model_fields:
            known = [*declared.model_fields, *beside]
            remedy = suggest(key, known, _listed(known))
            if key in _GIVEN_TO_USE and "use" in beside:
                remedy = f"Give an agent its {key} as use=[…]."
            raise mistake(f"{subject} has no setting '{key}'. {remedy}")
        if isinstance(value, list) and (row := rows_of(declared.model_fields[key])):
            for one in value:
                refuse_unknown(one, row, subject, ())


def _listed(known: list[str]) -> str:
    return f"It takes: {', '.join(dict.fromkeys(known))}."


def role_of(kind: Declaration, key: str) -> str:
    """`model`, `team` or `code` for a setting that a builder fills in from an object."""
    hints = hints_of(kind.settings.model_fields[key]) if key in kind.settings.model_fields else {}
    return (
        "code"
        if hints.get("imports")
        else {"model": "model", "team": "team"}.get(hints.get("editor", ""), "")
    )


def require_callable(code: object, name: str, values: Collection[int] | None, example: str) -> None:
    """`values` are the numbers of values that it may take. None allows any."""
    if inspect.iscoroutine(code):
        code.close()
        raise mistake(f"{name} was called here. Give the function itself, without ().")
    if isinstance(code, type):
        require_plain_constructor(code)
        if not any("__call__" in vars(one) for one in code.__mro__):
            raise mistake(
                f"The class {name} has no __call__ method. Add one, or give a method of an instance."
            )
    elif not callable(code):
        what = (
            f"The text {code[:40]!r}"
            if isinstance(code, str)
            else f"A value of the type {type(code).__name__}"
        )
        raise mistake(f"{what} cannot be called. Give a function, as in: def {example}")
    if values is not None and not any(takes(code, count) for count in values):
        raise mistake(
            f"{name}{_shown(code)} cannot be called with what it would get. Write it as: def {example}"
        )


def require_plain_constructor(cls: type) -> None:
    try:
        inspect.signature(cls).bind()
    except TypeError as error:
        message = (
            f"The class {cls.__name__} cannot be made without arguments ({error}). Give an instance of it."
        )
        raise mistake(message) from None
    except ValueError:
        pass


def takes(code: object, count: int) -> bool:
    try:
        signature_of(code).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:
        pass
    return True


def _shown(code: object) -> str:
    return f"({', '.join(signature_of(code).parameters)})"
