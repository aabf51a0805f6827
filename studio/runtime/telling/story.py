"""Tells one step in plain words: how it ended and why, what arrived, and then all that it did, in order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from studio.extensions.knowledge.citations import label as source_of
from studio.project.format import Project, Team
from studio.runtime import amounts
from studio.runtime.amounts import duration
from studio.runtime.bench.exchanges import ANSWER
from studio.runtime.bench.holding import PASSED_OVER
from studio.runtime.stored_shapes import MISSHAPEN, as_question
from studio.runtime.telling.calls import (
    DELAYS,
    NOTICEABLE,
    Call,
    calls_of,
    error_of,
    is_held_back,
    model_called,
    question_in,
    sentence,
    time_lost,
)
from studio.runtime.telling.parts import Bundle, Chapter, Part, Tone
from studio.runtime.telling.talk import Talk
from studio.runtime.trace import Decision, EffectDetail, Question, StepDetail, StepView
from studio.values import Json

_OPEN_CHAPTERS = 6
"""With more than these, only the first and last model calls and the failures stand open."""
_OPEN_LINES = 20
_REASONS = {"routing": "Choice", "review": "Verdict", "blocked": "Blocked"}
_REASON_ICON = "router"
_TOLD_BY_THE_CALL = ("delegation", "completion", "synthesis")
_CHANGES = {"set": "Sets", "append": "Appends to", "add": "Adds to"}
_WITHOUT_RESULT = {
    "skipped": "It was skipped, because nothing reached it or the team that it ran gave no answer.",
    "cancelled": "It was stopped before it had finished.",
    "paused": "It is paused before its work.",
}
_HELD_BACK = "This was not carried out, because tests and drills change nothing."
_HTTP = {"method": "method", "url": "address", "headers": "headers", "body": "body"}


def story_of(
    step: StepView, detail: StepDetail | None, project: Project, decisions: Sequence[Decision] = ()
) -> list[Chapter]:
    """`project` is the run's own copy, and `decisions` are those made for this step."""
    ending = _ending(step, detail)
    if detail is None:
        return ending
    try:
        told = list(_Teller(step, detail, project).chapters())
    except MISSHAPEN:
        told = [Chapter("stored", "Its work, as it is stored", "warning", [Part("", detail["effects"])])]
    told += [
        Chapter(one["id"], "Outcome unknown", "warning", [*asked(one["question"]), *decided(one["answer"])])
        for one in decisions
        if as_question(one["question"])["kind"] == "outcome_unknown"
    ]
    reasons = [one for one in told if one.icon == _REASON_ICON]
    first = reasons if len(reasons) == 1 else []
    told = [one for one in told if not first or one is not first[0]]
    if len(told) > _OPEN_CHAPTERS:
        talks = [one.key for one in told if one.icon == "model"]
        kept = {*talks[:1], *talks[-1:], *(one.key for one in told if one.tone == "danger")}
        told = [one if one.key in kept else replace(one, folded=True) for one in told]
    arrived = Chapter("arrived", "What arrived", "input", [Part("", detail["input"])])
    return [*ending, *first, arrived, *told]


def _ending(step: StepView, detail: StepDetail | None) -> list[Chapter]:
    warnings = [Part("Warning", text, "warning") for text in detail["warnings"]] if detail else []
    if detail and (error := detail["error"]):
        return [
            Chapter("end", "Error", "error", [Part("", error["message"], "danger"), *warnings], "", "danger")
        ]
    if detail and (gave := detail["gave"]):
        ports = [port for port in (gave["port"], *gave.get("also", ())) if port != "out"]
        facts = ["pinned, so the node did not run"] * step["pinned"]
        facts += [f"goes on by {', '.join(ports)}"] * bool(ports)
        details = [Part("Details", gave["details"], folded=True)] if gave.get("details") else []
        return [
            Chapter(
                "end", "Result", "output", [Part("", gave["value"]), *details, *warnings], " · ".join(facts)
            )
        ]
    if why := _WITHOUT_RESULT.get(step["state"]):
        return [Chapter("end", "No result", "output", [Part("", why, "quiet"), *warnings])]
    so_far = [Part("Thinking", step["thought"], "quiet"), Part("", step["text"]), *warnings]
    parts = [part for part in so_far if part.value]
    return [Chapter("end", "So far", "output", parts)] if parts else []


def asked(question: Question) -> list[Part]:
    parts = [Part("Question", question["prompt"]), Part("Shown", question["value"])]
    return [part for part in parts if part.value not in (None, "")]


