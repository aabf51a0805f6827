"""One answer for the person, or one fault, in a case's editor."""

import contextlib
from functools import partial

from PySide6.QtWidgets import QFrame, QLayout, QWidget

from studio.errors import StudioError
from studio.nodes.ask import AskSettings
from studio.project.cases import Place, has_node, name_of, place_of
from studio.project.fields import Field
from studio.project.format import Answer, Fault, Node
from studio.project.forms import read
from studio.project.plan import settings_of
from studio.runtime.bench import drill
from studio.runtime.kinds import CATALOGUE
from studio.ui.testing.controls import GrowingEditor, card, choice, node_options
from studio.ui.testing.entries import form_entries
from studio.ui.testing.tie import Tie
from studio.ui.widgets import label, shortened
from studio.values import Json, as_text, decode

_ASKING = ("approval", "ask")
_NEVER_ASKING = ("input", "output", "template")


def asking_places(tie: Tie) -> list[Place]:
    """Any node that acts may want its approval, but those that always ask come first."""
    places = [place for place, node in tie.nodes.items() if node.kind not in _NEVER_ASKING]
    return sorted(places, key=lambda place: tie.nodes[place].kind not in _ASKING)


def drilled_places(tie: Tie) -> list[Place]:
    return [place for place in tie.nodes if drill.ways_for(tie.project, place)]


def answer_row(tie: Tie, at: int) -> QFrame:
    answer, name, put = tie.case.answers[at], f"Answer {at + 1}", partial(tie.set_row, "answers", at)
    place = place_of(answer.node)
    node = tie.nodes.get(place, Node(kind=""))
    asks = settings if isinstance(settings := settings_of(node, CATALOGUE), AskSettings) else None
    ways = {"yes": "You answer" if asks else "You approve", "no": "You decline" if asks else "You reject"}
    if answer.timed_out or node.settings.get("time_limit"):
        ways["late"] = "You let the time run out"
    way = "late" if answer.timed_out else "yes" if answer.approved else "no"

    def decide(new: str) -> None:
        if new != way:
            approved, value = _when_late(node, asks) if new == "late" else (new == "yes", None)
            put(approved=approved, timed_out=new == "late", value=value, reason="", edit_of="")

    def move(new: str) -> None:
        if new != name_of(place):
            put(**Answer(node=new).model_dump())

    nodes = node_options(tie.project, asking_places(tie), tie.case.team, "When {} asks")
    first = [
        choice(f"{name}, node", nodes, name_of(place), move),
        choice(f"{name}, decision", ways, way, decide),
    ]
    below: list[QWidget | QLayout] = []
    if way == "no":
        take = partial(_set_reason, tie, at)
        below.append(GrowingEditor(f"{name}, reason", answer.reason, take, "Your reason (optional)"))
    elif way == "yes":
        below.append(_asked_for(tie, at, asks) if asks else _edit(tie, at))
    if answer.edit_of:
        below.append(label("This edit counts only for the very draft that you edited.", "hint", wrap=True))
    if answer.step:
        below.append(label(f"It was given in the step {shortened(answer.step, 80)}.", "hint", wrap=True))
    made, flaw = card(name, first, *below, remove=partial(tie.remove_row, "answers", at))
    gone = f"The node '{shortened(answer.node, 60)}' is not there. Choose another, or remove the answer."
    tie.flaws.append((flaw, lambda: None if has_node(tie.project, place) else gone))
    return made


def _set_reason(tie: Tie, at: int, reason: str) -> None:
    tie.set_row("answers", at, "reason", reason=reason)


def _when_late(node: Node, asks: AskSettings | None) -> tuple[bool, Json]:
    """What the node itself does once its time is up."""
    if asks is None:
        return node.settings.get("default") == "approve", None
    if asks.answer != "form":
        with contextlib.suppress(StudioError):
            return True, read(asks.asked[0], asks.default)
    return False, None


def _edit(tie: Tie, at: int) -> QWidget:
    before = tie.case.answers[at].value

    def take(text: str) -> None:
        value: Json = text or None
        if isinstance(before, dict | list):
            with contextlib.suppress(ValueError, RecursionError):
                value = decode(text)
        tie.set_row("answers", at, "value", value=value)

    text = "" if before is None else as_text(before, indent=2)
    return GrowingEditor(f"Answer {at + 1}, edit", text, take, "What you change it to first (optional)")


def _asked_for(tie: Tie, at: int, asks: AskSettings) -> QLayout:
    is_form = asks.answer == "form"

    def record() -> dict[str, Json]:
        value = tie.case.answers[at].value
        return (value if isinstance(value, dict) else {}) if is_form else {"answer": value}

    def put(field: Field, text: str) -> None:
        value: Json = text
        # What does not fit stays as it was typed, so that its flaw is shown.
        with contextlib.suppress(StudioError):
            value = read(field, text)
        whole = dict.fromkeys(one.name for one in asks.asked) | record() | {field.name: value}
        tie.set_row("answers", at, field.name, value=whole if is_form else value)

    return form_entries(tie, f"Answer {at + 1}", asks.asked, record, put)


def fault_row(tie: Tie, at: int) -> QFrame:
    fault, name, put = tie.case.faults[at], f"Fault {at + 1}", partial(tie.set_row, "faults", at)
    place = place_of(fault.node)
    possible = drill.ways_for(tie.project, place) if has_node(tie.project, place) else []
    ways = {way: words for way, words in drill.WAYS.items() if way in (*possible, fault.how)}
    nodes = node_options(tie.project, drilled_places(tie), tie.case.team)
    first = [
        choice(f"{name}, node", nodes, name_of(place), lambda node: put(node=node)),
        choice(f"{name}, what happens", ways, fault.how, lambda how: put(how=how)),
    ]
    made, flaw = card(name, first, remove=partial(tie.remove_row, "faults", at))
    tie.flaws.append((flaw, partial(_fault_flaw, tie, fault)))
    return made


def _fault_flaw(tie: Tie, fault: Fault) -> str | None:
    try:
        drill.prepared(tie.project, [fault])
    except StudioError as error:
        return error.message
    return None
