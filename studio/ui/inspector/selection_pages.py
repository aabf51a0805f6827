"""The inspector's pages for several things at once, and for a sticky note."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu

from studio.project import edits
from studio.project.catalogue import applies, hints_of, setting
from studio.project.format import DEFAULT_MODEL, Project
from studio.project.plan import settings_of
from studio.project.sticky_notes import COLOURS, change_notes, colour_of, notes_of
from studio.runtime.amounts import counted
from studio.runtime.kinds import CATALOGUE
from studio.ui.document import Selection
from studio.ui.inspector import fields, texts
from studio.ui.inspector.pages import Context, Page
from studio.ui.widgets import button, column, label, menu_button, row, shortened

_MOST_LISTED = 12
_COLOURS = {colour: colour.capitalize() for colour in COLOURS}
_TEXT = setting("", "Text", placeholder="Why the team is built like this, or what is left to do.")


class SeveralPage(Page):
    def __init__(self, context: Context, offer: Callable[[QMenu], None]) -> None:
        """`offer` fills a menu with what can be done to the selection."""
        document = context.document
        chosen, team = document.selection, document.team
        parts = {"node": chosen.nodes, "edge": chosen.edges, "wire": chosen.attachments, "note": chosen.notes}
        summary = ", ".join(counted(len(some), word) for word, some in parts.items() if some)
        super().__init__(context, "select_box", f"{len(chosen):,} selected", summary)
        self.body.addLayout(row(menu_button("Actions…", offer, ""), None))
        if users := [one for one in chosen.nodes if self._uses_a_model(one)]:
            self._add_model(users)
        if chosen.notes:
            _add_colour(self)
        nodes = [one for one in team.nodes if one in chosen.nodes]
        listed = column(gap=0)
        for one in nodes[:_MOST_LISTED]:
            select = partial(document.select, Selection.node(one))
            entry = button(shortened(team.title_of(one), 30), select, "entry", team.nodes[one].kind)
            entry.setAccessibleName(f"Select only {team.title_of(one)}")
            listed.addWidget(entry)
        if len(nodes) > _MOST_LISTED:
            listed.addWidget(label(f"And {len(nodes) - _MOST_LISTED:,} more.", "hint"))
        if nodes:
            self.body.addLayout(column(label("Nodes", "strong"), listed, gap=4))

    def _uses_a_model(self, node_id: str) -> bool:
        settings = settings_of(self.document.team.nodes[node_id], CATALOGUE)
        info = type(settings).model_fields.get("model")
        return bool(info and hints_of(info).get("editor") == "model" and applies(info, vars(settings)))

    def _add_model(self, users: list[str]) -> None:
        document = self.document

        def read() -> str | None:
            models = {str(document.team.nodes[one].settings.get("model", DEFAULT_MODEL)) for one in users}
            return models.pop() if len(models) == 1 else None

        def put(project: Project, model: str) -> Project:
            nodes = dict(project.teams[document.team_name].nodes)
            for one in users:
                settings = nodes[one].settings | {"model": model}
                if model == DEFAULT_MODEL:
                    del settings["model"]
                nodes[one] = edits.changed(nodes[one], settings=settings)
            return edits.with_team(project, document.team_name, nodes=nodes)

        about = f"For the {len(users):,} of them that use one." if len(users) > 1 else "One of them uses it."
        self.add(fields.model(replace(self.bind(read, put), info=setting(DEFAULT_MODEL, "Model", about))))


class NotePage(Page):
    def __init__(self, context: Context, note: str) -> None:
        document = context.document
        super().__init__(context, "sticky_note", "Sticky note", "For people. No run ever reads it.")
        text = self.bind(
            lambda: notes_of(document.project, document.team_name)[note].text,
            lambda to, value: change_notes(to, document.team_name, [note], text=value),
        )
        self.add(texts.prose(replace(text, info=_TEXT), fewest=6))
        _add_colour(self)


def _add_colour(page: Page) -> None:
    document, chosen = page.document, page.document.selection.notes

    def read() -> str | None:
        notes = notes_of(document.project, document.team_name)
        colours = {colour_of(notes[one]) for one in chosen}
        return colours.pop() if len(colours) == 1 else None

    binding = page.bind(read, lambda to, colour: change_notes(to, document.team_name, chosen, colour=colour))
    title = "Colour" if len(document.selection) == 1 else "Colour of the notes"
    page.add(fields.choice(replace(binding, info=setting("", title)), lambda: _COLOURS))
