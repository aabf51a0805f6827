"""What an ended run did, as far as checks look at it."""

from functools import cached_property

from studio.project.cases import Place
from studio.runtime.bench.borrowing import chosen_by, resting_on
from studio.runtime.bench.holding import NOT_WORKED_OUT, is_worth_telling, work_of
from studio.runtime.bench.portable import Portable
from studio.runtime.bench.recording import seconds_of
from studio.runtime.bench.requests import HELD
from studio.runtime.home import Home
from studio.runtime.run import Run
from studio.runtime.trace import EffectDetail, StepView
from studio.values import Json


class Observed:
    def __init__(self, run: Run, home: Home) -> None:
        self.run = run
        self.project = run.job.project
        self.summary = run.poll()
        self.portable = Portable(run, home)
        self.output = self.portable(self.summary["output"])
        self.seconds = seconds_of(run)
        self.steps = [step for step in run.steps() if step["state"] != "skipped"]
        self.nodes = frozenset((step["team"], step["node"]) for step in self.steps)
        self.edges = frozenset((step["team"], edge) for step in self.steps for edge in step["edges"])

    def results_of(self, place: Place) -> list[Json]:
        """One for each of its steps that finished."""
        own = (step for step in self.steps if (step["team"], step["node"]) == place)
        details = (self.run.detail(step["step"]) for step in own)
        return [self.portable(one["gave"]["value"]) for one in details if one and one["gave"]]

    @cached_property
    def work(self) -> list[tuple[StepView, EffectDetail]]:
        """What handlers were asked for."""
        details = ((step, self.run.detail(step["step"])) for step in self.steps)
        return [
            (step, one)
            for step, detail in details
            for one in (detail["effects"] if detail else ())
            if one["effect"]["type"] == "perform"
        ]

    @cached_property
    def tools(self) -> list[tuple[Place, str, str]]:
        """Each use's node, extension and tool. One that a test held back counts, and so does a team."""
        used = [
            ((step["team"], step["node"]), asked["request"]["extension"], asked["request"]["tool"])
            for step, one in self.work
            if (asked := one["effect"])["handler"] == "tool"
        ]
        return used + [use for step in self.steps for use in self._teams_used_by(step)]

    def _teams_used_by(self, step: StepView) -> list[tuple[Place, str, str]]:
        attached = self.project.teams[step["team"]].nodes[step["node"]].extensions
        offered = {
            str(extension.settings.get("team", "")).strip(): name
            for name in attached
            if (extension := self.project.extensions[name]).kind == "team_tool"
        }
        detail = self.run.detail(step["step"]) if offered else None
        called = (one["effect"].get("team") for one in (detail["effects"] if detail else ()))
        return [((step["team"], step["node"]), offered[team], team) for team in called if team in offered]

    @cached_property
    def _borrowed(self) -> list[tuple[str, set[Place]]]:
        """Each node that went on without a result of its own, with the nodes whose results rest on that."""
        held = {
            (step["team"], step["node"]): step
            for step, one in self.work
            if (one["receipt"] or {}).get("note") == NOT_WORKED_OUT
        }
        return [(step["title"], resting_on(self.project, self.steps, step)) for step in held.values()]

    def unproven_by(self, place: Place | None, *, as_a_route: bool = False) -> str | None:
        """The title of such a node, if this one's result, or with None the answer, rests on it."""
        team = self.summary["team"]
        ends = {(team, name) for name, one in self.project.teams[team].nodes.items() if one.kind == "output"}
        for title, resting in self._borrowed:
            if ({place} if place else ends) & (chosen_by(self.project, resting) if as_a_route else resting):
                return title
        return None

    @cached_property
    def unanswered(self) -> str | None:
        """Why the test could not go on as it should, even if the team has caught that."""
        errors = ((one["outcome"] or {}).get("error") for _, one in self.work)
        own = (one for one in errors if one and one["code"] in ("no_answer", "bad_recording"))
        return next((one["message"] for one in own), None)

    @property
    def held(self) -> tuple[str, ...]:
        return tuple(
            f"{step['title']} {one['label'] or 'changes something'}."
            for step, one in self.work
            if HELD in (request := one["effect"]["request"])
            and "error" not in (one["outcome"] or ())
            and is_worth_telling(work_of(self.project, one["effect"]["handler"], request))
        )
