"""Turns a dataclass, a pydantic model or a TypedDict into the fields of an answer or of an input."""

from pydantic import TypeAdapter

from studio.api.building.mistakes import mistake
from studio.values import Json

_PLAIN = {"string": "text", "integer": "number", "number": "number", "boolean": "yes_no"}


def fields_of(shape: type, *, is_input: bool = False) -> list[Json]:
    name = getattr(shape, "__name__", repr(shape))
    try:
        whole = TypeAdapter(shape).json_schema()
    except Exception as error:
        raise mistake(f"{name} cannot be used for fields: {str(error).splitlines()[0]}") from None

    def resolved(schema: Json) -> Json:
        return whole["$defs"][schema["$ref"].rpartition("/")[2]] | schema if "$ref" in schema else schema

    def fields(record: Json, may_nest: bool) -> list[Json]:
        needed = record.get("required", ())
        return [field(key, one, key in needed, may_nest) for key, one in record["properties"].items()]

    def field(key: str, schema: Json, is_needed: bool, may_nest: bool) -> Json:
        options = schema.get("anyOf", [schema])
        real = [resolved(one) for one in options if one.get("type") != "null"]
        one = real[0] if len(real) == 1 else {}
        choices = one.get("enum", [one["const"]] if "const" in one else None)
        items = resolved(one.get("items", {}))
        if choices and one.get("type") == "string":
            written: Json = {"type": "choice", "choices": choices}
        elif one.get("type") in _PLAIN:
            written = {"type": "date" if one.get("format") == "date" else _PLAIN[one["type"]]}
        elif may_nest and items.get("type") == "string":
            written = {"type": "list"}
        elif may_nest and "properties" in items and not is_input:
            written = {"type": "list", "fields": fields(items, False)}
        else:
            records = "" if is_input else ", or a list of records of those"
            raise mistake(
                f"The field '{key}' of {name} has a type that a team's fields cannot hold. "
                f"Use str, int, float, bool, date, a Literal or Enum of texts, list[str]{records}."
            )
        # A model gives every field, and null for one that is not required.
        written["required"] = len(real) == len(options) and (is_needed or not is_input)
        return (
            {"name": key} | written | {meaning: schema[meaning] for meaning in {"description"} & set(schema)}
        )

    if not resolved(whole).get("properties"):
        raise mistake(f"{name} has no fields. Give a dataclass, a pydantic model or a TypedDict.")
    return fields(resolved(whole), True)
