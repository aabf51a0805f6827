"""What a story is made of. The window and the report each lay these out in their own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from studio.values import Json, as_text

Tone = Literal["plain", "quiet", "good", "warning", "danger"]
_DEEPEST = 8


@dataclass(frozen=True)
class Part:
    label: str
    value: Json
    """Exactly as it was."""
    tone: Tone = "plain"
    folded: bool = False


@dataclass(frozen=True)
class Bundle:
    """Parts that are folded together."""

    label: str
    parts: Sequence[Part]
    is_repeat: bool = False
    """The step's earlier calls have told them already."""


@dataclass(frozen=True)
class Chapter:
    key: str
    """Stays the same while the step goes on. That of an effect is its position."""
    title: str
    icon: str
    parts: Sequence[Part | Bundle] = ()
    facts: str = ""
    tone: Tone = "plain"
    folded: bool = False
    leads_to: str = ""
    """What the keys of the steps that it called begin with."""


def labelled(value: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """A record or a list as its plain values, each with the names that lead to it. Text has no label."""
    if isinstance(value, dict | list) and value and len(path) < _DEEPEST:
        inner = value.items() if isinstance(value, dict) else enumerate(value, 1)
        for name, one in inner:
            yield from labelled(one, (*path, str(name)))
    else:
        yield " › ".join(path), _plain(value)


def _plain(value: Json) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "(nothing)" if value in (None, [], {}) else as_text(value)


def written_out(value: Json) -> str:
    return "\n".join(f"{label}: {text}" if label else text for label, text in labelled(value))
