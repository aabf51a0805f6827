"""What the fixes of problems share: the case at hand, and edits that reach into settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from studio.project import chips, edits
from studio.project.catalogue import Catalogue, Editor
from studio.project.expressions import Path
from studio.project.format import Edge, Node, Project, Team
from studio.project.problem import Problem
from studio.project.uses import with_texts


class Fix(NamedTuple):
    words: str
    """What its button says."""
    make: Callable[[], Project]


@dataclass(frozen=True)
class Case:
    problem: Problem
    project: Project
    catalogue: Catalogue

    @property
    def team_name(self) -> str:
        return self.problem.team or ""

    @property
    def team(self) -> Team:
        return self.project.teams[self.team_name]

    @property
    def node_id(self) -> str:
        return self.problem.node or ""

    @property
    def node(self) -> Node:
        return self.team.nodes[self.node_id]

    @property
    def edge(self) -> Edge:
        return self.team.edges[self.problem.edges[0]]

    def with_node(self, **changes: Any) -> Project:
        return edits.change_node(self.project, self.team_name, self.node_id, **changes)

    def with_edge(self, **changes: Any) -> Project:
        return edits.change_edge(self.project, self.team_name, self.problem.edges[0], **changes)

    def with_texts(self, change: Callable[[str, Editor], str]) -> Project:
        """Passes each text of the problem's extension, edge or node through `change`, with what it holds."""
        if name := self.problem.extension:
            extension = self.project.extensions[name]
            declared = self.catalogue.extensions[extension.kind].settings
            return chips.change_settings(self.project, name, with_texts(extension.settings, declared, change))
        if self.problem.edges:
            return self.with_edge(when=change(self.edge.when, "condition"))
        declared = self.catalogue.nodes[self.node.kind].settings
        return self.with_node(settings=with_texts(self.node.settings, declared, change))

    def rewritten(self, editor: Editor, change: Callable[[str], str]) -> Project:
        return self.with_texts(lambda text, held: change(text) if held == editor else text)

    def with_keys(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Project:
        """Changes the table that the problem is `within`, as the file holds it."""
        problem, owner = self.problem, tuple[str | int, ...]()
        if problem.extension:
            owner = ("extensions", problem.extension)
        elif problem.team:
            inside = ("edges", problem.edges[0]) if problem.edges else ("nodes", problem.node or "")
            owner = ("teams", problem.team, *(inside if problem.edges or problem.node else ()))
        changed: Project = _changed_at(self.project, (*owner, *problem.within), change)
        return changed


def _changed_at(holder: Any, path: Path, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    if not path:
        if isinstance(holder, BaseModel):
            return type(holder).model_validate(change(holder.model_dump(mode="json", exclude_defaults=True)))
        return change(holder)
    key = path[0]
    if isinstance(holder, BaseModel):
        return edits.changed(holder, **{str(key): _changed_at(getattr(holder, str(key)), path[1:], change)})
    inner = _changed_at(holder[key], path[1:], change)
    if isinstance(key, int):
        return type(holder)([*holder[:key], inner, *holder[key + 1 :]])
    return holder | {key: inner}
