"""How much one server takes on, for all its teams and faces together."""

import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from studio.errors import StudioError


@dataclass(frozen=True)
class Limits:
    runs: int = 256
    """At work at once. One that waits for a person has been let go, and does not count."""
    streams: int = 512
    requests_a_minute: int = 600_000
    """For each token. By default more than one process can answer."""
    megabytes: int = 4
    """Of a request's body."""

    def check_body(self, size: int) -> None:
        if size > self.megabytes << 20:
            raise StudioError(
                "too_large", f"The body is larger than {self.megabytes} MB. Split the input up."
            )


class TooOften(StudioError):
    def __init__(self, most: int, seconds: float) -> None:
        self.retry_after = math.ceil(seconds)
        message = f"This token may make {most:,} requests a minute. Try again in {self.retry_after} s."
        super().__init__("rate_limited", message)


class Allowance:
    """So many in each period. It refills evenly, and starts full."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._each = most, seconds / most
        self._left, self._at = float(most), time.monotonic()

    def take(self) -> float:
        """0 if there was one left; else the seconds until there is."""
        now = time.monotonic()
        self._left, self._at = min(self._most, self._left + (now - self._at) / self._each), now
        if self._left < 1:
            return (1 - self._left) * self._each
        self._left -= 1
        return 0


class Load:
    """What is in use of the limits. For one event loop."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self.runs = self.streams = 0
        self._allowances: dict[str, Allowance] = {}

    def require_room(self) -> None:
        if self.runs >= (most := self.limits.runs):
            message = f"The server is at work on {most} runs, so nothing was run. Try again in a moment."
            raise StudioError("busy", message)

    @contextlib.contextmanager
    def one_more_run(self) -> Iterator[None]:
        self.runs += 1
        try:
            yield
        finally:
            self.runs -= 1

    @contextlib.contextmanager
    def one_more_stream(self) -> Iterator[None]:
        if self.streams >= (most := self.limits.streams):
            message = f"The server has {most} event streams open. Close one, or ask for the run's status."
            raise StudioError("too_many_streams", message)
        self.streams += 1
        try:
            yield
        finally:
            self.streams -= 1

    def count_request(self, name: str) -> None:
        most = self.limits.requests_a_minute
        if name not in self._allowances:
            self._allowances[name] = Allowance(most, 60)
        if seconds := self._allowances[name].take():
            raise TooOften(most, seconds)
