"""The JSON Schema of a project file, made from the models that load and check it.

It is stricter than loading, which keeps what it does not know: an editor should mark a misspelt key.
"""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from studio.project.catalogue import Catalogue, Declaration
from studio.project.check_models import PROVIDERS
from studio.project.format import FORMAT, ID_PATTERN, Project
from studio.project.triggers import TRIGGERS
from studio.values import Json

_KEYWORDS = {
    *("type", "title", "description", "default", "enum", "const", "required", "pattern", "format", "$ref"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems"),
    *("maxItems", "properties", "additionalProperties", "items", "prefixItems", "anyOf", "oneOf", "allOf"),
}
"""The rest are hints for the inspector, which a strict validator would refuse."""
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_REMARKS = {"^[$_]": True}
"""Keys such as `$schema` and `_comment`, which `check` lets pass too."""
_SET_BY_THE_APP = ("chosen_models",)
_SCALAR = {"anyOf": [{"type": "number"}, {"type": "boolean"}]}
_ALSO_WRITTEN: dict[tuple[str, str], Json] = {
    ("Node", "policy"): {"enum": ["all", "first"]},
    ("GuardrailSettings", "json_schema"): {"type": "object"},
    ("McpSettings", "env"): {"type": "object"},
    ("McpSettings", "headers"): {"type": "object"},
    ("McpSettings", "args"): {"type": "array", "items": {"anyOf": [{"type": "string"}, _SCALAR]}},
    ("Entry", "value"): _SCALAR,
}
"""The other forms that a validator turns into the declared one."""


def project_schema(catalogue: Catalogue) -> Json:
    kinds: dict[str, Mapping[str, Declaration]] = {
        "Node": catalogue.nodes,
        "Extension": catalogue.extensions,
        "Trigger": TRIGGERS,
    }
    models: list[type[BaseModel]] = [
        Project,
        *(one.settings for table in kinds.values() for one in table.values()),
    ]
    references, whole = models_json_schema([(model, "validation") for model in dict.fromkeys(models)])
    parts = {name: _tidied(part) for name, part in whole["$defs"].items()}

    def part_of(model: type[BaseModel]) -> Json:
        return parts[references[model, "validation"]["$ref"].rpartition("/")[2]]

    for part, table in kinds.items():
        by_name = [
            {"const": name, "description": f"{kind.title}: {kind.summary}"} for name, kind in table.items()
        ]
        parts[part]["properties"]["kind"] = {"enum": list(table), "anyOf": by_name}
        parts[part]["allOf"] = [
            {
                "if": {"properties": {"kind": {"const": name}}, "required": ["kind"]},
                "then": {"properties": {"settings": references[kind.settings, "validation"]}},
            }
            for name, kind in table.items()
        ]
    for (part, key), other in _ALSO_WRITTEN.items():
        declared = parts[part]["properties"][key]
        words = {word: declared.pop(word) for word in ("title", "description", "default") if word in declared}
        parts[part]["properties"][key] = words | {"anyOf": [declared, other]}
    parts["Model"]["properties"]["provider"]["enum"] = list(PROVIDERS)
    parts["Team"]["properties"]["nodes"]["propertyNames"] = {"pattern": f"^{ID_PATTERN}$"}
    root = part_of(Project)
    root["properties"]["format"] = {"const": FORMAT}
    for key in _SET_BY_THE_APP:
        del root["properties"][key]
    del parts["Project"]
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        **root,
        "title": "Supervisor Studio project",
        "$defs": parts,
    }


def _tidied(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_tidied, schema))
    if not isinstance(schema, dict):
        return schema
    tidy = {
        _BOUNDS.get(key, key): value for key, value in schema.items() if key in _KEYWORDS or key in _BOUNDS
    }
    for key in tidy.keys() & {"additionalProperties", "items", "prefixItems", "anyOf", "oneOf", "allOf"}:
        tidy[key] = _tidied(tidy[key])
    if "properties" in tidy:
        tidy["properties"] = {name: _tidied(one) for name, one in tidy["properties"].items()}
        tidy |= {"patternProperties": _REMARKS, "additionalProperties": False}
    return tidy
