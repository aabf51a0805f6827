"""Answers for the person in a test, as its case says."""

from collections.abc import Sequence

from studio.errors import StepError
from studio.project.cases import Place, place_of
from studio.project.format import Answer
from studio.runtime.bench.requests import digest
from studio.values import Json

_APPROVALS = ("approval", "tool", "confirmation")


class Answering:
    def __init__(self, answers: Sequence[Answer], *, approves: bool) -> None:
        """With `approves`, an approval that the case does not answer is given."""
        self._answers = answers
        self._approves = approves
        self._used: set[int] = set()

    def to(self, question: Json, step: str, place: Place) -> Json:
        """A node's answers are given in turn, and its last one from then on."""
        own = [at for at, one in enumerate(self._answers) if place_of(one.node) == place]
        left = sorted(
            (at for at in own if at not in self._used), key=lambda at: self._answers[at].step != step
        )
        is_approval = question["kind"] in _APPROVALS
        # A yes to a tool's confirmation opens a page in the browser, which nothing holds back.
        if not own and self._approves and question["kind"] in ("approval", "tool"):
            return {"approved": True}
        answer = self._answers[(left or own[-1:])[0]] if own else None
        if answer is None or (answer.approved and answer.value is None and not is_approval):
            raise StepError("no_answer", "asks a person, and the case has no answer for it. Add one.")
        self._used.update(left[:1])
        given: Json = {"approved": answer.approved} | ({"timed_out": True} if answer.timed_out else {})
        if not answer.approved:
            return given | {"reason": answer.reason}
        # An edit of another draft would hide whatever has become worse in this one.
        is_stale = is_approval and answer.edit_of not in ("", digest(question["value"]))
        return given if answer.value is None or is_stale else given | {"value": answer.value}
