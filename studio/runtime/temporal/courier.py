"""The one thread that talks to Temporal servers for a client. Only there is Temporal's package imported."""

import asyncio
import contextlib
import json
import threading
import time
from collections.abc import AsyncIterator, Collection, Coroutine
from concurrent.futures import CancelledError, Future, wait
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote
from weakref import WeakValueDictionary

from studio.errors import StudioError
from studio.runtime.event_loop import new_loop
from studio.runtime.faults import record_fault
from studio.runtime.history import RUN_ID, find_run, is_stored
from studio.runtime.home import Home
from studio.runtime.sent import Sent, keep_note, sent_from
from studio.runtime.temporal.address import Address, require_temporal
from studio.runtime.temporal.mirror import Mirror
from studio.values import Json, as_text, one_line

if TYPE_CHECKING:
    from studio.runtime.temporal.link import Link

SECONDS_FOR_A_LOOK = 20.0
_SECONDS_TO_ASK, _SECONDS_TO_SEND, _SECONDS_TO_CLOSE = 30, 300, 3
_AT_ONCE = 16
_MOST_SURVEYED = 100
_LONGEST_POLL = 80
"""Seconds within which a live worker asks for work again. The server lists a dead one for minutes."""
_QUESTION_CHARACTERS, _INPUT_CHARACTERS = 200, 20_000

_Given = TypeVar("_Given")


