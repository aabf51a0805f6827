"""How a run stands, and the ways to take it further."""

import copy
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from studio.api.courses import Course, acarry_out, carry_out
from studio.api.events import Failure, Journal, Log, Step, Text, step_of
from studio.api.requests import Decision, Request, request_of
from studio.errors import StudioError
from studio.providers.chat import Usage
from studio.runtime.trace import Citation
from studio.values import Json

if TYPE_CHECKING:
    from studio.api.escort import Escort


@dataclass(frozen=True)
class Result:
    """A run at one moment, with the fields of the terminal's `--json`.

    Each method that takes the run further waits until it has ended or stands still, and returns a new result.
    """

    run_id: str
    status: Literal["completed", "failed", "waiting", "cancelled", "paused", "running"]
    output: Any
    error: Failure | None
    waiting: list[Request]
    """Oldest first."""
    note: str | None = field(repr=False)
    """Why a completed run has no output."""
    warnings: list[str] = field(repr=False)
    usage: Usage | None = field(repr=False)
    cost: float | None = field(repr=False)
    """In US dollars. None if any call's is unknown."""
    rehearsal: bool = field(repr=False)
    files: list[Path] = field(repr=False)
    """Those that its tools made."""
    citations: list[Citation] = field(repr=False)
    _json: dict[str, Json] = field(repr=False, compare=False)
    _input: bytes = field(repr=False, compare=False)
    _steps: bytes = field(repr=False, compare=False)
    _journal: Journal = field(repr=False, compare=False)
    _escort: "Escort" = field(repr=False, compare=False)

    @cached_property
    def input(self) -> Any:
        """What the team was given, with its documents read."""
        return json.loads(self._input)

    @cached_property
    def steps(self) -> list[Step]:
        """In the order in which they started or were skipped, those of nested teams included."""
        return [step_of(view, self._journal) for view in json.loads(self._steps)]

    def to_dict(self) -> dict[str, Any]:
        """The object that `studio run --json` prints."""
        return copy.deepcopy(self._json)

    def raise_for_status(self) -> Self:
        """Returns this result if the run has completed, and otherwise raises `StudioError`."""
        if self.error:
            message = f"Run {self.run_id} failed. {self.error.message}"
            raise StudioError(self.error.code, message) from self.error.exception
        if self.status != "completed":
            where = f" at {self.waiting[0].title}" if self.waiting else ""
            raise StudioError(self.status, f"Run {self.run_id} has no output: it is {self.status}{where}.")
        return self

    def approve(self, value: object = None, *, id: str | None = None) -> "Result":
        """Approves the first of `waiting`, or the one with this id. A `value` takes the place of its own."""
        return carry_out(self._decided(Decision(value=value), id))

    async def aapprove(self, value: object = None, *, id: str | None = None) -> "Result":
        """`approve`, for async code."""
        return await acarry_out(self._decided(Decision(value=value), id))

    def reject(self, reason: str = "", *, id: str | None = None) -> "Result":
        """Rejects an approval, or declines a question."""
        return carry_out(self._decided(Decision(False, reason=reason), id))

    async def areject(self, reason: str = "", *, id: str | None = None) -> "Result":
        """`reject`, for async code."""
        return await acarry_out(self._decided(Decision(False, reason=reason), id))

    def answer(self, value: object, *, id: str | None = None) -> "Result":
        """Answers a question with text, a choice, or a record of its fields."""
        return carry_out(self._decided(Decision(value=value), id, is_answer=True))

    async def aanswer(self, value: object, *, id: str | None = None) -> "Result":
        """`answer`, for async code."""
        return await acarry_out(self._decided(Decision(value=value), id, is_answer=True))

    def resume(self) -> "Result":
        """Continues a run that was interrupted or paused, or waits for one that is at work elsewhere."""
        return carry_out(self._escort.resume(self.run_id))

    async def aresume(self) -> "Result":
        """`resume`, for async code."""
        return await acarry_out(self._escort.resume(self.run_id))

    def retry(self) -> "Result":
        """Starts a new run that reuses all that this one did, up to its failure."""
        return carry_out(self._escort.retry(self.run_id))

    async def aretry(self) -> "Result":
        """`retry`, for async code."""
        return await acarry_out(self._escort.retry(self.run_id))

    def cancel(self) -> "Result":
        """Ends the run, whichever process is at work on it. One that has ended stays as it is."""
        return carry_out(self._escort.cancel(self.run_id))

    async def acancel(self) -> "Result":
        """`cancel`, for async code."""
        return await acarry_out(self._escort.cancel(self.run_id))

    def _decided(self, decision: Decision, ask_id: str | None, is_answer: bool = False) -> Course["Result"]:
        # Only what this result shows, so that a second call cannot approve a request that nobody has seen.
        request = next((one for one in self.waiting if ask_id in (None, one.id)), None)
        if request is None:
            what = "no waiting request" + (f" '{ask_id}'" if ask_id else "")
            state = f"Waiting: {', '.join(one.id for one in self.waiting)}" if self.waiting else ""
            raise StudioError(
                "nothing_waiting", f"Run {self.run_id} has {what}. {state or f'It is {self.status}'}."
            )
        if decision.approved and is_answer != bool(request.fields):
            wants, method = ("an answer", "answer") if request.fields else ("an approval", "approve")
            raise StudioError("usage", f"{request.title} wants {wants}. Use {method}() or reject().")
        return self._escort.settle(self.run_id, request, decision)


Event: TypeAlias = Step | Text | Log | Result
"""What a stream gives. The last one is the `Result`."""


def typed(plain: dict[str, Json], input: bytes, steps: bytes, journal: Journal, escort: "Escort") -> Result:
    run_id = plain["run_id"]
    changed: dict[str, Json] = {
        "error": journal.failure(plain["error"]),
        "waiting": [request_of(one, run_id) for one in plain["waiting"]],
        "files": list(map(Path, plain["files"])),
    }
    known = {name: value for name, value in (plain | changed).items() if name in Result.__dataclass_fields__}
    return Result(**known, _json=plain, _input=input, _steps=steps, _journal=journal, _escort=escort)
