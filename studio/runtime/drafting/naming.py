"""Finds the names in an English clause: its categories, fields, languages, views or specialists."""

import re
from collections.abc import Sequence

from studio.runtime.drafting.plan import Action, as_names
from studio.runtime.drafting.settling import DELIVERIES

_LEADS: dict[Action, str] = {
    "sort": r":|\(|\b(?:into|as|under|to|between|is|are|by)\s",
    "extract": r":|\b(?:extract\w*|out|parses?|finds?|gets?|lists?|notes?|records?|logs?|captures?|identify"
    r"|reads?|takes?|collects?|saves?)\s",
    "translate": r"\b(?:into|to|in)\s",
    "views": r":|\b(?:of|as|from|have|let|by)\s",
    "specialists": r":|\b(?:to|among|between|with|of|for)\s",
}
"""What a list of names follows."""
_END = (
    r"(?i)[).]|\s(?:from|in|into|on|out of|of (?:each|every|the|an?|my)|for|to|as"
    r"|so|that|which|who|each|with|using)\s"
)
_BETWEEN = r"(?i),\s*(?:and\s|or\s)?|\s(?:and|or|&)\s|/"
_FILLER = r"(?i)^(?:(?:an?|the|its|their|my|our|all|any|either|both)\s)+|\s(?:perspectives?|views?|angles?)$"
_MOST_WORDS = 3


def names_for(do: Action, clause: str, categories: Sequence[str]) -> tuple[str, ...]:
    if do in DELIVERIES:
        return tuple(name for name in categories if re.search(rf"(?i)\b{re.escape(name)}", clause))
    if do not in _LEADS:
        return ()
    if do == "views" and re.search(r"(?i)pros and cons|for and against", clause):
        return ("For", "Against")
    lists = [_list_at(clause[lead.end() :]) for lead in re.finditer(f"(?i){_LEADS[do]}", clause)]
    # Of equally long lists, the last has the fewest words before its first name.
    longest = max(reversed(lists), key=len, default=())
    # "By urgency" names no category, but "whether it is spam" does.
    may_be_one = do in ("translate", "extract") or re.search(r"(?i)\b(?:whether|if)\b", clause)
    return longest if len(longest) > 1 or may_be_one else ()


def _list_at(text: str) -> tuple[str, ...]:
    names = [re.sub(_FILLER, "", one.strip()) for one in re.split(_BETWEEN, re.split(_END, f"{text} ")[0])]
    short = next((at for at, name in enumerate(names) if len(name.split()) > _MOST_WORDS), len(names))
    return as_names(names[:short])
