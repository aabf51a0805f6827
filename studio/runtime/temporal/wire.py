"""What a run's history holds. This is a stored format: add to it, and never change what is here.

A run is one workflow id. Each execution in its chain is a *leg*, whose opening has the whole journal so far,
so that a run outlives the histories of its earlier legs. What a leg adds is in its markers, as `Piece`s.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from importlib.metadata import version
from typing import NamedTuple, Self

from studio.errors import StudioError
from studio.values import Json, encode

FORMAT = 1
RUN, PARCEL = "studio-run", "studio-parcel"
"""The types of workflow."""
ADMIT, PERFORM, KEEP, IS_OPEN = "studio-admit", "studio-perform", "studio-keep", "studio-is-open"
"""The types of activity."""
MESSAGE = "message"
"""The one signal."""

Made = dict[str, tuple[int, str]]
"""A run's own files: for each name, how often it has been written, and its hash."""


@cache
def own_version() -> str:
    return version("supervisor-studio")


@dataclass(frozen=True)
class Pace:
    """A run keeps the one that it was started with, since its history depends on it. Times are seconds."""

    at_once: int = 100
    """Attempts. So many payloads of `parcels.INLINE_BYTES` must fit into one message of 4 MB."""
    heartbeat: float = 10
    """After this long without one, a worker counts as lost."""
    task: float = 20
    """The same for a worker that was deciding what comes next."""
    leg_events: int = 4000
    leg_bytes: int = 6 << 20
    leg_traffic: int = 64 << 20
    """Bytes with those in parcels, which a worker that takes the leg over must get through in one task."""
    patience: float = 30
    """How long new attempts are first held back, for a leg to end with none in flight."""
    rest: float = 60
    """After standing still this long, a run goes on in a leg that any version of Studio can take up."""

    def task_seconds(self, size: int) -> float:
        """For a leg that opens with so many bytes. The server allows no more than two minutes."""
        return min(self.task + (size >> 20), 120)


@dataclass
class Baton:
    """What one leg hands to the next, beside the journal."""

    pace: Pace = field(default_factory=Pace)
    length: int = 0
    """Of the journal, so that a reader who has it need not fetch it."""
    messages: list[str] = field(default_factory=list)
    """Those that came too late for the leg before."""
    rests: bool = False
    wake_at: int | None = None
    host: str | None = None
    """The queue of the worker that has the run's files and tools."""
    made: Made = field(default_factory=dict)
    cut_off: list[str] = field(default_factory=list)
    """See `Setting`."""
    starts: Json = field(default_factory=dict)
    """See `Solo.starts`."""

    def packed(self) -> bytes:
        return encode({"format": FORMAT, **asdict(self)})

    @classmethod
    def of(cls, packed: bytes) -> Self:
        found = json.loads(packed)
        if found["format"] > FORMAT:
            raise StudioError("newer_run", "The run was sent by a newer Supervisor Studio. Update this one.")
        found["pace"] = Pace(**_known(Pace, found["pace"]))
        return cls(**_known(cls, found))


def _known(record: type, found: Json) -> dict[str, Json]:
    return {one.name: found[one.name] for one in fields(record) if one.name in found}


class Opening(NamedTuple):
    """The arguments of a leg."""

    baton: bytes
    project: bytes
    brief: bytes
    """`team`, `about`, and `earlier`: the turns of the conversation before this run."""
    start: bytes
    """Empty but in the first leg."""
    journal: bytes


class Piece(NamedTuple):
    lines: bytes
    made: Made
    """Those that are new, or have changed."""
    version: str
    """Of the worker that wrote it."""

    def packed(self) -> bytes:
        return b"%b\n%b" % (encode({"version": self.version, "made": self.made}), self.lines)

    @classmethod
    def of(cls, packed: bytes) -> Self:
        head, _, lines = packed.partition(b"\n")
        found = json.loads(head)
        return cls(lines, found["made"], found["version"])


def failure(code: str, message: str) -> Json:
    return {"code": code, "node": None, "message": message}


def argument(name: str, arguments: Sequence[Json]) -> Json:
    return arguments[Opening._fields.index(name)]
