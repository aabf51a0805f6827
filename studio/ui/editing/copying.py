"""Copy, cut, paste and duplicate. The system's clipboard gets the text of a small project."""

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QTimer
from PySide6.QtGui import QGuiApplication, QMouseEvent

from studio.errors import StudioError
from studio.project import clipboard, edits
from studio.project.arranging import boxes_of, drop_to_free, shifted
from studio.project.check_keys import stored_key_problems
from studio.project.file import MAX_MEGABYTES, dumps, loads
from studio.project.format import MAIN, Position, Project
from studio.project.layout import heights_of, on_grid
from studio.project.sticky_notes import notes_of
from studio.runtime.amounts import counted
from studio.runtime.kinds import CATALOGUE
from studio.ui import paths
from studio.ui.canvas.view import Canvas
from studio.ui.dialogs import tell
from studio.ui.document import Document, Selection
from studio.ui.editing.marks import carry_marks
from studio.values import texts_in

_NOTHING = "The clipboard holds no nodes. Select some, here or in another project, and copy them first."
_DAMAGED = "What is on the clipboard is damaged or incomplete. Copy the nodes again."
_TOO_LARGE = f"The clipboard holds more than {MAX_MEGABYTES} MB, the most for a project. Copy fewer nodes."
_STAGGER = 30


