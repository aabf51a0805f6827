"""A step while its code runs, which is the same under the performer and in a Temporal workflow."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from studio.errors import StepError
from studio.nodes.effects import note
from studio.nodes.kind import EffectFailed, PassedOver, Skipped, Step
from studio.project.format import Project
from studio.providers.rehearsal import LABEL
from studio.runtime.faults import record_fault
from studio.runtime.home import Home
from studio.runtime.kinds import NODES, attached
from studio.runtime.terms import Terms
from studio.values import Json, encode

if TYPE_CHECKING:
    from studio.runtime.bench.harness import Harness

_DOWN = ("_unreachable", "_timeout", "_cut_off", "_server_error")
"""How the codes end that count against a circuit breaker."""

Feed = Callable[[bytes], object]
"""Gives the engine an input."""


@dataclass
class LiveStep:
    key: str
    team: str
    node: str
    title: str
    tasks: set[asyncio.Task[None]] = field(default_factory=set)
    outcomes: asyncio.Future[list[Json]] | None = None
    harness: "Harness | None" = None

    @classmethod
    def of(cls, command: Json, project: Project) -> Self:
        title = project.teams[command["team"]].title_of(command["node"])
        return cls(command["key"], command["team"], command["node"], title)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    def stop(self, why: str | None = None) -> None:
        for task in self.tasks:
            task.cancel(why)

    async def run(
        self,
        command: Json,
        project: Project,
        terms: Terms,
        file: Path | None,
        home: Home,
        feed: Feed,
        first: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """Runs its kind's code, and tells the engine what that asks for and how it ends."""
        number = command["step"]
        team = project.teams[self.team]
        node = team.nodes[self.node]

        async def exchange(
            effects: Sequence[Json], *, at_once: int | None = None, all_or_nothing: bool = False
        ) -> list[Json]:
            if project.rehearsal and any(one["effect"].get("changes_world") for one in effects):
                raise PassedOver
            fallback = team.fallback_of(node)
            effects = [terms.applied_to(wanted, fallback, file) for wanted in effects]
            if self.harness:
                effects = [self.harness.rewritten(self, wanted) for wanted in effects]
            manner = {"at_once": at_once, "all_or_nothing": all_or_nothing}
            submit(feed, {"type": "request", "step": number, "effects": effects, **manner})
            self.outcomes = asyncio.get_running_loop().create_future()
            outcomes = await self.outcomes
            if self.harness:
                self.harness.heard(outcomes, effects)
            return outcomes

        try:
            if first:
                await first()
            if self.harness:
                await self.harness.begin(self, exchange)
            kind = NODES[node.kind]
            extensions = {name: attached(project.extensions[name]) for name in node.extensions}
            step = Step(
                command["input"],
                command["sources"],
                command["request"],
                command["results"],
                command["details"],
                command["last_round"],
                team,
                self.node,
                extensions,
                exchange,
                project,
                command["execution"],
                self.harness is not None,
            )
            result = await kind.run(step, kind.settings.model_validate(node.settings))
            submit(feed, {"type": "finish", "step": number, **result._asdict()})
        except PassedOver:
            # A drill has a test's label, since later requests hold it and a drill can become a case.
            label = LABEL if project.rehearsal else "[Test]"
            why = "a rehearsal changes" if project.rehearsal else "tests and drills change"
            warning = f"{self.title} was passed over, because {why} nothing."
            await exchange([note("rehearsed", warning, warning=True)])
            stand_in = f"{label} A stand-in result of {self.title}."
            submit(feed, {"type": "finish", "step": number, "port": "out", "value": stand_in})
        except Skipped:
            submit(feed, {"type": "skip", "step": number})
        except Exception as error:
            submit(feed, {"type": "fail", "step": number, "error": self._failure(error, home)})

    def not_performed(self, command: Json, error: Exception, home: Home) -> Json:
        """The input for the engine, after an attempt has failed."""
        effect = {"step": command["step"], "position": command["position"]}
        return {"type": "not_performed", **effect, "error": self._failure(error, home), **_setback(error)}

    def _failure(self, error: Exception, home: Home) -> Json:
        if isinstance(error, EffectFailed):
            return error.error
        if not isinstance(error, StepError):
            error = StepError("internal", f"could not finish. {record_fault(home, error)}")
        return {"code": error.code, "node": self.node, "message": f"{self.title} {error.message}"}


def performed(command: Json, value: Json, receipt: Json) -> Json:
    """The input for the engine, after an attempt has succeeded."""
    effect = {"step": command["step"], "position": command["position"]}
    return {"type": "performed", **effect, "value": value, "receipt": receipt}


def submit(feed: Feed, message: Json) -> None:
    try:
        feed(encode(message))
    except (ValueError, TypeError, RecursionError):
        raise bad_value() from None


def bad_value() -> StepError:
    return StepError("bad_value", "met a value that is too deeply nested, or is not JSON. Try it again.")


def _setback(error: Exception) -> Json:
    if not isinstance(error, StepError):
        return {"in_doubt": True}
    return {
        "retry": round(min(max(error.retry_after or 0, 0), 1e9) * 1000) if error.retryable else None,
        "down": error.code.endswith(_DOWN),
        "in_doubt": error.in_doubt,
        "free": error.before_work,
    }
