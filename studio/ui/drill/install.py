"""Adds the drill's commands to the window, and has the Run button say when it would start one."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from studio.project.cases import Place
from studio.runtime.bench.drill import WAYS, ways_for
from studio.ui import theme
from studio.ui.document import Document, Selection
from studio.ui.picker import Choice, Picker

if TYPE_CHECKING:
    from studio.ui.window import Window

_PLACE = "Run/node/Fault drill"
_COMMANDS = {
    "fail": ("Make it fail", "In the next run it fails at once, with no retry."),
    "time_out": ("Make it time out", "In the next run it hangs until its time is up."),
    "outage": ("Make it lose its server", "In the next run it cannot connect, and tries again."),
}


def install(window: "Window") -> None:
    document, add = window.document, window.commands.add
    for how, (text, hint) in _COMMANDS.items():
        add(
            _PLACE,
            text,
            partial(_toggle, document, how),
            icon="drill",
            hint=hint,
            when=partial(_is_possible, document, how),
            checked=partial(_is_armed, document, how),
            context=True,
        )
    hint = "Make any node fail, time out or lose its server, and see what the team does."
    add(_PLACE, "Choose a fault…", partial(_offer, window), icon="drill", hint=hint)
    add(_PLACE, "Clear the drill", document.faults.clear, when=document.faults.all, context=True)
    run = window.chat.run_button

    def follow() -> None:
        # A longer word would widen a small window, once Pause and Stop stand beside it.
        text, icon = ("Drill", "drill") if document.faults.all() else ("Run", "run")
        if text != run.text():
            run.setText(text)
            run.setAccessibleName("Run the drill" * (text != "Run"))
            run.setIcon(theme.icon(icon, "on_accent"))

    document.faults.changed.connect(follow)
    document.changed.connect(follow)


def _able(document: Document, how: str) -> Iterator[Place]:
    """The selected nodes that can have this fault."""
    for node in sorted(document.selection.nodes):
        if how in ways_for(document.project, place := (document.team_name, node)):
            yield place


def _is_possible(document: Document, how: str) -> bool:
    return any(_able(document, how))


def _is_armed(document: Document, how: str) -> bool:
    faults = document.faults.all()
    return bool(faults) and {faults.get(place) for place in _able(document, how)} == {how}


def _toggle(document: Document, how: str) -> None:
    document.faults.set(dict.fromkeys(_able(document, how), None if _is_armed(document, how) else how))


def _offer(window: "Window") -> None:
    """The team on show comes first."""
    from studio.runtime.bench.standing import named

    document, project = window.document, window.document.project

    def arm(place: Place, how: str) -> None:
        document.faults.set({place: how})
        document.select(Selection.node(place[1]), place[0])
        window.canvas.reveal_selection()

    teams = sorted(project.teams, key=lambda name: name != document.team_name)
    choices = [
        Choice(
            f"{named(project, place)} {WAYS[how]}",
            partial(arm, place, how),
            node.kind,
            keywords=_COMMANDS[how][0],
        )
        for team in teams
        for node_id, node in project.teams[team].nodes.items()
        for place in [(team, node_id)]
        for how in ways_for(project, place)
    ]
    if choices:
        Picker(window, "What should go wrong?", choices)
    else:
        window.canvas.announce("A drill needs a node that does some work. Add one first.")
