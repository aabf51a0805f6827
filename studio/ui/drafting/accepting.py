"""Says what accepting a draft will do, and does it as one step that can be undone."""

from pathlib import Path
from typing import TYPE_CHECKING

from studio.project import edits
from studio.project.adopting import adopted, earlier_name
from studio.project.format import DEFAULT_MODEL, MAIN, Project
from studio.project.in_words import team_title
from studio.project.presets import REHEARSAL
from studio.runtime.drafting.draft import Draft, Gap
from studio.runtime.kinds import CATALOGUE
from studio.runtime.triggers.register import ids_known, trigger_id
from studio.ui.document import Selection
from studio.ui.drafting.connecting import show_gaps
from studio.ui.editing.marks import carry_marks
from studio.ui.keeping.replacing import replace_project
from studio.ui.models.names import short_name
from studio.ui.widgets import shortened

if TYPE_CHECKING:
    from studio.ui.window import Window


def as_it_would_be(project: Project, draft: Draft, *, as_new: bool) -> Draft:
    """A project keeps its default model. A new one gets the model that drafted, if that is a real one."""
    model = draft.project.models[DEFAULT_MODEL]
    if not as_new and DEFAULT_MODEL in project.models:
        model = project.models[DEFAULT_MODEL]
    elif model.provider == REHEARSAL:
        model = edits.new_project().models[DEFAULT_MODEL]
    models = draft.project.models | {DEFAULT_MODEL: model}
    return draft._replace(project=edits.changed(draft.project, models=models))


def consequences(project: Project, draft: Draft, *, as_new: bool) -> str:
    said = []
    if as_new:
        said.append("The open project is closed. You are asked first if it has unsaved changes.")
    elif earlier := earlier_name(project, draft.project):
        said.append(f"The draft becomes the main team, and yours is kept as “{team_title(earlier)}”.")
        if project.tests:
            said.append("Its test cases stay with it.")
        if project.triggers:
            said.append("A trigger that is on runs yours until you update it.")
    model = as_it_would_be(project, draft, as_new=as_new).project.models[DEFAULT_MODEL]
    said.append(f"The draft will run on “{shortened(short_name(model, DEFAULT_MODEL), 50)}”.")
    said.append("Accepting starts nothing and grants nothing.")
    return " ".join(said)


def accept(window: "Window", draft: Draft, *, as_new: bool) -> None:
    document, chat = window.document, window.chat
    if as_new:
        window.files.show_blank()
    document.select(Selection(), MAIN)
    before = edits.changed(document.project, models={}) if as_new else document.project
    if isinstance(before.sample_input, dict):
        # These are entries for the earlier team's form, which the draft's chat would offer as JSON.
        before = edits.changed(before, sample_input="")
    known, file = ids_known(window.runtime.home), document.path or Path()
    marked = (*document.pins.all(), *document.breakpoints, *document.faults.all())
    done = adopted(
        before,
        as_it_would_be(before, draft, as_new=as_new).project,
        CATALOGUE,
        # Marks go by id. Those of the earlier team must still be there after an undo.
        taken_ids={node for team, node in marked if team == MAIN},
        is_known_trigger=lambda name: trigger_id(file, name) in known,
    )
    if done.earlier:
        carry_marks(document, MAIN, done.earlier, {node: node for node in before.teams[MAIN].nodes})
    carry_marks(document, MAIN, MAIN, dict.fromkeys(done.nodes.values()))
    # The conversation on show is another team's.
    window.control.watch.show(None)
    replace_project(document, "accept the draft", done.project, MAIN)
    if done.project.sample_input != before.sample_input and not chat.question.toPlainText():
        chat.offer_sample()

    gaps = [
        Gap(
            gap.text,
            done.teams.get(gap.team, MAIN),
            done.nodes.get(gap.node, "") if gap.team == MAIN else gap.node,
            done.extensions.get(gap.extension, ""),
        )
        for gap in draft.gaps
    ]
    window.show_page("Canvas")
    show_gaps(window, gaps, [name for name in done.project.triggers if name not in before.triggers])
    if done.earlier:
        kept = team_title(done.earlier)
        window.canvas.announce(f"Your team is kept as “{kept}”, in the list beside “Main team” at the top.")
