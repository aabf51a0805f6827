"""Fits what a model or a person gives a tool to the parameters that the tool declares."""

import contextlib
from collections.abc import Mapping

from studio.extensions.kind import Arguments, ToolError
from studio.project.problem import suggest
from studio.values import Json, as_text, decode

_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "integer": ("a whole number", (int,)),
    "number": ("a number", (int, float)),
    "boolean": ("yes or no", (bool,)),
    "array": ("a list", (list,)),
    "object": ("a record", (dict,)),
}
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}


def fitted(arguments: Mapping[str, Json], schema: Json) -> Arguments:
    """Raises `ToolError`. An argument that is null counts as left out."""
    parameters, required = schema.get("properties", {}), schema.get("required", ())
    for name in arguments:
        if name not in parameters and not schema.get("additionalProperties"):
            remedy = suggest(name, parameters, f"It takes: {', '.join(parameters) or 'nothing'}.")
            raise ToolError(f"There is no argument '{name}'. {remedy}")
    if missing := [name for name in required if arguments.get(name) is None]:
        raise ToolError(f"The argument '{missing[0]}' is needed. Add it.")
    return {
        name: _typed(name, value, parameters.get(name))
        for name, value in arguments.items()
        if value is not None
    }


def _typed(name: str, value: Json, schema: Json) -> Json:
    """People type text, and weak models write it, so text is read as the type that is declared."""
    schema = schema if isinstance(schema, dict) else {}
    options = [one for one in schema.get("anyOf", ()) if one != {"type": "null"}]
    schema = options[0] if len(options) == 1 and isinstance(options[0], dict) else schema
    wanted, read = schema.get("type"), value
    if wanted == "string":
        read = as_text(value)
    elif isinstance(wanted, str) and wanted in _TYPES:
        if isinstance(value, str):
            read = _TRUTHS.get(value.strip().lower())
            with contextlib.suppress(ValueError, RecursionError):
                read = decode(value)
        if wanted == "integer" and isinstance(read, float) and read.is_integer():
            read = int(read)
        if type(read) not in _TYPES[wanted][1]:
            raise _misfit(name, value, _TYPES[wanted][0])
    if "enum" in schema and read not in schema["enum"]:
        raise _misfit(name, value, f"one of {', '.join(map(as_text, schema['enum']))}")
    if wanted in ("integer", "number"):
        if read < schema.get("minimum", read):
            raise _misfit(name, value, f"at least {schema['minimum']}")
        if read > schema.get("maximum", read):
            raise _misfit(name, value, f"at most {schema['maximum']}")
    if wanted == "array":
        return [_typed(name, item, schema.get("items")) for item in read]
    return fitted(read, schema) if wanted == "object" and schema.get("properties") else read


def _misfit(name: str, value: Json, wanted: str) -> ToolError:
    return ToolError(f"'{name}' must be {wanted}, but is '{as_text(value)[:60]}'. Correct it.")
