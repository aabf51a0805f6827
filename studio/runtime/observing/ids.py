"""W3C trace ids that follow from a run's own, so that every process gives it the same ones."""

import hashlib
import re
from typing import NamedTuple

from studio.runtime.trace import About


class Parent(NamedTuple):
    trace: int
    span: int
    is_sampled: bool


def parent_in(traceparent: str | None) -> Parent | None:
    found = re.match(r"[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})", traceparent or "")
    if not found or not int(found[1], 16) or not int(found[2], 16):
        return None
    return Parent(int(found[1], 16), int(found[2], 16), bool(int(found[3], 16) & 1))


def trace_id(request_id: str, traceparent: str | None) -> int:
    """A run that a caller started is part of the caller's trace."""
    parent = parent_in(traceparent)
    return parent.trace if parent else _number(request_id, 16)


def request_of(run_id: str, about: About) -> str:
    """A run that no request started stands for its own."""
    return about.get("request_id") or run_id


def trace_of(run_id: str, about: About) -> int:
    return trace_id(request_of(run_id, about), about.get("traceparent"))


def span_id(run_id: str, place: str = "") -> int:
    """`place` is a step's key, or empty for the run."""
    return _number(f"{run_id} {place}", 8)


def caller_of(step: str) -> str:
    """The key of the step that called this one, or that it undoes. Empty in the run's own team."""
    return step[: max(step.rfind("#"), step.rfind("!"), 0)]


def _number(name: str, size: int) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:size]) or 1
