"""Makes up a value that satisfies a JSON Schema."""

import itertools
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any
from urllib.parse import unquote

from studio.errors import StepError

Schema = dict[str, Any]

_FORMATS = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "duration": "P1D",
    "email": "rehearsal@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/rehearsal",
    "uri-reference": "https://example.com/rehearsal",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_TYPE_HINTS = {"properties": "object", "required": "object", "items": "array", "minimum": "number"}
_TIGHTER = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), min),
}
_MAX_SIZE = 100_000


def stand_in(schema: Schema, text: str) -> Any:
    """The first value that fits, with `text` wherever free text may go."""
    try:
        return next(_Maker(schema, text).values(schema, ()))
    except (StopIteration, LookupError, TypeError, ValueError, AttributeError, ArithmeticError, re.error):
        raise StepError(
            "rehearsal_schema",
            "could not make up a rehearsal answer in the shape that was asked for. "
            'Add "examples" to the fields that have a pattern, simplify the shape, or choose a real model.',
        ) from None


class _Maker:
    """Each method yields distinct fitting values, and none if it finds none, so that a caller can go on."""

    def __init__(self, root: Schema, text: str) -> None:
        self._root = root
        self._text = text
        self._room = _MAX_SIZE

    def values(self, schema: Schema | bool, inside: tuple[str, ...]) -> Iterator[Any]:
        """`inside` holds the references being followed: entering one again would never end."""
        self._spend(1)
        if isinstance(schema, bool):
            yield from self._strings({}) if schema else ()
        elif "$ref" in schema:
            if (reference := schema["$ref"]) not in inside:
                merged = _both(_without(schema, "$ref"), self._resolve(reference))
                yield from self.values(merged, (*inside, reference))
        elif schema.get("allOf"):
            first, *others = schema["allOf"]
            if "$ref" in first and first["$ref"] not in inside:
                inside, first = (
                    (*inside, first["$ref"]),
                    _both(_without(first, "$ref"), self._resolve(first["$ref"])),
                )
            yield from self.values(_both({**schema, "allOf": others}, first), inside)
        elif choice := next((key for key in ("anyOf", "oneOf") if key in schema), None):
            # Null comes last, because later steps have more to show with a value.
            for branch in sorted(schema[choice], key=lambda branch: branch == {"type": "null"}):
                yield from self.values(_both(_without(schema, choice), branch), inside)
        elif "const" in schema:
            yield schema["const"]
        elif "enum" in schema:
            yield from schema["enum"]
        else:
            hinted = next((kind for key, kind in _TYPE_HINTS.items() if key in schema), "string")
            kinds = schema.get("type", hinted)
            for kind in [kinds] if isinstance(kinds, str) else sorted(kinds, key="null".__eq__):
                yield from self._of_kind(kind, schema, inside)

    def _of_kind(self, kind: str, schema: Schema, inside: tuple[str, ...]) -> Iterator[Any]:
        match kind:
            case "object":
                yield from self._objects(schema, inside)
            case "array":
                yield from self._arrays(schema, inside)
            case "string":
                yield from self._strings(schema)
            case "integer" | "number":
                yield from _numbers(schema, whole=kind == "integer")
            case "boolean":
                yield from (True, False)
            case "null":
                yield None

    def _objects(self, schema: Schema, inside: tuple[str, ...]) -> Iterator[dict[str, Any]]:
        properties, required = schema.get("properties", {}), schema.get("required", [])
        fillers = [f"field_{number}" for number in range(self._spend(schema.get("minProperties", 0)))]
        value: dict[str, Any] = {}
        others = {}
        for name in dict.fromkeys([*properties, *required, *fillers]):
            optional_room = schema.get("maxProperties", math.inf) - len({*value, *required})
            if name not in required and optional_room <= 0:
                continue
            if name not in properties and name not in required and len(value) >= len(fillers):
                break
            others[name] = self.values(properties.get(name, schema.get("additionalProperties", True)), inside)
            with suppress(StopIteration):
                value[name] = next(others[name])
        if value.keys() >= set(required) and len(value) >= len(fillers):
            yield value
            for name in value:
                yield from ({**value, name: other} for other in others[name])

    def _arrays(self, schema: Schema, inside: tuple[str, ...]) -> Iterator[list[Any]]:
        least = self._spend(schema.get("minItems", 0))
        prefix = schema.get("prefixItems", [])
        length = min(max(least, len(prefix) or 1), schema.get("maxItems", _MAX_SIZE))
        items = [item for each in prefix[:length] for item in itertools.islice(self.values(each, inside), 1)]
        rest = self.values(_both(schema.get("contains", {}), schema.get("items", {})), inside)
        if schema.get("uniqueItems"):
            rest = (item for item in rest if item not in items)
        else:
            rest = itertools.cycle(rest)
        for item in itertools.islice(rest, length - len(items)):
            items.append(item)
        if len(items) >= least:
            yield items

    def _strings(self, schema: Schema) -> Iterator[str]:
        least, most = self._spend(schema.get("minLength", 0)), schema.get("maxLength", _MAX_SIZE)
        if schema.get("format") in _FORMATS:
            candidates = iter([_FORMATS[schema["format"]]])
        elif "pattern" in schema:
            given = [*schema.get("examples", ()), schema.get("default"), self._text, "rehearsal"]
            runs = (sign * length for length in range(1, max(least, 40) + 1) for sign in "aA1")
            candidates = (each for each in (*given, *runs) if isinstance(each, str))
        else:
            endings = ("" if number == 1 else f" {number}"[-most:] for number in range(1, 1000))
            candidates = (self._text.ljust(least, ".")[: max(0, most - len(end))] + end for end in endings)
        for text in candidates:
            if least <= len(text) <= most and re.search(schema.get("pattern", ""), text):
                yield text

    def _resolve(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise LookupError(reference)
        target: Any = self._root
        for step in unquote(reference).split("/")[1:]:
            target = target[
                int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")
            ]
        return target

    def _spend(self, size: int) -> int:
        self._room -= size
        if self._room < 0:
            raise OverflowError
        return size


def _numbers(schema: Schema, *, whole: bool) -> Iterator[float]:
    """Multiples of a step that lie within the bounds, starting as near to 1 as they allow."""
    given = {
        key: Fraction(str(value)) for key, value in schema.items() if key in _TIGHTER or key == "multipleOf"
    }
    low = max((given[key] for key in ("minimum", "exclusiveMinimum") if key in given), default=None)
    high = min((given[key] for key in ("maximum", "exclusiveMaximum") if key in given), default=None)
    step = given.get("multipleOf", Fraction(1))
    if whole:
        step = Fraction(step.numerator)
    elif "multipleOf" not in given and low is not None and high is not None and high - low <= 1:
        if low == high:
            yield from () if given.keys() & {"exclusiveMinimum", "exclusiveMaximum"} else (float(low),)
            return
        step = (high - low) / 4

    first = -math.inf if low is None else math.ceil(low / step)
    last = math.inf if high is None else math.floor(high / step)
    first += first * step == given.get("exclusiveMinimum")
    last -= last * step == given.get("exclusiveMaximum")
    start = int(min(max(round(1 / step), first), last))
    for count in (*range(start, start + 1000), *range(start - 1, start - 1000, -1)):
        if first <= count <= last:
            number = count * step
            yield int(number) if number.denominator == 1 else float(number)


def _without(schema: Schema, key: str) -> Schema:
    return {name: value for name, value in schema.items() if name != key}


def _both(one: Schema | bool, other: Schema | bool) -> Schema | bool:
    """A schema with the demands of two."""
    if isinstance(one, bool):
        return one and other
    if isinstance(other, bool):
        return other and one
    merged = {**one, **other}
    for key in one.keys() & other.keys():
        if key in _TIGHTER:
            merged[key] = _TIGHTER[key](one[key], other[key])
        elif key in ("required", "allOf"):
            merged[key] = [*one[key], *other[key]]
        elif key == "enum":
            merged[key] = [value for value in one[key] if value in other[key]]
        elif key == "properties":
            shared = {
                name: _both(one[key][name], other[key][name]) for name in one[key] if name in other[key]
            }
            merged[key] = {**one[key], **other[key], **shared}
    return merged
