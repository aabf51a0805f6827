"""The open project, its undo history and what is selected. Views observe this and hold no truth."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from studio.project import adding, chips, edits
from studio.project.adding import Slot
from studio.project.check import check
from studio.project.chips import Chip
from studio.project.edits import Attachment
from studio.project.format import MAIN, Position, Project, Team
from studio.project.layout import laid_out
from studio.project.plan import extension_settings
from studio.project.problem import Problem
from studio.project.sticky_notes import remove_notes
from studio.project.wants import Want
from studio.runtime.grants import wanted_by
from studio.runtime.kinds import CATALOGUE, EXTENSIONS, NODES
from studio.ui import paths
from studio.ui.drill.armed import Armed
from studio.ui.pins import Pins
from studio.ui.text_boxes import Burst

KNOWLEDGE = "knowledge"
_MAIL = "mail"
"""Both the node and its extension."""


@dataclass(frozen=True)
class Selection:
    nodes: frozenset[str] = frozenset()
    edges: frozenset[int] = frozenset()
    attachments: frozenset[Attachment] = frozenset()
    chip: Chip | None = None
    """Only ever selected alone."""
    notes: frozenset[str] = frozenset()
    """Ids among the team's sticky notes."""

    @classmethod
    def node(cls, node: str) -> "Selection":
        return cls(nodes=frozenset([node]))

    @classmethod
    def edge(cls, at: int) -> "Selection":
        return cls(edges=frozenset([at]))

    @classmethod
    def attachment(cls, attachment: Attachment) -> "Selection":
        return cls(attachments=frozenset([attachment]))

    @classmethod
    def note(cls, note: str) -> "Selection":
        return cls(notes=frozenset([note]))

    def __len__(self) -> int:
        return len(self.nodes) + len(self.edges) + len(self.attachments) + len(self.notes) + bool(self.chip)

    def __or__(self, other: "Selection") -> "Selection":
        return Selection(
            self.nodes | other.nodes,
            self.edges | other.edges,
            self.attachments | other.attachments,
            notes=self.notes | other.notes,
        )

    def __xor__(self, other: "Selection") -> "Selection":
        return Selection(
            self.nodes ^ other.nodes,
            self.edges ^ other.edges,
            self.attachments ^ other.attachments,
            notes=self.notes ^ other.notes,
        )


@dataclass(frozen=True)
class _State:
    project: Project
    team: str
    selection: Selection
    file: Path | None = None
    """What the project's paths are relative to."""


class _Edit(QUndoCommand):
    """Projects are immutable and share their unchanged parts, so keeping both sides is exact and small."""

    def __init__(
        self, document: "Document", text: str, before: _State, after: _State, typing: object
    ) -> None:
        super().__init__(text)
        self._document, self._before, self._after, self._typing = document, before, after, typing

    def takes_in(self, after: _State, typing: object) -> bool:
        """Not by Qt's `mergeWith`: PySide would keep each merged command, and its projects, for good."""
        if typing is None or typing != self._typing:
            return False
        self._after = after
        self.redo()
        return True

    def redo(self) -> None:
        self._document.become(self._after)

    def undo(self) -> None:
        self._document.become(self._before)