class Courier:
    """Its plain methods are for any thread but its own, and all raise `StudioError`."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.followed = 0
        """How many mirrors are at work."""
        self._links: dict[Address, asyncio.Task[Link]] = {}
        self._mirrors: WeakValueDictionary[str, Mirror] = WeakValueDictionary()
        self._polls: dict[Address, tuple[object, float, float]] = {}
        """For each queue: its workers' latest request, when we first saw that, and when we last asked."""
        self._sending: set[Future[None]] = set()
        self._lock = threading.Lock()
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._is_closed = False
        self._loop = new_loop()
        self._thread = threading.Thread(target=self._work, name="studio-courier", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """The runs go on."""
        wait(list(self._sending), _SECONDS_TO_CLOSE)
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def mirror(self, run_id: str, address: str) -> Mirror:
        with self._lock:
            mirror = self._mirrors.setdefault(run_id, Mirror(self, run_id, address))
        mirror.address = address
        return mirror

    def freshen(self, run_ids: Collection[str], seconds: float = SECONDS_FOR_A_LOOK) -> list[str]:
        """Waits at most so long for their copies, and says why any may be out of date."""
        notes = ((run_id, sent_from(self.home.runs / run_id)) for run_id in run_ids)
        mirrors = [self.mirror(run_id, sent.address) for run_id, sent in notes if sent]
        wanted, until = [mirror.want() for mirror in mirrors], time.monotonic() + seconds
        is_late = not all(fresh.wait(max(0, until - time.monotonic())) for fresh in wanted)
        reasons = [
            one.hindrance.message
            for one in mirrors
            if one.is_cut_off and one.hindrance and one.hindrance.code != "unknown_run"
        ]
        return [*dict.fromkeys(reasons), *["Temporal is slow to answer."] * is_late]

    def survey(self, unfinished: Collection[str], address: str | None) -> list[str]:
        """Freshens these runs, and copies that server's newest. Gives a warning for whatever is missing."""
        try:
            listed, warnings = self.runs(address) if address else [], []
        except StudioError as error:
            if error.code == "bad_address":
                raise
            listed, warnings = [], [f"Only the runs that are known here are shown. {error.message}"]
        newest = listed[:_MOST_SURVEYED]
        unknown = [run_id for run_id in newest if not is_stored(self.home, run_id)]
        for adopting in [self.spawn(self._adopt(address or "", run_id)) for run_id in unknown]:
            # The list can still name one that has just expired.
            with contextlib.suppress(StudioError):
                self.outcome(adopting)
        warnings += [
            f"Some runs are shown as last heard of. {why}" for why in self.freshen([*unfinished, *unknown])
        ]
        if not all(is_stored(self.home, run_id) for run_id in listed):
            warnings.append(f"The server has more runs than its newest {len(newest)}. Name one to see it.")
        return warnings

    def start(self, address: str, run_id: str, project: bytes, start: bytes) -> None:
        """The server comes first, so that no folder here stands for a run that never began."""

        async def send() -> None:
            async with self.linked(address, _SECONDS_TO_SEND) as link:
                await link.start(run_id, project, start)

        self.home.require_writable()
        opening = _opening(json.loads(start), time.time())
        self.outcome(self.spawn(send()))
        keep_note(self.home, run_id, Sent(_written(Address.of(address)), opening))

    def send(self, mirror: Mirror, run_id: str, message: Json) -> Future[None]:
        async def send() -> None:
            is_accepted = False
            try:
                async with self.linked(mirror.address, _SECONDS_TO_SEND) as link:
                    await link.send(run_id, message)
                is_accepted = True
            finally:
                mirror.delivered(is_accepted=is_accepted)

        mirror.expect()
        self._sending.add(sending := self.spawn(send()))
        sending.add_done_callback(self._sending.discard)
        return sending

    def find(self, address: str, given: str) -> str:
        """As `find_run`, but a run that only this server has gets a folder here."""
        if not RUN_ID.fullmatch(given):
            with contextlib.suppress(StudioError):
                return find_run(self.home, given)
            given = find_run(self.home, given, self.runs(address))
        folder = self.home.runs / given
        if not (folder / "journal").exists():
            self.outcome(self.spawn(self._adopt(address, given)))
        elif (sent := sent_from(folder)) and sent.address != _written(Address.of(address)):
            # The server may have moved. If this is another, the note stays as it is.
            with contextlib.suppress(StudioError):
                self.outcome(self.spawn(self._adopt(address, given)))
        return given

    def has(self, address: str, run_id: str) -> bool:
        """Whether a run began there, though its sender may have died before it could make the folder."""
        try:
            return sent_from(self.home.runs / self.find(address, run_id)) is not None
        except StudioError as error:
            if error.code != "unknown_run":
                raise
            return False

    def runs(self, address: str) -> list[str]:
        """Newest first."""

        async def ask() -> list[str]:
            async with self.linked(address, _SECONDS_TO_ASK) as link:
                return list(filter(RUN_ID.fullmatch, await link.runs()))

        return self.outcome(self.spawn(ask()))

    def ping(self, address: str) -> Future[None]:
        async def ask() -> None:
            async with self.linked(address, _SECONDS_TO_ASK) as link:
                await link.ping()

        return self.spawn(ask())

    def spawn(self, work: Coroutine[Any, Any, _Given]) -> Future[_Given]:
        with self._lock:
            if not self._is_closed:
                return asyncio.run_coroutine_threadsafe(work, self._loop)
        work.close()
        raise _closed()

    @staticmethod
    def outcome(future: Future[_Given]) -> _Given:
        try:
            # In stages, since Windows hears of Ctrl-C only between two waits.
            while not future.done():
                with contextlib.suppress(TimeoutError):
                    future.exception(0.25)
            return future.result()
        except CancelledError:
            raise _closed() from None

    @contextlib.asynccontextmanager
    async def linked(self, address: str, seconds: float) -> AsyncIterator["Link"]:
        """Whatever goes wrong within it, or takes longer, becomes a `StudioError`."""
        if not address:
            message = "The note of which Temporal server has the run cannot be read. Name it with --on."
            raise StudioError("bad_address", message)
        where = Address.of(address)
        connecting = self._links[where] = self._links.get(where) or asyncio.create_task(
            self._connect(address)
        )
        try:
            link = await asyncio.shield(connecting)
            async with self._turns, asyncio.timeout(seconds):
                yield link
        except Exception as error:
            # One that is new fails at once while the server is down, where an old one would keep trying.
            is_sound = isinstance(error, StudioError) and error.code != "temporal_unreachable"
            if (not is_sound or connecting.exception()) and self._links.get(where) is connecting:
                del self._links[where]
            if isinstance(error, TimeoutError):
                message = f"Temporal at {where.server} gave no answer in {seconds} seconds. Check the server."
                raise StudioError("temporal_unreachable", message) from None
            if isinstance(error, StudioError):
                raise
            raise StudioError("internal", record_fault(self.home, error)) from None

    async def lack_of_workers(self, link: "Link") -> StudioError | None:
        from temporalio.api.enums.v1 import TaskQueueType
        from temporalio.api.taskqueue.v1 import TaskQueue
        from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest

        where, now = link.address, time.monotonic()
        latest, since, asked = self._polls.get(where, (None, now, 0))
        if now - asked > 1:
            request = DescribeTaskQueueRequest(
                namespace=where.namespace,
                task_queue=TaskQueue(name=where.queue),
                task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
            )
            with link.worded():
                found = await link.client.workflow_service.describe_task_queue(request, retry=True)
            # The server's clock is only compared with itself.
            newest = max((one.last_access_time.ToMilliseconds() for one in found.pollers), default=None)
            latest, since, _ = self._polls[where] = (newest, since if newest == latest else now, now)
        if latest is not None and now - since < _LONGEST_POLL:
            return None
        message = f"No worker takes runs from the queue '{where.queue}' at {where.server}."
        # Some shells take the '?' for a pattern.
        address = f'"{written}"' if "?" in (written := _written(where)) else written
        return StudioError("no_worker", f"{message} Start one with: studio worker --on {address}")

    async def _adopt(self, address: str, run_id: str) -> None:
        """Gives it a folder and a note, from which its mirror does the rest."""
        async with self.linked(address, _SECONDS_TO_ASK) as link:
            brief, start = await link.opened_with(run_id, "brief", "start")
            with link.worded(run_id):
                found = await link.client.get_workflow_handle(run_id).describe()
        opening = _opening(json.loads(start or brief), found.start_time.timestamp())
        sent = Sent(_written(link.address._replace(queue=found.task_queue)), opening)
        await asyncio.to_thread(keep_note, self.home, run_id, sent)

    async def _connect(self, address: str) -> "Link":
        require_temporal()
        from studio.runtime.temporal.link import Link

        return await Link.connect(address, self.home)

    def _work(self) -> None:
        with contextlib.closing(self._loop):
            self._loop.run_forever()
            # Once more round, for what was spawned at the last moment to become a task.
            self._loop.run_until_complete(asyncio.sleep(0))
            for task in (tasks := asyncio.all_tasks(self._loop)):
                task.cancel()
            if tasks:
                self._loop.run_until_complete(asyncio.gather(*tasks, return_exceptions=True))
            self._loop.run_until_complete(self._loop.shutdown_default_executor())


def _opening(start: Json, started: float) -> Json:
    """The note is read at every look, so it leaves a large input out."""
    text = as_text(start.get("input", ""))
    return {
        "team": start["team"],
        "about": start["about"],
        "started": int(started * 1000),
        "question": one_line(text[: 4 * _QUESTION_CHARACTERS])[:_QUESTION_CHARACTERS],
        "input": start.get("input") if len(text) <= _INPUT_CHARACTERS else None,
    }


def _written(where: Address) -> str:
    usual = Address(where.server)
    namespace = f"/{quote(where.namespace, safe='')}" * (where.namespace != usual.namespace)
    queue = f"?queue={quote(where.queue, safe='')}" * (where.queue != usual.queue)
    return f"temporal://{where.server}{namespace}{queue}"


def _closed() -> StudioError:
    return StudioError("stopping", "This program is ending. The run goes on at the Temporal server.")
