"""The kinds of check: what each needs, how it reads, and what is wrong with an unfinished one."""

import contextlib
import difflib
from typing import NamedTuple

from studio.project.cases import has_node, name_of, place_of, title_at
from studio.project.format import Case, Check, Project
from studio.project.forms import number_in
from studio.project.problem import suggest
from studio.runtime.kinds import attached
from studio.values import Json, as_text, one_line

_LONGEST_QUOTE = 80


class CheckKind(NamedTuple):
    title: str
    """Its name in a menu."""
    value: str
    """The label of its value. Empty if it takes none."""
    sentence: str
    parts: tuple[str, ...] = ()
    """Which of `node`, `field`, `tolerance`, `like` and `model` it reads."""
    is_numeric: bool = False


_OF_A_VALUE = ("node", "field")
CHECKS = {
    "contains": CheckKind("Contains", "Text", "{subject} contains {value}", _OF_A_VALUE),
    "lacks": CheckKind("Does not contain", "Text", "{subject} does not contain {value}", _OF_A_VALUE),
    "equals": CheckKind("Equals", "Value", "{subject} is {value}", _OF_A_VALUE),
    "pattern": CheckKind("Fits a pattern", "Pattern", "{subject} fits the pattern {value}", _OF_A_VALUE),
    "number": CheckKind(
        "Is a number", "Number", "{subject} gives {value}{tolerance}", (*_OF_A_VALUE, "tolerance"), True
    ),
    "field": CheckKind("Field has a value", "Value", "{subject} is {value}", _OF_A_VALUE),
    "through": CheckKind("Goes through", "", "It goes through {node}", ("node",)),
    "not_through": CheckKind("Does not go through", "", "It does not go through {node}", ("node",)),
    "tool": CheckKind("Uses a tool", "Tool", "{user} uses {value}", ("node",)),
    "no_tool": CheckKind("Does not use a tool", "Tool", "{user} does not use {value}", ("node",)),
    "cost": CheckKind("Costs at most", "US dollars", "It costs at most ${value}", (), True),
    "time": CheckKind("Takes at most", "Seconds", "It takes at most {value} s", (), True),
    "judged": CheckKind(
        "Judged by a model", "Rubric", "{subject} meets the rubric {value}", (*_OF_A_VALUE, "like", "model")
    ),
    "fails": CheckKind("The run fails", "The error contains", "The run fails{saying}"),
}


def quoted(value: Json) -> str:
    text = one_line(as_text(value)[: 4 * _LONGEST_QUOTE])
    text = f"{text[:_LONGEST_QUOTE]}…" if len(text) > _LONGEST_QUOTE else text
    return f"“{text}”" if isinstance(value, str) else text


def wanted_text(check: Check) -> str:
    return "" if check.value is None else as_text(check.value)


def in_words(check: Check, project: Project) -> str:
    """Without a full stop. It never says that a model judges: see `Verdict.judge`."""
    if (kind := CHECKS.get(check.kind)) is None:
        return f"A check of the unknown kind {quoted(check.kind)}"
    title = title_at(project, place_of(check.node)) if check.node.strip() else ""
    whole = f"the result of {title}" if title else "the answer"
    subject = f"the field '{check.field.strip()}' of {whole}" if check.field.strip() else whole
    return kind.sentence.format(
        subject=subject[0].upper() + subject[1:],
        value=wanted_text(check) if kind.is_numeric else quoted("" if check.value is None else check.value),
        tolerance=f" ± {check.tolerance:.10g}" * bool(check.tolerance),
        node=title or "…",
        user=title or "It",
        saying=f", saying {quoted(check.value)}" if wanted_text(check).strip() else "",
    )


def flaw_of(check: Check, project: Project) -> str | None:
    """Whole sentences, if it cannot be judged as it stands."""
    if (kind := CHECKS.get(check.kind)) is None:
        remedy = suggest(check.kind, CHECKS, f"Use one of: {', '.join(CHECKS)}.")
        return f"There is no kind of check called {quoted(check.kind)}. {remedy}"
    if "node" in kind.parts and check.node.strip() and not has_node(project, place_of(check.node)):
        return f"A check names the node '{check.node}', which is not there. Choose another, or remove it."
    if check.kind in ("through", "not_through") and not check.node.strip():
        return f"The check '{kind.title}' names no node. Choose one."
    if check.kind == "field" and not check.field.strip():
        return f"The check '{kind.title}' names no field. Enter one."
    if check.kind in ("through", "not_through") and check.value is False:
        return f"The check '{kind.title}' takes no value. For the opposite, use the other kind of check."
    if check.kind in ("contains", "lacks", "no_tool") and isinstance(check.value, list):
        return f"The check '{kind.title}' has a list, and takes one text. Write one check for each."
    text = wanted_text(check)
    if kind.value and not text.strip() and check.kind not in ("equals", "field", "fails"):
        return f"The check '{kind.title}' has an empty '{kind.value}'. Fill it in."
    if kind.is_numeric:
        try:
            number_in(text.strip())
        except ValueError as error:
            return f"The check '{kind.title}' has {quoted(text)} for its number. {error}"
    if check.kind == "judged" and check.model not in project.models:
        return f"A check is judged by the model '{check.model}', which is not there. Choose another."
    if check.kind == "no_tool" and (meant := _meant_tool(text.strip(), project)):
        return f"A check names the tool {quoted(text)}, which is not there. Did you mean '{meant}'?"
    return _pattern_flaw(text) if check.kind == "pattern" else None


def misspelling_in(case: Case) -> str | None:
    """A key that is passed over would leave a check that cannot fail."""
    for part in (case, *case.checks, *case.answers, *case.faults):
        for key in (key for key in part.model_extra or () if not key.startswith(("$", "_"))):
            remedy = suggest(key, type(part).model_fields, "Remove it.")
            return f"It has {quoted(key)}, which means nothing. {remedy}"
    return None


def stray_answer_in(case: Case, project: Project) -> str | None:
    """Its approval would be given instead, since the case has no answer for it."""
    for one in (one for one in case.answers if not has_node(project, place_of(one.node))):
        known = [name_of((name, node)) for name, team in project.teams.items() for node in team.nodes]
        remedy = suggest(one.node, known, "Choose another, or remove the answer.")
        return f"It has an answer for the node '{one.node}', which is not there. {remedy}"
    return None


def _meant_tool(name: str, project: Project) -> str | None:
    """No run uses a tool that is misspelt. One that is quite unknown may only be switched off."""
    known = set(project.extensions)
    for extension in project.extensions.values():
        with contextlib.suppress(LookupError, ValueError):
            kind, settings = attached(extension)
            if kind.discover and kind.discovers(settings):
                return None
            known |= {tool.name for tool in kind.tools(settings)}
    near = difflib.get_close_matches(name.casefold(), [one.casefold() for one in known], 1, 0.85)
    return near[0] if near and near[0] != name.casefold() and "." not in name else None


def _pattern_flaw(pattern: str) -> str | None:
    from studio.nodes.guards.patterns import BadPattern, expression

    try:
        expression(pattern)
    except BadPattern as error:
        return f"The pattern {quoted(pattern)} cannot be used: {error}. Correct it."
    return None
