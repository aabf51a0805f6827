"""Tries one extension on its own, with no agent and no model."""

from collections.abc import Callable, Collection
from concurrent.futures import Future
from pathlib import Path

from studio.errors import StepError, StudioError
from studio.extensions.kind import Tool
from studio.project.edits import changed, fresh_id
from studio.project.format import Edge, Node, Project, Team
from studio.project.wants import Want
from studio.runtime.extension_work import Setting
from studio.runtime.faults import record_fault
from studio.runtime.handlers import Handlers
from studio.runtime.job import Job
from studio.runtime.kinds import EXTENSIONS, attached
from studio.runtime.runs import Runtime
from studio.values import Json

RUN_NAME = "Trial of "
"""How the name of a trial's run begins."""
STEP_TITLE = "The trial"


def trial_job(project: Project, name: str, tool: str = "") -> Job:
    """A job whose input is the tool's arguments. Raises `InvalidProjectError` if the settings are unfinished.

    It is a run like any other, so questions, files and errors show as they always do.
    """
    extension = project.extensions[name]
    title = EXTENSIONS[extension.kind].title if extension.kind in EXTENSIONS else name
    nodes = {
        "arguments": Node(kind="input"),
        "trial": Node(kind="tool", title=STEP_TITLE, settings={"tool": tool}, extensions=(name,)),
        "result": Node(kind="output"),
    }
    edges = [{"from": "arguments", "to": "trial"}, {"from": "trial", "to": "result"}]
    team = fresh_id("trial", project.teams)
    # Whoever presses the button has approved it.
    approved = changed(extension, settings=extension.settings | {"approval": "never"})
    tried = changed(
        project,
        name=RUN_NAME + title,
        extensions=project.extensions | {name: approved},
        teams=project.teams | {team: Team(nodes=nodes, edges=tuple(map(Edge.model_validate, edges)))},
    )
    return Job.checked(tried, team)


class Trial:
    """Results come on another thread, or fail with a `StudioError`. Cancelling one stops its work."""

    def __init__(
        self, runtime: Runtime, project: Project, name: str, file: Path | None, grants: Collection[Want]
    ) -> None:
        """`grants` must hold the wants of `trial_job`."""
        job = trial_job(project, name)
        job.require(grants)
        self._runtime = runtime
        self._name = name
        self._setting = Setting(job, file, runtime.home.folder / "trials")

    def tools(self, progress: Callable[[str], None] = lambda text: None) -> "Future[list[Tool]]":
        async def work(handlers: Handlers) -> list[Tool]:
            kind, settings = attached(self._setting.project.extensions[self._name])
            found = await self._act(handlers, None, None, progress)
            return [*kind.tools(settings), *(Tool(**spec) for spec in found)]

        return self._runtime.performer.errand(work)

    def act(
        self, action: str, request: Json = None, progress: Callable[[str], None] = lambda text: None
    ) -> "Future[Json]":
        return self._runtime.performer.errand(lambda handlers: self._act(handlers, action, request, progress))

    async def _act(
        self, handlers: Handlers, action: str | None, request: Json, progress: Callable[[str], None]
    ) -> Json:
        wanted = {"extension": self._name, "action": action, "request": request}
        try:
            value, _ = await handlers.extensions.act(self._setting, wanted, progress)
        except StepError as error:
            raise StudioError(error.code, handlers.without_keys(f"The app {error.message}")) from None
        except Exception as error:
            raise StudioError("internal", record_fault(self._runtime.home, error)) from None
        return handlers.without_keys(value)
