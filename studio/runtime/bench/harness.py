"""Stands between the steps of a test or a drill and the world."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from studio.errors import StepError
from studio.nodes import effects, only_new
from studio.nodes.kind import PassedOver, Receipt
from studio.project.cases import name_of, place_of
from studio.project.format import Answer, Fault, Project
from studio.providers.chat import OnFragment, text_of
from studio.runtime.bench import holding
from studio.runtime.bench.answering import Answering
from studio.runtime.bench.drill import WITH_A_SERVER
from studio.runtime.bench.exchanges import ANSWER, DRILL, WAIT, Exchange
from studio.runtime.bench.replay import Replay
from studio.runtime.bench.requests import HELD, as_before_a_move, comparable
from studio.runtime.bench.tape import Tape
from studio.runtime.bench.turns import Turns
from studio.runtime.trace import Harnessed
from studio.values import Json

if TYPE_CHECKING:
    from studio.runtime.live_step import LiveStep

LONGEST_WAIT = 10
"""In seconds."""
_LATER = 0.5
"""Seconds by which a reply misses the moment at which the other side stopped waiting for it."""
_Got = tuple[Json, Receipt]


class Harness:
    """Lives on the performer's thread.

    What keeps a run from changing the world is in its journal, so it holds after a resume too. Its
    recordings are not, so a resumed replay stops at its next request.
    """

    def __init__(
        self,
        about: Harnessed,
        project: Project,
        recorded: Sequence[Exchange] = (),
        shared: Sequence[Exchange] = (),
    ) -> None:
        """`shared` is what another side of a comparison got, so that only a change can tell them apart."""
        self._project = project
        self._allows_changes = about["changes"]
        self._faults = {place_of(one.node): one.how for one in map(Fault.model_validate, about["faults"])}
        self._answering = None
        if "answers" in about:
            answers = list(map(Answer.model_validate, about["answers"]))
            # Where approving has consequences, only the case may do so.
            self._answering = Answering(answers, approves=not about["changes"])
        self.replay = Replay(recorded, project) if about.get("replay") else None
        self._recorded = Tape(() if self.replay else recorded, project)
        self._shared = Tape(shared, project)
        self._shared_with: dict[tuple[str, int], int | None] = {}
        # Much else is answered by the case's own recording, and would be waited for in vain.
        others = (at for at, one in enumerate(shared) if one.unfinished or one.handler != "model")
        self._turns: Turns | None = Turns(shared, project, others)
        """Until the two sides part."""

    async def begin(self, live: "LiveStep", do: Callable[[Sequence[Json]], Awaitable[object]]) -> None:
        """Before the step's own code."""
        match self._faults.get((live.team, live.node)):
            case "fail":
                raise StepError("drill", "was made to fail by a drill.")
            case "time_out":
                await do([effects.perform(DRILL, {}, label="is made to hang by a drill")])

    def rewritten(self, live: "LiveStep", wanted: Json) -> Json:
        effect = wanted["effect"]
        if effect["type"] == "ask" and self._answering:
            return effects.perform(ANSWER, effect["question"], label="gets its answer from the test case")
        if effect["type"] == "wait" and self.replay:
            return effects.perform(WAIT, {}, label=wanted["label"])
        if effect["type"] == "wait":
            return wanted | {"effect": effect | {"millis": min(effect["millis"], LONGEST_WAIT * 1000)}}
        if effect["type"] not in ("perform", "defer"):
            return wanted
        if is_held := not self._allows_changes and holding.changes_something(self._project, wanted):
            harmless = {"changes_world": False} if effect["type"] == "perform" else {}
            wanted = wanted | {"effect": effect | harmless | {"request": effect["request"] | {HELD: True}}}
        # Limits and breakers are shared with real runs, and are for requests that reach a server.
        ways = wanted.get("ways", [])
        ungated = len(ways) if is_held or self.replay else int(self._is_down(live, effect["handler"]))
        return wanted | {"ways": [way | {"gate": None} for way in ways[:ungated]] + ways[ungated:]}

    def heard(self, outcomes: Sequence[Json], asked: Sequence[Json]) -> None:
        for outcome, wanted in zip(outcomes, asked, strict=True):
            if wanted["effect"]["type"] == "perform" and outcome.get("value") == holding.PASSED_OVER:
                raise PassedOver

    async def perform(
        self, live: "LiveStep", command: Json, really: Callable[[Json], Awaitable[_Got]], stream: OnFragment
    ) -> _Got:
        handler, request = command["handler"], command["request"]
        if handler == DRILL:
            await asyncio.Event().wait()
        if handler == ANSWER and self._answering:
            answer = self._answering.to(request, live.key, (live.team, live.node))
            given = "an answer" if "value" in answer else "a yes" if answer["approved"] else "a no"
            return answer, {"note": f"got {given} from the test case"}
        work = holding.work_of(self._project, handler, request)
        if handler == only_new.HANDLER and work[1] != "take":
            return None, {}
        is_down = self._is_down(live, handler) and command["way"] in (None, request.get("model"))
        asked = (handler, self._as_recorded(handler, request))
        if self.replay:
            found = await self.replay.exchange(live.key, command["position"], (live.team, live.node), *asked)
            if is_down and not found.error:
                raise _outage(retryable=False)
            return _given(found, stream)
        if is_down:
            raise _outage(retryable=True)
        here = (live.key, name_of((live.team, live.node)))
        if HELD in request:
            return self._held(live, work, request, *asked)
        if holding.is_of_the_moment(work):
            for found in _plain(self._recorded, self._recorded.take(*here, *asked)):
                return _given(found, stream)
        if handler == only_new.HANDLER:
            return holding.all_new(request), {}
        if work == ("mail", "prepare") and not self._allows_changes:
            for mail in holding.reply_like(asked[1], self._recorded.left_of(here[1])):
                return mail, {}
        number = self._of_the_other_side(here, command)
        theirs = None if number is None else self._shared.exchanges[number]
        self._turns = self._turns if theirs else None
        if number is not None and theirs and not theirs.unfinished:
            # Or this side would seem faster, and its races might end otherwise.
            await asyncio.sleep(theirs.took / 1000)
            if self._turns:
                await self._turns.wait_for(number)
            return _given(theirs, stream)
        if not self._allows_changes:
            command = command | {"request": holding.among_its_own_files(handler, request)}
        not_before = time.monotonic() + (theirs.took / 1000 + _LATER if theirs else 0)
        got = await really(command)
        if theirs:
            await asyncio.sleep(not_before - time.monotonic())
        return got

    def _as_recorded(self, handler: str, request: Json) -> Json:
        tape = self.replay.tape if self.replay else self._recorded
        if tape.has(handler, now := comparable(self._project, handler, request)) or not tape.exchanges:
            return now
        before = as_before_a_move(self._project, handler, request)
        return next((one for one in before if tape.has(handler, one)), now)

    def _held(self, live: "LiveStep", work: tuple[str, str], request: Json, handler: str, same: Json) -> _Got:
        """`same` is the request as it is compared."""
        asked = (live.key, name_of((live.team, live.node)), handler, same)
        found = _plain(self._recorded, number := self._recorded.take(*asked))
        is_its_own = any(one.receipt.note != holding.NOT_WORKED_OUT for one in found)
        if number is None and not holding.is_a_hook(work, handler):
            found = _plain(self._recorded, self._recorded.take_nearest(*asked))
        value = holding.instead(work, handler, request, [one.value for one in found])
        kind = self._project.teams[live.team].nodes[live.node].kind
        if not is_its_own and holding.works_something_out(kind, work):
            return value, {"note": holding.NOT_WORKED_OUT}
        return value, {"note": holding.NOT_CARRIED_OUT} if holding.is_worth_telling(work) else {}

    def _of_the_other_side(self, here: tuple[str, str], command: Json) -> int | None:
        """After a failure, a fallback model is asked the same again."""
        if not self._shared.exchanges:
            return None
        if (key := (here[0], command["position"])) not in self._shared_with:
            exact = comparable(self._project, command["handler"], command["request"], exactly=True)
            self._shared_with[key] = self._shared.take(*here, command["handler"], exact)
        return self._shared_with[key]

    def _is_down(self, live: "LiveStep", handler: str) -> bool:
        """An agent keeps its tools and documents, which its fallback model will want."""
        if self._faults.get((live.team, live.node)) != "outage" or handler == WAIT:
            return False
        return handler == "model" or self._project.teams[live.team].nodes[live.node].kind in WITH_A_SERVER


def _plain(tape: Tape, number: int | None) -> list[Exchange]:
    """That exchange, if it is one that succeeded."""
    found = [] if number is None else [tape.exchanges[number]]
    return [one for one in found if not (one.error or one.unfinished)]


def _given(found: Exchange, stream: OnFragment) -> _Got:
    if found.error:
        raise StepError(found.error.code, found.error.message)
    if found.handler == "model":
        try:
            stream("text", text_of(found.value["message"]))
        except (LookupError, TypeError):
            raise StepError(
                "bad_recording", "has a damaged reply in its recording. Record it again."
            ) from None
    return found.value, found.receipt.model_dump(exclude_defaults=True)


def _outage(*, retryable: bool) -> StepError:
    error = StepError("drill", "was cut off from its server by a drill.", retryable=retryable)
    error.before_work = True
    return error
