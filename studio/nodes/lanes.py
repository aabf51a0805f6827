"""Lets one step do several things side by side, and still ask for its effects in a fixed order."""

from collections.abc import Callable, Coroutine, Generator, Sequence
from typing import Any, TypeVar

from studio.nodes.kind import Exchange
from studio.values import Json

_Result = TypeVar("_Result")


class _Parked:
    def __init__(self, effects: Sequence[Json]) -> None:
        self.effects = effects

    def __await__(self) -> Generator["_Parked", list[Json], list[Json]]:
        return (yield self)


class Lanes:
    """Stands in for a step's exchange."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._in_a_lane = False

    async def __call__(self, effects: Sequence[Json], **manner: Any) -> list[Json]:
        return await (_Parked(effects) if self._in_a_lane else self._exchange(effects, **manner))

    async def until(self, condition: Callable[[], bool]) -> None:
        """Holds a lane back while the others go on. They must make the condition true."""
        while not condition():
            await _Parked(())

    async def together(self, lanes: Sequence[Coroutine[Any, Any, _Result]]) -> list[_Result]:
        """Each lane runs up to its next effects, which all go out as one list, and so on until all end."""
        results: dict[int, _Result] = {}
        due: dict[int, list[Json] | None] = dict.fromkeys(range(len(lanes)))
        try:
            while True:
                parked: dict[int, _Parked] = {}
                for at, outcomes in due.items():
                    self._in_a_lane = True
                    try:
                        parked[at] = lanes[at].send(outcomes)
                    except StopIteration as end:
                        results[at] = end.value
                    finally:
                        self._in_a_lane = False
                if not parked:
                    return [results[at] for at in range(len(lanes))]
                effects = [one for lane in parked.values() for one in lane.effects]
                got = iter(await self._exchange(effects) if effects else ())
                due = {at: [next(got) for _ in lane.effects] for at, lane in parked.items()}
        finally:
            for lane in lanes:
                lane.close()
