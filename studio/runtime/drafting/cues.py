"""Reads a plan from the keywords of an English description, with no model."""

import re
from typing import NamedTuple

from studio.runtime.drafting import keywords
from studio.runtime.drafting.clauses import Clause, clauses_of
from studio.runtime.drafting.context import NO_WORK, Cue, Cues, add_implied, bans_sending, drop_needless
from studio.runtime.drafting.idioms import LOOSE
from studio.runtime.drafting.lexicon import words
from studio.runtime.drafting.naming import names_for
from studio.runtime.drafting.plan import ACTIONS, Action, Plan, Source, Task, as_prose
from studio.runtime.drafting.setting import source_in, start_in, without_setting
from studio.runtime.drafting.settling import AFTER_WORK, DELIVERIES

_EMPTY = words(
    r"an?|the|my|our|i|we|it|is|are|in|on|at|of|to|for|from|and|all|any|each|every|new|as|when|through|go(?:es)?",
    r"(?:read|check|look|take|scan|collect|gather|fetch|watch|open)s?|have|got|what|that|there|[ap]m|\d\w*",
)
"""These say nothing that the source and the start do not."""


class Reading(NamedTuple):
    plan: Plan
    unread: list[str]
    """The clauses that may ask for something, and in which no keyword stands."""
    asides: list[str]
    """The other clauses of which some part gave neither a step, nor the source, nor the start."""
    named: frozenset[Action]
    """The steps that the words name outright."""


def reading_of(description: str) -> Reading:
    clauses = clauses_of(description)
    whole = ". ".join(clause.allowed for clause in clauses)
    reads = source_in(whole)
    runs = start_in(". ".join(clause.said for clause in clauses), reads)
    found = [_cues_in(clause, reads) for clause in clauses]
    add_implied(found, clauses, reads)
    drop_needless(found, clauses, reads)
    tasks: list[Task] = []
    unread, asides, beyond = [], [], []
    for clause, cues in zip(clauses, found, strict=True):
        if re.search(keywords.BEYOND, clause.asked):
            beyond.append(as_prose(clause.text))
        elif all(cue.is_inferred for cue in cues.values()):
            rest = without_setting(clause.said, reads, runs)
            if rest == clause.said == clause.asked and not cues:
                unread.append(clause.text)
            elif re.search(r"\w\w", re.sub(_EMPTY, "", rest)) and not bans_sending(clause):
                asides.append(clause.text)
        categories = next((task.names for task in tasks if task.do == "sort"), ())
        for do in sorted(cues, key=lambda do: cues[do].at):
            names = names_for(do, clause.text, categories)
            categories = categories or names * (do == "sort")
            tasks.append(Task(do, as_prose(clause.text), names))
    noted = " ".join([*unread, *asides, *beyond]).lower()
    asked = ". ".join(clause.asked for clause in clauses)
    for do, place in keywords.DESTINATIONS.items():
        is_missing = all(task.do != do for task in tasks) and (do, reads) != ("table", "list")
        if is_missing and (match := re.search(place, asked)) and match[0] not in noted:
            asides.append(match[0])
    plan = Plan(reads, runs, tuple(_in_order(_with_mail_meant(tasks, reads, whole))), beyond=tuple(beyond))
    named = {do for cues in found for do, cue in cues.items() if cue.is_plain}
    return Reading(plan, unread, asides, frozenset(do for do in named if plan.task(do)))


def _cues_in(clause: Clause, reads: Source) -> Cues:
    found: Cues = {}
    for do in ACTIONS:
        # A safeguard is often worded as a ban, or as what the person does: "I get to see it first".
        text = clause.asked
        if do in ("guard", "approve"):
            text = re.sub(keywords.WAIVED, "", clause.said)
        if do in DELIVERIES:
            text = re.sub(keywords.NOT_DELIVERED, "", text)
        if do == "translate" and re.search(keywords.READER, clause.said):
            text = clause.said
        if do in keywords.PLAIN and (match := re.search(keywords.PLAIN[do], text)):
            found[do] = Cue(True, match.start())
        elif match := re.search(words(*LOOSE[do]), text):
            found[do] = Cue(False, len(text) if do == "translate" else match.start())
    unfit = ("reply", "save_draft") * (reads != "mail") + ("read_page", "search") * (reads == "feeds")
    found = {do: cue for do, cue in found.items() if do not in unfit}
    if re.search(keywords.BEYOND, clause.asked):
        found = {do: cue for do, cue in found.items() if do not in DELIVERIES}
    if "answer" in found and not re.search(keywords.WEB, clause.asked):
        found.pop("search", None)
    for do, weaker in keywords.OUTRANKS.items():
        for other in weaker:
            if do in found and other in found and _outranks(do, found[do], found[other]):
                del found[other]
    # Nearly every request has a word for writing, so that counts only where nothing else does.
    work = found.keys() - {"write", *NO_WORK}
    is_composed = re.search(keywords.COMPOSING, clause.asked)
    is_made_first = is_composed and work <= {"translate", "search"}
    is_only_moved = "combine" in found or ("table" in found and reads != "list")
    if (work and not is_made_first) or (is_only_moved and not is_composed):
        found.pop("write", None)
    return found


def _outranks(do: Action, cue: Cue, other: Cue) -> bool:
    return cue.is_plain >= other.is_plain or do in (*AFTER_WORK, "extract", "views", "review", "search")


def _with_mail_meant(tasks: list[Task], reads: Source, whole: str) -> list[Task]:
    """Where mail is answered, "send it" means the reply."""
    answers = reads == "mail" and re.search(keywords.ANSWERING, whole)
    return [
        task._replace(do="reply")
        if task.do == "send" and answers and not re.search(keywords.NEW_MAIL, task.words.lower())
        else task
        for task in tasks
    ]


def _in_order(tasks: list[Task]) -> list[Task]:
    """What is looked up comes before what is made of it, unless something says what to look up."""
    if any(task.do in ("sort", "extract") for task in tasks):
        return tasks
    return sorted(tasks, key=lambda task: task.do not in ("search", "read_page"))
