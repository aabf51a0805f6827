"""Reads a plan from the keywords of an English description, with no model."""

import re
from typing import NamedTuple

from studio.runtime.drafting import keywords
from studio.runtime.drafting.naming import names_for
from studio.runtime.drafting.plan import Action, Plan, Source, Start, Task, as_prose
from studio.runtime.drafting.settling import AFTER_WORK, DELIVERIES


class Reading(NamedTuple):
    plan: Plan
    unread: list[str]
    """The clauses in which no keyword stands."""


def reading_of(description: str) -> Reading:
    clauses = [clause.strip(" ,:-*•") for clause in re.split(keywords.BETWEEN_CLAUSES, description)]
    clauses = [clause for clause in clauses if any(map(str.isalpha, clause))]
    asked = [re.sub(keywords.FORBIDDEN, "", clause.lower()) for clause in clauses]
    whole = ". ".join(asked)
    reads: Source = next((one for one, cue in keywords.SOURCES.items() if re.search(cue, whole)), "text")
    runs: Start = next((one for one, cue in keywords.STARTS.items() if re.search(cue, whole)), "by_hand")
    setting = "|".join(filter(None, (keywords.SOURCES.get(reads), keywords.STARTS.get(runs))))
    tasks: list[Task] = []
    unread, beyond = [], []
    for clause, words in zip(clauses, asked, strict=True):
        actions = _actions_in(words, reads)
        if re.search(keywords.BEYOND, words):
            beyond.append(as_prose(clause))
            actions = [do for do in actions if do not in DELIVERIES]
        elif not (actions or (setting and re.search(setting, words)) or words != clause.lower()):
            unread.append(clause)
        categories = next((task.names for task in tasks if task.do == "sort"), ())
        tasks += (Task(do, as_prose(clause), names_for(do, clause, categories)) for do in actions)
    if any(task.do == "save_draft" for task in tasks) and not re.search(keywords.SENDING, whole):
        # "Answer my mail, and save the replies as drafts" asks for nothing to be sent.
        tasks = [task for task in tasks if task.do != "reply"]
    return Reading(Plan(reads, runs, tuple(_with_mail_meant(tasks, reads)), beyond=tuple(beyond)), unread)


def _actions_in(words: str, reads: Source) -> list[Action]:
    found = {do: match.start() for do, cue in keywords.ACTIONS.items() if (match := re.search(cue, words))}
    for do, weaker in keywords.OUTRANKS.items():
        if do in found:
            found = {other: at for other, at in found.items() if other not in weaker}
    # Nearly every request has a word for writing or finding, so those count only where nothing else does.
    if any(do not in ("write", "guard", "review", *AFTER_WORK) for do in found):
        found.pop("write", None)
    elif (match := re.search(keywords.FINDING, words)) and len(names_for("extract", words, ())) > 1:
        finding: dict[Action, int] = {"extract": match.start()}
        found = finding | {do: at for do, at in found.items() if do != "write"}
    if reads != "mail":
        found = {do: at for do, at in found.items() if do not in ("reply", "save_draft")}
    return sorted(found, key=found.__getitem__)


def _with_mail_meant(tasks: list[Task], reads: Source) -> list[Task]:
    """Where mail is answered, "send it" means the reply."""
    answers = reads == "mail" and any(re.search(keywords.ANSWERING, task.words.lower()) for task in tasks)
    return [
        task._replace(do="reply")
        if task.do == "send" and answers and not re.search(keywords.NEW_MAIL, task.words.lower())
        else task
        for task in tasks
    ]
