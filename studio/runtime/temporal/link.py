"""The connection to a Temporal server: starts runs there, reads their journals and sends them messages."""

import asyncio
import contextlib
import json
import logging
import os
import re
from collections import OrderedDict
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from typing import NamedTuple, Self

from temporalio.api.common.v1 import Payload
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client, WorkflowExecutionDescription, WorkflowExecutionStatus
from temporalio.common import RawValue, WorkflowIDReusePolicy
from temporalio.converter import DataConverter
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig, TelemetryFilter
from temporalio.service import RPCError, RPCStatusCode

from studio.errors import StudioError
from studio.runtime.conversation import turns_up_to
from studio.runtime.home import Home
from studio.runtime.temporal import wire
from studio.runtime.temporal.address import Address
from studio.runtime.temporal.luggage import Luggage
from studio.runtime.temporal.parcels import Codec, Parcels
from studio.runtime.temporal.reading import Reader
from studio.values import Json, encode, it_said

RUN_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
"""Each machine names a folder after it."""
_SECONDS_TO_CONNECT = 15
_MOST_READERS = 4096
_TASKS_FORGIVEN = 2
"""One fails whenever a message comes just as a leg ends, and the next worker may be the right one."""
_OPEN = (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.CONTINUED_AS_NEW)


class Standing(NamedTuple):
    """What a run's journal cannot say."""

    is_open: bool
    """Once it is not, the journal is complete."""
    unheard: int
    """How many messages the server has accepted, and the run has not got to yet."""
    trouble: str | None
    """Whole sentences, if the run is stuck, or was ended from outside."""


