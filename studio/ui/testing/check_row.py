"""One check in a case's editor."""

from functools import partial

from PySide6.QtWidgets import QFrame, QLayout, QWidget

from studio.project.cases import name_of, place_of
from studio.project.check_tools import known_tools
from studio.project.format import Check
from studio.project.forms import number_in
from studio.project.plan import extensions_of, settings_of
from studio.runtime.bench.check_kinds import CHECKS, CheckKind, flaw_of, wanted_text
from studio.runtime.kinds import CATALOGUE
from studio.ui.models.names import listed_name
from studio.ui.testing.controls import (
    GrowingEditor,
    card,
    choice,
    line_box,
    node_options,
    suggesting,
    titled_lines,
)
from studio.ui.testing.tie import Tie
from studio.ui.widgets import label, row, say

_UNKNOWN = CheckKind("", "", "")
_PLACEHOLDERS = {
    "contains": "The words that it must have",
    "lacks": "The words that it must not have",
    "equals": "All that it must say",
    "pattern": r"A regular expression, such as INV-\d+",
    "field": "The value that the field must have",
    "judged": "Such as: It apologises, and promises no refund.",
    "fails": "What the error says (optional)",
}


def check_row(tie: Tie, at: int) -> QFrame:
    check, name = tie.case.checks[at], f"Check {at + 1}"
    kind, put = CHECKS.get(check.kind, _UNKNOWN), partial(tie.set_row, "checks", at)
    kinds = {key: one.title for key, one in CHECKS.items()}
    first: list[QWidget] = [choice(f"{name}, kind", kinds, check.kind, partial(_change_kind, tie, at))]
    first[0].setFixedWidth(192)
    below: list[QWidget | QLayout] = []
    titled, text = f"{name}, {kind.value.lower()}", wanted_text(check)

    def take(typed: str) -> None:
        put("value", value=typed)

    if kind.value == "Tool":
        first.append(suggesting(titled, text, _tools(tie, check), take, "The tool"))
    if "node" in kind.parts:
        chosen = name_of(place_of(check.node)) if check.node.strip() else ""
        first.append(
            choice(f"{name}, node", _nodes(tie, kind), chosen, lambda node: put(node=node), "Choose a node…")
        )
    if "field" in kind.parts:
        placeholder = "The field" if check.kind == "field" else "One field only (optional)"
        known = _fields(tie, check)
        first.append(
            suggesting(f"{name}, field", check.field, known, lambda one: put("field", field=one), placeholder)
        )
    if "tolerance" in kind.parts:
        below += _number(tie, at, line_box(titled, text, take, "The number"))
    elif kind.is_numeric:
        first += [line_box(titled, text, take), label(kind.value.replace("Seconds", "seconds"), "hint")]
    elif kind.value not in ("", "Tool"):
        value = GrowingEditor(titled, text, take, _PLACEHOLDERS.get(check.kind, kind.value))
        below.append(_judging(tie, at, value) if "model" in kind.parts else value)
    made, flaw = card(name, first, *below, remove=partial(tie.remove_row, "checks", at))
    tie.flaws.append((flaw, lambda: flaw_of(tie.case.checks[at], tie.project)))
    return made


def _judging(tie: Tie, at: int, rubric: QWidget) -> QLayout:
    check, name, put = tie.case.checks[at], f"Check {at + 1}", partial(tie.set_row, "checks", at)
    hint = "Optional. The judge is shown it."
    like = GrowingEditor(f"{name}, good answer", check.like, lambda one: put("like", like=one), hint)
    models = {key: listed_name(model, key) for key, model in tie.project.models.items()}
    judge = choice(f"{name}, judge", models, check.model, lambda model: put(model=model))
    return titled_lines(("Rubric", row(rubric)), ("Good answer", row(like)), ("Judge", row(judge)))


def _change_kind(tie: Tie, at: int, key: str) -> None:
    """What the new kind does not show must not stay behind unseen."""
    check, kind = tie.case.checks[at], CHECKS[key]
    old, blank = CHECKS.get(check.kind, _UNKNOWN), Check(kind=key)
    unused = {"node", "field", "tolerance", "like", "model"} - set(kind.parts)
    texts = ("Text", "Value", "Pattern", "Rubric", "Number")
    if old.value != kind.value and not (old.value in texts and kind.value in texts):
        unused.add("value")
    tie.set_row("checks", at, None, kind=key, **{part: getattr(blank, part) for part in unused})


def _number(tie: Tie, at: int, value: QWidget) -> list[QWidget | QLayout]:
    complaint = label(wrap=True)
    complaint.hide()

    def take(typed: str) -> None:
        try:
            tolerance = abs(number_in(typed.strip() or "0"))
        except ValueError as error:
            say(complaint, str(error))
        else:
            say(complaint, "")
            tie.set_row("checks", at, "tolerance", tolerance=float(tolerance))

    now = tie.case.checks[at].tolerance
    tolerance = line_box(f"Check {at + 1}, tolerance", f"{now:.10g}" * bool(now), take, "0")
    return [row(value, label("give or take", "hint"), tolerance), complaint]


def _nodes(tie: Tie, kind: CheckKind) -> dict[str, str]:
    options = partial(node_options, tie.project, own_team=tie.case.team)
    working = [place for place, node in tie.nodes.items() if node.kind not in ("input", "output")]
    if "field" in kind.parts:
        return {"": "The answer"} | options(working, form="The result of {}")
    if kind.value == "Tool":
        return {"": "By any node"} | options(
            [one for one in working if tie.nodes[one].extensions], form="By {}"
        )
    return options(tie.nodes)


def _tools(tie: Tie, check: Check) -> list[str]:
    """Only connecting would tell all of a server's tools, but those that are ticked are known."""
    names: list[str] = []
    for place, node in tie.nodes.items():
        if not check.node.strip() or place == place_of(check.node):
            names += [tool.name for tool in known_tools(tie.project, node, CATALOGUE)[0]]
            for extension, settings in extensions_of(node, tie.project, CATALOGUE).items():
                names += getattr(settings, "tools", ())
                names += [extension] * (tie.project.extensions[extension].kind in ("mcp", "team_tool"))
    return list(dict.fromkeys(one for one in names if isinstance(one, str)))


def _fields(tie: Tie, check: Check) -> list[str]:
    """The answer has those of whichever node leads to the Output."""
    own, places = tie.case.team, [place_of(check.node)]
    if not check.node.strip() and own in tie.project.teams:
        ends = {name for (team, name), node in tie.nodes.items() if team == own and node.kind == "output"}
        places = [(own, edge.source) for edge in tie.project.teams[own].edges if edge.to in ends]
    declared = (settings_of(tie.nodes[one], CATALOGUE).result_fields() for one in places if one in tie.nodes)
    return list(dict.fromkeys(name for names in declared for name in names or ()))
