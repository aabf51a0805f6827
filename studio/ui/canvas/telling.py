"""Words for what is selected, for assistive technology, and for what is under the pointer."""

from PySide6.QtCore import QPointF

from studio.project.chips import Chip, users_of
from studio.project.joining import End
from studio.project.plan import port_of
from studio.project.problem import Problem
from studio.runtime.amounts import counted
from studio.runtime.kinds import CATALOGUE, EXTENSIONS, NODES
from studio.ui.canvas.activity import STATES
from studio.ui.canvas.scene import Scene
from studio.ui.canvas.wire import terms_of
from studio.ui.document import Document, Selection
from studio.ui.drill.armed import ON_A_CARD
from studio.ui.extensions.names import looks_of
from studio.ui.widgets import shortened

_PORTS = {
    "out": "Its result goes on from here.",
    "error": "Taken if this step fails. Without an edge here, a failure ends the run.",
    "exhausted": "Taken when the loop has used up its rounds.",
    "approved": "Taken when you approve, with any changes that you made.",
    "rejected": "Taken when you reject, with your reason.",
    "answered": "Taken when you answer, with your answer.",
    "declined": "Taken when you decline to answer.",
    "passed": "Taken when nothing is wrong with what arrived.",
    "blocked": "Taken when what arrived must not go on, with the reason.",
    "done": "Taken when the draft is good, or the rounds have run out.",
    "revise": "Taken when the draft needs more work, with the feedback. Lead it back to the writer.",
    "default": "Taken when no route fits.",
}
_SIDES = {
    "inlet": "What this node works on arrives here.",
    "members": "Its members work only when it calls them.",
    "undo": "The node on this wire takes this one's work back if the team fails later.",
}
_MOST = 5
_ON_CARD, _IN_HEADING = 40, 14
"""The characters of a text and of a title that a card surely has room for, and that need no tooltip."""


def tip_at(document: Document, board: Scene, point: QPointF) -> str:
    card = board.card_at(point)
    if card and (end := card.end_at(point)):
        return f"{_meaning(document, end)}\nDrag from here to a card, or click to add a node."
    under = board.selection_at(point)
    if under.notes:
        return (board.notes[min(under.notes)].swatch_at(point) or "").capitalize()
    lines = _about(document, board, under)
    if card and under.nodes:
        if card.face.text and len(card.face.words) > _ON_CARD:
            lines.insert(1, shortened(card.face.words, 400))
        if len(lines) == 1 and len(card.face.title) <= _IN_HEADING:
            return ""
    return "\n".join(lines)


def selection_in_words(document: Document, board: Scene) -> str:
    selection, team = document.selection, document.team
    if not selection:
        return (
            f"{counted(len(team.nodes), 'node')}. Nothing is selected. Arrow keys select, and N adds a node."
        )
    if len(selection) > 1:
        return f"{len(selection):,} selected."
    lines = _about(document, board, selection)
    for node in selection.nodes:
        for words, others in (
            ("After", [edge.source for edge in team.edges if edge.to == node]),
            ("Leads to", [edge.to for edge in team.edges if edge.source == node]),
            ("Members:", list(team.nodes[node].members)),
        ):
            more = f" and {len(others) - _MOST:,} more" * (len(others) > _MOST)
            lines += [f"{words} {', '.join(map(team.title_of, others[:_MOST]))}{more}."] * bool(others)
    return " ".join(lines)


def _meaning(document: Document, end: End) -> str:
    if end.side != "outlet":
        return _SIDES[end.side]
    kind = NODES.get(document.team.nodes[end.node].kind)
    # A route may have any name, such as that of another kind's port.
    is_declared = end.port in ("out", "error", "exhausted", *(kind.ports if kind else ()))
    return _PORTS[end.port] if is_declared and end.port in _PORTS else f"Taken when “{end.port}” is chosen."


def _about(document: Document, board: Scene, one: Selection) -> list[str]:
    """Sentences about one thing, with its problems last."""
    team, lines = document.team, []
    for node in one.nodes:
        card, kind = board.cards[node], NODES.get(team.nodes[node].kind)
        is_named = kind is not None and kind.title != card.face.title
        lines.append(f"{card.face.title}, {kind.title}." if kind and is_named else f"{card.face.title}.")
        if activity := card.activity:
            lines.append(
                ", ".join(filter(None, (STATES[activity.state][0], activity.detail, activity.spent))) + "."
            )
        lines += ["Pinned: it gives its kept result instead of running."] * card.is_pinned
        lines += ["Breakpoint: a run pauses just before it."] * card.has_breakpoint
        lines += [f"Drill in the next run: {ON_A_CARD[card.fault]}."] if card.fault else []
        lines += ["No test case reaches it."] * card.is_uncovered
    for at, edge in ((at, team.edges[at]) for at in one.edges):
        port = port_of(edge, team, CATALOGUE)
        source = team.title_of(edge.source) + f" › {port}" * (port != "out")
        route = f"{'Loop' if edge.max_rounds else 'Edge'} from {source} to {team.title_of(edge.to)}"
        lines.append(shortened(", ".join(filter(None, (route, *terms_of(edge, team)))), 600) + ".")
        lines += ["No test case takes it."] * (at in board.wires and board.wires[at].is_uncovered)
    for owner, side, node in one.attachments:
        relation = "is a member of" if side == "members" else "undoes"
        lines.append(f"{team.title_of(node)} {relation} {team.title_of(owner)}.")
    lines += [f"Sticky note: {shortened(board.notes[name].note.text, 400) or 'empty'}" for name in one.notes]
    lines += _about_chip(document, one.chip) if one.chip else []
    found = [problem for problem in document.problems if _concerns(problem, document.team_name, one)]
    return lines + [f"{problem.severity.capitalize()}: {problem.words}" for problem in found[:_MOST]]


def _about_chip(document: Document, chip: Chip) -> list[str]:
    project = document.project
    kind = EXTENSIONS.get(project.extensions[chip.name].kind) if chip.name in project.extensions else None
    others = len(users_of(project, chip.name)) - 1
    lines = [f"{looks_of(project, chip.name)[1]}, an extension of {document.team.title_of(chip.node)}."]
    return (
        lines
        + ([kind.summary] if kind else [])
        + [f"Shared with {counted(others, 'other node')}."] * bool(others)
    )


def _concerns(problem: Problem, team: str, one: Selection) -> bool:
    if problem.team != team or problem.is_loose_end:
        return False
    return (
        problem.node in one.nodes
        or bool(one.edges & {*problem.edges})
        or one.chip == (problem.node, problem.extension)
    )
