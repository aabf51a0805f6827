"""Starts, watches, answers, resumes and cancels runs. The window and the terminal both use this."""

import contextlib
import itertools
import json
import os
import threading
import time
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from studio import _core
from studio.errors import StudioError
from studio.project.file import load
from studio.project.plan import millis
from studio.project.wants import Want
from studio.providers.builtin.library import Library
from studio.runtime.handlers import Handlers
from studio.runtime.history import find_run, new_run_id
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.performer import Performer, Spell
from studio.runtime.playback import catch_up, stranded
from studio.runtime.secrets import Secrets
from studio.runtime.trace import BY_TIME_LIMIT, ENDED, About, Line, StepView, Summary
from studio.values import Json, encode

Breakpoints = Collection[tuple[str, str]]
"""Each is a team and a node."""


class Runtime:
    """Closing it leaves unfinished runs as they are, to be resumed."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.secrets = Secrets()
        self.library = Library(home.models)
        self.dispatcher = _core.Dispatcher(home.inbox)
        self.performer = Performer(self.dispatcher, Handlers(self.secrets, self.library), home)
        self.tickets = itertools.count(1)
        self.owned: dict[str, Run] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.dispatcher.close()
        self.performer.close()

    def start(
        self,
        job: Job,
        value: Json,
        *,
        file: Path | None = None,
        grants: Collection[Want] = (),
        breakpoints: Breakpoints = (),
    ) -> "Run":
        return self._start(job, value, file, grants, breakpoints, None)

    def fork(
        self,
        parent: "Run",
        job: Job,
        *,
        again: Collection[str] = (),
        values: Mapping[str, Json] | None = None,
        input: Json = None,
        file: Path | None = None,
        grants: Collection[Want] = (),
        breakpoints: Breakpoints = (),
    ) -> "Run":
        """A new run that reuses each effect of the parent whose request is unchanged.

        The steps in `again` do their work anew, and those in `values` give that value instead of running.
        With no change at all, it is a retry from the failure.
        """
        if parent.poll()["status"] == "running":
            raise StudioError("run_busy", f"Run {parent.id} is still running. Wait for it, or stop it first.")
        places = {step["step"]: step for step in parent.steps()} if values else {}
        pins = [
            {"step": key, "value": value, "port": job.first_port(places[key]["team"], places[key]["node"])}
            for key, value in (values or {}).items()
        ]
        value = parent.input if input is None else input
        return self._start(
            job, value, file, grants, breakpoints, (parent, {"again": list(again), "pins": pins})
        )

    def _start(
        self,
        job: Job,
        value: Json,
        file: Path | None,
        grants: Collection[Want],
        breakpoints: Breakpoints,
        forked: "tuple[Run, Json] | None",
    ) -> "Run":
        if wanted := [want for want in job.wants if want not in grants]:
            raise StudioError("not_trusted", f"The project wants to {wanted[0]}, which has not been allowed.")
        name, data = job.snapshot
        if not (snapshot := self.home.snapshots / f"{name}.json").exists():
            self.home.write(snapshot, data)
        self.home.make(self.home.runs)
        about: About = {
            "name": job.project.name or (file.stem if file else "Untitled"),
            "file": str(file.resolve()) if file else None,
            "snapshot": name,
            "rehearsal": job.rehearsal,
            "grants": [list(want) for want in job.wants],
        }
        fork = None
        if forked:
            about["parent"], fork = forked[0].id, (forked[0].folder, encode(forked[1]))
        limits = job.project.limits
        start = encode(
            {
                "team": job.team,
                "input": value,
                "about": about,
                "limits": limits.model_dump() | {"timeout": millis(limits.timeout)},
                "breakpoints": list(breakpoints),
            }
        )
        run = Run(self, new_run_id())
        run.job = job
        run.take_over(lambda ticket: self.dispatcher.start(ticket, run.folder, job.plan, start, fork))
        return run

    def open(self, run_id: str) -> "Run":
        """Reads a stored run, and runs nothing."""
        run_id = find_run(self.home, run_id)
        run = self.owned.get(run_id) or Run(self, run_id)
        summary = run.poll()
        if not summary["about"] and not run.is_owned:
            why = (
                summary["error"]["message"]
                if summary["error"]
                else "It was stopped before it began. Start a new run."
            )
            raise StudioError("unreadable_run", f"Run {run_id} cannot be opened. {why}")
        return run


class Run:
    """One run, whether this process owns it, another does, or nobody."""

    def __init__(self, runtime: Runtime, run_id: str) -> None:
        self.id = run_id
        self.folder = runtime.home.runs / run_id
        self.trace = _core.Trace(self.folder)
        """Replaced whenever this process takes the run over or lets it go."""
        self.stirred = threading.Event()
        """Set when the run begins to wait or is let go, to cut a watcher's sleep short."""
        self._runtime = runtime
        self._mark = os.urandom(4).hex()
        self._ticket: int | None = None
        self._trouble: str | None = None
        self._sent: list[Path] = []
        self._just_released = False
        self._lock = threading.RLock()

    @cached_property
    def job(self) -> Job:
        """The project as it was when the run started."""
        summary: Summary = json.loads(self.trace.summary())
        try:
            project = load(self._runtime.home.snapshots / f"{summary['about']['snapshot']}.json")
        except StudioError:
            message = f"Run {self.id} cannot go on: its stored copy of the project is gone. Start a new run."
            raise StudioError("snapshot_missing", message) from None
        return Job(project, summary["team"])

    @property
    def input(self) -> Json:
        return json.loads(self.trace.input())

    @property
    def is_owned(self) -> bool:
        return self._ticket is not None

    @property
    def has_owner(self) -> bool:
        """This process or another."""
        return _core.is_owned(self.folder)

    def poll(self) -> Summary:
        """Where the run stands. It counts as running while an answer or a cancel is on its way."""
        if not self.is_owned:
            self._deliver_mail()
        with self._lock:
            on_its_way = any(path.exists() for path in self._sent)
            summary: Summary = (
                json.loads(self.trace.summary()) if self.is_owned else catch_up(self.trace, self.folder)
            )
            if summary["status"] in ENDED:
                return summary
            if self._trouble:
                return stranded(summary, self._trouble)
            if on_its_way and not summary["error"]:
                summary["status"] = "running"
            return summary

    def steps(self, since: int = 0) -> list[StepView]:
        steps: list[StepView] = json.loads(self.trace.steps(since))
        return steps

    def log(self, start: int = 0, count: int = 2**32) -> list[Line]:
        lines: list[Line] = json.loads(self.trace.log(start, count))
        return lines

    def was_overtaken(self, ask_id: str) -> bool:
        """Whether the answer that counted came from somewhere else."""
        return self.trace.decider(ask_id) not in (None, self._mark)

    def was_too_late(self, ask_id: str) -> bool:
        """Whether its default counted, because the time to answer ran out."""
        return self.trace.decider(ask_id) == BY_TIME_LIMIT

    def resume(self) -> bool:
        """False if another process owns the run."""
        if not self.is_owned and catch_up(self.trace, self.folder)["status"] not in ENDED:
            plan = self.job.plan
            return self.take_over(lambda ticket: self._runtime.dispatcher.resume(ticket, self.folder, plan))
        return True

    def decide(self, ask_id: str, answer: Json) -> None:
        """The first answer to reach the run counts, from whichever process."""
        self._send({"type": "decide", "id": ask_id, "answer": answer, "by": self._mark})

    def cancel(self) -> None:
        self._send({"type": "cancel"})

    def pause(self) -> None:
        """Steps that are running finish, and each next one is held before it starts."""
        self._send({"type": "pause"})

    def proceed(self) -> None:
        self._send({"type": "proceed"})

    def single_step(self) -> None:
        self._send({"type": "single_step"})

    def set_breakpoints(self, breakpoints: Breakpoints) -> None:
        self._send({"type": "breakpoints", "at": list(breakpoints)})

    def release(self) -> None:
        """Lets go of the run if it is waiting or paused, so that any process can answer it."""
        if (ticket := self._ticket) is not None:
            self._runtime.dispatcher.release(ticket)

    def take_over(self, own: Callable[[int], _core.Trace | None]) -> bool:
        def begin() -> Spell | None:
            ticket = next(self._runtime.tickets)
            if (trace := own(ticket)) is None:
                return None
            with self._lock:
                self._ticket, self.trace, self._trouble = ticket, trace, None
                self._runtime.owned[self.id] = self
            return Spell(ticket, self.job.project, self.job.terms, trace, self.stirred.set, self._released)

        try:
            return self._runtime.performer.enrol(begin) is not None
        except _core.JournalError as error:
            self._trouble = str(error)
            raise StudioError("journal", f"Run {self.id} cannot go on. {error}") from None

    def _released(self, trouble: str | None) -> None:
        with self._lock:
            del self._runtime.owned[self.id]
            self._ticket, self._trouble, self._just_released = None, trouble, True
            # Others may write on, so an unfinished run is read from its journal from here.
            if json.loads(self.trace.summary())["status"] not in ENDED:
                self.trace = _core.Trace(self.folder)
        self.stirred.set()

    def _send(self, message: Json) -> None:
        """Through the inbox even to this process: that is one path, and the message survives a crash."""
        path = self._runtime.home.inbox / f"{self.id}.{time.time_ns()}-{self._mark}.json"
        self._runtime.home.write(path, encode(message))
        self._sent.append(path)
        self._trouble = None
        self._runtime.dispatcher.read_inbox()
        if not self.is_owned:
            self._deliver_mail()

    def _deliver_mail(self) -> None:
        """Takes the run over if a message of ours, or one that came as we let go, has nobody to read it."""
        if self._just_released:
            self._just_released = False
            self._sent += self._runtime.home.inbox.glob(f"{self.id}.*.json")
        self._sent = [path for path in self._sent if path.exists()]
        if not self._sent or self._trouble:
            return
        if catch_up(self.trace, self.folder)["status"] not in ENDED:
            self.resume()
            return
        for path in self._sent:
            with contextlib.suppress(OSError):
                path.unlink()
