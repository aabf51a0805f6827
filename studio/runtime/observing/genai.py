"""Describes a run, a step and its calls in OpenTelemetry's conventions for generative AI."""

import json
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from studio.project.format import Project
from studio.project.presets import address_of
from studio.providers.chat import Message
from studio.runtime.trace import EffectDetail, StepView, Summary
from studio.values import Json, as_text

LONGEST_TEXT = 16_000
_AGENTS = ("agent", "supervisor", "loop_agent", "group", "reviewer", "remote_agent", "a2a_agent")
_PROVIDERS = {"gemini": "gcp.gemini", "azure": "azure.ai.openai"}


class Span(NamedTuple):
    name: str
    started: int
    ended: int
    attributes: dict[str, Json]
    """Those that are None are left out. `error.type` makes it a failure."""
    is_client: bool = False


def of_run(run_id: str, summary: Summary) -> Span:
    about = summary["about"]
    attributes = {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": about["name"],
        "studio.run.id": run_id,
        "studio.run.follows": about.get("follows"),
        "studio.run.parent": about.get("parent"),
        "studio.request.id": about.get("request_id"),
        "studio.team": summary["team"],
        "studio.status": summary["status"],
        "error.type": summary["error"] and summary["error"]["code"],
    }
    return Span(f"invoke_workflow {about['name']}", summary["started"], summary["updated"], attributes)


def of_step(step: StepView, kind: str, error: str | None) -> Span:
    """It has no count of tokens: its calls have them, and a sum over all spans must not count them twice."""
    attributes: dict[str, Json] = {
        "studio.step": step["step"],
        "studio.team": step["team"],
        "studio.node": step["node"],
        "studio.kind": kind,
        "studio.status": step["state"],
        "error.type": error,
    }
    if is_agent := kind in _AGENTS:
        attributes |= {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": step["title"],
            "gen_ai.agent.id": f"{step['team']}/{step['node']}",
        }
    name = f"{'invoke_agent' if is_agent else kind} {step['title']}"
    return Span(name, step["started"], step["ended"] or step["started"], attributes)


def of_effect(effect: EffectDetail, project: Project, step_ended: int, *, content: bool) -> Span | None:
    """None for what is neither a model nor a tool, or was never called."""
    handler, outcome = effect["effect"].get("handler"), effect["outcome"] or {}
    if handler not in ("model", "tool") or not effect["attempts"]:
        return None
    request, value = effect["effect"]["request"], outcome.get("value")
    attributes: dict[str, Json] = {
        "studio.attempts": len(effect["attempts"]),
        "error.type": outcome.get("error", {}).get("code"),
    }
    if handler == "model":
        fallback = next((one["fallback"] for one in effect["setbacks"] if one["fallback"]), None)
        attributes |= _of_model(project, fallback or request["model"], request["chat"], value)
        attributes["studio.cost"] = effect["receipt"].get("cost")
        attributes |= _talk(request["chat"], value) if content else {}
        name = f"chat {attributes['gen_ai.request.model']}"
    else:
        attributes |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": request["tool"]}
        if isinstance(value, dict) and "error" in value:
            attributes["error.type"] = "tool_error"
        if content:
            attributes["gen_ai.tool.call.arguments"] = _cut(request["arguments"])
            attributes["gen_ai.tool.call.result"] = None if value is None else _cut(value)
        name = f"execute_tool {request['tool']}"
    return Span(name, effect["attempts"][0], effect["ended"] or step_ended, attributes, handler == "model")


def _of_model(project: Project, name: str, chat: Json, reply: Json) -> dict[str, Json]:
    model = project.models[name]
    usage = (reply and reply["usage"]) or {}
    address = urlsplit(address_of(model))
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDERS.get(model.provider, model.provider),
        "gen_ai.request.model": model.model or model.provider,
        "gen_ai.request.max_tokens": chat.get("max_tokens"),
        "gen_ai.request.temperature": chat.get("temperature"),
        "gen_ai.output.type": "json" if "schema" in chat else None,
        "gen_ai.response.finish_reasons": reply and [_finish_reason(reply)],
        "gen_ai.usage.input_tokens": usage.get("input_tokens"),
        "gen_ai.usage.output_tokens": usage.get("output_tokens"),
        "gen_ai.usage.cache_read.input_tokens": usage.get("cache_read_tokens"),
        "gen_ai.usage.cache_creation.input_tokens": usage.get("cache_write_tokens"),
        "server.address": address.hostname,
        "server.port": address.port or {"http": 80, "https": 443}.get(address.scheme),
    }


def _finish_reason(reply: Json) -> str:
    calls = any(part["type"] == "tool_call" for part in reply["message"]["parts"])
    return "length" if reply["truncated"] else "tool_call" if calls else "stop"


def _talk(chat: Json, reply: Json) -> dict[str, Json]:
    def plain(message: Message) -> dict[str, Json]:
        return {"role": message["role"], "parts": list(_parts(message))}

    answers = reply and [plain(reply["message"]) | {"finish_reason": _finish_reason(reply)}]
    return {
        "gen_ai.input.messages": json.dumps(list(map(plain, chat["messages"])), ensure_ascii=False),
        "gen_ai.output.messages": answers and json.dumps(answers, ensure_ascii=False),
    }


def _parts(message: Message) -> Iterator[Json]:
    """Without pictures, and without what is only for the provider."""
    for part in message["parts"]:
        if part["type"] == "tool_call":
            yield {
                "type": "tool_call",
                "id": part["id"],
                "name": part["name"],
                "arguments": part["arguments"],
            }
        elif part["type"] == "tool_result":
            yield {"type": "tool_call_response", "id": part["id"], "response": _cut(part["text"])}
        elif part["type"] != "image":
            yield {
                "type": "reasoning" if part["type"] == "thought" else "text",
                "content": _cut(part["text"]),
            }


def _cut(value: Json) -> str:
    text = as_text(value)
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…"
