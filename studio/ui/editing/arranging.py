"""The commands that align, distribute and lay out."""

from collections.abc import Callable
from functools import partial

from studio.project.arranging import ACROSS, DOWN, Box, aligned, boxes_of, distributed, put, tidied
from studio.runtime.kinds import CATALOGUE
from studio.ui.canvas.view import Canvas
from studio.ui.commands import Commands
from studio.ui.document import Document

_ALIGNMENTS = {
    "Left": (ACROSS, 0),
    "Centre": (ACROSS, 0.5),
    "Right": (ACROSS, 1),
    "Top": (DOWN, 0),
    "Middle": (DOWN, 0.5),
    "Bottom": (DOWN, 1),
}


def add_commands(commands: Commands, document: Document, canvas: Canvas) -> None:
    def has(least: int) -> bool:
        return len(document.selection.nodes) + len(document.selection.notes) >= least

    def arrange(what: str, how: Callable[[list[Box]], list[Box]]) -> None:
        project, team, chosen = document.project, document.team_name, document.selection
        heights = {node: canvas.board.cards[node].body().height() for node in sorted(chosen.nodes)}
        document.edit(what, put(project, team, how(boxes_of(project, team, heights, chosen.notes))))

    def tidy() -> None:
        """One card alone has no layout, so then the whole team is meant."""
        chosen = document.selection.nodes
        nodes = chosen if len(chosen) > 1 else document.team.nodes.keys()
        document.edit("tidy up", tidied(document.project, document.team_name, nodes, CATALOGUE))
        if len(nodes) == len(document.team.nodes):
            canvas.show_all()

    commands.add(
        "Team/arrange",
        "Tidy up",
        tidy,
        "Ctrl+L",
        icon="tidy",
        hint="Automatic layout of the selected nodes, or of the whole team",
        when=lambda: len(document.team.nodes) > 1,
        context=True,
    )
    for text, (axis, share) in _ALIGNMENTS.items():
        do = partial(arrange, "align", partial(aligned, axis=axis, share=share))
        icon = f"align_{text.lower()}"
        commands.add("Team/arrange/Align", text, do, icon=icon, when=partial(has, 2), context=True)
    for text, axis, icon in (("Horizontally", ACROSS, "space_across"), ("Vertically", DOWN, "space_down")):
        do = partial(arrange, "distribute", partial(distributed, axis=axis))
        commands.add("Team/arrange/Distribute", text, do, icon=icon, when=partial(has, 3), context=True)