def wants_of(project: Project, extension: str) -> list[Want]:
    found = project.extensions.get(extension)
    return list(extension_settings(found, CATALOGUE).wants()) if found else []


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
        self.file: Path | None = None
        """What paths are relative to: its own file, or until it has one, the example that it is a copy of."""
        self.grants: set[Want] = set()
        self._chosen: set[Want] = set()
        """Folders and keys that the user has entered, with every half-typed one on the way."""
        self.problems: list[Problem] = []
        self._checked: Project | None = None
        self._breakpoints: set[tuple[str, str]] = set()
        self.pins = Pins(self, lambda: self.project)
        self.faults = Armed(self, lambda: self.project)
        self._state = _State(edits.new_project(), MAIN, Selection())
        self._checking = QTimer(self, singleShot=True, interval=150)
        self._checking.timeout.connect(self._check_edits)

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

    def open(
        self, project: Project, path: Path | None, grants: set[Want], copy_of: Path | None = None
    ) -> None:
        self.path, self.file, self.grants, self.problems = path, path or copy_of, grants, []
        self._chosen.clear()
        self._breakpoints.clear()
        self.history.clear()
        self.become(_State(laid_out(project, CATALOGUE), MAIN, Selection(), self.file))
        self.pins.clear()
        self.faults.clear()
        self.opened.emit()
        self.check_now()

    def saved_as(self, path: Path) -> None:
        self.path = self.file = path
        self.history.setClean()
        self.become(self._state)

    def become(self, state: _State) -> None:
        if state.file != self.file:
            state = self._moved(state)
        if state.project is not self.project:
            self._checking.start()
        self._state = state
        self.changed.emit()

    def _moved(self, state: _State) -> _State:
        """A state from before the project was saved elsewhere. What was allowed stays so, as now written."""
        project = paths.moved(state.project, state.file, self.file)
        for name in project.extensions:
            before, after = wants_of(state.project, name), wants_of(project, name)
            if len(before) == len(after):
                self._chosen |= {new for old, new in zip(before, after, strict=True) if old in self.allowed}
        return replace(state, project=project, file=self.file)

    @property
    def allowed(self) -> set[Want]:
        return self.grants | self._chosen

    def lasting_grants(self) -> set[Want]:
        return self.grants | (self._chosen & wanted_by(self.project))

    def forget_unused_choices(self) -> None:
        """On the way to a folder the user has typed all its parents. What comes from outside gets none."""
        self._chosen &= wanted_by(self.project)

    def note_choice(self, before: Collection[Want], after: Collection[Want], *, of_path: bool) -> None:
        """After the user's own edit of some settings: a folder that they chose needs no asking about.

        Nor does a folder or a key that was allowed, and that they now put to another use.
        """
        known = {want.what for want in self.allowed.intersection(before)}
        for want in set(after) - set(before):
            is_path = want.kind in ("read", "write", "change")
            if (is_path and of_path) or ((is_path or want.kind == "key") and want.what in known):
                self._chosen.add(want)

    def note_keys(self, wants: Collection[Want], entered: Collection[str]) -> None:
        self._chosen |= {want for want in wants if want.kind == "key" and want.what in entered}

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
            selection = self.selection if select is None else select
            after = _State(project, team or self.team_name, selection, self.file)
            burst = None if typing is None else (typing, Burst.number)
            history = self.history
            last = None if history.isClean() or history.canRedo() else history.command(history.index() - 1)
            if isinstance(last, _Edit) and last.takes_in(after, burst):
                history.indexChanged.emit(history.index())
            else:
                history.push(_Edit(self, text, self._state, after, burst))

    def select(self, selection: Selection, team: str | None = None) -> None:
        if (selection, team or self.team_name) != (self.selection, self.team_name):
            self.become(_State(self.project, team or self.team_name, selection, self.file))

    @property
    def is_checked(self) -> bool:
        return self._checked is self.project

    def _check_edits(self) -> None:
        """A move makes no problem and mends none, and checking a large team would stall the next drag."""
        before, now = self._checked, self.project
        if before and before.layout != now.layout and before.model_copy(update={"layout": now.layout}) == now:
            self._checked = now
            self.checked.emit()
        else:
            self.check_now()

    def check_now(self) -> None:
        self._checking.stop()
        # What is still to be connected stops a run too, so it comes before mere warnings.
        self.problems = sorted(check(self.project, CATALOGUE), key=lambda one: not one.stops(rehearsal=False))
        self._checked = self.project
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

    def set_breakpoint(self, node_id: str, wanted: bool, team: str = "") -> None:
        if wanted != ((place := (team or self.team_name, node_id)) in self._breakpoints):
            self._breakpoints ^= {place}
            self.breakpoints_changed.emit()

    def pass_marks(self, old: str | None, new: str) -> None:
        """A breakpoint, pin and fault follow their node to a new id. A new node has none of an old one's."""
        self.set_breakpoint(new, old is not None and self.has_breakpoint(old))
        self.pins.set(self.team_name, new, self.pins.get(self.team_name, old or ""))
        self.faults.set({(self.team_name, new): self.faults.get(self.team_name, old or "")})

    def add_node(self, kind: str, position: Position | None, slot: Slot = None) -> None:
        project, node_id = adding.added(self.project, self.team_name, NODES[kind], slot, position, CATALOGUE)
        self.pass_marks(None, node_id)
        if kind == _MAIL:
            project = self._with_account(project, node_id)
        self.edit(f"add {NODES[kind].title}", project, select=Selection.node(node_id))

    def _with_account(self, project: Project, node_id: str) -> Project:
        """A Mail step is of no use without one. Which of several is meant, only the user knows."""
        accounts = [name for name, one in project.extensions.items() if one.kind == _MAIL]
        if not accounts:
            return chips.attach(project, self.team_name, node_id, _MAIL, CATALOGUE)[0]
        return project if accounts[1:] else chips.share(project, self.team_name, Chip(node_id, accounts[0]))

    def takes_extensions(self, node_id: str) -> bool:
        kind = NODES.get(self.team.nodes[node_id].kind)
        return kind is not None and kind.takes_extensions

    def attach(self, node_id: str, kind: str) -> None:
        project, chip = chips.attach(self.project, self.team_name, node_id, kind, CATALOGUE)
        self._edit_chip(f"attach {EXTENSIONS[kind].title}", project, chip)

    def share(self, chip: Chip) -> None:
        self._edit_chip("share extension", chips.share(self.project, self.team_name, chip), chip)

    def add_knowledge(self, node_id: str, dropped: Sequence[Path]) -> None:
        """To the node's first Knowledge, or to a new one."""
        project = self.project
        if found := chips.of_kind(project, self.team.nodes[node_id], KNOWLEDGE):
            chip = Chip(node_id, found[0])
        else:
            project, chip = chips.attach(project, self.team_name, node_id, KNOWLEDGE, CATALOGUE)
        settings, before = project.extensions[chip.name].settings, wants_of(project, chip.name)
        old = list(old) if isinstance(old := settings.get("paths"), list | tuple) else []
        new = [
            text
            for text in dict.fromkeys(paths.written(one, self.file) for one in dropped)
            if text not in old
        ]
        project = chips.change_settings(project, chip.name, settings | {"paths": [*old, *new]})
        self.note_choice(before, wants_of(project, chip.name), of_path=True)
        self._edit_chip("add to Knowledge", project, chip)

    def _edit_chip(self, text: str, project: Project, chip: Chip) -> None:
        """It is opened even if the node had it already."""
        self.edit(text, project, select=Selection(chip=chip))
        self.select(Selection(chip=chip))

    def detach(self, chip: Chip) -> None:
        project = edits.detach(self.project, self.team_name, *chip)
        self.edit("remove extension", project, select=Selection.node(chip.node))

    def delete_selection(self) -> None:
        if self.selection.chip:
            self.detach(self.selection.chip)
        elif chosen := self.selection:
            remaining = edits.remove(
                self.project, self.team_name, chosen.nodes, chosen.edges, chosen.attachments
            )
            self.edit("delete", remove_notes(remaining, self.team_name, chosen.notes), select=Selection())
