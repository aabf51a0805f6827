"""Assembles the events of a response into one reply."""

import json
from dataclasses import dataclass, field
from typing import Any

from studio.providers.chat import Channel, OnFragment, Part, Reply, Usage
from studio.providers.wire import failures
from studio.providers.wire.endpoint import Endpoint
from studio.providers.wire.pieces import Speech, give_ids, storable, tool_call, usage_of

_ENDS = ("response.completed", "response.incomplete", "response.failed")
_DELTAS: dict[str, tuple[str, Channel]] = {
    "response.output_text.delta": ("message", "text"),
    "response.reasoning_text.delta": ("reasoning", "thought"),
    "response.reasoning_summary_text.delta": ("reasoning", "thought"),
}


@dataclass
class _Item:
    speech: Speech
    index: int | None
    whole: dict[str, Any]
    is_done: bool = False
    arguments: list[str] = field(default_factory=list)

    def finish(self, whole: dict[str, Any]) -> None:
        """The finished item is what counts, since a server may stream only some of it, or none."""
        self.whole, self.is_done = storable(whole), True
        channel: Channel = "thought" if whole["type"] == "reasoning" else "text"
        pieces = [*(whole.get("summary") or ()), *(whole.get("content") or ())]
        text = ("\n\n" if channel == "thought" else "").join(piece.get("text") or "" for piece in pieces)
        if text.startswith(streamed := self.speech.said(channel)):
            self.speech.say(channel, text[len(streamed) :])

    def refusal(self) -> str | None:
        pieces = self.whole.get("content") or ()
        return next((str(one.get("refusal")) for one in pieces if one.get("type") == "refusal"), None)

    def parts(self, *, beside_calls: bool, cut: bool) -> list[Part]:
        item = self.whole
        own = {key: item[key] for key in ("id", "phase") if item.get(key)}
        if item["type"] == "reasoning":
            return [{"type": "thought", "text": self.speech.said("thought").strip(), "opaque": item}]
        if item["type"] == "function_call":
            written = item.get("arguments") or "".join(self.arguments)
            written = written if isinstance(written, str) else json.dumps(written)
            parts: list[Part] = [
                tool_call(str(item.get("call_id") or ""), str(item.get("name") or ""), written, cut=cut)
            ]
        else:
            parts = self.speech.parts(beside_calls=beside_calls)
        for part in parts:
            if own and (part["type"] == "text" or part["type"] == "tool_call"):
                part["opaque"] = own
        return parts


class Assembler:
    may_end = False

    def __init__(self, endpoint: Endpoint, on_fragment: OnFragment, turn: int) -> None:
        self.ended = False
        self._endpoint = endpoint
        self._on_fragment = on_fragment
        self._turn = turn
        self._items: list[_Item] = []
        self._usage: Usage | None = None
        self._truncated = False

    def add(self, event: dict[str, Any]) -> None:
        kind, index = event.get("type"), event.get("output_index")
        if kind in _DELTAS:
            item_type, channel = _DELTAS[kind]
            self._item(index, item_type, event.get("item_id")).speech.say(channel, event["delta"])
        elif kind == "response.reasoning_summary_part.added" and event.get("summary_index"):
            self._item(index, "reasoning", event.get("item_id")).speech.say("thought", "\n\n")
        elif kind == "response.function_call_arguments.delta":
            self._item(index, "function_call", event.get("item_id")).arguments.append(str(event["delta"]))
        elif kind == "response.output_item.added":
            self._items.append(_Item(Speech(self._on_fragment), index, storable(_typed(event["item"]))))
        elif kind == "response.output_item.done":
            self._finish(index, event["item"])
        elif kind in _ENDS:
            self._end(event["response"], kind.removeprefix("response."))
        elif event.get("object") == "response":
            self._end(event, event.get("status") or "completed")

    def _item(self, index: int | None, item_type: str, item_id: str | None) -> _Item:
        """llama.cpp numbers no items, and some gateways give an item a new id in every event."""
        unfinished = [one for one in self._items if not one.is_done and one.whole["type"] == item_type]
        named = [
            one
            for one in unfinished
            if item_id and item_id in (one.whole.get("id"), one.whole.get("call_id"))
        ]
        if found := named or [one for one in unfinished if index is None or one.index == index]:
            return found[0]
        self._items.append(_Item(Speech(self._on_fragment), index, {"type": item_type}))
        return self._items[-1]

    def _finish(self, index: int | None, whole: dict[str, Any]) -> None:
        self._item(index, _typed(whole)["type"], whole.get("id") or whole.get("call_id")).finish(whole)

    def _end(self, response: dict[str, Any], status: str) -> None:
        if status not in ("completed", "incomplete"):
            raise failures.of_error_event(self._endpoint, response.get("error") or {})
        if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
            raise failures.filtered(self._endpoint)
        finished = sum(item.is_done for item in self._items)
        for index, whole in list(enumerate(response.get("output") or ()))[finished:]:
            self._finish(index, whole)
        for item in self._items:
            if (refusal := item.refusal()) is not None:
                raise failures.declined(self._endpoint, refusal)
        counts = response.get("usage") or {}
        details = counts.get("input_tokens_details") or {}
        self._usage = usage_of(
            counts.get("input_tokens"),
            counts.get("output_tokens"),
            details.get("cached_tokens"),
            details.get("cache_write_tokens"),
        )
        self._truncated = "incomplete" in (status, response.get("status"))
        self.ended = True

    def reply(self, max_tokens: int | None) -> Reply:
        # llama.cpp calls a response completed even if the limit cut it.
        if max_tokens and self._usage and self._usage["output_tokens"] >= max_tokens:
            self._truncated = True
        beside_calls = any(item.whole["type"] == "function_call" for item in self._items)
        has_final = any(item.whole.get("phase") == "final_answer" for item in self._items)
        parts: list[Part] = []
        for item in self._items:
            new = item.parts(beside_calls=beside_calls, cut=self._truncated and item is self._items[-1])
            if has_final and not beside_calls and item.whole.get("phase") == "commentary":
                # "Let me see…" is no part of the answer that later steps get.
                new = [{"type": "thought", "text": one["text"]} for one in new if one["type"] == "text"]
            parts += new
        give_ids(parts, self._turn)
        return {
            "message": {"role": "assistant", "parts": parts},
            "usage": self._usage,
            "truncated": self._truncated,
        }


def _typed(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "message", **item}
