"""A run in the protocol's shapes: a task, its status, its messages and its artifact."""

import json
import os
from datetime import UTC, datetime

from studio import _core
from studio.runtime.events import Event
from studio.runtime.home import Home
from studio.runtime.playback import catch_up
from studio.runtime.trace import Decision
from studio.serve.a2a.notes import Notes
from studio.serve.a2a.replies import how_to_reply
from studio.serve.refusals import was_left
from studio.serve.service import Result
from studio.serve.wording import answer_in_words, line_in_words, request_in_words
from studio.values import Json

WORKING = "TASK_STATE_WORKING"
_STATES = {
    "waiting": "TASK_STATE_INPUT_REQUIRED",
    "completed": "TASK_STATE_COMPLETED",
    "failed": "TASK_STATE_FAILED",
    "cancelled": "TASK_STATE_CANCELED",
}


def state_of(status: str) -> str:
    """A run that is paused or interrupted can still go on."""
    return _STATES.get(status, WORKING)


def status_in(result: Result) -> str:
    return "interrupted" if was_left(result) else str(result["status"])


class Shown:
    """One run as it stood when `result` was taken. Making it blocks, and so does `task`."""

    def __init__(self, home: Home, notes: Notes, result: Result) -> None:
        self.result, self.id, self.status = result, result["run_id"], status_in(result)
        self.notes = notes.of_task(self.id)
        self._folder = home.runs / self.id
        self._trace = _core.Trace(self._folder)
        summary = catch_up(self._trace, self._folder)
        self._updated, self.lines = summary["updated"], summary["log_lines"]
        self.requests: list[Json] = result["waiting"] if self.status == "waiting" else []

    def task(self, history: int | None, *, artifacts: bool = True, objection: str = "") -> Json:
        task = {"id": self.id, "contextId": self.notes.context, **self._standing(objection)}
        if artifacts and (artifact := self._artifact()):
            task["artifacts"] = [artifact]
        if history != 0:
            task["history"] = self._history()[-(history or 0) :]
        return task

    def opening(self, history: int | None) -> Json:
        """For a stream that goes on to tell all that has happened since the message came."""
        task = self.task(history, artifacts=False)
        del task["metadata"]
        return {"task": task | {"status": {"state": WORKING}}}

    def progress(self, line: Event) -> Json:
        said = self._message(f"{self.id}-line-{line['id']}", "AGENT", line_in_words(line))
        status = {"state": WORKING, "message": said, "timestamp": _moment(line["at"])}
        return self._event("statusUpdate", status=status)

    def closing(self, objection: str) -> list[Json]:
        artifact = self._artifact()
        given = [self._event("artifactUpdate", artifact=artifact, lastChunk=True)] if artifact else []
        return [*given, self._event("statusUpdate", **self._standing(objection))]

    def _event(self, kind: str, **content: Json) -> Json:
        return {kind: {"taskId": self.id, "contextId": self.notes.context, **content}}

    def _standing(self, objection: str = "") -> Json:
        status: Json = {"state": state_of(self.status), "timestamp": _moment(self._updated)}
        if self.requests:
            first = self.requests[0]
            words = "\n\n".join(filter(None, (objection, request_in_words(first), how_to_reply(first))))
            # A client tells by the id that it is being asked anew.
            again = f"-{os.urandom(4).hex()}" * bool(objection)
            status["message"] = self._message(f"{self.id}-{first['id']}{again}", "AGENT", words)
        elif words := self._remark():
            status["message"] = self._message(f"{self.id}-{self.status}", "AGENT", words)
        rest = {key: value for key, value in self.result.items() if key not in ("run_id", "output")}
        return {"status": status, "metadata": rest}

    def _remark(self) -> str:
        if self.result["error"]:
            return str(self.result["error"]["message"])
        if self.status == "completed" and self.result["output"] is None:
            return answer_in_words(self.result)
        return "A person has paused the run." * (self.status == "paused")

    def _artifact(self) -> Json:
        if self.status != "completed" or (output := self.result["output"]) is None:
            return None
        return {"artifactId": "answer", "name": "answer", "parts": [_part(output)]}

    def _history(self) -> list[Json]:
        """From the journal, so it has the input as the team got it, and decisions from wherever they came."""
        # A run on Temporal has no input here until a worker has begun it.
        given = json.loads(self._trace.input())
        messages = [] if given is None else [self._message(self.notes.message, "USER", given)]
        replies = {ask_id: message for message, ask_id in self.notes.replies.items()}
        for one in self._decisions():
            name, asked = f"{self.id}-{one['id']}", {"title": one["title"], **one["question"]}
            messages.append(self._message(name, "AGENT", request_in_words(asked)))
            messages.append(self._message(replies.get(one["id"], f"{name}-reply"), "USER", _reply(one)))
        return messages

    def _decisions(self) -> list[Decision]:
        details = _core.Details(self._folder)
        try:
            details.refresh()
        except _core.JournalError:
            return []
        found: list[Decision] = json.loads(details.decisions())
        return found

    def _message(self, name: str, role: str, content: Json) -> Json:
        place = {"contextId": self.notes.context, "taskId": self.id}
        return {"messageId": name, **place, "role": f"ROLE_{role}", "parts": [_part(content)]}


def _reply(decision: Decision) -> Json:
    """As a client might have written it."""
    answer, is_question = decision["answer"], "fields" in decision["question"]
    if not answer.get("approved"):
        return ": ".join(filter(None, ("reject", answer.get("reason"))))
    if "value" not in answer:
        return "approve"
    return answer["value"] if is_question else answer


def _part(value: Json) -> Json:
    return {"text": value or ""} if isinstance(value, str | None) else {"data": value}


def _moment(millis: int) -> str:
    moment = datetime.fromtimestamp(millis / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
