"""Checks a project's models."""

import ipaddress
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import urlsplit

from studio.project.catalogue import Settings, hints_of
from studio.project.format import Model, Project
from studio.project.presets import BUILT_IN as BUILT_IN
from studio.project.presets import OPENAI_COMPATIBLE as OPENAI_COMPATIBLE
from studio.project.presets import PRESETS, address_of
from studio.project.presets import REHEARSAL as REHEARSAL
from studio.project.prices import prices_of as prices_of
from studio.project.problem import Problem, suggest

PROVIDERS = (BUILT_IN, *PRESETS, REHEARSAL)

_SECRET_NAME = re.compile(r"(?i)(key|token|secret|password|authorization|headers)$")
_SECRET_VALUE = re.compile(r"^(sk|gsk|xai|hf)[-_]|^AIza|[A-Za-z0-9]{28}")


def model_problems(project: Project, name: str, title: str) -> Iterator[Problem]:
    model = project.models.get(name)
    if model is None:
        remedy = suggest(name, project.models, "Choose another, or add it under 'models'.")
        message = f"{title} uses the model '{name}', which does not exist. {remedy}"
        yield Problem("error", "unknown_model", message, name=name)
    elif flaw := flaw_of(model):
        yield Problem("error", "bad_model", f"{title} uses the model '{name}', which {flaw}")
    elif project.limits.max_cost is not None and prices_of(model) is None:
        message = (
            f"{title} uses the model '{name}', which has no price, so the run's highest cost cannot be kept "
            "to. Enter its prices (input_price, output_price), or remove that limit."
        )
        yield Problem("error", "price_unknown", message)
    elif model.model_extra:
        keys = ", ".join(f"'{key}'" for key in model.model_extra)
        message = (
            f"{title} uses the model '{name}', in which {keys} has no effect. Remove it if it is a mistake."
        )
        yield Problem("warning", "unknown_key", message)


def sight_problems(project: Project, settings: Settings, title: str) -> Iterator[Problem]:
    """For each model setting with the hint `sees`."""
    for key, field in type(settings).model_fields.items():
        model = project.models.get(getattr(settings, key)) if hints_of(field).get("sees") else None
        if model and not project.rehearsal and (model.provider == BUILT_IN or not model.reads_pictures):
            which = (
                "the built-in model"
                if model.provider == BUILT_IN
                else f"the model '{getattr(settings, key)}'"
            )
            message = (
                f"{title} needs a model that reads pictures, and {which} does not. Choose one that does, "
                "or remove this node: scans are read by OCR without it."
            )
            yield Problem("error", "bad_settings", message)


def flaw_of(model: Model) -> str | None:
    """What keeps a model from being used, as the end of a sentence, and the remedy."""
    if model.provider not in PROVIDERS:
        remedy = suggest(model.provider, PROVIDERS, f"Use one of: {', '.join(PROVIDERS)}.")
        return f"has the unknown provider '{model.provider}'. {remedy}"
    if model.provider not in PRESETS:
        return None
    if origin_of(address_of(model)) is None:
        return f"has no valid address (base_url). Enter one such as {sample_address(model.provider)}."
    if not model.model:
        return "does not say which of the server's models to use. Enter its name."
    return None


def sample_address(provider: str) -> str:
    if provider == "azure":
        return "https://YOUR-RESOURCE.openai.azure.com"
    return PRESETS[provider].address or PRESETS["ollama"].address


@lru_cache(64)
def origin_of(address: str) -> str | None:
    """The scheme, host and port of a web address."""
    try:
        parts = urlsplit(address.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host or re.search(r"[\s\\]", address.strip()):
        return None
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{port}' if port else ''}"


def host_of(address: str) -> str:
    """The host and port, which also name the keyring entry that the window makes for a server."""
    return (origin_of(address) or "").partition("://")[2]


def is_this_computer(origin: str) -> bool:
    host = urlsplit(origin).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def holds_key(model: Model) -> bool:
    address_has_one = re.search(r"(?i)//[^/]*@|[?&][\w-]*(key|token|secret|password)=", model.base_url)
    return bool(
        address_has_one
        or any(_SECRET_NAME.search(name) and value for name, value in (model.model_extra or {}).items())
        or any(
            _SECRET_VALUE.search(name)
            for name in (model.key, model.key_env)
            if name != host_of(address_of(model))
        )
    )
