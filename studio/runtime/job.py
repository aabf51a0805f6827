"""A project that has been checked and compiled, ready to run any number of times."""

import hashlib
from functools import cached_property

from studio import _core
from studio.errors import StudioError
from studio.project.check import check
from studio.project.check_models import BUILT_IN, REHEARSAL
from studio.project.file import dumps
from studio.project.format import MAIN, Project, Team
from studio.project.plan import models_used, settings_of, team_spec, teams_used
from studio.project.problem import Problem
from studio.runtime.grants import wants_of
from studio.runtime.kinds import CATALOGUE, NODES
from studio.runtime.terms import Terms
from studio.values import encode, well_formed


class InvalidProjectError(StudioError):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems[0].code, problems[0].message)
        self.problems = problems
        self.node = problems[0].node


class Job:
    def __init__(self, project: Project, team: str = MAIN) -> None:
        teams = teams_used(project, CATALOGUE, team)
        self.project = project
        self.team = team
        self.plan = _core.Plan(encode([team_spec(name, project.teams[name], CATALOGUE) for name in teams]))
        models = [project.models[name] for name in models_used(project, CATALOGUE, teams)]
        self.models = models
        self.terms = Terms(project)
        nodes = (node for name in teams for node in project.teams[name].nodes.values())
        self.step_wants = list(
            dict.fromkeys(want for node in nodes for want in settings_of(node, CATALOGUE).wants())
        )
        self.wants = list(dict.fromkeys([*wants_of(models), *self.step_wants]))
        self.rehearsal = any(model.provider == REHEARSAL for model in models)
        self.built_in_models = list(
            dict.fromkeys(model.model for model in models if model.provider == BUILT_IN)
        )
        """An empty name stands for the one that the user has chosen."""
        self.warnings: list[Problem] = []

    @classmethod
    def checked(cls, project: Project, team: str = MAIN) -> "Job":
        """For a new run. A stored one is not judged again, so that no stricter check can strand it."""
        problems = check(project, CATALOGUE, only=team)
        if errors := [problem for problem in problems if problem.severity == "error"]:
            raise InvalidProjectError(errors)
        job = cls(project, team)
        job.warnings = problems
        return job

    def first_port(self, team: str, node: str) -> str:
        """Where a value goes that stands in for a step which never finished."""
        found = self.project.teams.get(team, Team()).nodes.get(node)
        ports = NODES[found.kind].ports if found else ()
        return next(iter(ports), "out")

    @cached_property
    def snapshot(self) -> tuple[str, bytes]:
        """The project without its layout, which no run depends on, and the hash that names it."""
        data = well_formed(dumps(self.project.model_copy(update={"layout": {}}))).encode()
        return hashlib.sha256(data).hexdigest(), data
