"""Finds, for a step's request, the one in a recording that it repeats."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from studio.project.cases import has_node, place_of
from studio.project.format import Project
from studio.runtime.bench.exchanges import Exchange
from studio.runtime.bench.requests import digest
from studio.values import Json

_SORT = ("extension", "action", "tool", "do")


class Tape:
    """Each exchange is used once. They are known by their numbers."""

    def __init__(self, exchanges: Sequence[Exchange], project: Project) -> None:
        self.exchanges = exchanges
        self.used: set[int] = set()
        self._project = project
        self._alike: defaultdict[str, list[int]] = defaultdict(list)
        self._of_node: defaultdict[str, list[int]] = defaultdict(list)
        for number, one in enumerate(exchanges):
            self._alike[digest([one.handler, one.request])].append(number)
            self._of_node[one.node].append(number)

    def has(self, handler: str, request: Json) -> bool:
        return digest([handler, request]) in self._alike

    def left_of(self, node: str) -> list[Exchange]:
        return [self.exchanges[number] for number in self._of_node.get(node, ()) if number not in self.used]

    def take(self, step: str, node: str, handler: str, request: Json) -> int | None:
        """Its own step's if possible. But a loop changes a step's key, and a new name a node's id."""
        alike = [one for one in self._alike.get(digest([handler, request]), ()) if one not in self.used]
        return self._first(
            number
            for fits in (
                lambda one: one.step == step,
                lambda one: one.node == node,
                lambda one: not has_node(self._project, place_of(one.node)),
            )
            for number in alike
            if fits(self.exchanges[number])
        )

    def take_nearest(self, step: str, node: str, handler: str, request: Json) -> int | None:
        """What the node asked at this point when it was recorded, if that was of the same sort."""
        sort = [request.get(key) for key in _SORT]
        near = [
            number
            for number in self._of_node.get(node, ())
            if number not in self.used
            and (one := self.exchanges[number]).handler == handler
            and [one.request.get(key) for key in _SORT] == sort
        ]
        return self._first(iter(sorted(near, key=lambda number: self.exchanges[number].step != step)))

    def _first(self, numbers: Iterator[int]) -> int | None:
        if (number := next(numbers, None)) is not None:
            self.used.add(number)
        return number
