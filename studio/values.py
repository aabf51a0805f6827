"""The values that travel along edges: JSON, as the core takes it and as a person reads it."""

import json
from collections.abc import Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_decode = json.JSONDecoder().raw_decode


def encode(value: Json) -> bytes:
    """Raises ValueError or TypeError for what JSON cannot hold."""
    text = str(value) if type(value) is int else _encode(value)
    try:
        return text.encode()
    except UnicodeEncodeError:
        return well_formed(text).encode()


def from_core(data: bytes) -> Json:
    """For what is read at every step. `json.loads` spends longer on guessing the encoding than on that."""
    return _decode(data.decode())[0]


def decode(text: str) -> Json:
    """Somebody else's JSON. Raises ValueError or RecursionError, also for what the core cannot take."""
    value = json.loads(text)
    encode(value)
    return value


def well_formed(text: str) -> str:
    """Replaces halves of surrogate pairs, which undecodable arguments and broken servers leave behind."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def as_text(value: Json, *, indent: int | None = None) -> str:
    """Text as it is; anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def texts_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def one_line(text: str) -> str:
    """With nothing that a terminal would obey."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def it_said(words: str) -> str:
    """A sentence to follow an error, which quotes the start of somebody else's words. Empty without any."""
    return quotation(one_line(words[:300]))


def quotation(text: str) -> str:
    """The same for words that are fit to show. It ends in a stop, since a remedy may follow."""
    return f' It said: "{text}"' + "." * (text[-1] not in ".!?…") if text else ""


def shared_start(one: str, other: str) -> int:
    """How many characters two texts have in common from their beginning."""
    unequal = (at for at, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(unequal, min(len(one), len(other)))
