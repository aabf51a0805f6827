"""Keeps the copy of one run's journal up to date, for as long as somebody looks at it."""

import asyncio
import hashlib
import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from studio.errors import StudioError
from studio.runtime.sent import LOST, TERMINATED, keep_note, sent_from
from studio.runtime.temporal.copying import Copy

if TYPE_CHECKING:
    from studio.runtime.temporal.courier import Courier
    from studio.runtime.temporal.link import Link, Standing

PATIENCE = 15.0
"""Seconds that a hindrance may last before those who wait for the run are let off."""
_LEASE = 3.0
"""Seconds for which one look keeps the copying going."""
_SOONEST, _LATEST, _IN_TROUBLE = 0.04, 1.0, 2.0
"""Seconds between two rounds."""
_ROUNDS_A_SECOND = 50
"""For all runs together, so that following many does not keep the server from running them."""
_QUIET = 1.5
"""After so many seconds with no news, it asks whether anybody works for the run."""
_ROUND = 120
_PERHAPS_A_PART = 1 << 20


class Mirror:
    """`want`, `expect` and the attributes are for any thread. The rest is on the courier's."""

    def __init__(self, courier: "Courier", run_id: str, address: str) -> None:
        self.address = address
        self.hindrance: StudioError | None = None
        """Why the copy may be out of date, or the run does not get on."""
        self.is_cut_off = False
        """The last round failed."""
        self.on_round: Callable[[bool], bool] = lambda has_news: False
        """Says whether to go on though nobody looks."""
        self.is_at_work = True
        self._courier, self._id, self._folder = courier, run_id, courier.home.runs / run_id
        self._lock = threading.Lock()
        self._fresh: threading.Event | None = None
        self._wanted_at = self._hindered_at = self._news_at = -math.inf
        self._expected = self._accepted = self._heard = 0
        self._hurry = asyncio.Event()

    @property
    def is_on_its_way(self) -> bool:
        """Whether the copy has yet to show what came of a message from here."""
        return self._heard < self._expected

    @property
    def has_given_up(self) -> bool:
        return self.hindrance is not None and time.monotonic() - self._hindered_at >= PATIENCE

    def want(self) -> threading.Event:
        """Set once the copy is fresh, or the attempt at that has failed."""
        with self._lock:
            self._wanted_at = time.monotonic()
            if self._fresh is None:
                self._fresh = threading.Event()
                self._courier.spawn(self._follow(self._fresh))
            return self._fresh

    def expect(self) -> None:
        """Before a message is sent. `delivered` must follow, even if it fails."""
        with self._lock:
            self._expected += 1

    def delivered(self, *, is_accepted: bool) -> None:
        with self._lock:
            self._accepted += is_accepted
            self._expected -= not is_accepted
        self._news_at = time.monotonic()
        self._hurry.set()

    async def _follow(self, fresh: threading.Event) -> None:
        copy: Copy | None = None
        pause, is_open, self._news_at = _SOONEST, True, time.monotonic()
        self.hindrance = None
        self._courier.followed += 1
        try:
            while is_open and self._folder.is_dir():
                self._hurry.clear()
                began, accepted, before = time.monotonic(), self._accepted, self._news_at
                try:
                    async with self._courier.linked(self.address, _ROUND) as link:
                        copy = copy or await self._begin(link)
                        is_open = await self._round(link, copy, accepted)
                    self.is_cut_off = False
                except StudioError as error:
                    copy, is_open = None, self._failed(error, began)
                has_news = self._news_at != before
                is_needed = self.on_round(has_news or not is_open)
                fresh.set()
                pause = _SOONEST if has_news else min(pause * 1.4, _LATEST)
                fair = self._courier.followed / _ROUNDS_A_SECOND
                await self._rest(max(fair, _IN_TROUBLE if self.is_cut_off else pause))
                if not is_needed and time.monotonic() - self._wanted_at > _LEASE:
                    break
        finally:
            self._courier.followed -= 1
            self._fresh = None
            fresh.set()

    async def _rest(self, seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(seconds, self._hurry.set)
        await self._hurry.wait()
        timer.cancel()

    async def _begin(self, link: "Link") -> Copy:
        """The project may have gone with another run that was deleted, or never have been here."""
        home, sent = self._courier.home, sent_from(self._folder)
        name = sent and sent.opening and sent.opening["about"]["snapshot"]
        if not (name and (home.snapshots / f"{name}.json").exists()):
            data = await link.project(self._id)
            home.write(home.snapshots / f"{hashlib.sha256(data).hexdigest()}.json", data)
        return await asyncio.to_thread(Copy, self._folder)

    async def _round(self, link: "Link", copy: Copy, accepted: int) -> bool:
        """False once the server has nothing more to give."""
        standing = await link.standing(self._id)
        while copy.add(lines := await link.read(self._id, copy.offset)):
            self._news_at = time.monotonic()
            if standing.is_open and len(lines) < _PERHAPS_A_PART:
                break
        if not standing.unheard and self._heard != accepted:
            self._heard, self._news_at = accepted, time.monotonic()
        self._note_fate(TERMINATED, None if standing.is_open else standing.trouble)
        self._hindered(await self._hindrance(link, standing), time.monotonic())
        return standing.is_open

    async def _hindrance(self, link: "Link", standing: "Standing") -> StudioError | None:
        is_due = standing.is_open and (self.is_at_work or standing.unheard)
        if is_due and standing.trouble:
            return StudioError("run_stuck", standing.trouble)
        if not is_due or time.monotonic() - self._news_at < _QUIET:
            return None
        return await self._courier.lack_of_workers(link)

    def _failed(self, error: StudioError, began: float) -> bool:
        """Whether it is worth trying again."""
        self.is_cut_off = True
        self._hindered(error, began)
        if error.code == "unknown_run":
            where = error.message.partition(" has no run")[0]
            self._note_fate(LOST, f"{where} no longer has this run, so how it ended is not known here.")
        return error.code not in ("unknown_run", "copy_differs", "temporal_missing", "bad_address")

    def _hindered(self, error: StudioError | None, since: float) -> None:
        if self.hindrance is None:
            self._hindered_at = since
        self.hindrance = error

    def _note_fate(self, code: str, message: str | None) -> None:
        fate = {"code": code, "message": message} if message else None
        if (sent := sent_from(self._folder)) and sent.address and sent.fate != fate:
            keep_note(self._courier.home, self._id, sent._replace(fate=fate))
