"""The activities: a worker takes a run in, and makes single attempts at its effects."""

import asyncio
import json
import os
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from temporalio import activity

from studio.errors import StepError, StudioError
from studio.extensions.desk import Desk, Turn
from studio.extensions.kind import ExtensionKind
from studio.nodes.kind import STOPPED
from studio.providers.builtin.library import Library
from studio.runtime.extension_work import ExtensionWork, Setting
from studio.runtime.faults import record_fault
from studio.runtime.handlers import Handlers
from studio.runtime.live_step import LiveStep, performed, submit
from studio.runtime.observing.ids import request_of, trace_of
from studio.runtime.observing.json_log import JsonLog
from studio.runtime.readiness import require_keys
from studio.runtime.secrets import Secrets
from studio.runtime.temporal.admission import Admission
from studio.runtime.temporal.attempts import AT_HOST
from studio.runtime.temporal.leg import job_of
from studio.runtime.temporal.link import Link
from studio.runtime.temporal.wire import ADMIT, IS_OPEN, PERFORM, Made, failure
from studio.values import Json, encode

_Result = TypeVar("_Result")
_MOST_VISITS = 1000
_SECONDS_FOR_AN_ANSWER = 3600
"""Then a tool that waits for a person is stopped. With the answer, it is run again from its start."""


