"""Reads a run's journal out of its history, for which no worker is needed."""

from dataclasses import dataclass, field

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflowservice.v1 import GetWorkflowExecutionHistoryRequest
from temporalio.client import Client

from studio.runtime.temporal.parcels import Codec
from studio.runtime.temporal.wire import Baton, Made, Piece, argument

_ENOUGH_BYTES = 16 << 20


@dataclass
class Reader:
    """Follows one run. A reader that was interrupted must not be used again."""

    client: Client
    codec: Codec
    run_id: str
    start: int = 0
    """Where in the journal `held` begins."""
    held: bytearray = field(default_factory=bytearray)
    made: Made = field(default_factory=dict)
    """The files that it has read of. Whoever fetches them clears this."""
    setback: str | None = None
    """Why the latest workflow task failed."""
    unheard: int = 0
    """How many messages the run has not got to yet."""
    _leg: str = ""
    _token: bytes = b""
    _events: int = 0
    _end: int = 0
    """The journal's length after those events."""
    _in_hand: int = 0
    """How many of the unheard messages came before the present workflow task."""

    async def catch_up(self, leg: str, events: int) -> None:
        """Reads on towards the newest leg, which has so many events."""
        if not self._leg:
            self._leg = leg
        # The server holds a request back while it has nothing new, so it is only asked for what it has.
        while (self._leg != leg or self._events < events) and len(self.held) < _ENOUGH_BYTES:
            request = GetWorkflowExecutionHistoryRequest(
                namespace=self.client.namespace,
                execution=WorkflowExecution(workflow_id=self.run_id, run_id=self._leg),
                next_page_token=self._token,
                wait_new_event=True,
            )
            page = await self.client.workflow_service.get_workflow_execution_history(request, retry=True)
            self._token = page.next_page_token
            fresh = [event for event in page.history.events if event.event_id > self._events]
            for event in fresh:
                self._note(event)
                if piece := await self._piece_in(event):
                    # The files of what was read before are here already, and may have been edited since.
                    if lines := piece.lines[self.start + len(self.held) - self._end :]:
                        self.made |= piece.made
                        self.held += lines
                    self._end += len(piece.lines)
            if not self._token:
                if self._leg == leg:
                    return
                self._leg, self._events = leg, 0

    async def _piece_in(self, event: HistoryEvent) -> Piece | None:
        results = event.marker_recorded_event_attributes.details.get("result")
        if results and results.payloads:
            return Piece.of((await self.codec.decoded(results.payloads[0])).data)
        if not event.HasField("workflow_execution_started_event_attributes"):
            return None
        opening = event.workflow_execution_started_event_attributes.input.payloads
        baton = Baton.of((await self.codec.decoded(argument("baton", opening))).data)
        self.unheard, self._in_hand, self.setback = len(baton.messages), 0, None
        if baton.length <= self.start + len(self.held):
            self._end = baton.length
            return None
        self._end = 0
        return Piece((await self.codec.decoded(argument("journal", opening))).data, baton.made, "")

    def _note(self, event: HistoryEvent) -> None:
        self._events = event.event_id
        match event.WhichOneof("attributes"):
            case "workflow_execution_signaled_event_attributes":
                self.unheard += 1
            case "workflow_task_started_event_attributes":
                self._in_hand = self.unheard
            case "workflow_task_completed_event_attributes":
                self.unheard, self._in_hand, self.setback = self.unheard - self._in_hand, 0, None
            case "workflow_task_failed_event_attributes":
                self.setback = event.workflow_task_failed_event_attributes.failure.message or None