class Link:
    """Belongs to the event loop that connected it. Every method raises `StudioError`."""

    def __init__(self, address: Address, plain: Client, home: Home) -> None:
        self.address = address
        self.home = home
        self.pace = wire.Pace()
        """Of the runs that it starts."""
        parcels = Parcels(plain, address.queue)
        self.luggage = Luggage(parcels, home)
        self._codec = Codec(parcels)
        config = plain.config()
        config["data_converter"] = DataConverter(payload_codec=self._codec)
        self.client = Client(**config)
        self._readers: OrderedDict[str, Reader] = OrderedDict()

    @classmethod
    async def connect(cls, address: str, home: Home | None = None) -> Self:
        """`home` has the files that go along with a run, and gets those that come back."""
        where = Address.of(address)
        try:
            # Temporal's own variables give the API key and certificates, unless they are another server's.
            is_meant = os.environ.get("TEMPORAL_ADDRESS", where.server) == where.server
            config = ClientConfig.load_client_connect_config(disable_file=True) if is_meant else {}
            config.update({"target_host": where.server, "namespace": where.namespace})
            async with asyncio.timeout(_SECONDS_TO_CONNECT):
                plain = await Client.connect(**config, runtime=_runtime())
        except (RuntimeError, ValueError, OSError) as error:
            raise _unreachable(where, str(error)) from None
        return cls(where, plain, home or Home.find())

    async def start(self, run_id: str, project: bytes, start: bytes) -> None:
        """Starting an id twice is harmless. Its pictures, originals and earlier turns go along."""
        if not RUN_ID.fullmatch(run_id):
            raise StudioError("usage", f"'{run_id[:100]}' cannot be a run's id. Use letters, digits and '-'.")
        given = json.loads(start)
        about = given["about"]
        earlier = await asyncio.to_thread(turns_up_to, self.home, about.get("follows"), _turns_for(project))
        brief = encode({"team": given["team"], "about": about, "earlier": earlier})
        with self.worded(), contextlib.suppress(WorkflowAlreadyStartedError):
            await self.luggage.send_named_in(run_id, start + brief)
            await self.client.start_workflow(
                wire.RUN,
                args=wire.Opening(wire.Baton(self.pace).packed(), project, brief, start, b""),
                id=run_id,
                task_queue=self.address.queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                task_timeout=timedelta(seconds=self.pace.task_seconds(len(start))),
                memo={"name": str(about.get("name"))[:200]},
            )

    async def read(self, run_id: str, offset: int) -> bytes:
        """Whole lines of the journal from there on: perhaps only a part, and empty if nothing is new.

        The pictures, originals and made files that they name are in the home by then.
        """
        _, reader = await self._caught_up(run_id, offset)
        return bytes(reader.held)

    async def standing(self, run_id: str) -> Standing:
        """A `read` after this has all that followed from the messages which no longer count as unheard."""
        known = self._readers.get(run_id)
        found, reader = await self._caught_up(run_id, known.start if known else 0)
        trouble = None
        if found.status in (WorkflowExecutionStatus.TERMINATED, WorkflowExecutionStatus.TIMED_OUT):
            trouble = "It was terminated on the Temporal server. Retry it, which reuses what is finished."
        elif reader.setback and found.raw_description.pending_workflow_task.attempt > _TASKS_FORGIVEN:
            trouble = f"No worker gets on with it.{it_said(reader.setback)}"
        return Standing(found.status in _OPEN, reader.unheard if found.status in _OPEN else 0, trouble)

    async def project(self, run_id: str) -> bytes:
        [project] = await self.opened_with(run_id, "project")
        return project

    async def opened_with(self, run_id: str, *names: str) -> list[bytes]:
        """Parts of the newest leg's `Opening`."""
        leg = (await self._describe(run_id)).run_id
        with self.worded(run_id):
            events = self.client.get_workflow_handle(run_id, run_id=leg).fetch_history_events(page_size=1)
            opening = (await anext(events)).workflow_execution_started_event_attributes.input.payloads
            return [(await self._codec.decoded(wire.argument(name, opening))).data for name in names]

    async def send(self, run_id: str, message: Json) -> None:
        """A record, or its JSON. The server keeps it until a worker is there. An ended run ignores it."""
        data = message if isinstance(message, bytes) else encode(message)
        signal = RawValue(Payload(metadata={"encoding": b"json/plain"}, data=data))
        if await self.is_open(run_id, must_exist=True):
            with self.worded(run_id):
                await self.luggage.send_named_in(run_id, data)
                try:
                    await self.client.get_workflow_handle(run_id).signal(wire.MESSAGE, signal)
                except RPCError as error:
                    # It has ended meanwhile.
                    if error.status != RPCStatusCode.NOT_FOUND:
                        raise

    async def ping(self) -> None:
        """Returns if the server answers, lets this caller in, and has the namespace."""
        with self.worded():
            request = DescribeNamespaceRequest(namespace=self.address.namespace)
            await self.client.workflow_service.describe_namespace(request, timeout=timedelta(seconds=10))

    async def runs(self) -> list[str]:
        """The ids of those in its queue, newest first. The server's list can lag by a moment."""
        query = f"WorkflowType = '{wire.RUN}' AND ExecutionStatus != 'ContinuedAsNew'"
        with self.worded():
            found = [one async for one in self.client.list_workflows(query)]
        ours = (one.id for one in found if one.task_queue == self.address.queue)
        return sorted(set(filter(RUN_ID.fullmatch, ours)), reverse=True)

    async def is_open(self, run_id: str, *, must_exist: bool = False) -> bool:
        try:
            return (await self._describe(run_id)).status in _OPEN
        except StudioError as error:
            if must_exist or error.code != "unknown_run":
                raise
            return False

    @contextlib.contextmanager
    def worded(self, run_id: str = "") -> Iterator[None]:
        """Turns the server's errors into ours."""
        try:
            yield
        except RPCError as error:
            where = self.address
            if error.status == RPCStatusCode.NOT_FOUND and error.message.startswith("Namespace"):
                message = f"Temporal at {where.server} has no namespace '{where.namespace}'. Name another."
                raise StudioError("temporal_refused", message) from None
            if error.status == RPCStatusCode.NOT_FOUND and run_id:
                raise self._unknown(run_id) from None
            if error.status in (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED):
                message = f"Temporal at {where.server} refused this caller. Check TEMPORAL_API_KEY."
                raise StudioError("temporal_refused", message) from None
            if error.status == RPCStatusCode.INVALID_ARGUMENT:
                message = f"Temporal at {where.server} refused the request.{it_said(error.message)}"
                raise StudioError("temporal_refused", message) from None
            raise _unreachable(where, error.message) from None

    async def _describe(self, run_id: str) -> WorkflowExecutionDescription:
        if not RUN_ID.fullmatch(run_id):
            raise self._unknown(run_id)
        with self.worded(run_id):
            found = await self.client.get_workflow_handle(run_id).describe()
        if found.workflow_type != wire.RUN:
            raise self._unknown(run_id)
        return found

    async def _caught_up(self, run_id: str, offset: int) -> tuple[WorkflowExecutionDescription, Reader]:
        found = await self._describe(run_id)
        # It is put back only if all goes well, and a second caller meanwhile gets one of its own.
        reader = self._readers.pop(run_id, None)
        if reader is None or offset < reader.start:
            reader = Reader(self.client, self._codec, run_id)
        del reader.held[: offset - reader.start]
        reader.start, had = offset, len(reader.held)
        with self.worded():
            await reader.catch_up(found.run_id, found.history_length)
            await self.luggage.fetch_named_in(run_id, bytes(reader.held[had:]))
            await self.luggage.fetch_made(run_id, self.home.runs / run_id / "files", reader.made)
        reader.made.clear()
        self._readers[run_id] = reader
        if len(self._readers) > _MOST_READERS:
            self._readers.popitem(last=False)
        return found, reader

    def _unknown(self, run_id: str) -> StudioError:
        return StudioError(
            "unknown_run",
            f"Temporal at {self.address.server} has no run {run_id[:100]}. "
            "Check its id and the namespace; a run that ended long ago is no longer kept there.",
        )


@cache
def _runtime() -> Runtime:
    """Temporal's core would print its own lines, in colour. The program may have a runtime of its own."""
    logger = logging.getLogger("studio.temporal")
    logger.addHandler(logging.NullHandler())
    levels = TelemetryFilter(core_level="WARN", other_level="ERROR")
    return Runtime(telemetry=TelemetryConfig(logging=LoggingConfig(levels, LogForwardingConfig(logger))))


def _unreachable(where: Address, why: str) -> StudioError:
    said = "" if "refused" in why.lower() else it_said(why)
    message = f"Temporal cannot be reached at {where.server}. Start it, or check the address.{said}"
    return StudioError("temporal_unreachable", message)


def _turns_for(project: bytes) -> int:
    """Memory reads one more than it shows, and Knowledge reads the last."""
    from studio.extensions.memory import MemorySettings

    extensions = json.loads(project).get("extensions", {}).values()
    kept = [MemorySettings(**one.get("settings", {})).turns for one in extensions if one["kind"] == "memory"]
    return 1 + max(kept, default=0)
