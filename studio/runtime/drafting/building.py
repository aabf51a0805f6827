"""Builds the project that a plan stands for. Whatever the plan, it passes `check`."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from studio.project.format import DEFAULT_MODEL, FORMAT, MAIN, Model, Project
from studio.project.layout import laid_out
from studio.runtime.drafting.delivering import CAPTIONS, draw_approval, draw_deliveries
from studio.runtime.drafting.draft import Draft
from studio.runtime.drafting.plan import Plan, Task, as_name
from studio.runtime.drafting.settling import AFTER_WORK, DELIVERIES, is_per_item, settled
from studio.runtime.drafting.sketch import Sketch, Whole, result_of, tag
from studio.runtime.drafting.starting import triggers_for
from studio.runtime.drafting.work import draw_combining, draw_work
from studio.runtime.kinds import CATALOGUE

_NOUNS = {"mail": "message", "feeds": "story", "files": "file", "list": "item"}
_AS_TEXT = {
    "mail": "From: {{ (input.from_name ~ ' ' ~ input['from']) | trim }}\n"
    "Subject: {{ input.subject }}\n\n{{ input.text }}",
    "feeds": "{{ input.title }}\n{{ input.summary }}\n{{ input.link or input.source }}",
    "files": "{{ input.text }}",
}
_MOST_ITEMS = {"mail": 50, "feeds": 500, "files": 500, "list": 500}
_LONGEST_NAME = 40
_MATTERS = {"text": "a text", "list": "a list", "mail": "mail", "feeds": "news", "files": "files"}
_NAMES = {
    "sort": "Sort {}",
    "extract": "Details from {}",
    "summarise": "Summary of {}",
    "combine": "Overview of {}",
    "translate": "Translation of {}",
}
_LEANS_ON_ANOTHER = r"(?i)\b(?:it|them|each$|me|us)\b"
_BREAK = r"(?=\s(?:and|or|to|for|from|with|in|into|on|as|by|about|using|that|when)\s)"


def built(given: Plan, description: str, model: Model) -> Draft:
    plan, notes = settled(given)
    plan = plan._replace(name=as_name(plan.name, _LONGEST_NAME) or _name_for(plan, description))
    whole = Whole(plan)
    main = _source(whole)
    deliveries = [task for task in plan.tasks if task.do in DELIVERIES]
    if is_per_item(plan):
        # One mail or post tells of all the items, unless it is meant for some of them.
        at_the_end = [task for task in deliveries if task.do in ("send", "post") and not task.names]
        _each(main, [task for task in deliveries if task not in at_the_end])
        if combine := plan.task("combine"):
            draw_combining(main, combine)
        draw_deliveries(main, at_the_end)
    else:
        _one(main, deliveries)
    main.finish("Answer")
    triggers = triggers_for(whole, description)
    project = Project(
        format=FORMAT,
        name=plan.name,
        description=description,
        models={DEFAULT_MODEL: model},
        extensions=whole.extensions,
        teams={MAIN: whole.teams[MAIN]} | whole.teams,
        triggers=triggers,
    )
    notes += (f"No step was drafted for “{words}”." for words in dict.fromkeys(plan.beyond))
    return Draft(laid_out(project, CATALOGUE), whole.steps, whole.gaps, notes)


def _name_for(plan: Plan, description: str) -> str:
    """The words for its first work, if they can stand alone. It is also the subject of a mail."""
    task = next((task for task in plan.tasks if task.words and task.do != "guard"), None)
    words = task.words if task else description
    if task and task.do in _NAMES and (len(words) > _LONGEST_NAME or re.search(_LEANS_ON_ANOTHER, words)):
        return _NAMES[task.do].format(_MATTERS[plan.reads])
    phrases = re.split(_BREAK, re.split(r"[.;:]\s" if len(words) <= _LONGEST_NAME else r"[.,;:]\s", words)[0])
    fitting = [start for start in accumulate(phrases) if len(start) <= _LONGEST_NAME]
    return as_name(fitting[-1] if fitting else words, _LONGEST_NAME) or "Draft"


def _source(whole: Whole) -> Sketch:
    """The main team, as far as the node that gives the text or the items."""
    plan = whole.plan
    if plan.reads == "text":
        return Sketch(whole, MAIN, "Request")
    if plan.reads == "list":
        main = Sketch(whole, MAIN, "List")
        main.tell("Take a list, with one item on each line.")
        main.add("Items", "list", read_as="lines")
        return main
    if plan.reads == "files":
        main = Sketch(whole, MAIN, "Folder", fields=[{"name": "files", "type": "folder", "required": True}])
        main.tell("Read the files of the folder that it is given.")
        main.add("Files", "list", items="{{ input.files }}")
    elif plan.reads == "mail":
        main = Sketch(whole, MAIN, "Start")
        main.tell("Read your unread mail.")
        main.add("Read mail", "mail", extensions=["mailbox"], which="unread")
    else:
        main = Sketch(whole, MAIN, "Start")
        main.tell("Gather the stories of your feeds and pages.")
        feeds = main.add("Gather", "feeds", days=31 if plan.runs == "monthly" else 14, later=True)
        main.leave_open(feeds, "Add the addresses of your feeds or pages to “Gather”.")
    # A folder that is given by hand may well be meant to be read again, but no row is to be added twice.
    if plan.reads != "files" or plan.runs != "by_hand" or plan.task("table"):
        main.tell("Leave out what an earlier run has handled.")
        main.add("Only new", "only_new")
    if not is_per_item(plan):
        story = _AS_TEXT["feeds"].replace("input.", "one.")
        text = "{% for one in input %}" + story + "\n\n{% endfor %}"
        main.matter = main.add(
            "Stories", "template", description="Puts the stories into one text.", text=text
        )
    return main


def _one(sketch: Sketch, deliveries: Sequence[Task]) -> None:
    plan = sketch.whole.plan
    draw_work(sketch, [task for task in plan.tasks if task.do not in AFTER_WORK])
    if plan.task("approve"):
        draw_approval(sketch)
    draw_deliveries(sketch, deliveries)


def _each(main: Sketch, deliveries: Sequence[Task]) -> None:
    reads = main.whole.plan.reads
    noun, items = _NOUNS[reads], result_of(main.tails[0])
    first = len(main.whole.steps)
    one = Sketch(main.whole, f"one_{noun}", noun.title())
    if reads in _AS_TEXT:
        one.matter = one.add(
            "Text", "template", description=f"Gives the {noun} as a text.", text=_AS_TEXT[reads]
        )
    _one(one, deliveries)
    one.finish("Done")
    steps = main.whole.steps
    steps[first:] = [f"For each {noun}: {step[0].lower()}{step[1:]}" for step in steps[first:]]
    # Items that wait for a person keep their places, and must not hold up the rest.
    limits: dict[str, Any] = {"max_items": _MOST_ITEMS[reads], "concurrency": 50}
    main.add(f"Each {noun}", "map", team=one.name, on_error="fail_if_all", **limits)
    caption = f"{items}[loop.index0]" + (f".{CAPTIONS[reads]}" if reads in CAPTIONS else "")
    result = "{{ 'Failed: ' ~ one.error.message if one.error.message else one }}"
    text = "{% for one in input %}## " + f"{tag(caption)}\n{result}" + "\n\n{% endfor %}"
    main.add("Summary", "template", description=f"Lists each {noun} with its result.", text=text)
