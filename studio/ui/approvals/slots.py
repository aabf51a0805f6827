"""Takes a record apart into values that a person can read and type, by its JSON Schema if it has one."""

import copy
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from studio.errors import StudioError
from studio.project.fields import Field
from studio.project.forms import read
from studio.ui.approvals.unseen import restored, revealed
from studio.values import Json, as_text, decode

Shape = Literal["text", "number", "integer", "choice", "lines", "json"]
Way = tuple[str | int, ...]
ABSENT: Any = object()

_MOST_SLOTS = 40
_DEEPEST = 4
"""Both are for what is not given, since a schema may refer to itself."""
_MOST_GIVEN = 20_000
_DEEPEST_GIVEN = 16
_SHAPES: dict[object, Shape] = {"string": "text", "number": "number", "integer": "integer"}


@dataclass(frozen=True, eq=False)
class Slot:
    path: Way
    schema: Json
    value: Json
    required: bool

    @property
    def title(self) -> str:
        return title_of(self.path)

    @property
    def item(self) -> Way | None:
        """The way to the item that it is, or is a part of, in the outermost list."""
        return next((self.path[: at + 1] for at, one in enumerate(self.path) if isinstance(one, int)), None)

    @property
    def is_empty(self) -> bool:
        return self.value is ABSENT or self.value is None

    @property
    def options(self) -> dict[str, Json]:
        """By their words. Empty unless it is a choice."""
        listed = self.schema.get("enum")
        if isinstance(listed, list) and (self.is_empty or self.value in listed):
            options = {revealed(as_text(one)): one for one in listed if one is not None}
            if "" not in options and len(options) == len(listed) - listed.count(None):
                return options
        is_switch = self.schema.get("type") == "boolean" if self.is_empty else isinstance(self.value, bool)
        return {"Yes": True, "No": False} if is_switch else {}

    @cached_property
    def shape(self) -> Shape:
        """A value that is given decides, since it may not be what the schema asks for."""
        wanted, value = self.schema.get("type"), self.value
        if self.options:
            return "choice"
        if self.is_empty:
            if wanted == "array" and _plain(self.schema.get("items"), {}).get("type") in _SHAPES:
                return "lines"
            return _SHAPES.get(wanted, "json" if wanted else "text")
        if isinstance(value, str):
            return "text"
        if isinstance(value, int | float):
            return "integer" if wanted == "integer" else "number"
        is_lines = isinstance(value, list) and all(
            isinstance(one, str) and one.strip() and "\n" not in one for one in value
        )
        return "lines" if is_lines and self._item_shape() == "text" else "json"

    def _item_shape(self) -> Shape:
        return _SHAPES.get(_plain(self.schema.get("items"), {}).get("type"), "text")

    @cached_property
    def text(self) -> str:
        if self.is_empty:
            return ""
        if self.shape == "choice":
            return next(words for words, one in self.options.items() if one == self.value)
        return revealed("\n".join(self.value) if self.shape == "lines" else as_text(self.value, indent=2))

    def read(self, typed: str) -> Json:
        """`ABSENT` if it is left out. Raises `StudioError`."""
        shape, text = self.shape, restored(typed)
        if shape in ("text", "lines") and not self.is_empty and not text:
            return "" if shape == "text" else []
        if not (text if shape == "text" else text.strip()):
            if self.required:
                raise StudioError("bad_field", "This is needed. Fill it in.")
            return ABSENT
        if shape == "choice":
            return self.options[typed]
        if shape == "lines":
            return [self._one(line, self._item_shape(), {}) for line in text.split("\n") if line.strip()]
        if shape != "json":
            return self._one(text, shape, self.schema)
        try:
            return decode(text)
        except (ValueError, RecursionError):
            message = (
                'This takes JSON, such as ["a", "b"] or {"a": 1}. Check its brackets, quotes and commas.'
            )
            raise StudioError("bad_field", message) from None

    def _one(self, text: str, shape: Shape, schema: Json) -> Json:
        if shape == "text":
            return text
        number = read(Field(name=self.title, type="number"), text)
        if shape == "integer" and number != int(number):
            raise StudioError("bad_field", "Enter a whole number.")
        for bound, words, sign in (("minimum", "at least", 1), ("maximum", "at most", -1)):
            if isinstance(limit := schema.get(bound), int | float) and sign * number < sign * limit:
                raise StudioError("bad_field", f"It must be {words} {limit}.")
        return int(number) if shape == "integer" else number


