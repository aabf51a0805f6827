"""What a client can do with tasks. A task is a run, and a context is a conversation."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator
from typing import NamedTuple
from weakref import WeakValueDictionary

from studio.errors import StudioError
from studio.runtime.trace import ENDED
from studio.serve.a2a.notes import Notes, Turn, digest_of
from studio.serve.a2a.parts import content_of, input_of
from studio.serve.a2a.replies import decision_in, named_in
from studio.serve.a2a.requests import Message, Naming, Sending
from studio.serve.a2a.shapes import Shown, status_in
from studio.serve.callers import Caller
from studio.serve.service import Result
from studio.serve.site import Site
from studio.serve.wording import MISTAKES
from studio.values import Json

Stream = AsyncGenerator[list[Json], None]
"""Gives a batch of events, perhaps empty, at least once a second."""
_MOST_UNFINISHED_TURNS = 20
_SECONDS_TO_CANCEL = 10
_SOONEST, _LATEST = 0.05, 1.0


class _Taken(NamedTuple):
    """What came of a message."""

    run_id: str
    lines: int = 0
    """Of the run's log, before it."""
    objection: str = ""


class Tasks:
    def __init__(self, site: Site) -> None:
        service = self._service = site.service
        self._home, self._load = site.runtime.home, site.load
        self.notes = Notes(self._home, [str(service.file), service.job.team, service.job.rehearsal])
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def send(self, sending: Sending, caller: Caller) -> Json:
        taken, manner = await self._take(sending, caller), sending.configuration
        look = self._service.status if manner.return_immediately else self._service.settled
        shown = await self._show(await look(taken.run_id))
        return {"task": await asyncio.to_thread(shown.task, manner.history_length, objection=taken.objection)}

    async def stream(self, sending: Sending, caller: Caller) -> Stream:
        """Until the task has ended or stands still."""
        with self._load.one_more_stream():
            taken, history = await self._take(sending, caller), sending.configuration.history_length
            shown = await self.look_at(taken.run_id)
        yield [await asyncio.to_thread(shown.opening, history)]
        async with contextlib.aclosing(self._follow(shown, taken.lines, taken.objection)) as batches:
            async for batch, _ in batches:
                yield batch

    async def subscribe(self, naming: Naming) -> Stream:
        """Until the task has ended, since whoever only watches has nothing to do when it stands still."""
        with self._load.one_more_stream():
            shown = await self._show(await self._service.status(naming.id))
        if shown.status in ENDED:
            raise StudioError(
                "unsupported", "The task has ended, so there is nothing to follow. Get it instead."
            )
        yield [{"task": await asyncio.to_thread(shown.task, None)}]
        while shown.status not in ENDED and not self._service.is_stopping:
            with self._load.one_more_stream():
                pause = _SOONEST
                while await self._stands_as(shown):
                    yield []
                    await asyncio.sleep(pause := min(pause * 1.5, _LATEST))
            async with contextlib.aclosing(self._follow(shown, shown.lines)) as batches:
                async for batch, latest in batches:
                    shown = latest
                    yield batch

    async def get(self, naming: Naming) -> Json:
        shown = await self._show(await self._service.status(naming.id))
        return await asyncio.to_thread(shown.task, naming.history_length)

    async def cancel(self, naming: Naming, caller: Caller) -> Json:
        await self._service.cancel(naming.id, caller)
        # It may have steps to undo.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_CANCEL):
                await self._service.settled(naming.id)
        return await self.get(naming)

    async def look_at(self, run_id: str) -> Shown:
        return await asyncio.to_thread(Shown, self._home, self.notes, await self._service.status(run_id))

    async def _show(self, result: Result) -> Shown:
        """For a task whose request is about to be put to a client."""
        shown = await asyncio.to_thread(Shown, self._home, self.notes, result)
        if shown.requests and (ask_id := shown.requests[0]["id"]) not in shown.notes.shown:
            await asyncio.to_thread(self.notes.add, shown.id, shown=ask_id)
        return shown

    async def _stands_as(self, shown: Shown) -> bool:
        if shown.status == "running" or self._service.is_stopping:
            return False
        return await self._service.status(shown.id) == shown.result

    async def _follow(
        self, shown: Shown, lines: int, objection: str = ""
    ) -> AsyncGenerator[tuple[list[Json], Shown], None]:
        async with self._service.watching(shown.id, lines) as batches:
            async for batch in batches:
                events = [shown.progress(event) for event in batch if event["type"] == "log"]
                if batch and batch[-1]["type"] == "result":
                    shown = await self._show({key: one for key, one in batch[-1].items() if key != "type"})
                    events += shown.closing(objection)
                yield events, shown

    async def _take(self, sending: Sending, caller: Caller) -> _Taken:
        if sending.configuration.task_push_notification_config is not None:
            raise no_push()
        message = sending.message
        name = message.task_id or message.context_id or message.message_id
        async with self._turns.setdefault(name, asyncio.Lock()):
            return await (self._continue if message.task_id else self._begin)(message, caller)

    async def _begin(self, message: Message, caller: Caller) -> _Taken:
        value = await asyncio.to_thread(lambda: input_of(content_of(message.parts), self._service.fields))
        context, key = (
            message.context_id,
            digest_of("a2a", caller.name, message.context_id, message.message_id),
        )
        turn = await self._turn_in(context, key) if context else Turn(key, "", "")
        try:
            run_id = await self._service.start(value, caller, key=key, after=turn.after or None)
        except StudioError as error:
            reused = StudioError(error.code, "Another message had this messageId. Give each one its own.")
            raise reused if error.code == "key_reused" else error from None
        if context and turn.run_id != run_id:
            await asyncio.to_thread(self.notes.add_turn, context, turn._replace(run_id=run_id))
        await asyncio.to_thread(self.notes.add, run_id, context=context or run_id, message=message.message_id)
        return _Taken(run_id)

    async def _turn_in(self, context: str, key: str) -> Turn:
        """It is noted down first, so that a message which comes again follows the same run as before."""
        turns = await asyncio.to_thread(self.notes.of_context, context)
        if known := next((turn for turn in turns if turn.key == key), None):
            return known
        earlier = [context, *(turn.run_id for turn in turns if turn.run_id)]
        turn = Turn(key, await self._last_ended(earlier[-_MOST_UNFINISHED_TURNS:]), "")
        await asyncio.to_thread(self.notes.add_turn, context, turn)
        return turn

    async def _last_ended(self, run_ids: list[str]) -> str:
        for run_id in reversed(run_ids):
            try:
                if status_in(await self._service.status(run_id)) in ENDED:
                    return run_id
            except StudioError as error:
                if error.code != "unknown_run":
                    raise
        return ""

    async def _continue(self, message: Message, caller: Caller) -> _Taken:
        shown = await self.look_at(message.task_id)
        if message.context_id not in ("", shown.notes.context):
            raise StudioError("bad_request", "The task belongs to another context. Give that one, or none.")
        taken, waiting = _Taken(shown.id, shown.lines), {one["id"]: one for one in shown.requests}
        # A reply that comes again must not decide the next request.
        if (before := shown.notes.replies.get(message.message_id)) and before not in waiting:
            return taken
        if not waiting:
            remedy = "For a new task, send the message without a taskId."
            raise StudioError("unsupported", f"The task waits for no input: it is {shown.status}. {remedy}")
        content = await asyncio.to_thread(content_of, message.parts)
        named = named_in(content, shown.requests) or before
        if (ask_id := named or next(iter(waiting))) not in (waiting if named else shown.notes.shown):
            return taken._replace(objection="Nothing was decided, because the task now asks something else.")
        try:
            decision = decision_in(content, waiting[ask_id])
            await asyncio.to_thread(self.notes.add, shown.id, reply=message.message_id, to=ask_id)
            await self._service.decide(shown.id, ask_id, caller, **decision)
        except StudioError as error:
            if error.code not in MISTAKES:
                raise
            return taken._replace(objection=f"Nothing was decided. {error.message}")
        return taken


def no_push() -> StudioError:
    return StudioError(
        "no_push", "The server sends no push notifications. Subscribe to the task, or poll it."
    )