class Copying(QObject):
    def __init__(self, document: Document, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._document, self._canvas = document, canvas
        self._pointer: QPoint | None = None
        self._menu_at: QPoint | None = None
        canvas.viewport().installEventFilter(self)
        canvas.menu.aboutToShow.connect(lambda: setattr(self, "_menu_at", self._pointer))
        # A menu hides itself before it carries out what was chosen.
        canvas.menu.aboutToHide.connect(lambda: QTimer.singleShot(0, self, self._forget_menu))

    def _forget_menu(self) -> None:
        self._menu_at = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            self._pointer = event.position().toPoint()
        elif event.type() == QEvent.Type.Leave:
            self._pointer = None
        return False

    def is_possible(self) -> bool:
        return bool(self._document.selection.nodes or self._document.selection.notes)

    def _selected(self) -> Project:
        document, chosen = self._document, self._document.selection
        return clipboard.copied(document.project, document.team_name, chosen.nodes, chosen.notes, CATALOGUE)

    def copy(self) -> bool:
        clip = paths.moved(self._selected(), self._document.file, None)
        if holder := _holder_of_key(clip):
            tell(
                self._canvas,
                "Nothing was copied",
                f"{holder} seems to hold a key or password, and every program can read the clipboard. "
                "Take the key out, or use Duplicate, which leaves the clipboard alone.",
            )
            return False
        QGuiApplication.clipboard().setText(dumps(clip))
        self._canvas.announce(f"Copied {_contents(clip)}.")
        return True

    def cut(self) -> None:
        document, chosen = self._document, self._document.selection
        if self.copy():
            left = clipboard.cut(document.project, document.team_name, chosen.nodes, chosen.notes)
            document.edit("cut", left, select=Selection())
            self._canvas.announce("")

    def duplicate(self) -> None:
        clip = self._selected()
        self._put("duplicate", clip, self._free(clip, clipboard.corner_of(clip)))

    def paste(self) -> None:
        text = QGuiApplication.clipboard().text()
        if not (text.lstrip().startswith("{") and '"format"' in text):
            self._canvas.announce(_NOTHING)
            return
        try:
            if len(text) > MAX_MEGABYTES << 20:
                raise StudioError("file_too_large", _TOO_LARGE)
            clip = clipboard.clip_in(loads(text, "What is on the clipboard"), CATALOGUE)
        except StudioError as error:
            tell(
                self._canvas, "Nothing was pasted", _DAMAGED if error.code == "bad_project" else error.message
            )
            return
        if clip.teams[MAIN].nodes or notes_of(clip, MAIN):
            self._put("paste", self._with_own_paths(clip), self._place_for(clip))
        else:
            self._canvas.announce(_NOTHING)

    def _with_own_paths(self, clip: Project) -> Project:
        """As this project would write them, so that an extension that it has already is recognised."""
        project, file = self._document.project, self._document.file
        clip = paths.moved(clip, file, None)
        here = paths.moved(clip, None, file).extensions
        for name, known in paths.moved(project, file, None).extensions.items():
            same = [one for one, extension in clip.extensions.items() if extension == known]
            here = here | dict.fromkeys(same, project.extensions[name])
        return edits.changed(clip, extensions=here)

    def _place_for(self, clip: Project) -> Position:
        """At the pointer. Or else where it came from, if that is in view, and below whatever is there."""
        canvas, corner = self._canvas, clipboard.corner_of(clip)
        if (pointer := self._menu_at or self._pointer) is None:
            in_view = canvas.viewport().rect().contains(canvas.mapFromScene(QPointF(*corner)))
            near = canvas.mapToScene(canvas.viewport().rect().center() / 2)
            return self._free(clip, corner if in_view else (on_grid(near.x()), on_grid(near.y())))
        point, document = canvas.mapToScene(pointer), self._document
        taken = {*document.project.layout.get(document.team_name, {}).values()}
        taken |= {note.at for note in notes_of(document.project, document.team_name).values()}
        first = next(iter([*clip.layout[MAIN].values(), *(one.at for one in notes_of(clip, MAIN).values())]))
        x, y = on_grid(point.x()), on_grid(point.y())
        # Pasted twice in one place, the second would hide the first.
        while (x + first[0] - corner[0], y + first[1] - corner[1]) in taken:
            x, y = x + _STAGGER, y + _STAGGER
        return x, y

    def _free(self, clip: Project, corner: Position) -> Position:
        document, was = self._document, clipboard.corner_of(clip)
        coming = [
            box._replace(at=shifted(box.at, corner[0] - was[0], corner[1] - was[1]))
            for box in boxes_of(clip, MAIN, heights_of(clip.teams[MAIN], CATALOGUE), notes_of(clip, MAIN))
        ]
        project, team = document.project, document.team_name
        there = boxes_of(project, team, heights_of(document.team, CATALOGUE), notes_of(project, team))
        return shifted(corner, 0, drop_to_free(coming, there))

    def _put(self, what: str, clip: Project, corner: Position) -> None:
        document = self._document
        try:
            done = clipboard.pasted(document.project, document.team_name, clip, corner, CATALOGUE)
        except StudioError as error:
            tell(self._canvas, "Nothing was added", error.message)
            return
        if done.nodes or done.notes:
            carry_marks(document, document.team_name, document.team_name, dict.fromkeys(done.nodes))
            document.edit(what, done.project, select=Selection(done.nodes, notes=done.notes))
            self._canvas.reveal_selection()
        ends, were = " and ".join(done.left_out), "were" if len(done.left_out) > 1 else "was"
        self._canvas.announce(ends and f"{ends} {were} left out, because a team has only one.")


def _contents(clip: Project) -> str:
    amounts = {"node": len(clip.teams[MAIN].nodes), "sticky note": len(notes_of(clip, MAIN))}
    return " and ".join(counted(amount, thing) for thing, amount in amounts.items() if amount)


def _holder_of_key(clip: Project) -> str:
    """The checks know where a key is usually typed. One that has a key's shape counts in any text."""
    from studio.nodes.guards.secrets import has_key_shape

    found = next(stored_key_problems(clip, CATALOGUE), None)
    for name, team in clip.teams.items():
        for node_id, node in team.nodes.items():
            if (found and (found.team, found.node) == (name, node_id)) or has_key_shape(
                *texts_in(node.model_dump())
            ):
                return team.title_of(node_id)
    if found:
        return f"The extension '{found.extension}'" if found.extension else "One of its models"
    return "A sticky note, a condition or an extension" if has_key_shape(*texts_in(clip.model_dump())) else ""
