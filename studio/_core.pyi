"""The Rust core. Every `bytes` is JSON."""

from os import PathLike
from typing import Self, final

__all__ = [
    "Details",
    "DirectNodes",
    "Dispatcher",
    "JournalError",
    "Plan",
    "Solo",
    "Template",
    "Trace",
    "inheritance",
    "is_owned",
    "problems",
]

class JournalError(Exception):
    """A journal cannot be used. The text is sentences about "its journal"."""

def problems(teams: bytes) -> bytes:
    """Why these team specs would not compile."""

def is_owned(folder: PathLike[str]) -> bool:
    """Whether a live process holds the run in this folder."""

def inheritance(parent: PathLike[str], newest: PathLike[str], fork: bytes) -> bytes:
    """What a fork takes over, for its `start`. The arguments are those of `Dispatcher.start`'s `fork`."""

@final
class Plan:
    def __new__(cls, teams: bytes) -> Self: ...
    def most_rounds(self) -> list[list[int]]:
        """For each team and each of its nodes, how often the loops around it can run it."""

@final
class Template:
    def __new__(cls, source: str) -> Self: ...
    def render(self, context: bytes) -> bytes: ...

@final
class Trace:
    def __new__(cls, folder: PathLike[str], *, skim: bool = False) -> Self:
        """An empty playback, which `refresh` fills from the journal. A skimmed one has no steps."""

    def refresh(self) -> None: ...
    def version(self) -> int: ...
    def summary(self) -> bytes: ...
    def input(self) -> bytes: ...
    def steps(self, since: int) -> bytes: ...
    def log(self, start: int, count: int) -> bytes: ...
    def find(self, filter: bytes, start: int) -> list[int]: ...
    def events(self, name: str) -> bytes: ...
    def progress(self, text: str) -> None: ...
    def decider(self, id: str) -> str | None: ...
    def stream(self, step: str, piece: str, *, thought: bool) -> None: ...

@final
class Details:
    def __new__(cls, folder: PathLike[str]) -> Self: ...
    def refresh(self) -> None: ...
    def step(self, key: str) -> bytes: ...
    def decisions(self) -> bytes: ...

@final
class DirectNodes:
    def __new__(cls, nodes: bytes) -> Self:
        """Each has `team`, `node`, and the effect that is `wanted`, whose request is `given` the input."""

@final
class Dispatcher:
    def __new__(cls, inbox: PathLike[str]) -> Self: ...
    def socket(self) -> int:
        """A socket that becomes readable when there is something to `take`."""

    def start(
        self,
        ticket: int,
        folder: PathLike[str],
        plan: Plan,
        start: bytes,
        fork: tuple[PathLike[str], PathLike[str], bytes] | None = None,
        direct: tuple[DirectNodes, int, bool] | None = None,
    ) -> Trace:
        """`fork` holds the folders of the parent and of its family's newest run, and what to do anew.

        The number in `direct` names a lane, which must then ask for its `calls`. With True after it, the
        dispatcher's thread makes the run's folder, and releases the run with its trouble if it cannot.
        """

    def resume(self, ticket: int, folder: PathLike[str], plan: Plan) -> Trace | None:
        """None if the run has another owner."""

    def submit(self, ticket: int, input: bytes) -> None:
        """It may lie there until the next `take` or `calls`."""

    def returned(self, ticket: int, step: int, value: bytes) -> None:
        """Submits the result of a direct call."""

    def release(self, ticket: int) -> None:
        """Lets go of a run, but only if it is waiting for a person or paused."""

    def read_inbox(self) -> None:
        """Looks now, instead of within a tenth of a second."""

    def take(self) -> bytes:
        """Takes a turn. Lists each `[ticket, command]`, and the calls that no lane has taken."""

    def calls(self, lane: int) -> bytes:
        """Takes a turn, and lists the `[ticket, step, node, input]` that it made due on this lane."""

    def close(self) -> None: ...

@final
class Solo:
    """One run, with no thread, clock or I/O. Times are milliseconds since the epoch."""

    def __new__(cls, plan: Plan, seed: int, journal: bytes, starts: bytes) -> Self:
        """Feed it `start` if the journal is empty, and else `resume`."""

    def feed(self, input: bytes, now: int) -> None: ...
    def hear(self, message: bytes, now: int) -> None:
        """From outside the run. Whatever does not decide, steer or cancel counts as a tick."""

    def commands(self, now: int, room: int) -> bytes:
        """Lets attempts begin while fewer than `room` have, and lists the commands that are due."""

    def lines(self) -> bytes:
        """What the journal has gained, which must be kept before any `perform` is carried out."""

    def deadline(self) -> int | None:
        """When a `tick` is next wanted."""

    def attempts(self) -> int:
        """How many have passed their gate, and not ended."""

    def is_timed(self) -> bool:
        """Whether the time of a step, or of the run, is running out."""

    def starts(self, now: int) -> bytes:
        """What its rate limits have counted, for the one that goes on from its journal."""

    def ending(self) -> tuple[str, str] | None:
        """The status, and the error's code."""
