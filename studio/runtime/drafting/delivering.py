"""Draws what becomes of a result: approval, rows, mail and chat, and the text that says how it went."""

from collections.abc import Sequence
from typing import Any

from studio.project.format import MAIN
from studio.runtime.drafting.plan import Task
from studio.runtime.drafting.settling import AFTER_WORK, ASKING, listed
from studio.runtime.drafting.sketch import Sketch, result_of, tag
from studio.runtime.drafting.work import OTHER, fields_of

CAPTIONS = {"mail": "subject", "feeds": "title", "files": "name"}
"""The field that tells one item from another. An item of a list is its own caption."""


def draw_approval(sketch: Sketch) -> None:
    sketch.tell("Ask you to approve it. If you reject it, it goes no further.")
    source = tag(result_of(sketch.matter)) * sketch.is_changed
    check = sketch.add("Your check", "approval", prompt="Is this right?", source=source)
    refusal = "Not approved. {{ input.reason }}"
    sketch.refusals.append(sketch.add("Not approved", "template", after=[f"{check}.rejected"], text=refusal))
    sketch.tails = [f"{check}.approved"]


def draw_deliveries(sketch: Sketch, tasks: Sequence[Task]) -> None:
    """Each gets the same result and asks for itself, so that turning one down leaves the others alone."""
    is_mail = sketch.whole.plan.reads == "mail"
    names_category = bool(sketch.router) and (is_mail or sketch.is_changed or bool(tasks))
    # The main team's record is its answer, but an item's goes into a text.
    if not (tasks or names_category or (sketch.record and sketch.name != MAIN)):
        return
    # Only the category is news about what nothing has worked on.
    shows_result = sketch.is_changed or not names_category
    if len(sketch.tails) > 1 and tasks:
        sketch.add("Result", "template")
    result = _readable(sketch, result_of(sketch.tails[0]) if tasks else "input")
    parts = [*[f"Sorted as {_category(sketch)}."] * names_category, *[result] * shows_result]
    ends = [] if any(not task.names for task in tasks) else list(sketch.tails)
    for task in tasks:
        only = f", only if it is sorted as {listed(task.names, 'or')}" * bool(task.names)
        node, step, outcome = _delivery(sketch, task)
        sketch.tell(f"{step}{only}.{' You see it first, and can edit or reject it.' * (task.do in ASKING)}")
        routes = [sketch.routes[name] for name in task.names]
        when = " or ".join(f"details.{sketch.router}.route == '{route}'" for route in routes)
        sketch.join(sketch.tails[0], node, when=when)
        ends += [node, *[f"{node}.rejected"] * (task.do in ASKING)]
        parts.append(outcome.replace("NODE", node))
    sketch.tails = ends
    sketch.add("Outcome", "template", description="Says what came of it.", text="\n\n".join(parts))


def _readable(sketch: Sketch, value: str) -> str:
    """A template that gives a record as a line for each field, where the default would be JSON."""
    if not (extract := _ending_extraction(sketch)):
        return tag(value)
    fields = fields_of(extract).items()
    found = "{0}.{1} if {0}.{1} is not none else 'not found'"
    return "\n".join(f"{name}: {tag(found.format(value, field))}" for field, name in fields)


def _ending_extraction(sketch: Sketch) -> Task | None:
    """If so, what is delivered is a record."""
    work = [task for task in sketch.whole.plan.tasks if task.do not in ("review", *AFTER_WORK)]
    return work[-1] if sketch.record and work[-1].do == "extract" else None


def _category(sketch: Sketch) -> str:
    cases = (
        f"if details.{sketch.router}.route == '{route}' %}}{name}" for name, route in sketch.routes.items()
    )
    return "{% " + "{% el".join(cases) + "{% else %}" + OTHER + "{% endif %}"


