"""Keeps what is too large for a history in Temporal itself, so that no other store is needed.

A parcel is a workflow whose input is one compressed chunk, and whose id has that chunk's hash. It stays open
for as long as its run does, so the server retains it for at least as long.
"""

import asyncio
import contextlib
import hashlib
import json
import zlib
from collections import OrderedDict
from collections.abc import Sequence
from datetime import timedelta

from temporalio import workflow
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.common import RawValue
from temporalio.converter import PayloadCodec, SerializationContext, WithSerializationContext
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from studio.errors import StudioError
from studio.runtime.temporal.wire import IS_OPEN, PARCEL
from studio.values import encode

INLINE_BYTES = 24 << 10
"""Of a compressed payload that stays in its history."""
_PLAIN_BYTES = 1 << 10
_CHUNK_BYTES = 500_000
"""From 512 KiB on, the server logs a warning."""
_CHUNKS_AT_HAND, _NAMES_AT_HAND = 128, 20_000
_CHUNK, _SQUEEZED, _POSTED = b"binary/studio-chunk", b"binary/studio-zlib", b"binary/studio-parcels"
_FIRST_LOOK = timedelta(minutes=10)


class Parcels:
    """Belongs to one event loop. Its client has no codec."""

    def __init__(self, client: Client, queue: str) -> None:
        self._client = client
        self._queue = queue
        self._stored: OrderedDict[tuple[str, str], None] = OrderedDict()
        self._at_hand: OrderedDict[str, bytes] = OrderedDict()
        self._turns = asyncio.Semaphore(8)

    async def put(self, run_id: str, data: bytes) -> list[str]:
        """The hashes of its chunks. A journal that has grown shares all but the last with what it was."""

        async def put_one(chunk: bytes) -> str:
            self._hold(digest := _digest(chunk), chunk)
            await self._store(run_id, digest, chunk)
            return digest

        chunks = (data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES))
        return await asyncio.gather(*map(put_one, chunks))

    async def get(self, run_id: str, digests: Sequence[str]) -> bytes:
        async def get_one(digest: str) -> bytes:
            chunk = self._at_hand.get(digest) or await self._load(run_id, digest)
            if chunk is None or _digest(chunk) != digest:
                raise StudioError(
                    "parcel_missing",
                    f"A part of run {run_id} is no longer on the Temporal server. Start a new run.",
                )
            self._hold(digest, chunk)
            return chunk

        return b"".join(await asyncio.gather(*map(get_one, digests)))

    def has_put(self, run_id: str, name: str) -> bool:
        return (run_id, f"file/{name}") in self._stored

    async def put_named(self, run_id: str, name: str, data: bytes) -> None:
        """A name must always stand for the same bytes."""
        await self._store(run_id, f"file/{name}", encode(await self.put(run_id, data)))

    async def get_named(self, run_id: str, name: str) -> bytes | None:
        digests = await self._load(run_id, f"file/{name}")
        return None if digests is None else await self.get(run_id, json.loads(digests))

    def _hold(self, digest: str, chunk: bytes) -> None:
        self._at_hand[digest] = chunk
        self._at_hand.move_to_end(digest)
        if len(self._at_hand) > _CHUNKS_AT_HAND:
            self._at_hand.popitem(last=False)

    async def _store(self, run_id: str, name: str, chunk: bytes) -> None:
        if (run_id, name) in self._stored:
            return
        async with self._turns:
            squeezed = await asyncio.to_thread(zlib.compress, chunk)
            with contextlib.suppress(WorkflowAlreadyStartedError):
                await self._client.start_workflow(
                    PARCEL,
                    RawValue(Payload(metadata={"encoding": _CHUNK}, data=squeezed)),
                    id=f"{run_id}/{name}",
                    task_queue=self._queue,
                    start_delay=_FIRST_LOOK,
                )
        self._remember(run_id, name)

    async def _load(self, run_id: str, name: str) -> bytes | None:
        handle = self._client.get_workflow_handle(f"{run_id}/{name}")
        try:
            async with self._turns:
                first = await anext(handle.fetch_history_events(page_size=1))
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                return None
            raise
        self._remember(run_id, name)
        return zlib.decompress(first.workflow_execution_started_event_attributes.input.payloads[0].data)

    def _remember(self, run_id: str, name: str) -> None:
        self._stored[run_id, name] = None
        if len(self._stored) > _NAMES_AT_HAND:
            self._stored.popitem(last=False)


def _digest(chunk: bytes) -> str:
    return hashlib.sha256(chunk).hexdigest()[:32]


class Codec(PayloadCodec, WithSerializationContext):
    """Compresses a run's payloads, and leaves a list of parcels in place of a large one."""

    def __init__(self, parcels: Parcels, run_id: str = "") -> None:
        self._parcels = parcels
        self._run_id = run_id

    def with_context(self, context: SerializationContext) -> "Codec":
        return Codec(self._parcels, getattr(context, "workflow_id", None) or "")

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self._encoded(payload) for payload in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self.decoded(payload) for payload in payloads]

    async def _encoded(self, payload: Payload) -> Payload:
        data, was = payload.data, payload.metadata.get("encoding", b"")
        if len(data) < _PLAIN_BYTES or was == _CHUNK:
            return payload
        if len(data) <= 10 * INLINE_BYTES and len(squeezed := zlib.compress(data)) <= INLINE_BYTES:
            return Payload(metadata={"encoding": _SQUEEZED, "was": was}, data=squeezed)
        digests = await self._parcels.put(self._run_id, data)
        return Payload(metadata={"encoding": _POSTED, "was": was}, data=encode([self._run_id, digests]))

    async def decoded(self, payload: Payload) -> Payload:
        encoding = payload.metadata.get("encoding")
        if encoding == _SQUEEZED:
            data = zlib.decompress(payload.data)
        elif encoding == _POSTED:
            data = await self._parcels.get(*json.loads(payload.data))
        else:
            return payload
        return Payload(metadata={"encoding": payload.metadata["was"]}, data=data)


@workflow.defn(name=PARCEL, sandboxed=False)
class Parcel:
    """It looks after its own end, so none is left behind by a run that somebody has terminated."""

    @workflow.run
    async def run(self, chunk: RawValue) -> None:
        run_id, pause = workflow.info().workflow_id.partition("/")[0], _FIRST_LOOK
        while await workflow.execute_activity(IS_OPEN, run_id, start_to_close_timeout=timedelta(minutes=1)):
            await workflow.sleep(pause := min(pause * 4, timedelta(days=7)))
