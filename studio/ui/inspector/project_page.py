"""The inspector's page for the project itself, shown while nothing is selected."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent

from studio.nodes.input import input_fields
from studio.project import edits
from studio.project.catalogue import setting
from studio.project.format import DEFAULT_RETRIES, MAIN, Project, Team
from studio.project.problem import Problem
from studio.ui.inspector import texts
from studio.ui.inspector.binding import Field
from studio.ui.inspector.form import part_form
from studio.ui.inspector.pages import Context, Page
from studio.ui.inspector.sight import Latest
from studio.ui.widgets import Fold, button, column, label, row, say
from studio.ui.worst_case import worst_case

_DESCRIPTION = setting("", "Description", placeholder="What this team is for, in a sentence or two.")
_SAMPLE = setting(
    "", "Sample question", "The chat offers it first, and previews use it until there is a run."
)


def form_of(project: Project) -> tuple[str, ...]:
    """The names in the form that starts a run."""
    names = (field.name for field in input_fields(project.teams.get(MAIN, Team())))
    return tuple(dict.fromkeys(filter(None, names)))


class ProjectPage(Page):
    def __init__(self, context: Context) -> None:
        document = context.document
        super().__init__(context, "team", "Project", "Select a node or an edge to change it here.")
        self.add(part_form(self.bind(lambda: document.project, lambda _, project: project), ["name"]))
        self.add(self._text("description", _DESCRIPTION))
        if names := form_of(document.project):
            self._add_sample_form(names)
        else:
            self.add(self._text("sample_input", _SAMPLE))
        self._add_limits()
        if document.team_name != MAIN:
            self.body.addLayout(row(button("Delete this team", self._delete_team, "danger", "delete"), None))
        # Last, because it comes late and would move whatever stood below it.
        self._estimate, self._estimating = label(role="note", wrap=True), Latest(self)
        self._estimate.hide()
        self.body.addWidget(self._estimate)

    def _text(self, key: str, info: Any) -> Field:
        binding = self.bind(
            lambda: getattr(self.document.project, key), lambda to, text: edits.changed(to, **{key: text})
        )
        return texts.prose(replace(binding, info=info))

    def _add_sample_form(self, names: tuple[str, ...]) -> None:
        def entries() -> dict[str, Any]:
            return sample if isinstance(sample := self.document.project.sample_input, dict) else {}

        def read(name: str) -> Any:
            value = entries().get(name, "")
            return "\n".join(map(str, value)) if isinstance(value, list) else value

        def put(name: str, project: Project, text: str) -> Project:
            kept = {key: value for key, value in (entries() | {name: text}).items() if value != ""}
            return edits.changed(project, sample_input=kept or "")

        form = column(label("The form is first offered with these.", "hint", wrap=True), gap=10)
        for name in names:
            info = setting("", name[:1].upper() + name[1:].replace("_", " "))
            binding = self.bind(partial(read, name), partial(put, name))
            self.add(texts.prose(replace(binding, info=info, within="Sample"), fewest=1), form)
        self.body.addWidget(Fold("Sample entries", form))

    def _add_limits(self) -> None:
        document = self.document
        limits = self.bind(lambda: document.project.limits, lambda to, value: edits.changed(to, limits=value))
        policy = self.bind(
            lambda: document.team.policy,
            lambda to, value: edits.with_team(to, document.team_name, policy=value),
        )
        # The format's own placeholders speak for a node, which falls back on these.
        defaults = part_form(
            policy,
            retries={"placeholder": str(DEFAULT_RETRIES)},
            timeout={"placeholder": "No limit"},
            fallback_model={"placeholder": "None"},
        )
        for title, form in (
            ("Limits of a run", part_form(limits)),
            ("Defaults for this team's nodes", defaults),
        ):
            self.body.addWidget(Fold(title, form.layout))
            self.refreshers.append(form.refresh)

    def concerns(self, problem: Problem) -> bool:
        """An empty canvas says by itself what to do first."""
        return bool(self.document.team.nodes) and problem.node is None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.follow_check()

    def follow_check(self) -> None:
        """The first look at a price reads the whole list of them."""
        document, project = self.document, self.document.project
        if not document.is_checked or not self.isVisible():
            return
        is_sound = all(one.severity != "error" for one in document.problems)
        self._estimating.do(
            lambda: str(worst_case(project)) if is_sound else "",
            lambda text: say(self._estimate, text, "note"),
        )

    def _delete_team(self) -> None:
        self.document.edit(
            "delete team", edits.remove_team(self.document.project, self.document.team_name), team=MAIN
        )
