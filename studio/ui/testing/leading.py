"""Leads from a result to the canvas: to its run, one of its steps, or a node."""

from typing import TYPE_CHECKING

from studio.project.cases import Place, has_node
from studio.project.format import Project
from studio.runtime.telling.counterparts import counterparts
from studio.ui.document import Selection
from studio.ui.trace.link import Link

if TYPE_CHECKING:
    from studio.ui.window import Window


def to_run(window: "Window", run_id: str, step: str = "") -> None:
    watch = window.control.watch
    window.control.show_stored(run_id, is_ours=True)
    if not (watch.run and watch.summary and watch.run.id == run_id):
        return
    window.show_page("Canvas")
    if (team := watch.summary["team"]) in window.document.project.teams:
        window.document.select(Selection(), team)
    if link := window.findChild(Link):
        link.choose_step(step)


def to_node(window: "Window", then: Project, place: Place) -> None:
    now = window.document.project
    team, node = place = counterparts(then, now).get(place, place)
    window.show_page("Canvas")
    if has_node(now, place):
        window.document.select(Selection.node(node), team)
        window.side.setCurrentWidget(window.inspector)
        window.canvas.reveal_selection()
    else:
        window.canvas.announce("That node is no longer in the project.")