def decided(answer: Json, question: Question | None = None) -> list[Part]:
    if not isinstance(answer, dict):
        return [Part("Answer", answer)]
    has_fields = bool(question and question.get("fields"))
    words = ("Declined", "Answered") if has_fields else ("Rejected", "Approved")
    is_yes = answer.get("approved") is True
    verdict = "Edited and approved" if is_yes and "value" in answer and not has_fields else words[is_yes]
    verdict += ", by default, because the time to answer ran out" * bool(answer.get("timed_out"))
    parts = [Part("Decision", verdict, "good" if is_yes else "warning")]
    if "value" in answer:
        parts.append(Part("Answer" if has_fields else "As edited", answer["value"]))
    return parts + ([Part("Reason", answer["reason"])] if answer.get("reason") else [])


class _Teller:
    def __init__(self, step: StepView, detail: StepDetail, project: Project) -> None:
        self._step, self._detail, self._project = step, detail, project
        self._team = project.teams.get(step["team"], Team())
        self._talk = Talk()

    def chapters(self) -> Iterator[Chapter]:
        calls = {call.position: call for call in calls_of(self._step, self._detail, self._project)}
        for at, one in enumerate(self._detail["effects"]):
            effect, key = one["effect"], str(at)
            if call := calls.get(at):
                parts = [*self._trouble(one), *self._work(one)]
                tone: Tone = "danger" if call.state == "failed" else "plain"
                yield Chapter(key, call.title, call.icon, parts, _facts(call, one), tone)
            elif effect["type"] in ("call", "call_member"):
                yield self._called(at, one)
            elif effect["type"] == "remember":
                title = f"{_CHANGES[effect['how']]} '{effect['name']}'"
                yield Chapter(key, title, "set_state", [Part("", effect["value"]), *self._trouble(one)])
            elif effect["type"] == "recall":
                yield Chapter(key, f"Reads '{effect['name']}'", "read_state", [Part("", _value(one))])
            elif effect["type"] == "defer" and one is self._detail["effects"][-1]:
                text = "It does this only once its team has reached its Output, which has not happened."
                yield Chapter(key, sentence(effect["label"]), "wait", [Part("", text, "quiet")], "not done")
            elif effect["type"] == "note" and effect["event"] not in _TOLD_BY_THE_CALL:
                yield self._noted(key, effect)

    def _trouble(self, one: EffectDetail) -> Iterator[Part]:
        if (error := error_of(one)) is not None:
            yield Part("Error", error, "danger")
        for number, setback in enumerate(one["setbacks"], 1):
            then = (
                setback["fallback"] and f", so {model_called(self._project, setback['fallback'])} took over"
            )
            yield Part(f"Attempt {number} failed{then or ''}", setback["error"]["message"], "warning")
        if warning := one["receipt"].get("warning"):
            yield Part("Warning", warning, "warning")

    def _work(self, one: EffectDetail) -> Iterator[Part | Bundle]:
        effect, value = one["effect"], _value(one)
        request, has_result = effect.get("request"), bool(one["outcome"]) and error_of(one) is None
        if question := question_in(effect):
            yield from asked(question)
            yield from decided(value, question) if has_result else ()
            return
        if has_result and is_held_back(effect):
            yield Part("", _HELD_BACK, "warning")
            has_result = value != PASSED_OVER
        result = "Stand-in result" if is_held_back(effect) else "Result"
        match effect.get("handler"):
            case None:
                return
            case "model":
                yield from self._talk.prompt(request["chat"])
                yield from self._talk.reply(value) if has_result else ()
                return
            case "tool":
                yield Part("Arguments", request["arguments"])
                value = value.get("text", value.get("question")) if isinstance(value, dict) else value
            case "http":
                sent = request | {"headers": dict(request["headers"])}
                yield Part("Request", {words: sent[name] for name, words in _HTTP.items() if sent[name]})
            case "python":
                yield Part("Code", request["code"], folded=True)
                yield Part("Input", request["input"])
                value = value if has_result else None
                yield from [Part("Printed", value["printed"], "quiet")] if value and value["printed"] else ()
                value = value and value["value"]
            case "function":
                yield Part("Input", request["given"][0])
            case "keep_file":
                pass
            case "seen":
                yield from _new_items(request, value) if has_result and request["do"] == "take" else ()
                return
            case handler:
                request = request.get("request") if handler in ("extension", "action") else request
                yield from [Part("Request", request, folded=not isinstance(request, str))] if request else ()
                if has_result and value is not None:
                    yield Part(result, value, folded=not isinstance(value, str))
                return
        yield from [Part(result, value)] if has_result else ()

    def _called(self, at: int, one: EffectDetail) -> Chapter:
        effect, outcome = one["effect"], one["outcome"] or {}
        node = self._team.nodes.get(self._step["node"])
        if effect["type"] == "call_member":
            title, icon = f"Turns to {self._team.title_of(effect['node'])}", "agent"
        else:
            title = f"Item {at + 1:,}" if node and node.kind == "map" else f"Runs the team '{effect['team']}'"
            icon = "team"
        parts = [*self._trouble(one), Part("Given", effect["input"])]
        if outcome.get("type") in ("value", "skipped"):
            parts.append(Part("Result", outcome["value"]) if "value" in outcome else Part("", outcome["why"]))
        began = one["attempts"][0] if one["attempts"] else one["requested"]
        facts = duration(one["ended"] - began) if one["ended"] else "not finished"
        tone: Tone = "danger" if outcome.get("type") == "failed" else "plain"
        return Chapter(str(at), title, icon, parts, facts, tone, leads_to=f"{self._step['step']}#{at}/")

    def _noted(self, key: str, note: Json) -> Chapter:
        event, text, data = note["event"], sentence(note["text"]), note["data"]
        if note["warning"]:
            return Chapter(key, "Warning", "warning", [Part("", note["text"], "warning")], tone="warning")
        # Other packages' kinds may use the same events for other data.
        match event, data:
            case _, dict() if event in _REASONS:
                return Chapter(key, _REASONS[event], _REASON_ICON, list(self._reasons(text, data)))
            case "retrieval" | "citations", [{"number": _, "name": _, "place": _, "text": _}, *_]:
                passages = [Part(source_of(one), one["text"], folded=event == "citations") for one in data]
                title = "Passages" if event == "retrieval" else "Sources"
                return Chapter(key, title, "knowledge", passages, text)
            case "message", {"sender": str(sender), "text": said}:
                to = self._team.title_of(data["to"]) if data.get("to") else "everybody"
                more = [Part("Further fields", data["metadata"])] if data.get("metadata") else []
                return Chapter(key, f"{self._team.title_of(sender)} to {to}", "a2a", [Part("", said), *more])
            case "file", str(path):
                return Chapter(key, "Made a file", "file", [Part("", path)])
        return Chapter(
            key, "Note", "list", [Part("", text), *[Part("Details", data, folded=True)] * bool(data)]
        )

    def _reasons(self, text: str, data: Json) -> Iterator[Part]:
        why = data.get("reasoning") or data.get("feedback") or ""
        yield Part("", text.removesuffix(f": {why}"))
        if why:
            yield Part("Reasoning" if "reasoning" in data else "Feedback", why)
        for one in data.get("delegations", ()):
            yield Part(f"Task for {self._team.title_of(one['member'])}", one["task"])


