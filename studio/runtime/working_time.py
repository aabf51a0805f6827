"""Works out when a run and its steps were at work, and not waiting for a person, paused or interrupted."""

import json
from collections.abc import Iterable, Sequence

from studio import _core
from studio.runtime.stored_shapes import as_question
from studio.runtime.trace import Decision, EffectDetail, Line, StepView
from studio.values import encode

Span = tuple[int, int]
_RESUMED = "Run resumed"


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, and with no two that overlap."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1]:
            found[-1] = (found[-1][0], max(end, found[-1][1]))
        elif start < end:
            found.append((start, end))
    return found


def without(spans: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    found, left = [], joined(holes)[::-1]
    for start, end in joined(spans):
        while left and left[-1][0] < end:
            if start < left[-1][0]:
                found.append((start, left[-1][0]))
            start = max(start, left[-1][1])
            if start >= end:
                break
            left.pop()
        if start < end:
            found.append((start, end))
    return found


def length(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in joined(spans))


def interruptions(trace: _core.Trace) -> list[Span]:
    """From the last that was heard of the run to each time that a process took it up again."""
    pairs: Iterable[list[Line]] = (
        json.loads(trace.log(number - 1, 2)) for number in trace.find(encode({"words": _RESUMED}), 1)
    )
    return [
        (last["at"], line["at"]) for last, line in pairs if (line["step"], line["text"]) == (None, _RESUMED)
    ]


def own_work(
    step: StepView, effects: Sequence[EffectDetail], decisions: Sequence[Decision], now: int
) -> list[Span]:
    """Without that of the steps which it called. One tool may work on while another waits for approval."""
    if not effects and step["state"] in ("paused", "cancelled"):
        return []
    end = step["ended"] or now
    busy: list[Span] = []
    idle: list[Span] = []
    for one in effects:
        waits = one["effect"]["type"] in ("ask", "call", "call_member")
        (idle if waits else busy).append((one["requested"], one["ended"] or end))
    # This question is no effect of its own: it interrupts the one whose outcome is unknown.
    kinds = ((one, as_question(one["question"])["kind"]) for one in decisions)
    doubts = [(one["asked"], one["at"]) for one, kind in kinds if kind == "outcome_unknown"]
    return without([*without([(step["started"], end)], idle), *busy], doubts)
