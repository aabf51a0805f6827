"""A run that a Temporal server has. It is read from the copy of its journal, like any other."""

import re
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from studio import _core
from studio.errors import StudioError
from studio.runtime.history import RUN_ID
from studio.runtime.playback import catch_up
from studio.runtime.run import Run
from studio.runtime.sent import LOST, sent_from
from studio.runtime.temporal.courier import SECONDS_FOR_A_LOOK
from studio.runtime.trace import ENDED, STANDING_STILL, Summary
from studio.values import Json

if TYPE_CHECKING:
    from studio.runtime.runs import Runtime

_MADE = re.compile(rf"runs[/\\]({RUN_ID.pattern})[/\\]files[/\\](.+)")


class RemoteRun(Run):
    """Off the window's thread, a first look waits for a fresh copy, and a message for the server."""

    on: str

    def __init__(self, runtime: "Runtime", run_id: str, address: str) -> None:
        super().__init__(runtime, run_id)
        self.on = address
        self._courier = runtime.courier
        self._mirror = self._courier.mirror(run_id, address)
        self._unconfirmed: list[Future[None]] = []
        self._is_ours = self._is_announced = False
        self._told: str | None = None
        # The mirror keeps no run alive that everybody has let go.
        on_round = weakref.WeakMethod(self._on_round)
        self._mirror.on_round = lambda has_news: bool((method := on_round()) and method(has_news))

    @property
    def input(self) -> Json:
        sent = None if self.log(0, 1) else sent_from(self.folder)
        return sent.opening.get("input") if sent and sent.opening else super().input

    @property
    def has_owner(self) -> bool:
        """The server, whose workers have the keys and the models."""
        return True

    @property
    def stalled(self) -> StudioError | None:
        if not (self._mirror.has_given_up and (error := self._mirror.hindrance)):
            return None
        then = f"Run {self.id} is kept there, and goes on when it can. To follow it: studio resume {self.id}"
        return StudioError(error.code, f"{error.message}\n{then}")

    def moved_to(self, address: str) -> None:
        self.on = self._mirror.address = address

    def begun(self) -> None:
        """This process has just sent it."""
        self._is_ours = self._is_announced = True
        self._runtime.announce(self)
        self._mirror.want()

    def poll(self) -> Summary:
        for sending in [one for one in self._unconfirmed if one.done()]:
            self._unconfirmed.remove(sending)
            self._confirm(sending)
        if (summary := self._look())["status"] in ENDED:
            return summary
        fresh, until = self._mirror.want(), time.monotonic() + SECONDS_FOR_A_LOOK
        if fresh.is_set() or not self._runtime.may_wait:
            return summary
        # In stages, since Windows hears of Ctrl-C only between two waits.
        while not fresh.wait(0.25) and time.monotonic() < until:
            pass
        return self._look()

    def files(self) -> list[Path]:
        """The journal has their paths on the worker. Those in a run's own folder have been copied here."""
        home, files = self._runtime.home, []
        for path in super().files():
            made = _MADE.search(str(path))
            parts = re.split(r"[/\\]", made[2]) if made else []
            here = made and ".." not in parts and home.where_now(home.runs.joinpath(made[1], "files", *parts))
            files.append(here if here and here.exists() else path)
        return files

    def resume(self) -> bool:
        """It needs none, and never goes on here."""
        if (error := self.poll()["error"]) and error["code"] == LOST:
            raise StudioError(LOST, error["message"])
        return True

    def take_over(self, own: Callable[[int], _core.Trace | None]) -> bool:
        return False

    def _look(self) -> Summary:
        with self._lock:
            # Asked first, since the mirror writes before it says so.
            is_on_its_way, hindrance = self._mirror.is_on_its_way, self._mirror.hindrance
            summary = catch_up(self.trace, self.folder)
            self._mirror.is_at_work = summary["status"] == "running"
            if summary["status"] in STANDING_STILL and is_on_its_way:
                summary["status"] = "running"
            if summary["status"] not in ENDED and not summary["error"]:
                self._tell_of(hindrance.message if hindrance else None, summary)
            is_moving = self._is_ours and self.trace.version() > self.trace_before.version()
            if is_news := is_moving and not self._is_announced:
                self._is_announced = True
        if is_news:
            self._runtime.announce(self)
        return summary

    def _tell_of(self, hindrance: str | None, summary: Summary) -> None:
        if hindrance != self._told:
            # For its version to change, by which watchers go.
            self.trace.progress(hindrance or "")
            self._told, summary["version"] = hindrance, self.trace.version()
        summary["progress"] = hindrance
        summary["warnings"] += filter(None, [hindrance])

    def _on_round(self, has_news: bool) -> bool:
        """A run that was set going from here is followed to its next stop, for the onlookers' sake."""
        status = self._look()["status"]
        if has_news and status != "running":
            self._stir()
        return self._is_ours and status == "running"

    def _send(self, message: Json) -> None:
        if not self._runtime.may_wait:
            self._require_contact()
        with self._lock:
            if not self._is_ours:
                self.trace_before = _core.Trace(self.folder)
                catch_up(self.trace_before, self.folder)
                self._is_ours = True
        sending = self._courier.send(self._mirror, self.id, message)
        if self._runtime.may_wait:
            self._confirm(sending)
        else:
            self._unconfirmed.append(sending)
        self._mirror.want()

    def _require_contact(self) -> None:
        if self._mirror.is_cut_off and (error := self._mirror.hindrance):
            raise StudioError(error.code, error.message)

    def _confirm(self, sending: Future[None]) -> None:
        try:
            self._courier.outcome(sending)
        except StudioError as error:
            raise StudioError(error.code, f"Run {self.id} has not heard this. {error.message}") from None