def _new_items(request: Json, value: Json) -> Iterator[Part]:
    new = set(value["new"])
    for title, is_new in (("New", True), ("Left out", False)):
        entries = [one for at, one in enumerate(request["items"]) if (at in new) == is_new]
        if entries:
            lines = "\n".join(one["caption"] or one["key"] for one in entries)
            yield Part(f"{title} ({len(entries):,})", lines, folded=not is_new or len(entries) > _OPEN_LINES)
    if value["held_by"]:
        yield Part("Other runs that have items in hand", "\n".join(value["held_by"]), "quiet")


def _value(one: EffectDetail) -> Json:
    return (one["outcome"] or {}).get("value")


def _facts(call: Call, one: EffectDetail) -> str:
    facts = [call.model] * bool(call.model)
    if call.reused:
        return " · ".join([*facts, "reused from the earlier run"])
    if call.ended is None or call.state == "cancelled":
        return " · ".join([*facts, {"waiting": "waiting", "running": "at work"}.get(call.state, "stopped")])
    if call.state == "done" and is_held_back(one["effect"]):
        return "held back"
    if one["effect"].get("handler") == ANSWER:
        return "answered by the test case" * (call.state == "done")
    facts.append(duration(call.ended - call.started))
    if (queued := time_lost(call.delays, "queued", call.ended)) >= NOTICEABLE:
        facts.append(f"{duration(queued)} {DELAYS['queued']}")
    if usage := one["receipt"].get("usage"):
        facts.append(f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out")
    return " · ".join(facts + [amounts.cost(call.cost)] * (call.cost != 0))
