"""Assembles the events of a message into one reply."""

import json
from typing import Any

from studio.providers.chat import OnFragment, Part, Reply
from studio.providers.wire.pieces import Speech, count, give_ids, storable, tool_call, usage_of

_CUT_SHORT = ("max_tokens", "model_context_window_exceeded", "pause_turn")


class _Block:
    def __init__(self, start: dict[str, Any], on_fragment: OnFragment) -> None:
        self.type: str = start["type"]
        self._start = storable(start)
        self._speech = Speech(on_fragment)
        self._arguments: list[str] = []
        self._signature = ""
        self.add(start)

    def add(self, delta: dict[str, Any]) -> None:
        self._speech.say("text", delta.get("text") or "")
        self._speech.say("thought", delta.get("thinking") or "")
        self._arguments.append(str(delta.get("partial_json") or ""))
        self._signature += delta.get("signature") or ""

    def parts(self, *, beside_calls: bool, cut: bool) -> list[Part]:
        start = self._start
        if self.type == "thinking":
            text = self._speech.said("thought")
            block = start | {"thinking": text, "signature": storable(self._signature)}
            return [{"type": "thought", "text": text.strip(), "opaque": block}]
        if self.type == "redacted_thinking":
            return [{"type": "thought", "text": "", "opaque": start}]
        if self.type == "tool_use":
            written = "".join(self._arguments) or (json.dumps(start["input"]) if start.get("input") else "")
            return [tool_call(str(start.get("id") or ""), str(start.get("name") or ""), written, cut=cut)]
        return self._speech.parts(beside_calls=beside_calls)


class Assembler:
    may_end = False

    def __init__(self, on_fragment: OnFragment, turn: int) -> None:
        self.stop_reason: str | None = None
        self.explanation = ""
        self._on_fragment = on_fragment
        self._turn = turn
        self._blocks: list[_Block] = []
        self._open: dict[int, _Block] = {}
        self._counts: dict[str, int] = {}

    @property
    def ended(self) -> bool:
        return self.stop_reason is not None

    def add(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "message_start":
                self._count(event["message"])
            case "content_block_start":
                self._begin(event["index"], event["content_block"])
            case "content_block_delta":
                self._open[event["index"]].add(event["delta"])
            case "message_delta":
                self._count(event)
                self._stop(event["delta"])
            case "message":  # The server did not stream.
                for index, block in enumerate(event["content"]):
                    self._begin(index, block)
                self._count(event)
                self._stop(event)

    def _begin(self, index: int, start: dict[str, Any]) -> None:
        self._open[index] = _Block(start, self._on_fragment)
        self._blocks.append(self._open[index])

    def _count(self, holder: dict[str, Any]) -> None:
        """The counts are running totals, and a later event may leave some out."""
        counts = (holder.get("usage") or {}).items()
        self._counts |= {name: value for name, value in counts if count(value) is not None}

    def _stop(self, delta: dict[str, Any]) -> None:
        self.stop_reason = delta.get("stop_reason") or self.stop_reason
        self.explanation = str((delta.get("stop_details") or {}).get("explanation") or self.explanation)

    def reply(self) -> Reply:
        truncated = self.stop_reason in _CUT_SHORT
        beside_calls = any(block.type == "tool_use" for block in self._blocks)
        parts = [
            part
            for block in self._blocks
            for part in block.parts(beside_calls=beside_calls, cut=truncated and block is self._blocks[-1])
        ]
        give_ids(parts, self._turn)
        fresh = self._counts.get("input_tokens")
        from_cache = self._counts.get("cache_read_input_tokens", 0)
        into_cache = self._counts.get("cache_creation_input_tokens", 0)
        read = None if fresh is None else fresh + from_cache + into_cache
        return {
            "message": {"role": "assistant", "parts": parts},
            "usage": usage_of(read, self._counts.get("output_tokens"), from_cache, into_cache),
            "truncated": truncated,
        }
