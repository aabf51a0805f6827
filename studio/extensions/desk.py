"""What an extension or a node has at hand while one of its tools or actions works."""

import itertools
import os
import re
import sys
import threading
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from studio.errors import StepError
from studio.file_names import DEVICE
from studio.files import make_private_folder, reason, remedy
from studio.project.catalogue import Settings
from studio.project.fields import PlainField
from studio.project.format import Model, Project
from studio.samples import in_use
from studio.values import Json

if TYPE_CHECKING:
    import httpx

_Settings = TypeVar("_Settings", bound=Settings)
_Thing = TypeVar("_Thing")


class Turn(NamedTuple):
    question: Json
    answer: Json


class Services(Protocol):
    """The runtime's. What is async belongs to the performer's thread."""

    def client(self) -> "httpx.AsyncClient":
        """Shared. It honours the system's proxy and follows no redirect."""

    async def secret(self, name: str) -> str | None:
        """An entry of the keyring. From now on it is hidden in all that is journaled."""

    async def keep_secret(self, name: str, value: str) -> bool:
        """False if there is no keyring, in which case it lasts until the app ends."""

    def conceal(self, secret: str) -> None:
        """Hides a secret that came from elsewhere in all that is journaled."""

    async def lasting(
        self, key: Hashable, opener: Callable[[], AbstractAsyncContextManager[_Thing]]
    ) -> _Thing:
        """Opens something once for all runs, such as a connection, and closes it when the app ends.

        It is entered and left in one task of its own. If it fails to open or dies, it is forgotten.
        """

    async def drop(self, key: Hashable) -> None:
        """Closes what is lasting, so that the next call opens it anew."""

    async def embed(self, model: Model, texts: Sequence[str]) -> list[list[float]]: ...


@dataclass(frozen=True, kw_only=True)
class Workplace:
    """What the actions of nodes and extensions have in common."""

    name: str
    """The extension's in the project, or the node's title."""
    project: Project
    file: Path | None
    """The project's, if it has been saved."""
    services: Services
    store: Path
    """Where this kind keeps things between runs. It may not exist yet."""
    pictures: Path
    """For `studio.pictures.keep`."""
    originals: Path
    """For `studio.originals`."""
    samples: Path
    """For `studio.samples`."""
    models: Path
    """The folder of the built-in models."""
    made: Path
    """The folder for the files that this run makes. See `new_file`."""
    progress: Callable[[str], None]
    """Shows how long work stands, from any thread. It is not journaled."""
    stopped: threading.Event = field(default_factory=threading.Event)
    """Set when the result is no longer wanted. Long work on a thread looks at it."""
    warnings: list[str] = field(default_factory=list)
    """Whole sentences added here are shown with the run's answer."""
    pinned: Collection[str] = ()
    """The teams in which a node's result was set beforehand."""
    step: str = ""
    """The key of the step that has asked for an action. Empty for a tool, and outside a run."""
    was_cut_off: bool = False
    """A model's reply hit its token limit in a team that this step called, since the run was last resumed."""

    def path(self, written: str) -> Path:
        """Of a file or folder that the settings name, relative to the project."""
        path, start = path_in(self.file, written), path_in(self.file, ".")
        # A project from elsewhere can bring a link along, and the person has allowed only its harmless name.
        real, real_start = Path(os.path.realpath(path)), Path(os.path.realpath(start))
        if path.is_relative_to(start) and not real.is_relative_to(real_start):
            meant = Path(os.path.normpath(real_start / path.relative_to(start)))
            if (
                real != meant
                and not written.strip().startswith("~")
                and not Path(written.strip()).is_absolute()
            ):
                raise StepError(
                    "folder_is_link",
                    f"was allowed the folder {written.strip()}, which is a link to {real}. "
                    f"If you mean that folder, choose it in the settings of '{self.name}'.",
                )
        try:
            return in_use(path, self.samples)
        except OSError as error:
            message = f"could not copy its sample to {self.samples}: {reason(error)}. {remedy(error)}."
            raise StepError("home_unwritable", message) from None

    def new_file(self, name: str) -> Path:
        """Creates an empty file among the run's own, whose name is as like `name` as is safe and free."""
        return new_file(self.made, name)

    async def key(self, stored: str, variable: str = "", *, what: str) -> str | None:
        """From the keyring, or else the environment. None if neither is named. Errors name `what`."""
        if not (stored or variable):
            return None
        found = (stored and await self.services.secret(stored)) or (variable and os.environ.get(variable))
        if not (key := (found or "").strip()):
            other = f", or set the environment variable {variable}" if variable else ""
            message = f"has no key for {what} on this computer. Enter it in the settings of '{self.name}'"
            raise StepError("key_missing", f"{message}{other}.")
        self.services.conceal(key)
        return key


@dataclass(frozen=True, kw_only=True)
class Desk(Workplace, Generic[_Settings]):
    settings: _Settings
    ask: Callable[[str, Sequence[PlainField]], Awaitable[dict[str, Json] | None]]
    """Has a person fill in a form, or with no fields agree; None if they decline. Only a tool can ask.

    The person may take days. If the tool has ended or the app was closed meanwhile, the tool is run
    again from its start, and the same questions get their answers at once.
    """
    earlier: Callable[[int], list[Turn]]
    """At most so many turns of the conversation before this run, oldest first. It blocks."""
    call: Callable[[Json], Awaitable[Json]]
    """Calls Python code that the settings name, given a request of `studio.nodes.imported.target`."""


def path_in(project_file: Path | None, written: str) -> Path:
    """A relative path may have been written on Windows."""
    text = os.path.expanduser(written.strip())  # noqa: PTH111
    base = project_file.parent if project_file else Path.cwd()
    is_literal = sys.platform != "win32" and os.path.lexists(base / text)
    return base / (text if is_literal else text.replace("\\", "/"))


def new_file(folder: Path, name: str) -> Path:
    plain = re.sub(r'[\x00-\x1f\x7f<>:"|?*\u202a-\u202e\u2066-\u2069]', "_", re.split(r"[/\\]", name)[-1])
    stem, ending = os.path.splitext(plain.strip(" ."))  # noqa: PTH122
    stem = (f"_{stem}" if DEVICE.match(stem) else stem)[:50].rstrip(" .") or "file"
    make_private_folder(folder)
    for number in itertools.count(1):
        path = folder / f"{stem}{f' {number}' * (number > 1)}{ending[:10].rstrip()}"
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        return path
    raise AssertionError
