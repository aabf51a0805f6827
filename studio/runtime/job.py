"""A project that has been checked and compiled, ready to run any number of times."""

import contextvars
import copy
import hashlib
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from studio import _core
from studio.errors import StudioError
from studio.nodes import only_new
from studio.nodes.imported.script import stop_if_importing
from studio.nodes.input import input_fields
from studio.project.check import check
from studio.project.check_models import BUILT_IN, REHEARSAL
from studio.project.edits import changed
from studio.project.file import dumps
from studio.project.format import MAIN, Project, Team
from studio.project.plan import extensions_of, models_used, settings_of, team_spec, teams_used
from studio.project.problem import Problem
from studio.project.wants import Want
from studio.runtime.kinds import CATALOGUE, NODES
from studio.runtime.model_wants import wants_of
from studio.runtime.terms import Terms
from studio.values import encode, well_formed

if TYPE_CHECKING:
    import asyncio

    from studio.runtime.bench.harness import Harness
    from studio.runtime.direct import Nodes

_SHOWN_LINES = 12
_SHOWN_WIDTH = 100


class InvalidProjectError(StudioError):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems[0].code, problems[0].message)
        self.problems = problems
        self.node = problems[0].node


class Job:
    def __init__(self, project: Project, team: str = MAIN) -> None:
        stop_if_importing()
        teams = teams_used(project, CATALOGUE, team)
        self.project = project
        self.team = team
        self.plan = _core.Plan(encode([team_spec(project, name, CATALOGUE) for name in teams]))
        models = [project.models[name] for name in models_used(project, CATALOGUE, teams)]
        self.models = models
        self.terms = Terms(project)
        self.step_wants = {
            want: (title, settings)
            for team in (project.teams[name] for name in teams)
            for node_id, node in team.nodes.items()
            for title, settings in [
                (team.title_of(node_id), settings_of(node, CATALOGUE)),
                *((f"'{name}'", own) for name, own in extensions_of(node, project, CATALOGUE).items()),
            ]
            for want in settings.wants()
        }
        """Each with the title and the settings of a node or an extension that has it."""
        self.wants = list(dict.fromkeys([*wants_of(models), *self.step_wants]))
        self.rehearsal = project.rehearsal or any(model.provider == REHEARSAL for model in models)
        self.built_in_models = list(
            dict.fromkeys(model.model for model in models if model.provider == BUILT_IN)
        )
        """An empty name stands for the one that the user has chosen."""
        self.warnings: list[Problem] = []
        self.objects: Mapping[str, object] = {}
        """The code that runs in this process, by its `module:name`. Any other is imported in a host."""
        self.loop: asyncio.AbstractEventLoop | None = None
        self.context: contextvars.Context | None = None
        self.raised: dict[str, BaseException] | None = None
        """For each node, the exception that its code last raised in this process."""
        self.harness: Harness | None = None
        """In a copy for one run of a test case."""
        self.has_only_new = only_new.is_used_in(project)
        self.input_fields = input_fields(project.teams[team])
        self._direct: list[tuple[object, Nodes | None]] = [(self.objects, None)]
        """For the latest `objects`. Copies share it."""

    @classmethod
    def checked(cls, project: Project, team: str = MAIN) -> "Job":
        """For a new run. A stored one is not judged again, so that no stricter check can strand it."""
        problems = check(project, CATALOGUE, only=team)
        if errors := [problem for problem in problems if problem.stops(rehearsal=project.rehearsal)]:
            raise InvalidProjectError(errors)
        job = cls(project, team)
        job.warnings = problems
        return job

    def calling(
        self, objects: Mapping[str, object], loop: "asyncio.AbstractEventLoop | None" = None
    ) -> "Job":
        """For one run whose code is in this process. Call it on the thread of whoever asked for the run.

        The code sees that thread's context variables, and what is async runs on `loop`, which therefore
        must not be blocked meanwhile. The run's exceptions are in the new job's `raised`.
        """
        own = object.__new__(Job)
        vars(own).update(vars(self), snapshot=self.snapshot)
        own.objects, own.loop, own.context, own.raised = objects, loop, contextvars.copy_context(), {}
        return own

    @property
    def direct_nodes(self) -> "Nodes | None":
        objects, nodes = self._direct[0]
        if not self.objects:
            return None
        if objects is not self.objects:
            from studio.runtime.direct import nodes_of

            nodes = None if self.project.rehearsal or self.has_only_new else nodes_of(self)
            self._direct[0] = self.objects, nodes
        return nodes

    def within(self, max_cost: float) -> "Job":
        """For a run that may spend no more. Its journal keeps that limit, and its snapshot is this job's."""
        limits, tighter = self.project.limits, copy.copy(self)
        if limits.max_cost is None or max_cost < limits.max_cost:
            tighter.snapshot = self.snapshot
            tighter.project = changed(self.project, limits=changed(limits, max_cost=max_cost))
        return tighter

    def require(self, grants: Collection[Want]) -> None:
        if grants is not self.wants and (wanted := [want for want in self.wants if want not in grants]):
            raise StudioError("not_trusted", f"The project wants to {wanted[0]}, which has not been allowed.")

    def in_words(self, want: Want) -> str:
        """Nobody can judge code by its hash, so it is shown."""
        if want.kind != "code":
            return str(want)
        title, settings = self.step_wants[want]
        lines = [line for _, code in settings.holding("code") for line in code.strip().splitlines()]
        shown = [
            line if len(line) <= _SHOWN_WIDTH else f"{line[:_SHOWN_WIDTH]}…" for line in lines[:_SHOWN_LINES]
        ]
        more = [] if shown == lines else [f"(Only a part is shown. Read all of it in {title}.)"]
        return "\n      ".join([f"{want}, in {title}:", *shown, *more])

    def port_for_value(self, team: str, node: str) -> str | None:
        """Where a value goes that stands in for a step. None where the node's own routes leave no one way."""
        found = self.project.teams.get(team, Team()).nodes.get(node)
        if found and settings_of(found, CATALOGUE).own_ports():
            return None
        return next(iter(NODES[found.kind].ports if found else ()), "out")

    @cached_property
    def snapshot(self) -> tuple[str, bytes]:
        return snapshot_of(self.project)


def snapshot_of(project: Project) -> tuple[str, bytes]:
    """The hash that names a project, and its text without the layout and the cases, which no run reads."""
    data = well_formed(dumps(changed(project, layout={}, sticky_notes={}, tests={}))).encode()
    return hashlib.sha256(data).hexdigest(), data
