"""Fits a JSON Schema to what providers can enforce. The step still checks the answer against all of it."""

import json
from typing import Any

_ENFORCED = {"type", "enum", "const", "required", "$ref", "description", "title"}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}


def named(schema: dict[str, Any]) -> dict[str, Any]:
    """As both of OpenAI's APIs take it."""
    strict = schema.get("type") == "object" and _is_closed(schema)
    return {"name": "answer", "schema": schema, "strict": strict}


def _is_closed(schema: Any) -> bool:
    """Whether every object requires all its properties and allows no others, as strict mode demands."""
    if not isinstance(schema, dict) or schema.keys() & {"allOf", "oneOf", "not", "if", "prefixItems"}:
        return False
    if not schema.keys() & {"type", "anyOf", "$ref"}:
        return False
    properties = schema.get("properties", {})
    if "object" in schema.get("type", ()) and (
        schema.get("additionalProperties") is not False or set(schema.get("required", ())) != set(properties)
    ):
        return False
    inner = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    if "array" in schema.get("type", ()):
        inner.append(schema.get("items"))
    return all(map(_is_closed, inner))


def without_bounds(schema: Any) -> Any:
    """As Anthropic takes it: objects are closed, and what it cannot enforce moves into the description."""
    if not isinstance(schema, dict):
        return schema
    kept: dict[str, Any] = {}
    told: dict[str, Any] = {}
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            kept[key] = {name: without_bounds(inner) for name, inner in value.items()}
        elif key in ("anyOf", "oneOf", "allOf"):
            kept[key.replace("oneOf", "anyOf")] = [without_bounds(inner) for inner in value]
        elif key in ("items", "additionalProperties"):
            kept[key] = without_bounds(value)
        elif key in _ENFORCED or (key == "format" and value in _FORMATS) or (key == "minItems" and value < 2):
            kept[key] = value
        else:
            told[key] = value
    # Closing an object that names no properties would leave only {}: better that the server refuses it.
    if "properties" in kept:
        kept["additionalProperties"] = False
    if told:
        kept["description"] = f"{kept.get('description', '')} {json.dumps(told, ensure_ascii=False)}".strip()
    return kept
