"""A team while it is being drawn, step after step, and what its teams share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from studio.project.edits import fresh_id
from studio.project.format import Edge, Extension, Node, Team
from studio.runtime.drafting.draft import Gap
from studio.runtime.drafting.plan import Plan

_CONNECTIONS = {
    "documents": ("knowledge", "Add the documents that “{}” answers from."),
    "mailbox": ("mail", "Connect your mail account, which “{}” uses."),
    "web_search": ("web_search", "Choose the search service that “{}” uses: SearXNG or Brave Search."),
}
"""The extensions that need something which only the user has."""


@dataclass
class Whole:
    plan: Plan
    teams: dict[str, Team] = field(default_factory=dict)
    extensions: dict[str, Extension] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


class Sketch:
    def __init__(self, whole: Whole, name: str, entry: str, **settings: Any) -> None:
        self.whole, self.name = whole, name
        self._nodes: dict[str, Node] = {}
        self._edges: list[Edge] = []
        self.tails: list[str] = []
        """The ports that the next step follows. In a run, just one of them carries a value."""
        self.refusals: list[str] = []
        """The nodes that end a run early, and lead to the Output."""
        self.matter = self.add(entry, "input", **settings)
        """The port that carries what the team works on, before any model has changed it."""
        self.is_changed = False
        self.writer = ""
        """The node whose result is the latest, if it can be asked to do its work again."""
        self.record = ""
        """The node that has picked out fields."""
        self.router = ""
        self.routes: dict[str, str] = {}
        """Each category's route."""

    def add(
        self,
        title: str,
        kind: str,
        *,
        after: Sequence[str] | None = None,
        extensions: Sequence[str] = (),
        members: Sequence[str] = (),
        description: str = "",
        **settings: Any,
    ) -> str:
        """It follows the tails and becomes the tail, unless `after` says what it follows."""
        node = fresh_id(title, self._nodes, kind)
        self._nodes[node] = Node(
            kind=kind,
            title=title,
            description=description,
            settings=settings,
            members=tuple(members),
            extensions=tuple(extensions),
        )
        for origin in self.tails if after is None else after:
            self.join(origin, node)
        if after is None:
            self.tails, self.writer = [node], ""
        for name in extensions:
            self._declare(name, node)
        return node

    def join(self, origin: str, to: str, **more: Any) -> None:
        self._edges.append(Edge.model_validate({"from": origin, "to": to, **more}))

    def tell(self, step: str) -> None:
        self.whole.steps.append(step)

    def leave_open(self, node: str, text: str) -> None:
        self.whole.gaps.append(Gap(text, self.name, node, ""))

    def finish(self, title: str) -> None:
        self.add(title, "output", after=[*self.tails, *self.refusals])
        self.whole.teams[self.name] = Team(nodes=self._nodes, edges=tuple(self._edges))

    def _declare(self, name: str, node: str) -> None:
        if name in self.whole.extensions:
            return
        if name not in _CONNECTIONS:
            self.whole.extensions[name] = Extension(kind=name)
            return
        kind, gap = _CONNECTIONS[name]
        goes_out = any(task.do in ("reply", "save_draft", "send") for task in self.whole.plan.tasks)
        settings: dict[str, Any] = {"later": True}
        if kind == "knowledge" and goes_out:
            settings["cite"] = False
        if kind == "mail" and not (self.whole.plan.task("reply") or self.whole.plan.task("send")):
            settings["may_send"] = False
        self.whole.extensions[name] = Extension(kind=kind, settings=settings)
        self.whole.gaps.append(Gap(gap.format(self._nodes[node].title), self.name, node, name))


def result_of(origin: str) -> str:
    """The expression for what a port carries."""
    return f"results.{origin.partition('.')[0]}"


def tag(expression: str) -> str:
    return "{{ " + expression + " }}"