@dataclass(frozen=True, eq=False)
class _Visit(Setting):
    """A run, as this worker knows it."""

    earlier: list[Turn] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)
    """For the log."""
    made: Made = field(default_factory=dict)
    stamps: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The time and the size that each of those files has here."""
    packing: asyncio.Lock = field(default_factory=asyncio.Lock)


class _ExtensionWork(ExtensionWork):
    def _desk(self, setting: Setting, *more: Any, **named: Any) -> tuple[ExtensionKind, Desk[Any]]:
        """The journals of the earlier turns are on another machine, so the turns came with the run."""
        assert isinstance(setting, _Visit)
        kind, desk = super()._desk(setting, *more, **named)
        return kind, replace(desk, earlier=lambda most: setting.earlier[-most:] if most else [])


class Activities:
    """Lives on one event loop, as its handlers do."""

    def __init__(
        self,
        link: Link,
        admission: Admission,
        own_queue: str,
        tell: Callable[[str], None],
        log: JsonLog | None,
    ) -> None:
        self._link = link
        self._home = link.home
        self._admission = admission
        self._own_queue = own_queue
        self._tell = tell
        self._log = log
        self._library, self._secrets = Library(self._home.models), Secrets()
        self.handlers = Handlers(self._secrets, self._library, self._home)
        self.handlers.extensions = _ExtensionWork(self.handlers, self._home, self.handlers._call)
        self._visits: OrderedDict[str, asyncio.Task[_Visit]] = OrderedDict()

    @activity.defn(name=ADMIT)
    async def admit(self, order: bytes) -> bytes:
        return await _with_heartbeats(self._admit(_run_id(), json.loads(order)["made"]))

    @activity.defn(name=PERFORM)
    async def perform(self, order: bytes) -> bytes:
        """A line of what it has left behind, and then the input for the engine."""
        return await _with_heartbeats(self._perform(_run_id(), order))

    @activity.defn(name=IS_OPEN)
    async def is_open(self, run_id: str) -> bool:
        return await self._link.is_open(run_id)

    async def _admit(self, run_id: str, made: Made) -> bytes:
        try:
            visit = await self._visit(run_id)
            async with visit.packing:
                with self._link.worded():
                    await self._link.luggage.fetch_made(run_id, visit.folder / "files", made)
                visit.made.update(made)
                stamps = await asyncio.to_thread(_stamps_in, visit.folder / "files")
                visit.stamps.update({name: stamps[name] for name in made.keys() & stamps})
        except StudioError as error:
            if error.code == "temporal_unreachable":
                raise
            refusal = failure(error.code, error.message)
        except Exception as error:
            refusal = failure("internal", record_fault(self._home, error))
        else:
            self._tell(f"Took in run {run_id}")
            return encode({"host": self._own_queue})
        self._tell(f"Refused run {run_id}. {refusal['message']}")
        return encode({"refusal": refusal})

    async def _perform(self, run_id: str, order: bytes) -> bytes:
        asked = json.loads(order)
        command, live = asked["command"], LiveStep(*asked["place"])
        head: Json = {"made": {}, "cut_off": []}
        news: list[bytes] = []
        began, ids, code = time.monotonic(), {}, None
        try:
            visit = await self._prepare(run_id, order)
            ids = visit.ids
            if asked["cut_off"]:
                visit.cut_off.add(live.key)
            value, receipt = await self.handlers.perform(
                command, visit, live.key, (live.team, live.node), lambda *_: None, lambda _: None
            )
            submit(news.append, performed(command, value, receipt))
            head["cut_off"] = sorted(step for step in visit.cut_off if live.key.startswith(f"{step}#"))
            head["made"] = await self._pack(visit, news[0], command["handler"] in AT_HOST)
            if command["handler"] == "tool" and isinstance(value, dict) and "waiting" in value:
                abandon = self.handlers.extensions.abandon
                asyncio.get_running_loop().call_later(_SECONDS_FOR_AN_ANSWER, abandon, visit.folder, live.key)
        except Exception as error:
            # Temporal would put its text and its traceback into the history, where a key must never be.
            setback = live.not_performed(command, error, self._home)
            news, code = [encode(setback)], setback["error"]["code"]
        if self._log:
            took = round((time.monotonic() - began) * 1000)
            facts = {"run_id": run_id, "step": live.key, "handler": command["handler"], "error": code}
            self._log.write(
                "attempt_ended", "warning" if code else "info", None, **ids, **facts, duration_ms=took
            )
        return b"%b\n%b" % (encode(head), news[0])

    async def _prepare(self, run_id: str, order: bytes) -> _Visit:
        try:
            visit = await self._visit(run_id)
            with self._link.worded():
                await self._link.luggage.fetch_named_in(run_id, order)
        except StudioError as error:
            is_passing = error.code == "temporal_unreachable"
            setback = StepError(error.code.replace("_unreachable", "_away"), f"cannot go on. {error.message}")
            setback.retryable, setback.before_work = is_passing, True
            raise setback from None
        return visit

    async def _pack(self, visit: _Visit, news: bytes, may_have_made: bool) -> Made:
        """Sends the files that the result names, and those that the run has gained here."""
        run_id, folder, made = visit.folder.name, visit.folder / "files", {}
        try:
            with self._link.worded():
                await self._link.luggage.send_named_in(run_id, news)
                if may_have_made:
                    async with visit.packing:
                        stamps = await asyncio.to_thread(_stamps_in, folder)
                        for name in sorted(name for name in stamps if visit.stamps.get(name) != stamps[name]):
                            digest = await self._link.luggage.send_file(run_id, folder / name)
                            made[name] = (visit.made.get(name, (0, ""))[0] + 1, digest)
                        visit.made.update(made)
                        visit.stamps.update(stamps)
        except StudioError as error:
            message = f"could not pass its files on. {error.message}"
            raise StepError("files_not_sent", message, in_doubt=True) from None
        return made

    async def _visit(self, run_id: str) -> _Visit:
        if (opening := self._visits.get(run_id)) is None:
            opening = self._visits[run_id] = asyncio.create_task(self._open(run_id))
            if len(self._visits) > _MOST_VISITS:
                self._visits.popitem(last=False)
        self._visits.move_to_end(run_id)
        try:
            return await asyncio.shield(opening)
        except Exception:
            self._visits.pop(run_id, None)
            raise

    async def _open(self, run_id: str) -> _Visit:
        project, packed = await self._link.opened_with(run_id, "project", "brief")
        brief = json.loads(packed)
        about = brief["about"]
        job = await asyncio.to_thread(job_of, project, brief["team"])
        file = await asyncio.to_thread(self._admission.file_for, job, about.get("file"), self._library)
        await asyncio.to_thread(require_keys, job, self._secrets)
        pinned = {team for team, _ in about.get("pinned", ())}
        earlier = [Turn(*turn) for turn in brief["earlier"]]
        ids = {"trace_id": f"{trace_of(run_id, about):032x}", "request_id": request_of(run_id, about)}
        return _Visit(job, file, self._home.worker / run_id, None, pinned, earlier=earlier, ids=ids)


def _run_id() -> str:
    return activity.info().workflow_id or ""


async def _with_heartbeats(work: Coroutine[Any, Any, _Result]) -> _Result:
    """They show that this worker lives, and the server's answers to them bring its cancels."""
    task, limit = asyncio.create_task(work), activity.info().heartbeat_timeout
    pause = min(limit.total_seconds() / 5, 1) if limit else 1
    try:
        while not (await asyncio.wait([task], timeout=pause))[0]:
            activity.heartbeat()
    except asyncio.CancelledError:
        why = activity.cancellation_details()
        task.cancel(STOPPED if why and (why.cancel_requested or why.not_found) else None)
        await asyncio.wait([task])
        raise
    return task.result()


def _stamps_in(folder: Path) -> dict[str, tuple[int, int]]:
    stamps = {}
    for within, _, names in os.walk(folder):
        # A hidden one is a draft, which is about to be renamed.
        for path in (Path(within, name) for name in names if not name.startswith(".")):
            if path.is_file() and not path.is_symlink():
                status = path.stat()
                stamps[path.relative_to(folder).as_posix()] = (status.st_mtime_ns, status.st_size)
    return stamps
