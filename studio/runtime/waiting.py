"""The requests that wait for a person, in every run of a home, whichever process holds it."""

import contextlib
import json
from dataclasses import dataclass, field
from typing import NamedTuple

from studio import _core
from studio.errors import StudioError
from studio.runtime.first_use import missing_offers
from studio.runtime.history import unfinished_runs
from studio.runtime.home import Home
from studio.runtime.playback import catch_up
from studio.runtime.readiness import require_keys
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED, OF_A_CASE, Ask, Status, StepDetail, Summary, bench_label
from studio.runtime.turn import question_in_words
from studio.values import Json, as_text, one_line

Key = tuple[str, str]
"""The ids of a run and of one of its requests."""

STALE = 86_400_000
"""Milliseconds after which a default that nobody was there to take is left to a person."""
_SECONDS_FOR_SERVERS = 1


class Origin(NamedTuple):
    """The run that a request comes from."""

    run_id: str
    project: str
    file: str | None
    question: str
    rehearsal: bool
    bench: str = ""
    """Its `bench_label`, with a warning if an approval would have consequences all the same."""

    @classmethod
    def of(cls, run_id: str, summary: Summary) -> "Origin":
        about = summary["about"]
        question = question_in_words(summary["question"])
        bench = bench_label(about) + " with real changes" * ("test" in about and about["test"]["changes"])
        return cls(run_id, about["name"], about["file"], question, about["rehearsal"], bench)


@dataclass(frozen=True)
class Request:
    origin: Origin
    ask: Ask
    since: int
    default: Json = None
    """The answer that counts once it is due."""

    @property
    def key(self) -> Key:
        return self.origin.run_id, self.ask["id"]

    def is_overdue(self, now: float) -> bool:
        return self.ask["due"] is not None and self.ask["due"] <= now


@dataclass
class _Reading:
    stamp: object = None
    requests: dict[str, Request] = field(default_factory=dict)
    trace: _core.Trace | None = None
    details: _core.Details | None = None
    """Both are kept only while the run is at work, to read on where they stopped."""


class Waiting:
    """Reads a journal only when it has grown. For one thread at a time, and not the window's."""

    def __init__(self, home: Home, runtime: Runtime | None = None) -> None:
        """With a `runtime`, it also keeps the copies of the unfinished runs on Temporal servers fresh."""
        self._home, self._runtime = home, runtime
        self._runs: dict[str, _Reading] = {}

    def requests(self) -> list[Request]:
        """Oldest first."""
        listed = unfinished_runs(self._home)
        if self._runtime and self._runtime.freshen((run.run_id for run in listed), _SECONDS_FOR_SERVERS):
            listed = unfinished_runs(self._home)
        listed = [run for run in listed if run.bench not in OF_A_CASE]
        self._runs = {run.run_id: self._runs.get(run.run_id) or _Reading() for run in listed}
        for run in listed:
            # It may have been deleted since it was listed.
            with contextlib.suppress(OSError):
                self._read_on(run.run_id, run.status)
        found = (request for reading in self._runs.values() for request in reading.requests.values())
        return sorted(found, key=lambda request: request.since)

    def _read_on(self, run_id: str, status: Status) -> None:
        reading, folder = self._runs[run_id], self._home.runs / run_id
        if (stamp := ((folder / "journal").stat().st_size, status)) != reading.stamp:
            reading.stamp, reading.trace = stamp, reading.trace or _core.Trace(folder)
            summary, known = catch_up(reading.trace, folder), reading.requests
            asks = [] if summary["status"] in ENDED else summary["asks"]
            if fresh := [ask for ask in asks if ask["id"] not in known]:
                details = reading.details = reading.details or _core.Details(folder)
                with contextlib.suppress(_core.JournalError):
                    details.refresh()
                origin = Origin.of(run_id, summary)
                known |= {
                    ask["id"]: request_of(
                        origin, ask, json.loads(details.step(ask["step"])), summary["updated"]
                    )
                    for ask in fresh
                }
            reading.requests = {ask["id"]: known[ask["id"]] for ask in asks}
        if status != "running":
            reading.trace = reading.details = None


def request_of(origin: Origin, ask: Ask, step: StepDetail | None, latest: int = 0) -> Request:
    for one in step["effects"] if step else ():
        if one["ended"] is None and one["effect"].get("question") == ask["question"]:
            return Request(origin, ask, one["requested"], (one["effect"].get("expiry") or {}).get("answer"))
    # Whether to repeat an action is the engine's own question, and no effect.
    return Request(origin, ask, latest)


def ready_to_wake(runtime: Runtime, run_id: str, *, unasked: bool) -> Run | None:
    """The run, if `wake` is what it needs to take its defaults. Raises `StudioError` if that would harm it.

    `unasked`, only a run that just waits is woken, since an interrupted one would start its work again.
    """
    run = runtime.open(run_id)
    status = run.poll()["status"]
    if run.has_owner or status in ENDED:
        return None
    if unasked and status != "waiting":
        raise StudioError("not_waiting", f"The run is {status}, so it does not go on by itself.")
    require_means(runtime, run)
    return run


def require_means(runtime: Runtime, run: Run) -> None:
    """Raises `StudioError` if the run lacks a key or a model to go on with. Workers have their own."""
    if run.on is not None:
        return
    require_keys(run.job, runtime.secrets)
    if missing_offers(run.job, runtime.library):
        raise StudioError("model_missing", "The run needs a built-in model. Download it under Models.")


def default_in_words(default: Json) -> str:
    if not isinstance(default, dict):
        return "its default counts"
    if "value" in default:
        return f"the answer is “{one_line(as_text(default['value']))[:80]}”"
    return f"it counts as {'approved' if default.get('approved') else 'turned down'}"


def why_unheard(run: Run, ask: Ask) -> str | None:
    """For a request that we answered and that is open no more. None if our answer counted."""
    if run.was_too_late(ask["id"]):
        taken = next((one["answer"] for one in run.decisions() if one["id"] == ask["id"]), None)
        return f"The time to answer had run out, so {default_in_words(taken)}."
    if run.was_overtaken(ask["id"]):
        return "It was decided somewhere else first, and that answer counts."
    if run.decider(ask["id"]) is None:
        return "Its step had been stopped or had failed, so no answer counts."
    return None
