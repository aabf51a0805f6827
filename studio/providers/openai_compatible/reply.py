"""Assembles the chunks of a chat completion into one reply, whichever dialect the server speaks."""

import json
from dataclasses import dataclass, field
from typing import Any

from studio.providers.chat import Channel, Message, OnFragment, Part, Reply, ToolCall, Usage
from studio.providers.openai_compatible.thoughts import ThinkTags
from studio.values import well_formed

# What gateways sign, and want back with the next request.
_SIGNED_BLOCKS = ("reasoning_details", "thinking_blocks")
_SIGNED_VALUES = ("extra_content", "reasoning_opaque")


def _object_in(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
        if isinstance(value, str):  # Some servers encode the arguments twice.
            value = json.loads(value or "null")
        value = json.loads(well_formed(json.dumps(value, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError):
        return None
    return {} if value is None else value if isinstance(value, dict) else None


@dataclass
class _Call:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    opaque: dict[str, Any] = field(default_factory=dict)

    def is_followed_by(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a piece with these fields opens the next call instead of continuing this one."""
        if not (name and self.name):
            return False
        if call_id and self.id and call_id != self.id:
            return True
        if self.index is None and not call_id and (name != self.name or not arguments):
            return True
        return bool(arguments.strip()) and _object_in("".join(self.arguments)) is not None

    def part(self, call_id: str) -> ToolCall:
        written = well_formed("".join(self.arguments))
        arguments = _object_in(written) if written.strip() else {}
        part: ToolCall = {"type": "tool_call", "id": call_id, "name": self.name, "arguments": arguments or {}}
        if arguments is None:
            part["malformed"] = written
        if self.opaque:
            part["opaque"] = self.opaque
        return part


class Assembler:
    """Takes chunks with `add`. One of the wrong shape raises TypeError or AttributeError."""

    def __init__(self, on_fragment: OnFragment, turn: int) -> None:
        self.finish_reason: str | None = None
        self.fingerprint: str | None = None
        self.has_choices = False
        self._on_fragment = on_fragment
        self._turn = turn
        self._tags = ThinkTags(on_fragment)
        self._said: dict[Channel, list[str]] = {"text": [], "thought": []}
        self._half: dict[Channel, str] = {"text": "", "thought": ""}
        self._wants_reasoning_back = False
        self._calls: list[_Call] = []
        self._opaque: dict[str, Any] = {}
        self._usage: Usage | None = None

    def add(self, chunk: dict[str, Any]) -> None:
        self.fingerprint = chunk.get("system_fingerprint") or self.fingerprint
        usage = chunk.get("usage") or {}
        read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
        if isinstance(read, int) and isinstance(written, int) and min(read, written) >= 0:
            # Servers that count in every chunk give running totals.
            self._usage = {"input_tokens": read, "output_tokens": written}
        for choice in list(chunk.get("choices") or ())[:1]:
            self.has_choices = True
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            self._add_delta(choice.get("delta") or choice.get("message") or {})

    def _add_delta(self, delta: dict[str, Any]) -> None:
        self._wants_reasoning_back |= bool(delta.get("reasoning_content"))
        self._say("thought", delta.get("reasoning_content") or delta.get("reasoning") or "")
        self._add_content("text", delta.get("content") or delta.get("refusal") or "")
        for position, call in enumerate(delta.get("tool_calls") or ()):
            self._add_call(call, follows_another=position > 0)
        for name in _SIGNED_BLOCKS:
            for block in delta.get(name) or ():
                _add_block(self._opaque.setdefault(name, []), block)
        self._opaque.update({name: delta[name] for name in _SIGNED_VALUES if delta.get(name)})

    def _add_content(self, channel: Channel, content: str | list[dict[str, Any]]) -> None:
        if isinstance(content, str):
            self._say(channel, content)
            return
        for part in content:
            self._add_content("thought", part.get("thinking") or "")
            self._say(channel, part.get("text") or "")

    def _say(self, channel: Channel, fragment: str) -> None:
        fragment, self._half[channel] = self._half[channel] + fragment, ""
        if "\ud800" <= fragment[-1:] <= "\udbff":
            fragment, self._half[channel] = fragment[:-1], fragment[-1]
        if fragment := well_formed(fragment):
            self._said[channel].append(fragment)
            if channel == "text":
                self._tags.feed(fragment)
            else:
                self._on_fragment(channel, fragment)

    def _add_call(self, piece: dict[str, Any], *, follows_another: bool) -> None:
        function = piece.get("function") or {}
        index, call_id = piece.get("index"), str(piece.get("id") or "")
        name, arguments = well_formed(function.get("name") or ""), function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)

        # An index may be absent or the same for every call, and an id absent or repeated in every piece.
        candidates = [call for call in self._calls if index is None or call.index == index]
        candidates = [call for call in candidates if call_id and call.id == call_id] or candidates
        call = candidates[-1] if candidates else None
        unnumbered_neighbour = follows_another and index is None and bool(name)
        if call is None or unnumbered_neighbour or call.is_followed_by(call_id, name, arguments):
            call = _Call(index)
            self._calls.append(call)

        call.id = call.id or call_id
        if name != call.name:
            call.name += name
        call.arguments.append(arguments)
        known = ("index", "id", "type", "function")
        call.opaque.update({key: value for key, value in piece.items() if key not in known and value})

    def reply(self) -> Reply:
        reasoning, written = "".join(self._said["thought"]), "".join(self._said["text"])
        thought, text = self._tags.finish()
        if text != written and written.lstrip().startswith("{") and _object_in(written) is not None:
            thought, text = "", written  # The tags were inside the strings of a JSON answer.

        parts: list[Part] = []
        if thought := f"{reasoning.strip()}\n{thought}".strip():
            parts.append({"type": "thought", "text": thought})
        if text.strip() or (text and not self._calls):
            parts.append({"type": "text", "text": text})
        taken = {""}
        for position, call in enumerate(self._calls):
            # Made from the place in the conversation, so that a repeated call gives the same history.
            call_id = f"call_{self._turn}_{position}" if call.id in taken else call.id
            taken.add(call_id)
            parts.append(call.part(call_id))

        message: Message = {"role": "assistant", "parts": parts}
        if self._calls and self._wants_reasoning_back:
            # Servers that think between tool calls refuse a history that lacks the reasoning.
            self._opaque["reasoning_content"] = reasoning
        if self._opaque:
            message["opaque"] = json.loads(well_formed(json.dumps(self._opaque, ensure_ascii=False)))
        return {"message": message, "usage": self._usage, "truncated": self.finish_reason == "length"}


def _add_block(blocks: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    """A reasoning block streams as pieces of text and then a signature, and must go back as one."""
    last = blocks[-1] if blocks else None
    if (
        last is None
        or last.get("signature")
        or "data" in piece
        or any(last.get(key) != piece.get(key) for key in ("type", "index"))
    ):
        blocks.append(dict(piece))
        return
    for key, value in piece.items():
        if key in ("text", "summary", "thinking"):
            last[key] = (last.get(key) or "") + (value or "")
        elif value:
            last[key] = value
