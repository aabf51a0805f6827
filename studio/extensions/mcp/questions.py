"""Puts a server's question (an elicitation) to the person, as a form or a confirmation."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from mcp_types import ElicitRequestFormParams, ElicitRequestParams, ElicitRequestURLParams, ElicitResult

from studio.extensions.desk import Desk
from studio.extensions.mcp.browser import open_page
from studio.project.check_models import origin_of
from studio.project.fields import PlainField
from studio.values import Json, as_text

_FORMATS = {
    "email": ("an email address", r"[^@\s]+@[^@\s]+"),
    "uri": ("an address such as https://example.com", r"[A-Za-z][A-Za-z0-9+.-]*:\S+"),
    "date-time": ("a time such as 2030-01-31 14:30", r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d.*"),
}


async def answer_to(desk: Desk[Any], question: ElicitRequestParams) -> ElicitResult:
    if isinstance(question, ElicitRequestURLParams):
        return ElicitResult(action="accept" if await agrees_to_visit(desk, question) else "decline")
    content = await _filled_in(desk, question)
    return (
        ElicitResult(action="decline") if content is None else ElicitResult(action="accept", content=content)
    )


async def agrees_to_visit(desk: Desk[Any], question: ElicitRequestURLParams) -> bool:
    if not (origin := origin_of(question.url)) or not question.url.isprintable():
        desk.warnings.append(
            f"'{desk.name}' wanted to open something that is no web page, which was refused."
        )
        return False
    # A name in another alphabet can look just like a familiar one.
    is_odd = not origin.isascii() or "xn--" in origin
    caution = " Its name has unusual letters, and may imitate another." * is_odd
    prompt = f"'{desk.name}' asks: {question.message}\n\nOpen this page of {origin} in your browser?{caution}"
    if await desk.ask(f"{prompt}\n{question.url}", ()) is None:
        return False
    open_page(question.url)
    return True


async def _filled_in(desk: Desk[Any], question: ElicitRequestFormParams) -> dict[str, Any] | None:
    """What does not fit is asked for again, and the rest is kept."""
    schema = question.requested_schema
    required = schema.get("required") or ()
    wanted = [_Wanted(name, one, name in required) for name, one in (schema.get("properties") or {}).items()]
    content: dict[str, Any] = {}
    mistakes: list[str] = []
    while True:
        prompt = "\n\n".join([f"'{desk.name}' asks: {question.message}", *mistakes])
        given = await desk.ask(prompt, [field for one in wanted for field in one.fields()])
        if given is None:
            return None
        asked, wanted, mistakes = wanted, [], []
        for one in asked:
            try:
                if (value := one.read(given)) is not None:
                    content[one.name] = value
            except ValueError as error:
                wanted.append(one)
                mistakes.append(f"'{one.name}' must be {error}. Enter it again.")
        if not wanted:
            return content


class _Wanted(NamedTuple):
    name: str
    schema: dict[str, Any]
    required: bool

    @property
    def _options(self) -> dict[str, Json]:
        """The value for each title."""
        among = self.schema.get("items") or self.schema
        listed = among.get("oneOf") or among.get("anyOf") or ()
        pairs = [(one.get("title"), one["const"]) for one in listed if "const" in one]
        titles = dict(enumerate(among.get("enumNames") or ()))
        pairs += [(titles.get(at), value) for at, value in enumerate(among.get("enum") or ())]
        options: dict[str, Json] = {}
        for title, value in pairs:
            shown = as_text(title or value).strip() or "(nothing)"
            options[f"{shown} ({as_text(value)})" if shown in options else shown] = value
        return options

    def fields(self) -> list[PlainField]:
        """A form has no field for several choices at once, so each of those is a yes or no."""
        schema, options, default = self.schema, self._options, self.schema.get("default")
        title = schema.get("title") or ""
        notes = [title * (title.lower() != self.name.lower().replace("_", " ")), schema.get("description")]
        if schema.get("type") == "array":
            return [
                _field(
                    f"{self.name}.{shown}",
                    "yes_no",
                    [*notes, "If left empty: yes" * (value in (default or ()))],
                )
                for shown, value in options.items()
            ]
        if default not in (None, ""):
            shown = next((shown for shown, value in options.items() if value == default), default)
            notes.append(f"If left empty: {('no', 'yes')[shown] if isinstance(shown, bool) else shown}")
        by_type = {"boolean": "yes_no", "number": "number", "integer": "number"}
        kind = "date" if schema.get("format") == "date" else by_type.get(schema.get("type", ""), "text")
        needed = self.required and default is None
        return [
            _field(self.name, "choice" if options else kind, notes, choices=tuple(options), required=needed)
        ]

    def read(self, given: dict[str, Json]) -> Json:
        """Raises ValueError with what it must be. None leaves it out."""
        schema, options, default = self.schema, self._options, self.schema.get("default")
        if schema.get("type") == "array":
            ticks = [(value, given.get(f"{self.name}.{shown}")) for shown, value in options.items()]
            chosen = [value for value, tick in ticks if (value in (default or ()) if tick is None else tick)]
            if not (chosen or self.required or default):
                return None
            _check_range(len(chosen), schema.get("minItems"), schema.get("maxItems"), " of its choices")
            return chosen
        if (value := given.get(self.name)) is None:
            return default
        if options:
            return options[value]
        if schema.get("type") == "integer":
            if value != int(value):
                raise ValueError("a whole number")
            value = int(value)
        if isinstance(value, str):
            _check_range(len(value), schema.get("minLength"), schema.get("maxLength"), " characters long")
            return _in_format(value, schema.get("format", ""))
        _check_range(value, schema.get("minimum"), schema.get("maximum"), "")
        return value


def _field(name: str, kind: str, notes: list[Any], **more: Json) -> PlainField:
    description = ". ".join(as_text(note).rstrip(".") for note in notes if note)
    return PlainField.model_validate({"name": name, "type": kind, "description": description} | more)


def _check_range(number: float, least: float | None, most: float | None, unit: str) -> None:
    if least is not None and number < least:
        raise ValueError(f"at least {least:.15g}{unit}")
    if most is not None and number > most:
        raise ValueError(f"at most {most:.15g}{unit}")


def _in_format(text: str, wanted: str) -> str:
    if wanted not in _FORMATS:
        return text
    what, pattern = _FORMATS[wanted]
    if not re.fullmatch(pattern, text := text.strip()):
        raise ValueError(what)
    if wanted != "date-time":
        return text
    try:
        moment = datetime.fromisoformat(text.upper())
        return (moment if moment.tzinfo else moment.astimezone()).isoformat()
    except (ValueError, OverflowError, OSError):
        raise ValueError(what) from None
