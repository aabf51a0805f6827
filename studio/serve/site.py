"""What the faces of one server share, and where each adds its own."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from starlette.routing import BaseRoute

from studio.runtime.runs import Runtime
from studio.serve.access import Access
from studio.serve.audit import Audit
from studio.serve.callers import Caller
from studio.serve.limits import Load
from studio.serve.service import Service


class Finished(NamedTuple):
    """A request that has been answered or refused."""

    caller: Caller
    method: str
    """`OTHER` for one that HTTP does not define."""
    route: str
    """Its pattern, such as `/workflow/status/{run_id}`, or empty. Never what the caller wrote."""
    status: int
    """499 if the caller left before any answer."""
    milliseconds: float
    run_id: str | None
    """Of the run that its path names."""


@dataclass
class Site:
    runtime: Runtime
    services: Sequence[Service]
    access: Access
    load: Load
    audit: Audit
    url: str
    routes: list[BaseRoute] = field(default_factory=list)
    """All are behind the gate, and may raise a `StudioError` to refuse."""
    lifespans: list[Callable[[], AbstractAsyncContextManager[object]]] = field(default_factory=list)
    """Each is entered on the server's loop before the first request, and left after the last."""
    onlookers: list[Callable[[Finished], None]] = field(default_factory=list)
    """Called on that loop."""

    @property
    def service(self) -> Service:
        """The team of every face. The others are only offered as tools."""
        return self.services[0]
