"""Makes any plan one that can be built: each step once, in an order that works, with all that it needs."""

import re
from collections.abc import Sequence

from studio.runtime.drafting.plan import Action, Plan, Start, Task, as_names, as_prose

ASKING: tuple[Action, ...] = ("reply", "send", "post")
"""They send something, and show it to a person first."""
DELIVERIES: tuple[Action, ...] = ("table", "save_draft", *ASKING)
AFTER_WORK: tuple[Action, ...] = ("combine", "approve", *DELIVERIES)
_WRITERS: tuple[Action, ...] = ("write", "answer", "specialists", "views", "calculate", "search", "read_page")
_SCALES = {
    r"urgen|priorit|importan|severit": ("Urgent", "Normal", "Low"),
    r"sentiment|mood|tone": ("Positive", "Neutral", "Negative"),
}
_GUESSES: dict[Action, tuple[str, tuple[str, ...]]] = {
    "sort": ("categories", ("Question", "Request", "Complaint")),
    "extract": ("fields", ("Name", "Date", "Details")),
    "translate": ("language", ("English",)),
    "views": ("points of view", ("Supporter", "Sceptic")),
    "specialists": ("specialists", ("Researcher", "Writer")),
}


def settled(plan: Plan) -> tuple[Plan, list[str]]:
    """With notes on what had to be guessed."""
    tasks = _once_each(plan)
    if "reply" in tasks:
        tasks.pop("save_draft", None)
    if "answer" in tasks and (write := tasks.pop("write", None)):
        tasks["answer"] = _joined(tasks["answer"], write)
    if tasks.keys() & ASKING and not tasks.keys() & {"table", "save_draft"}:
        tasks.pop("approve", None)
    plan = plan._replace(runs=_start_of(plan), tasks=tuple(tasks.values()))
    if not is_per_item(plan) and (combine := tasks.pop("combine", None)):
        tasks = tasks or {"summarise": combine._replace(do="summarise")}
    work = [task for task in tasks.values() if task.do not in ("guard", *AFTER_WORK)]
    answers_mail = tasks.keys() & {"reply", "save_draft"}
    if not tasks or (answers_mail and not tasks.keys() & _WRITERS):
        # A reply is written before it is reviewed or translated.
        at = next((at for at, task in enumerate(work) if task.do in ("review", "translate")), len(work))
        work.insert(at, Task("write"))
    if len(work) > 1 and work[0].do == "review":
        work.append(work.pop(0))
    ordered = [*filter(None, [tasks.get("guard")]), *work, *(tasks[do] for do in AFTER_WORK if do in tasks)]
    notes: list[str] = []
    named = [_named(task, notes) for task in ordered]
    categories = next((task.names for task in named if task.do == "sort"), ())
    return plan._replace(tasks=tuple(_for_categories(task, categories) for task in named)), notes


def is_per_item(plan: Plan) -> bool:
    """Stories make one digest, unless a step is about each of them."""
    if plan.reads == "feeds":
        return any(task.do in ("sort", "extract", "table") for task in plan.tasks)
    return plan.reads != "text"


def _once_each(plan: Plan) -> dict[Action, Task]:
    without_mailbox: dict[Action, Action] = {"reply": "send", "save_draft": "write"}
    tasks: dict[Action, Task] = {}
    for given in plan.tasks:
        do = given.do if plan.reads == "mail" else without_mailbox.get(given.do, given.do)
        task = Task(do, as_prose(given.words), as_names(given.names))
        tasks[do] = _joined(tasks[do], task) if do in tasks else task
    return tasks


def _joined(first: Task, second: Task) -> Task:
    words = first.words if second.words in first.words else f"{first.words}; {second.words}".lstrip("; ")
    return Task(first.do, as_prose(words), as_names([*first.names, *second.names]))


def _start_of(plan: Plan) -> Start:
    if plan.runs != "on_arrival" or plan.reads in ("mail", "files"):
        return plan.runs
    # A feed does not announce its stories, and a text arrives whenever somebody gives it.
    return "hourly" if plan.reads == "feeds" else "by_hand"


def _named(task: Task, notes: list[str]) -> Task:
    if task.do not in _GUESSES:
        return task
    # A router has a route of its own for the rest.
    names = tuple(
        name for name in task.names if task.do != "sort" or name.casefold() not in ("other", "default")
    )
    if len(names) > (task.do == "views"):
        return task._replace(names=names)
    scales = (scale for cue, scale in _SCALES.items() if re.search(cue, task.words, re.IGNORECASE))
    if task.do == "sort" and (scale := next(scales, None)):
        return task._replace(names=scale)
    what, guess = _GUESSES[task.do]
    names = as_names([*names, *guess[len(names) :]])
    notes.append(
        f"The {what} could not be told from your words, so the draft has {listed(names)}. Put in your own."
    )
    return task._replace(names=names)


def _for_categories(task: Task, categories: Sequence[str]) -> Task:
    if task.do in _GUESSES:
        return task
    given = {name.casefold() for name in task.names} if task.do in DELIVERIES else set()
    return task._replace(names=tuple(name for name in categories if name.casefold() in given))


def listed(names: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
