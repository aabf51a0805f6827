"""Assembles the chunks of a chat completion into one reply, whichever dialect the server speaks."""

import json
from dataclasses import dataclass, field
from typing import Any

from studio.providers.chat import Channel, Message, OnFragment, Reply, ToolCall, Usage
from studio.providers.wire.pieces import Speech, count, give_ids, object_in, tool_call, usage_of
from studio.values import well_formed

# What gateways sign, and want back with the next request.
_SIGNED_BLOCKS = ("reasoning_details", "thinking_blocks")
_SIGNED_VALUES = ("extra_content", "reasoning_opaque")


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
        return bool(arguments.strip()) and object_in("".join(self.arguments)) is not None

    def part(self, *, cut: bool) -> ToolCall:
        part = tool_call(self.id, self.name, "".join(self.arguments), cut=cut)
        if self.opaque:
            part["opaque"] = self.opaque
        return part


class Assembler:
    """Takes chunks with `add`. One of the wrong shape raises TypeError or AttributeError."""

    def __init__(self, on_fragment: OnFragment, turn: int) -> None:
        self.finish_reason: str | None = None
        self.fingerprint: str | None = None
        self.may_end = False
        self.refusal: list[str] = []
        self._turn = turn
        self._speech = Speech(on_fragment)
        self._wants_reasoning_back = False
        self._calls: list[_Call] = []
        self._opaque: dict[str, Any] = {}
        self._usage: Usage | None = None

    @property
    def ended(self) -> bool:
        return self.finish_reason is not None

    def add(self, chunk: dict[str, Any]) -> None:
        self.fingerprint = chunk.get("system_fingerprint") or self.fingerprint
        # Servers that count in every chunk give running totals.
        self._usage = _usage_in(chunk.get("usage") or {}) or self._usage
        for choice in list(chunk.get("choices") or ())[:1]:
            self.may_end = True
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            self._add_delta(choice.get("delta") or choice.get("message") or {})

    def _add_delta(self, delta: dict[str, Any]) -> None:
        self._wants_reasoning_back |= bool(delta.get("reasoning_content"))
        self._speech.say("thought", delta.get("reasoning_content") or delta.get("reasoning") or "")
        self._add_content("text", delta.get("content") or "")
        if delta.get("refusal"):
            self.refusal.append(str(delta["refusal"]))
        for position, call in enumerate(delta.get("tool_calls") or ()):
            self._add_call(call, follows_another=position > 0)
        for name in _SIGNED_BLOCKS:
            for block in delta.get(name) or ():
                _add_block(self._opaque.setdefault(name, []), block)
        self._opaque.update({name: delta[name] for name in _SIGNED_VALUES if delta.get(name)})

    def _add_content(self, channel: Channel, content: str | list[dict[str, Any]]) -> None:
        if isinstance(content, str):
            self._speech.say(channel, content)
            return
        for part in content:
            self._add_content("thought", part.get("thinking") or "")
            self._speech.say(channel, part.get("text") or "")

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
        truncated = self.finish_reason == "length"
        parts = self._speech.parts(beside_calls=bool(self._calls))
        parts += [call.part(cut=truncated and call is self._calls[-1]) for call in self._calls]
        give_ids(parts, self._turn)
        message: Message = {"role": "assistant", "parts": parts}
        if self._calls and self._wants_reasoning_back:
            # Servers that think between tool calls refuse a history that lacks the reasoning.
            self._opaque["reasoning_content"] = self._speech.said("thought")
        if self._opaque:
            message["opaque"] = json.loads(well_formed(json.dumps(self._opaque, ensure_ascii=False)))
        return {"message": message, "usage": self._usage, "truncated": truncated}


def _usage_in(counts: dict[str, Any]) -> Usage | None:
    details = counts.get("prompt_tokens_details") or {}
    usage = usage_of(
        counts.get("prompt_tokens"),
        counts.get("completion_tokens"),
        details.get("cached_tokens"),
        details.get("cache_write_tokens"),
    )
    if usage and (total := count(counts.get("total_tokens"))):
        # Gemini bills its thinking as output, but shows it only in the total.
        usage["output_tokens"] = max(usage["output_tokens"], total - usage["input_tokens"])
    return usage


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