def _delivery(sketch: Sketch, task: Task) -> tuple[str, str, str]:
    """Its node, its step in words, and a template that says what NODE did."""
    mailed = (
        "{% if results.NODE.to %}Sent to {{ results.NODE.to }}"
        "{{ ', as you edited it' if details.NODE.edited else '' }}."
        "{% else %}Not sent. {{ results.NODE.reason }}{% endif %}"
    )
    text = _readable(sketch, "input")
    match task.do:
        case "table":
            return _table(sketch), "Add a row to your table", "Rows added: {{ details.NODE.added or 0 }}."
        case "save_draft":
            node = _mail(sketch, "Save draft", action="draft", message="{{ request }}", text=text)
            outcome = "{{ 'Saved as a draft.' if results.NODE.to else 'No draft was saved.' }}"
            return node, "Save the reply among your drafts", outcome
        case "reply":
            return (
                _mail(sketch, "Ask me, then reply", action="send", message="{{ request }}", text=text),
                "Send the reply",
                mailed,
            )
        case "send":
            node = _mail(
                sketch,
                "Ask me, then send",
                action="send",
                subject=_subject(sketch),
                text=_with_origin(sketch, text),
                later=True,
            )
            sketch.leave_open(node, "Enter the address that “Ask me, then send” sends to.")
            return node, "Send it by mail", mailed
        case _:
            node = sketch.add(
                "Ask me, then post", "post", after=[], text=_with_origin(sketch, text), later=True
            )
            sketch.leave_open(node, "Give “Ask me, then post” the address of your chat's incoming webhook.")
            outcome = (
                "{% if details.NODE.messages %}Posted."
                "{% else %}Not posted. {{ results.NODE.reason }}{% endif %}"
            )
            return node, "Post it to your chat", outcome


def _caption(sketch: Sketch) -> str:
    """The expression for what the item is called. It has not passed the guardrail, so none is used then."""
    plan = sketch.whole.plan
    is_named = sketch.name != MAIN and plan.reads in CAPTIONS and not plan.task("guard")
    return f"request.{CAPTIONS[plan.reads]}" if is_named else ""


def _subject(sketch: Sketch) -> str:
    name, caption = sketch.whole.plan.name, _caption(sketch)
    return tag(f'{caption} or "{name}"') if caption else name


def _with_origin(sketch: Sketch, text: str) -> str:
    """A summary that arrives alone does not say what it is of."""
    if not ((caption := _caption(sketch)) and sketch.is_changed):
        return text
    link = "\n{{ request.link or request.source }}" * (sketch.whole.plan.reads == "feeds")
    return f"{text}\n\nAbout: {tag(caption)}{link}"


def _mail(sketch: Sketch, title: str, **settings: Any) -> str:
    return sketch.add(title, "mail", after=[], extensions=["mailbox"], **settings)


def _table(sketch: Sketch) -> str:
    plan = sketch.whole.plan
    columns: dict[str, str] = {}
    if plan.reads != "text":
        caption = CAPTIONS.get(plan.reads)
        columns[caption.title() if caption else "Item"] = tag(f"request.{caption}" if caption else "request")
    if sketch.router:
        columns["Category"] = _category(sketch)
    # The fields as they arrive have the corrections of whoever approved them.
    is_record = bool(_ending_extraction(sketch))
    if extract := plan.task("extract"):
        record = "input" if is_record else result_of(sketch.record)
        columns = {name: one for name, one in columns.items() if name == "Category"}
        columns |= {name: tag(f"{record}.{field}") for field, name in fields_of(extract).items()}
    if not is_record and (sketch.is_changed or plan.reads != "list"):
        columns.setdefault("Text", tag("input"))
    node = sketch.add(
        "Add row",
        "table",
        after=[],
        action="add",
        # One row, whatever arrives: the step would take a text in brackets for a list of records.
        rows="{{ input }}" if is_record else "{{ [input] }}",
        columns=[{"name": name, "value": value} for name, value in columns.items()],
        later=True,
    )
    first_row = f"Its first row must name the columns: {listed(list(columns))}."
    sketch.leave_open(node, f"Choose the Excel or CSV file for “Add row”. {first_row}")
    return node
