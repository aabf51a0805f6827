"""Hands recorded results out in the order in which they came, so that races end as they did."""

import asyncio
import time
from collections.abc import Iterable, Sequence

from studio.project.format import Project
from studio.runtime.bench.exchanges import Exchange

_QUIET = 0.5
"""Seconds without a request, after which one that was due earlier is no longer waited for."""
_LONGEST_LEAD = 0.1
"""In seconds. It lets the steps that ask for nothing, such as templates, pass a result on."""


class Turns:
    """Lives on the performer's thread. Exchanges are known by their numbers."""

    def __init__(self, exchanges: Sequence[Exchange], project: Project, without: Iterable[int]) -> None:
        self._exchanges = exchanges
        self._done = set(without)
        self._next = 0
        self._moved: asyncio.Event | None = None
        self._latest = (0, 0.0)
        """When the last result came in the recording, and when it was handed out."""
        nodes = (node for team in project.teams.values() for node in team.nodes.values())
        self._keeps_leads = any(node.policy.join == "first" or node.kind == "set_state" for node in nodes)

    async def wait_for(self, number: int) -> None:
        exchanges = self._exchanges
        while True:
            while self._next in self._done:
                self._next += 1
            if self._next >= number or exchanges[self._next].at >= exchanges[number].at:
                break
            if not await self.moves_within(_QUIET):
                self._done.update(range(self._next, number))
        if self._keeps_leads:
            then, now = self._latest
            lead = min(exchanges[number].at - then, _LONGEST_LEAD * 1000) / 1000
            await asyncio.sleep(now + max(lead, 0) - time.monotonic())
            self._latest = (exchanges[number].at, time.monotonic())
        self._done.add(number)
        if self._moved:
            self._moved.set()
            self._moved = None

    async def moves_within(self, seconds: float) -> bool:
        moved = self._moved = self._moved or asyncio.Event()
        try:
            async with asyncio.timeout(seconds):
                await moved.wait()
        except TimeoutError:
            return moved.is_set()
        return True
