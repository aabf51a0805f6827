"""Decides between a model's plan and the keywords' plan, and says what neither could place."""

import re

from studio.runtime.drafting.cues import Reading
from studio.runtime.drafting.plan import Plan, Task, as_prose
from studio.runtime.drafting.settling import AFTER_WORK

_SAFEGUARDS = ("guard", "approve")
_UNTIMED = ("by_hand", "on_arrival")
_DOUBTFUL = ("summarise", "answer", *AFTER_WORK)
"""A small model says the first two of whatever it does not understand, and the rest have consequences."""


def weighed(
    answer: Plan | None, reading: Reading, description: str, *, is_small: bool
) -> tuple[Plan, list[str]]:
    """A plan stands if it quotes the description and mostly agrees with it, unless the model is small."""
    cued = reading.plan
    if answer is None:
        return _with_the_rest(cued, reading.unread, reading.asides, description)
    quoted = [task for task in answer.tasks if _stands_in(task.words, description)]
    if not is_small and len(quoted) == len(answer.tasks) and _agrees(answer, reading):
        # Leaving one of these out would do more harm than one too many.
        safeguards = {"approve", *reading.named & {"guard"}}
        kept = [task for task in cued.tasks if task.do in safeguards and not answer.task(task.do)]
        beyond = tuple(words for words in answer.beyond if _stands_in(words, description)) or cued.beyond
        return answer._replace(tasks=(*answer.tasks, *kept), beyond=beyond), []
    tasks = [_with_names(task, answer, description) for task in cued.tasks]
    unread = list(reading.unread)
    for task in quoted:
        clause = next((one for one in reading.unread if _stands_in(task.words, one)), None)
        if clause and not cued.task(task.do) and task.do not in _DOUBTFUL:
            added = _with_names(Task(task.do, as_prose(clause)), answer, description)
            # Beside work that the keywords found, an unread clause mostly just gives the subject.
            if not added.names and any(one.do not in ("guard", *AFTER_WORK) for one in cued.tasks):
                continue
            place = _bare(description).find(_bare(clause))
            at = sum(_bare(description).find(_bare(one.words)) < place for one in tasks)
            tasks.insert(at, added)
            unread = [one for one in unread if one != clause]
    is_apt = bool(set(_bare(answer.name).split()) & set(_bare(description).split()))
    plan = cued._replace(tasks=tuple(tasks), name=answer.name * is_apt)
    return _with_the_rest(plan, unread, reading.asides, description)


def _agrees(answer: Plan, reading: Reading) -> bool:
    """A weak model quotes faithfully and still picks the wrong steps, and a server does not tell its size."""
    # Safeguards are added anyway, and nearly every request has a word for writing.
    unsure = {*_SAFEGUARDS, "write"}
    # A looser cue can speak for the model's plan, and never against it.
    return any(
        not steps or 2 * sum(bool(answer.task(do)) for do in steps) > len(steps)
        for steps in (reading.named - unsure, {task.do for task in reading.plan.tasks} - unsure)
    )


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _stands_in(words: str, text: str) -> bool:
    return bool(_bare(words)) and _bare(words) in _bare(text)


def _with_names(task: Task, answer: Plan, description: str) -> Task:
    """A small model tends to copy the names of the prompt's examples."""
    if task.names or task.do in AFTER_WORK or not (own := answer.task(task.do)):
        return task
    names = tuple(name for name in own.names if _stands_in(name, description))
    return task._replace(names=names if len(names) > (task.do == "sort") else ())


def _with_the_rest(
    plan: Plan, unread: list[str], asides: list[str], description: str
) -> tuple[Plan, list[str]]:
    """Words that name no step mostly say how to work, so the agents are told them."""
    rest = sorted([*unread, *asides], key=description.find)
    told = [at for at, task in enumerate(plan.tasks) if task.do not in ("guard", *AFTER_WORK)]
    if not plan.tasks:
        note = (
            "No particular step was recognised in your words, so one agent has them as its instructions. "
            "Name steps in English, such as “sort”, “summarise” or “send”, or use a stronger model."
        )
        return plan._replace(tasks=(Task("write", as_prose(". ".join(rest) or description)),)), [note]
    tasks = [
        task._replace(words=". ".join(dict.fromkeys([task.words, *rest]))) if at in told else task
        for at, task in enumerate(plan.tasks)
    ]
    # A schedule brings no text of its own, so something has to be written.
    is_timed = plan.reads == "text" and plan.runs not in _UNTIMED
    is_written = not told and bool(unread or is_timed or all(task.do == "approve" for task in plan.tasks))
    if is_written:
        tasks.append(Task("write", as_prose(". ".join(rest) or description)))
    fate = ", and went into the instructions" * bool(told or is_written)
    return plan._replace(tasks=tuple(tasks)), [
        f"“{as_prose(one)}” has no step of its own{fate}." for one in rest
    ]
