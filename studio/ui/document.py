"""The open project, its undo history and what is selected. Views observe this and hold no truth."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from studio.project import edits
from studio.project.check import check
from studio.project.edits import Attachment
from studio.project.format import MAIN, Node, Position, Project, Team
from studio.project.layout import laid_out
from studio.project.problem import Problem
from studio.project.wants import Want
from studio.runtime.kinds import CATALOGUE, EXTENSIONS, NODES


@dataclass(frozen=True)
class Selection:
    nodes: frozenset[str] = frozenset()
    edges: frozenset[int] = frozenset()
    attachments: frozenset[Attachment] = frozenset()

    @classmethod
    def node(cls, node: str) -> "Selection":
        return cls(nodes=frozenset([node]))

    @classmethod
    def edge(cls, at: int) -> "Selection":
        return cls(edges=frozenset([at]))

    @classmethod
    def attachment(cls, attachment: Attachment) -> "Selection":
        return cls(attachments=frozenset([attachment]))

    def __len__(self) -> int:
        return len(self.nodes) + len(self.edges) + len(self.attachments)

    def __or__(self, other: "Selection") -> "Selection":
        return Selection(
            self.nodes | other.nodes, self.edges | other.edges, self.attachments | other.attachments
        )

    def __xor__(self, other: "Selection") -> "Selection":
        return Selection(
            self.nodes ^ other.nodes, self.edges ^ other.edges, self.attachments ^ other.attachments
        )


@dataclass(frozen=True)
class _State:
    project: Project
    team: str
    selection: Selection


class _Edit(QUndoCommand):
    """Projects are immutable and share their unchanged parts, so keeping both sides is exact and small."""

    def __init__(
        self, document: "Document", text: str, before: _State, after: _State, typing: object
    ) -> None:
        super().__init__(text)
        self._document, self._before, self._after, self._typing = document, before, after, typing

    def id(self) -> int:
        return -1 if self._typing is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or other._typing != self._typing:
            return False
        self._after = other._after
        return True

    def redo(self) -> None:
        self._document.become(self._after)

    def undo(self) -> None:
        self._document.become(self._before)


class Document(QObject):
    changed = Signal()
    """The project, the team on show or the selection."""
    checked = Signal()
    """`problems` is up to date."""
    opened = Signal()
    breakpoints_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.history = QUndoStack(self)
        self.path: Path | None = None
        self.grants: set[Want] = set()
        self.problems: list[Problem] = []
        self._checked: Project | None = None
        self._breakpoints: set[tuple[str, str]] = set()
        self._state = _State(edits.new_project(), MAIN, Selection())
        self._checking = QTimer(self, singleShot=True, interval=150)
        self._checking.timeout.connect(self.check_now)

    @property
    def project(self) -> Project:
        return self._state.project

    @property
    def team_name(self) -> str:
        return self._state.team

    @property
    def team(self) -> Team:
        return self.project.teams.get(self.team_name) or Team()

    @property
    def selection(self) -> Selection:
        return self._state.selection

    @property
    def name(self) -> str:
        return self.project.name or (self.path.stem if self.path else "Untitled")

    def open(self, project: Project, path: Path | None, grants: set[Want]) -> None:
        self.path, self.grants, self.problems = path, grants, []
        self._breakpoints.clear()
        self.history.clear()
        self.become(_State(laid_out(project, CATALOGUE), MAIN, Selection()))
        self.opened.emit()
        self.check_now()

    def become(self, state: _State) -> None:
        if state.project is not self.project:
            self._checking.start()
        self._state = state
        self.changed.emit()

    def edit(
        self,
        text: str,
        project: Project,
        *,
        select: Selection | None = None,
        team: str | None = None,
        typing: object = None,
    ) -> None:
        """Edits in a row with the same `typing` undo as one."""
        if project != self.project:
            after = _State(project, team or self.team_name, self.selection if select is None else select)
            self.history.push(_Edit(self, text, self._state, after, typing))

    def select(self, selection: Selection, team: str | None = None) -> None:
        if (selection, team or self.team_name) != (self.selection, self.team_name):
            self.become(_State(self.project, team or self.team_name, selection))

    @property
    def is_checked(self) -> bool:
        return self._checked is self.project

    def check_now(self) -> None:
        self._checking.stop()
        self.problems, self._checked = check(self.project, CATALOGUE), self.project
        self.checked.emit()

    @property
    def breakpoints(self) -> set[tuple[str, str]]:
        """Teams and nodes. They are no part of the project, so they are neither saved nor undone."""
        teams = self.project.teams
        return {
            (team, node) for team, node in self._breakpoints if team in teams and node in teams[team].nodes
        }

    def has_breakpoint(self, node_id: str) -> bool:
        return (self.team_name, node_id) in self._breakpoints

    def set_breakpoint(self, node_id: str, wanted: bool) -> None:
        if wanted != self.has_breakpoint(node_id):
            self._breakpoints ^= {(self.team_name, node_id)}
            self.breakpoints_changed.emit()

    def refusal_to_add(self, kind: str) -> str | None:
        if NODES[kind].role != "task" and any(node.kind == kind for node in self.team.nodes.values()):
            return f"A team has one {NODES[kind].title}, and this one has it already."
        return None

    def add_node(self, kind: str, position: Position) -> None:
        node_id = edits.fresh_id(kind, self.team.nodes)
        node = Node(kind=kind, title=NODES[kind].title + node_id.removeprefix(kind).replace("_", " "))
        added = edits.add_node(self.project, self.team_name, node_id, node, position)
        self.set_breakpoint(node_id, False)
        self.edit(f"add {NODES[kind].title}", added, select=Selection.node(node_id))

    def takes_extensions(self, node_id: str) -> bool:
        kind = NODES.get(self.team.nodes[node_id].kind)
        return kind is not None and kind.takes_extensions

    def attach(self, node_id: str, kind: str) -> None:
        attached = edits.attach(self.project, self.team_name, node_id, kind)
        self.edit(f"attach {EXTENSIONS[kind].title}", attached, select=Selection.node(node_id))

    def delete_selection(self) -> None:
        if chosen := self.selection:
            remaining = edits.remove(
                self.project, self.team_name, chosen.nodes, chosen.edges, chosen.attachments
            )
            self.edit("delete", remaining, select=Selection())

    def fix(self, problem: Problem) -> None:
        self.check_now()
        if problem in self.problems and problem.team:
            fixed = edits.change_edge(self.project, problem.team, problem.edges[0], required=True)
            self.edit("require edge", fixed)
