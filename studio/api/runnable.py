"""What a loaded project and everything that is built in code have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from studio.api.courses import acarry_out, astream_of, carry_out, stream_of
from studio.api.escort import Escort
from studio.api.events import Failure, Log, Step, Text
from studio.api.hooks import Hook, Hooks
from studio.api.inputs import Paths
from studio.api.preparing import Compiler
from studio.api.requests import Decider, Request
from studio.api.result import Event, Result
from studio.project.check import check
from studio.project.file import save
from studio.project.format import MAIN, Project
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE

if TYPE_CHECKING:
    from studio.api.chat import Chat

_F = TypeVar("_F", bound=Hook)
Moment = Literal["run_start", "run_end", "step_start", "step_end", "error", "waiting", "text", "log"]


@dataclass(frozen=True)
class Assembled:
    """A project, with what a run needs beside it."""

    project: Project
    team: str = MAIN
    file: Path | None = None
    """The folders that the project names are relative to it."""
    trusted: bool = True
    objects: Mapping[str, object] = field(default_factory=dict)
    """The functions and instances that run in this process, by the project's reference to each."""
    untrusted_parts: tuple[tuple[Job, Path | None], ...] = ()
    """Loaded projects inside a built team, with their files. Each needs the grants that it would alone."""


@dataclass(frozen=True)
class Problem:
    """Something that `Runnable.check` found. An error stops a run from starting; a warning does not."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    team: str | None
    node: str | None


class Runnable(ABC):
    """A team or an agent, loaded or built in code. Any number of threads and tasks may run it at once."""

    @abstractmethod
    def _assembled(self) -> Assembled:
        """Is called for each run. While the project stays equal, it is checked and compiled only once."""

    def _for_saving(self, path: Path) -> Project:
        return self._assembled().project

    @cached_property
    def _hooks(self) -> Hooks:
        return Hooks()

    @cached_property
    def _compiler(self) -> Compiler:
        return Compiler()

    def run(
        self, input: object = "", *, attach: Paths = (), decide: Decider | None = None, on: str | None = None
    ) -> Result:
        """Runs it until it has ended or waits for a person. A run that fails is a result, not an exception.

        `input` is text, a record of the Input's fields, the `Path` of a document, or any other JSON value.
        The documents in `attach` are added to the text. `decide` is asked about each `Request`, and returns
        True, False, a `Decision`, or None to leave it waiting. `on` is an address such as
        `temporal://localhost:7233`. Ctrl-C cancels the run.
        """
        return carry_out(Escort(Home.find(), on, self, decide).start(input, attach))

    async def arun(
        self, input: object = "", *, attach: Paths = (), decide: Decider | None = None, on: str | None = None
    ) -> Result:
        """`run`, for async code. Cancelling the task cancels the run."""
        return await acarry_out(Escort(Home.find(), on, self, decide).start(input, attach))

    def stream(
        self, input: object = "", *, attach: Paths = (), decide: Decider | None = None, on: str | None = None
    ) -> Generator[Event, None, None]:
        """Like `run`, but yields each `Step`, `Text` and `Log`, then the `Result`. Leave it to cancel."""
        return stream_of(Escort(Home.find(), on, self, decide).start(input, attach, emits=True))

    def astream(
        self, input: object = "", *, attach: Paths = (), decide: Decider | None = None, on: str | None = None
    ) -> AsyncGenerator[Event, None]:
        """`stream`, for async code."""
        return astream_of(Escort(Home.find(), on, self, decide).start(input, attach, emits=True))

    def chat(
        self,
        *,
        after: str | None = None,
        memory: bool = True,
        decide: Decider | None = None,
        on: str | None = None,
    ) -> "Chat":
        """Begins a conversation, or continues the one whose last run is `after`.

        Agents know the earlier turns through the Memory extension. If none has it, all get it for this
        conversation, unless `memory` is False.
        """
        from studio.api.chat import Chat, Remembering

        return Chat(Escort(Home.find(), on, Remembering(self) if memory else self, decide), after)

    @overload
    def on(self, moment: Moment, /) -> Callable[[_F], _F]: ...
    @overload
    def on(self, moment: Literal["run_start", "run_end"], hook: Callable[[Result], object], /) -> object: ...
    @overload
    def on(self, moment: Literal["step_start", "step_end"], hook: Callable[[Step], object], /) -> object: ...
    @overload
    def on(self, moment: Literal["error"], hook: Callable[[Failure], object], /) -> object: ...
    @overload
    def on(self, moment: Literal["waiting"], hook: Callable[[Request], object], /) -> object: ...
    @overload
    def on(self, moment: Literal["text"], hook: Callable[[Text], object], /) -> object: ...
    @overload
    def on(self, moment: Literal["log"], hook: Callable[[Log], object], /) -> object: ...
    def on(self, moment: Moment, hook: Hook | None = None, /) -> Any:
        """Has a function, plain or async, called at that moment of each later run. Also a decorator.

        It is called on the thread or in the task that waits for the run, and does not hold the run up.
        What it raises is logged, and becomes one of the result's `warnings`.
        """
        return partial(self._hooks.add, moment) if hook is None else self._hooks.add(moment, hook)

    def off(self, moment: Moment, hook: Hook, /) -> None:
        """Removes a hook that `on` added."""
        self._hooks.remove(moment, hook)

    def check(self) -> list[Problem]:
        """The errors and warnings in the project. It runs nothing."""
        assembled = self._assembled()
        found = check(assembled.project, CATALOGUE, only=assembled.team)
        return [Problem(one.severity, one.code, one.message, one.team, one.node) for one in found]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a project file, which the window and the terminal open."""
        save(self._for_saving(Path(path)), Path(path))
