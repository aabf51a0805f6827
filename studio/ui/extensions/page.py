"""The inspector's page for one extension."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from studio.project import chips
from studio.project.catalogue import hints_of
from studio.project.chips import Chip
from studio.project.format import Project
from studio.project.plan import extension_settings
from studio.project.problem import Problem
from studio.project.wants import Want
from studio.runtime.kinds import CATALOGUE, EXTENSIONS
from studio.ui.document import KNOWLEDGE, Selection, wants_of
from studio.ui.extensions.bench import Bench
from studio.ui.extensions.knowledge import IndexPart
from studio.ui.extensions.mail import AccountPart
from studio.ui.extensions.mcp import ServerPart
from studio.ui.extensions.memory import NotesPart
from studio.ui.extensions.names import icon_of, without_subject
from studio.ui.extensions.part import Part
from studio.ui.extensions.skills import SkillsPart
from studio.ui.extensions.trial import try_out
from studio.ui.inspector.binding import Field
from studio.ui.inspector.form import settings_form
from studio.ui.inspector.pages import Context, Page
from studio.ui.layouts import held_by
from studio.ui.running.strip import Entry, Strip
from studio.ui.text_boxes import LineEditor
from studio.ui.widgets import Fold, button, column, frame, label, labelled, row, shortened

_PARTS: dict[str, type[Part]] = {
    KNOWLEDGE: IndexPart,
    "mcp": ServerPart,
    "skills": SkillsPart,
    "memory": NotesPart,
    "mail": AccountPart,
}
_APPROVAL = "approval"


class ExtensionPage(Page):
    tile_colour = "accent_text"

    def __init__(self, context: Context, bench: Bench, chip: Chip) -> None:
        self._chip, document = chip, bench.document
        extension = document.project.extensions.get(chip.name)
        kind = EXTENSIONS.get(extension.kind) if extension else None
        self._called = kind.title if kind else chip.name
        if kind is None:
            summary = "This version does not know its kind." if extension else "The project does not have it."
            super().__init__(context, "unknown", shortened(chip.name, 60), summary)
            self._add_users()
            return
        super().__init__(context, icon_of(kind.name), kind.title, kind.summary)
        self._kind = kind
        part = _PARTS[kind.name](bench, lambda: self._chip.name) if kind.name in _PARTS else None
        trying = button("Try it", lambda: try_out(bench, self._chip.name), "", "run")
        self.body.addLayout(row(trying, *(part.commands if part else ()), None))
        self._add_users()
        self._add_form(part)
        self._add_name()

    def _add_form(self, part: Part | None) -> None:
        declared, advanced = self._kind.settings, column(gap=14)
        fields = declared.model_fields
        settings = self.bind(lambda: self.document.project.extensions[self._chip.name].settings, self._put)
        keys = [key for key in fields if key not in (_APPROVAL, *(part.replaces if part else ()))]
        cut = keys.index(part.follows) + 1 if part else len(keys)
        if keys[:cut]:
            self.add(settings_form(declared, settings, advanced, keys[:cut]))
        if part:
            self.body.addWidget(part)
            self.refreshers.append(part.refresh)
        if keys[cut:]:
            self.add(settings_form(declared, settings, advanced, keys[cut:]))
        if any(hints_of(fields[key]).get("advanced") for key in keys):
            self.body.addWidget(more := Fold("More settings", advanced))
            boxes = [one for one in held_by(advanced) if isinstance(one, QWidget)]
            self.refreshers.append(lambda: more.setVisible(any(not box.isHidden() for box in boxes)))
        approval = settings_form(declared, settings, keys=[_APPROVAL])
        self.body.addWidget(box := frame(approval.layout))
        self.refreshers += [approval.refresh, lambda: box.setVisible(self._has_tools())]

    def _put(self, project: Project, settings: dict[str, Any]) -> Project:
        return chips.change_settings(project, self._chip.name, settings)

    def _has_tools(self) -> bool:
        """Those that are not for a model count only where a Tool node could use them."""
        project = self.document.project
        settings = extension_settings(project.extensions[self._chip.name], CATALOGUE)
        if self._kind.discover or not isinstance(settings, self._kind.settings):
            return True
        users = [project.teams[team].nodes[node] for team, node in chips.users_of(project, self._chip.name)]
        # A Mail step uses no tool, and has a switch of its own for asking.
        if all(node.kind == "mail" for node in users):
            return False
        by_hand = any(node.kind == "tool" for node in users)
        return any(tool.for_model or by_hand for tool in self._kind.tools(settings))

    def _add_name(self) -> None:
        """What is being typed stays as it is, though the name that is made of it may differ."""
        editor = LineEditor(self._chip.name, maxLength=60)
        editor.textEdited.connect(partial(self._rename, editor))
        editor.editingFinished.connect(lambda: editor.setText(self._chip.name))
        self.body.addLayout(labelled("Name", editor, "Logs and messages call it this."))

    def _rename(self, editor: LineEditor, text: str) -> None:
        document, old = self.document, self._chip.name
        new = chips.free_name(document.project, text, self._kind.name, besides=old)
        self._chip = Chip(self._chip.node, new)
        self.subject = (document.team_name, Selection(chip=self._chip), *self.subject[2:])
        renamed = chips.rename(document.project, old, new)
        document.edit("rename", renamed, select=Selection(chip=self._chip), typing=editor)

    def _add_users(self) -> None:
        document, strip = self.document, Strip("Used by")
        shared = label("A change here counts for all of them.", "hint", wrap=True)
        shown: object = None

        def refresh() -> None:
            nonlocal shown
            teams = document.project.teams
            users = {
                (team, node): teams[team].title_of(node) + f" (in {team})" * (team != document.team_name)
                for team, node in chips.users_of(document.project, self._chip.name)
            }
            if shown == users:
                return
            shown, entries = users, []
            for (team, node), title in users.items():
                go = partial(document.select, Selection.node(node), team)
                entries.append(Entry(title, teams[team].nodes[node].kind, go, tip=f"Go to {title}"))
            strip.show_entries(entries)
            shared.setVisible(len(users) > 1)

        self.add(Field(column(strip, shared, gap=4), refresh))

    def wants(self) -> list[Want]:
        return wants_of(self.document.project, self._chip.name)

    def concerns(self, problem: Problem) -> bool:
        return problem.node in (self._chip.node, None) and problem.extension == self._chip.name

    def in_words(self, problem: Problem) -> str:
        user = self.document.team.title_of(self._chip.node)
        words = problem.words.replace(f"{user}'s extension {self._called} ", "It ", 1)
        return without_subject(words, self._chip.name, user)
