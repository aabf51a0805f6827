"""The commands that rename a node, an extension, a team, a model or the project."""

from collections.abc import Collection
from functools import partial

from studio.project import chips, edits, renaming
from studio.project.chips import Chip
from studio.project.format import DEFAULT_MODEL, MAIN
from studio.project.in_words import team_title
from studio.runtime.kinds import CATALOGUE
from studio.ui.canvas.view import Canvas
from studio.ui.document import Document, Selection
from studio.ui.editing.marks import carry_marks
from studio.ui.editing.name_dialog import NameDialog
from studio.ui.models.names import short_name
from studio.ui.picker import Choice, Picker

_FOLLOWS = "All that mentions it is updated too."


def _objection_to(taken: Collection[str], thing: str, name: str) -> str:
    """For things that have an id and no title."""
    if not (made := edits.fresh_id(name, (), "")):
        return "The name needs at least one of the letters a to z."
    return f"There is already {thing} of that name. Choose another." if made in taken else ""


class Renaming:
    def __init__(self, document: Document, canvas: Canvas) -> None:
        self._document, self._canvas = document, canvas

    def is_possible(self) -> bool:
        chosen = self._document.selection
        is_chip = chosen.chip and chosen.chip.name in self._document.project.extensions
        return bool(not chosen or is_chip or (len(chosen) == 1 and (chosen.nodes or chosen.notes)))

    def selected(self) -> None:
        """With nothing selected: the team on show, or for the main team the project."""
        chosen = self._document.selection
        if chosen.chip:
            self._extension(chosen.chip)
        elif chosen.nodes:
            self._node(min(chosen.nodes))
        elif chosen.notes:
            self._canvas.open_selection()
        elif self._document.team_name != MAIN:
            self.team()
        else:
            self._project()

    def _node(self, node_id: str) -> None:
        document = self._document

        def rename(title: str) -> None:
            project, new = renaming.retitled(document.project, document.team_name, node_id, title, CATALOGUE)
            document.pass_marks(node_id, new)
            document.edit("rename", project, select=Selection.node(new))

        NameDialog(self._canvas, "Rename the node", document.team.title_of(node_id), rename, hint=_FOLLOWS)

    def _extension(self, chip: Chip) -> None:
        document = self._document

        def rename(name: str) -> None:
            new = chips.free_name(document.project, name, chip.name, besides=chip.name)
            renamed = chips.rename(document.project, chip.name, new)
            document.edit("rename", renamed, select=Selection(chip=Chip(chip.node, new)))

        objection = partial(_objection_to, document.project.extensions.keys() - {chip.name}, "an extension")
        NameDialog(
            self._canvas, "Rename the extension", chip.name, rename, hint=_FOLLOWS, objection=objection
        )

    def team(self) -> None:
        document, old = self._document, self._document.team_name

        def rename(name: str) -> None:
            new = edits.fresh_id(name, ())
            stopping = {node for team, node in document.breakpoints if team == old}
            document.edit(
                "rename team", renaming.rename_team(document.project, old, new, CATALOGUE), team=new
            )
            carry_marks(document, old, new, {node: node for node in document.team.nodes})
            # Once the old team is gone, so are its breakpoints.
            for node in stopping:
                document.set_breakpoint(node, True)

        objection = partial(_objection_to, {MAIN, *document.project.teams} - {old}, "a team")
        NameDialog(
            self._canvas, "Rename the team", team_title(old), rename, hint=_FOLLOWS, objection=objection
        )

    def _project(self) -> None:
        document = self._document

        def rename(name: str) -> None:
            document.edit("rename project", edits.changed(document.project, name=name))

        NameDialog(self._canvas, "Rename the project", document.name, rename, hint="Its file keeps its name.")

    def named_models(self) -> list[str]:
        """The default model is used by whatever names none, so it keeps its name."""
        return [name for name in self._document.project.models if name != DEFAULT_MODEL]

    def some_model(self) -> None:
        models = self._document.project.models
        choices = [
            Choice(name, partial(self._model, name), "model", short_name(models[name], name))
            for name in self.named_models()
        ]
        if len(choices) == 1:
            choices[0].do()
        else:
            Picker(self._canvas, "Choose the model to rename", choices)

    def _model(self, old: str) -> None:
        document = self._document

        def rename(name: str) -> None:
            new = edits.fresh_id(name, ())
            document.edit("rename model", renaming.rename_model(document.project, old, new, CATALOGUE))

        objection = partial(_objection_to, {DEFAULT_MODEL, *document.project.models} - {old}, "a model")
        hint = f"What this project calls {short_name(document.project.models[old], old)}. {_FOLLOWS}"
        NameDialog(self._canvas, "Rename the model", old, rename, hint=hint, objection=objection)