def title_of(path: Way) -> str:
    words = (str(one + 1) if isinstance(one, int) else revealed(one[:200]) for one in path)
    title = " › ".join(words).replace("_", " ").replace("\n", "«U+000A»")
    return title[:1].upper() + title[1:] if title.strip() else "(no name)"


def slots_of(schema: Json, given: Mapping[str, Json] | None) -> list[Slot]:
    """Every value that is given has one, named by the schema or not, and so has every other parameter."""
    return list(_within(Slot((), _plain(schema, schema), dict(given or {}), True), schema))


def _within(whole: Slot, root: Json) -> Iterator[Slot]:
    for slot in _parts(whole, root):
        most, deepest = (_MOST_SLOTS, _DEEPEST) if slot.value is ABSENT else (_MOST_GIVEN, _DEEPEST_GIVEN)
        is_split = len(slot.path) < deepest and slot.shape == "json"
        inner = list(islice(_within(slot, root), most + 1)) if is_split else []
        yield from inner if 0 < len(inner) <= most else [slot]


def _parts(whole: Slot, root: Json) -> Iterator[Slot]:
    value, schema = whole.value, whole.schema
    if isinstance(value, list):
        item = _plain(schema.get("items"), root)
        yield from (Slot((*whole.path, at), item, one, True) for at, one in enumerate(value))
    # An empty record that is given must be seen, and one without parts would not be.
    elif value is ABSENT or (isinstance(value, dict) and (value or not whole.path)):
        given = {} if value is ABSENT else value
        known = known if isinstance(known := schema.get("properties"), dict) else {}
        needed = needed if isinstance(needed := schema.get("required"), list) else []
        for name in {**known, **given}:
            required = name in needed and (whole.required or bool(given))
            yield Slot((*whole.path, name), _plain(known.get(name), root), given.get(name, ABSENT), required)


def _plain(schema: Json, root: Json) -> dict[str, Json]:
    """Without a reference, and without null among its alternatives. A server may send anything."""
    for _ in range(_DEEPEST):
        if not isinstance(schema, dict):
            return {}
        rest = {key: one for key, one in schema.items() if key not in ("$ref", "anyOf", "oneOf")}
        options = schema.get("anyOf") or schema.get("oneOf")
        options = [one for one in options if one != {"type": "null"}] if isinstance(options, list) else []
        if isinstance(reference := schema.get("$ref"), str):
            options = [root]
            for step in reference.split("/")[1:]:
                options = [options[0].get(step) if isinstance(options[0], dict) else None]
        if len(options) != 1 or not isinstance(options[0], dict):
            break
        schema = options[0] | rest
    wanted = schema.get("type")
    types = [one for one in wanted if one != "null"] if isinstance(wanted, list) else [wanted]
    return {**schema, "type": types[0] if len(types) == 1 and isinstance(types[0], str) else None}


def with_values(
    given: Mapping[str, Json] | None, values: Mapping[Slot, Json], left_out: Collection[Way] = ()
) -> dict[str, Json]:
    """All else stays exactly as it was given, but for the items of lists that are `left_out`."""
    arguments = copy.deepcopy(dict(given or {}))
    for slot, value in values.items():
        *way, last = slot.path
        if value is ABSENT and slot.value is ABSENT:
            continue
        holder: Any = arguments
        for step in way:
            holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
        if value is ABSENT:
            del holder[last]
        else:
            holder[last] = value
    for *way, last in sorted(left_out, key=lambda item: item[-1], reverse=True):
        holder = arguments
        for step in way:
            holder = holder[step]
        del holder[last]
    return arguments
