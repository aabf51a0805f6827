"""Makes the parts of a reply from what a server streamed, in the same way for every API."""

import json
from collections.abc import Iterable
from typing import Any

from studio.providers.chat import Channel, OnFragment, Part, ToolCall, Usage
from studio.providers.wire.thoughts import ThinkTags
from studio.values import well_formed


class Speech:
    """Passes on text and thoughts as they come, and keeps them."""

    def __init__(self, on_fragment: OnFragment) -> None:
        self._on_fragment = on_fragment
        self._tags = ThinkTags(on_fragment)
        self._said: dict[Channel, list[str]] = {"text": [], "thought": []}
        self._half: dict[Channel, str] = {"text": "", "thought": ""}

    def say(self, channel: Channel, fragment: str) -> None:
        fragment, self._half[channel] = self._half[channel] + fragment, ""
        if "\ud800" <= fragment[-1:] <= "\udbff":
            fragment, self._half[channel] = fragment[:-1], fragment[-1]
        if fragment := well_formed(fragment):
            self._said[channel].append(fragment)
            if channel == "text":
                self._tags.feed(fragment)
            else:
                self._on_fragment(channel, fragment)

    def said(self, channel: Channel) -> str:
        """Exactly as it came."""
        return "".join(self._said[channel])

    def parts(self, *, beside_calls: bool) -> list[Part]:
        written = self.said("text")
        thought, text = self._tags.finish()
        if text != written and written.lstrip().startswith("{") and object_in(written) is not None:
            thought, text = "", written  # The tags were inside the strings of a JSON answer.
        parts: list[Part] = []
        if thought := f"{self.said('thought').strip()}\n{thought}".strip():
            parts.append({"type": "thought", "text": thought})
        if text.strip() or (text and not beside_calls):
            parts.append({"type": "text", "text": text})
        return parts


def object_in(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
        if isinstance(value, str):  # Some servers encode the arguments twice.
            value = json.loads(value or "null")
        value = storable(value)
    except (ValueError, RecursionError):
        return None
    return {} if value is None else value if isinstance(value, dict) else None


def storable(value: Any) -> Any:
    """The same JSON, fit for a journal. Raises ValueError for NaN."""
    return json.loads(well_formed(json.dumps(value, ensure_ascii=False, allow_nan=False)))


def tool_call(call_id: str, name: str, written: str, *, cut: bool) -> ToolCall:
    """`cut` says that the token limit ended the reply here, so blank arguments may only not have come yet."""
    written = well_formed(written)
    arguments = object_in(written) if written.strip() or cut else {}
    call: ToolCall = {
        "type": "tool_call",
        "id": well_formed(call_id),
        "name": well_formed(name),
        "arguments": arguments or {},
    }
    if arguments is None:
        call["malformed"] = written
    return call


def give_ids(parts: Iterable[Part], turn: int) -> None:
    """To calls that have none, or another's."""
    taken = {""}
    for position, call in enumerate(part for part in parts if part["type"] == "tool_call"):
        if call["id"] in taken:
            # Made from the place in the conversation, so that a repeated call gives the same history.
            call["id"] = f"call_{turn}_{position}"
        taken.add(call["id"])


def count(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**53 else None


def usage_of(read: Any, written: Any, from_cache: Any, into_cache: Any) -> Usage | None:
    """`read` includes the other two."""
    if count(read) is None or count(written) is None:
        return None
    usage: Usage = {"input_tokens": read, "output_tokens": written}
    if count(from_cache):
        usage["cache_read_tokens"] = from_cache
    if count(into_cache):
        usage["cache_write_tokens"] = into_cache
    return usage
