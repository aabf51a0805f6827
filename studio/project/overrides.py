"""Puts other models in place of a project's own, for one run and without editing its file."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from studio.errors import StudioError
from studio.project.check_models import PROVIDERS, holds_key, origin_of, sample_address
from studio.project.file import explain
from studio.project.format import DEFAULT_MODEL, Model, Project
from studio.project.presets import PRESETS, address_of
from studio.project.problem import suggest

Choice = str | Mapping[str, Any]
"""`PROVIDER:MODEL`, perhaps with `@ADDRESS`; `builtin` or `rehearsal`; or a record of a model's settings."""
EVERY = "*"
"""In place of a name: each model that has no choice of its own, and is not there to make embeddings."""

# A model's own name may have a colon or an @ in it, as in `llama3.2:3b` or `qwen3@q4_k_m`.
_ADDRESS = re.compile(r"@(?=[a-z]+://|[\w.-]+:\d+(?:/|$))", re.IGNORECASE)
_OF_THE_SERVER = {"timeout", "max_concurrent", "max_per_minute", "breaker_failures", "breaker_seconds"}
_KEYS = {"key", "key_env"}
_Any = TypeVar("_Any")


def model_from(choice: Choice) -> Model:
    return _usable(_settings_in(choice))


def with_models(project: Project, choices: Mapping[str, Choice]) -> Project:
    """What the project says of a server, such as its key and its limits, stays only for the same server."""
    known = list(project.models) or [DEFAULT_MODEL]
    for name in choices:
        if name not in (*known, DEFAULT_MODEL, EVERY):
            remedy = suggest(name, known, f"It has: {', '.join(known[:20])}.")
            raise StudioError("unknown_model", f"The project has no model '{name}' to replace. {remedy}")
    replaced = {
        name: _in_place_of(project.models.get(name, Model()), _settings_in(choice))
        for name, choice in by_name(project, choices).items()
    }
    return project.model_copy(update={"models": project.models | replaced}) if replaced else project


def by_name(project: Project, choices: Mapping[str, _Any]) -> dict[str, _Any]:
    """With `EVERY` spelt out."""
    named = {name: choice for name, choice in choices.items() if name != EVERY}
    if EVERY not in choices:
        return named
    knowledge = (one.settings for one in project.extensions.values() if one.kind == "knowledge")
    embedding = {str(settings.get("model")) for settings in knowledge} - {DEFAULT_MODEL}
    others = (name for name in project.models or [DEFAULT_MODEL] if name not in embedding)
    return dict.fromkeys(others, choices[EVERY]) | named


def stated(choice: Choice) -> Model:
    """Only what the choice itself says, which may be too little to be used."""
    return _validated(_settings_in(choice))


def _settings_in(choice: Choice) -> dict[str, Any]:
    if isinstance(choice, Mapping):
        for key in choice:
            if key not in Model.model_fields:
                remedy = suggest(str(key), Model.model_fields, f"It has: {', '.join(Model.model_fields)}.")
                raise StudioError("bad_model", f"A model has no setting '{key}'. {remedy}")
        return dict(choice)
    if not isinstance(choice, str):
        raise StudioError("bad_model", "Give a model as PROVIDER:MODEL, or as a record of its settings.")
    words, *address = _ADDRESS.split(choice.strip(), 1)
    provider, _, model = words.partition(":")
    settings = {"provider": provider.strip().lower(), "model": model.strip()}
    return settings | {"base_url": address[0]} if address else settings


def _in_place_of(old: Model, settings: dict[str, Any]) -> Model:
    own = old.model_dump(exclude_defaults=True)
    if "provider" not in settings:
        # It only adjusts the project's model.
        kept = {key: value for key, value in own.items() if key not in _KEYS}
        if settings.get("model", old.model) != old.model:
            kept = {key: value for key, value in kept.items() if not key.endswith("_price")}
        settings = kept | settings
    elif (
        settings["provider"] == old.provider and old.provider in PRESETS and not PRESETS[old.provider].address
    ):
        settings = {"base_url": old.base_url} | settings
    if origin_of(address_of(_validated(settings))) == (origin_of(address_of(old)) or ""):
        inherited = _OF_THE_SERVER if settings.keys() & _KEYS else _OF_THE_SERVER | _KEYS
        settings = {key: value for key, value in own.items() if key in inherited} | settings
    return _usable(settings)


def _validated(settings: dict[str, Any]) -> Model:
    try:
        return Model.model_validate(settings)
    except ValidationError as error:
        raise StudioError("bad_model", f"In the chosen model, {explain(error)}") from None


def _usable(settings: dict[str, Any]) -> Model:
    model = _validated(settings)
    if flaw := _flaw_of(model):
        raise StudioError("bad_model", flaw)
    return model


def _flaw_of(model: Model) -> str | None:
    provider = model.provider
    if holds_key(model):
        return (
            "The chosen model seems to hold a key or password, which would be stored with each run. "
            "Name its environment variable in 'key_env', or its keyring entry in 'key'."
        )
    if provider not in PROVIDERS:
        remedy = suggest(provider, PROVIDERS, f"Write PROVIDER:MODEL, with one of: {', '.join(PROVIDERS)}.")
        remedy += " The provider comes first, as in ollama:llama3.2:3b." * ("PROVIDER" not in remedy)
        return f"There is no provider '{provider[:40]}'. {remedy}"
    if provider not in PRESETS:
        return f"'{provider}' has no server. Leave the address out." if model.base_url else None
    if not model.model:
        return f"'{provider}' has many models. Name one, as in {provider}:MODEL."
    if origin_of(address_of(model)) is None:
        sample = f"{provider}:MODEL@{sample_address(provider)}"
        return f"'{provider}' needs its server's whole address, as in {sample}."
    return None
