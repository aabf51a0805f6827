"""Answers a run's requests from a recording, and notes the first that has changed."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from studio.errors import StepError
from studio.project.cases import Place, name_of, place_of, title_at
from studio.project.format import Project
from studio.runtime.bench.exchanges import WAIT, Exchange
from studio.runtime.bench.requests import difference
from studio.runtime.bench.tape import Tape
from studio.runtime.bench.turns import Turns
from studio.values import Json

_NEVER_STOPPED = 3


class Change(NamedTuple):
    """Where a run parts from a recording, or from another run."""

    place: Place
    step: str
    text: str
    """A whole sentence that names the node."""
    before: str = ""
    after: str = ""
    is_omission: bool = False
    """Something is no longer done."""


class Replay:
    """Lives on the performer's thread."""

    def __init__(self, exchanges: Sequence[Exchange], project: Project) -> None:
        self.tape = Tape(exchanges, project)
        self._project = project
        self._change: Change | None = None
        self._attempted: dict[tuple[str, int], int] = {}
        stopped = (number for number, one in enumerate(exchanges) if one.unfinished)
        self._turns = Turns(exchanges, project, stopped)

    def first_change(self) -> Change | None:
        """Once the run has ended, when a request that it never made counts too."""
        left = (one for at, one in enumerate(self.tape.exchanges) if at not in self.tape.used)
        missed = next((one for one in left if not one.unfinished and one.handler != WAIT), None)
        if self._change or missed is None:
            return self._change
        title = title_at(self._project, place := place_of(missed.node))
        text = f"{title} no longer {does(missed.handler, missed.request)}, as it did in the recording."
        return Change(place, missed.step, text, is_omission=True)

    async def exchange(self, step: str, position: int, place: Place, handler: str, request: Json) -> Exchange:
        """Raises a `StepError` if the request is not in the recording."""
        asked = (step, name_of(place), handler, request)
        # A fallback model is asked the same again.
        if (number := self._attempted.get((step, position))) is None:
            number = self.tape.take(*asked)
        if number is None and handler == WAIT:
            return Exchange(step=step, node=asked[1], handler=handler, request={})
        title = title_at(self._project, place)
        if number is None:
            change = Change(place, step, f"{title} {does(handler, request)}, which was not recorded.")
            if (number := self.tape.take_nearest(*asked)) is not None:
                where, before, after = difference(handler, self.tape.exchanges[number].request, request)
                text = f"{title} {does(handler, request)} differently, with a change in {where}."
                change = Change(place, step, text, before, after)
                await self._turns.wait_for(number)
            raise self._parted(change)
        self._attempted[step, position] = number
        if (found := self.tape.exchanges[number]).unfinished:
            # Only the engine's clock can stop it as it was stopped then.
            await asyncio.sleep(found.limit / 1000)
            while await self._turns.moves_within(_NEVER_STOPPED):
                pass
            raise self._parted(Change(place, step, f"{title} goes on, where the recording has it stopped."))
        await self._turns.wait_for(number)
        return found

    def _parted(self, change: Change) -> StepError:
        self._change = self._change or change
        return StepError("not_recorded", "asks what the recording does not have. Record the case again.")


def does(handler: str, request: Json) -> str:
    if handler == "model":
        return "asks its model"
    if handler == "tool":
        return f"uses {request.get('tool')}"
    return f"consults '{request.get('extension')}'" if handler == "extension" else "does its work"
