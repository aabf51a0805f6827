"""Corrects the cues of each clause by what the other clauses say."""

import re
from typing import NamedTuple

from studio.runtime.drafting import keywords
from studio.runtime.drafting.clauses import Clause
from studio.runtime.drafting.plan import Action, Source
from studio.runtime.drafting.settling import AFTER_WORK

NO_WORK: tuple[Action, ...] = ("guard", "review", *AFTER_WORK)


class Cue(NamedTuple):
    is_plain: bool
    """It names the step outright."""
    at: int
    """Orders the steps of one clause."""
    is_inferred: bool = False
    """No word of the clause gave it, so the clause still counts as not understood."""


Cues = dict[Action, Cue]


def add_implied(found: list[Cues], clauses: list[Clause], reads: Source) -> None:
    """Steps whose evidence is spread over several clauses. None of them sends anything."""
    if not clauses:
        return
    have = {do for cues in found for do in cues}
    is_asked = any(re.search(keywords.ASKS, clause.said) for clause in clauses)
    for cues, clause in zip(found, clauses, strict=True):
        is_free = not cues.keys() - {"write", *NO_WORK}
        is_consulted = is_asked or (reads == "text" and have <= {"guard", "approve"})
        if is_consulted and is_free and reads != "files" and re.search(keywords.HAS_DOCUMENTS, clause.said):
            cues.setdefault("answer", Cue(False, 0))
        if (
            reads in ("text", "list")
            and "read_page" not in have
            and re.search(keywords.HAS_LINK, clause.said)
        ):
            cues["read_page"] = Cue(False, -1)
    _add_missing_work(found, clauses, reads)
    # What is reviewed or guarded has to be written, and a clause before it says what.
    have = {do for cues in found for do in cues}
    if have & {"review", "guard"} and have <= set(NO_WORK) and not found[0] and clauses[0].asked:
        found[0]["write"] = Cue(False, 0, is_inferred=True)


def _add_missing_work(found: list[Cues], clauses: list[Clause], reads: Source) -> None:
    """Source and delivery can leave only one thing to do: files become rows by way of their fields."""
    have = {do for cues in found for do in cues}
    pairs = list(zip(found, clauses, strict=True))
    if "table" in have and not have - {"write", *NO_WORK}:
        for cues, clause in pairs:
            if re.search(keywords.SERIES, clause.asked) and not re.search(keywords.COMPOSING, clause.asked):
                cues["extract"] = Cue(False, -1)
                return
    for cues, clause in pairs if "sort" not in have else ():
        is_some = have & {"send", "post"} and reads != "text" and re.search(keywords.CONDITION, clause.asked)
        if is_some or (not have - set(NO_WORK) and re.search(keywords.CHOICES, clause.asked)):
            cues["sort"] = Cue(False, -1)
            return
    if reads == "mail" and any(map(bans_sending, clauses)):
        # Replies that are to be written and not sent are drafts.
        for cues, clause in pairs:
            if re.search(keywords.WRITES_REPLIES, clause.asked):
                cues.setdefault("save_draft", Cue(False, len(clause.asked)))
    if have - {"translate", *NO_WORK}:
        return
    rows = next((cues for cues in found if "table" in cues), None)
    if reads in ("files", "mail") and rows and "translate" not in have:
        rows["extract"] = Cue(False, 0)
    elif reads == "feeds" and not rows and not any(re.search(keywords.CHANGES, one.said) for one in clauses):
        found[0]["summarise"] = Cue(False, -1, is_inferred=True)


def drop_needless(found: list[Cues], clauses: list[Clause], reads: Source) -> None:
    """What one clause seems to ask for, and the others show to be part of another step, or ruled out."""
    have = {do for cues in found for do in cues}
    is_asked = any(re.search(keywords.ASKS, clause.said) for clause in clauses)
    sends = any(re.search(keywords.SENDING, clause.asked) for clause in clauses)
    is_kept_back = any(map(bans_sending, clauses))
    before: set[Action] = set()
    for cues, clause in zip(found, clauses, strict=True):
        work = have - {"write", *NO_WORK}
        is_loose = {do for do, cue in cues.items() if not cue.is_plain}
        needless: dict[Action, object] = {
            "write": "specialists" in have
            or "views" in before
            or (work - {"sort", "search", "translate"} and not re.search(keywords.COMPOSING, clause.asked)),
            "answer": not is_asked and (reads != "text" or work - {"answer"}),
            "search": ("search" in is_loose and "specialists" in have)
            or ("answer" in have and not re.search(keywords.WEB, clause.asked)),
            "summarise": ("combine" in cues and before - {"guard", "sort"})
            or before & {"views", "specialists"},
            "views": "views" in is_loose and "specialists" in have,
            "sort": "sort" in is_loose and have & {"specialists", "views"},
            "table": reads == "text"
            and not work & {"extract", "sort"}
            and re.search(keywords.LAYOUT, clause.asked),
            "combine": "combine" in is_loose and (reads == "feeds" or "table" in cues),
            # "Answer my mail, and save the replies as drafts" asks for nothing to be sent.
            "reply": is_kept_back or ("save_draft" in have and not sends),
            "send": is_kept_back and not re.search(keywords.NEW_MAIL, clause.asked),
        }
        for do in [do for do in cues if needless.get(do)]:
            del cues[do]
        before |= cues.keys()


def bans_sending(clause: Clause) -> bool:
    return bool(
        re.search(keywords.SENDING, clause.ruled_out) and not re.search(keywords.SOME, clause.ruled_out)
    )
