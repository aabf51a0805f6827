"""The commands that collapse a selection into a team, unpack one again, or delete one."""

from collections.abc import Callable, Collection

from studio.project import edits
from studio.project.boundary import Inexact, titles
from studio.project.collapsing import collapse, widened
from studio.project.format import MAIN
from studio.project.in_words import team_title
from studio.project.parcels import PACKER
from studio.project.plan import references
from studio.project.unpacking import team_run_by, unpack
from studio.runtime.amounts import counted
from studio.runtime.kinds import CATALOGUE
from studio.ui.canvas.view import Canvas
from studio.ui.dialogs import ask, tell
from studio.ui.document import Document, Selection
from studio.ui.editing.marks import carry_marks
from studio.ui.editing.name_dialog import NameDialog


class Nesting:
    def __init__(self, document: Document, canvas: Canvas) -> None:
        self._document, self._canvas = document, canvas

    def collapse(self) -> None:
        document, nodes = self._document, self._document.selection.nodes
        try:
            moved = collapse(document.project, document.team_name, nodes, (), "", CATALOGUE).moved
        except Inexact as refusal:
            self._explain(refusal, nodes)
        else:
            self._ask_name(moved)

    def _explain(self, refusal: Inexact, nodes: Collection[str]) -> None:
        document, text = self._document, refusal.message
        choices: list[tuple[str, Callable[[], object] | None]] = [("OK", None)]
        if wider := widened(document.project, document.team_name, refusal, nodes, CATALOGUE):
            if (more := wider - set(nodes)) != refusal.also:
                text += f"\n\nThe nearest selection that works also has {titles(document.team, more)}."
            choices = [("Cancel", None), ("Collapse the larger selection", lambda: self._ask_name(wider))]
        ask(self._canvas, "These nodes cannot become a team as they are", text, *choices)

    def _ask_name(self, nodes: Collection[str]) -> None:
        document = self._document
        document.select(Selection(frozenset(nodes), notes=document.selection.notes))
        NameDialog(
            self._canvas,
            "Collapse into a team",
            team_title(edits.fresh_id("new_team", document.project.teams)),
            self._collapse_as,
            hint=f"One card takes the place of {titles(document.team, nodes)}. The answers stay the same.",
            verb="Collapse",
        )

    def _collapse_as(self, title: str) -> None:
        document, chosen, outer = self._document, self._document.selection, self._document.team_name
        done = collapse(document.project, outer, chosen.nodes, chosen.notes, title, CATALOGUE)
        inner = {node: node if node in done.moved else None for node in done.project.teams[done.team].nodes}
        carry_marks(document, outer, done.team, inner)
        carry_marks(document, outer, outer, dict.fromkeys(done.added))
        card, *packer = done.added
        document.edit("collapse into a team", done.project, select=Selection.node(card))
        self._canvas.reveal_selection()
        said = "Double-click the card to look inside."
        if document.team.title_of(card) != title:
            said = f"The card is called {document.team.title_of(card)}, because the next node knows it so."
        elif packer:
            said = f"The card {PACKER} passes on what the team's nodes read from outside."
        self._canvas.announce(said)

    def selected_team(self) -> str | None:
        document, nodes = self._document, self._document.selection.nodes
        node = document.team.nodes.get(min(nodes)) if len(nodes) == 1 else None
        return team_run_by(document.project, node) if node else None

    def unpack(self) -> None:
        document, called = self._document, self.selected_team() or ""
        try:
            done = unpack(document.project, document.team_name, min(document.selection.nodes), CATALOGUE)
        except Inexact as refusal:
            tell(self._canvas, "This team cannot be unpacked as it is", refusal.message)
            return
        came = {new: old for old, new in done.ids.items()}
        fresh = done.added - document.team.nodes.keys()
        carry_marks(document, called, document.team_name, {node: came.get(node) for node in fresh})
        document.edit("unpack team", done.project, select=Selection(done.added, notes=done.notes))
        self._canvas.show_all()
        said = []
        if kept := done.added - came.keys():
            said.append(
                f"For the answers to stay the same, a Template stands in: {titles(document.team, kept)}."
            )
        if called in done.project.teams:
            said.append(f"'{team_title(called)}' stays in the project, as something else runs it.")
        self._canvas.announce(" ".join(said))

    def delete_team(self) -> None:
        document, name = self._document, self._document.team_name
        left = edits.remove_team(document.project, name)
        document.edit("delete team", left, select=Selection(), team=MAIN)
        calls = (one for team in left.teams.values() for one in references(left, team, CATALOGUE, "team"))
        if users := sum(called == name for _, called in calls):
            self._canvas.announce(f"{counted(users, 'node')} ran that team. Choose another there, or undo.")
