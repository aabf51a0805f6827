"""Finds the names in an English clause: its categories, fields, languages, views or specialists."""

import re
from collections.abc import Sequence

from studio.runtime.drafting.keywords import CONDITION
from studio.runtime.drafting.lexicon import LANGUAGE
from studio.runtime.drafting.plan import Action, as_names
from studio.runtime.drafting.settling import DELIVERIES

_LEADS: dict[Action, str] = {
    "sort": r":|\(|\s[-–—]\s|\b(?:into|as|under|to|between|is|are|by|it['’]s"
    r"|they['’]re|it|them|each|one|tagged|labell?ed|marked)\s",
    "extract": r":|\b(?:extract\w*|out|parses?|finds?|gets?|lists?|notes?|records?|logs?|captures?|identify"
    r"|reads?|takes?|collects?|saves?|of|grabs?|pulls?|needs?|wants?|down|with|me|puts?|copy)\s|\(|\s[-–—]\s|^",
    "translate": r"\b(?:into|to|in)\s",
    "views": r":|\b(?:of|as|from|have|let|by|off|past|what|how|would|ask|want|get)\s",
    "specialists": r":|\b(?:to|among|between|with|of|for)\s",
}
"""What a list of names follows."""
_END = (
    r"(?i)[).]|\s(?:from|in|into|on|out of|of (?:each|every|the|an?|my)|for|to|as"
    r"|so|that|which|who|each|with|using|added|logged|would|thinks?|say|and (?:hear|see))\s"
)
_BETWEEN = r"(?i),\s*(?:and\s|or\s)?|\s(?:and|or|&)\s|/"
_FILLER = (
    r"(?i)^(?:(?:back|off|an?|the|its|their|my|our|all|any|either|both)\s)+"
    r"|\s(?:perspectives?|views?|angles?)$"
)
_CLOSED = r"(?i)([^,]{1,40},.{1,200}?\s(?:and|or)\s[^,]{1,40}?)(?:,|\sand\s)"
"""The name after "and" or "or" is the last of a list with commas."""
_MOST_WORDS = 3


def names_for(do: Action, clause: str, categories: Sequence[str]) -> tuple[str, ...]:
    if do in DELIVERIES:
        # Where the same clause lists the categories, only a further mention picks one out.
        is_listed = len(categories) > 1 and names_for("sort", clause, ()) == tuple(categories)
        return tuple(name for name in categories if len(re.findall(_stem(name), clause)) > is_listed)
    if do not in _LEADS:
        return ()
    if do == "views" and re.search(r"(?i)pros and cons|for and against", clause):
        return ("For", "Against")
    if do == "translate" and (
        languages := re.findall(
            rf"(?i)(?<!from )(?<!from our )(?<!from the )(?<!from my )\b{LANGUAGE}\b", _after_into(clause)
        )
    ):
        listed = _list_at(_after_into(clause))
        return listed if listed[:1] == as_names(languages[:1]) else as_names(languages)
    lists = [_list_at(clause[lead.end() :]) for lead in re.finditer(f"(?i){_LEADS[do]}", clause)]
    # Of equally long lists, the last has the fewest words before its first name.
    longest = max(reversed(lists), key=len, default=())
    if (
        do == "sort"
        and not re.search(r"(?i)\b(?:or|and)\s(?!not\b)", clause)
        and (some := re.search(CONDITION, clause.lower()))
    ):
        return as_names(some.groups())
    # "By urgency" names no category, but "whether it is spam" does.
    may_be_one = do in ("translate", "extract") or re.search(r"(?i)\b(?:whether|if)\b", clause)
    return longest if len(longest) > 1 or may_be_one else ()


def _stem(category: str) -> str:
    """What is sorted as "Sales lead" may be called "the leads"."""
    return rf"(?i)\b(?:{re.escape(category.removesuffix('s'))}|{re.escape(category.split()[-1])}s\b)"


def _list_at(text: str) -> tuple[str, ...]:
    text = re.split(_END, f"{text} ")[0]
    if closed := re.match(_CLOSED, text):
        text = closed[1]
    names = [re.sub(_FILLER, "", one.strip()) for one in re.split(_BETWEEN, text)]
    names = [name for name in names if name.lower() not in ("something else", "anything else", "neither")]
    # "Add them" is what is done. In capitals, "IT" and "US" are names.
    names = [name for name in names if not re.search(r"\b(?:it|them|me|us)$", name)]
    short = next((at for at, name in enumerate(names) if len(name.split()) > _MOST_WORDS), len(names))
    return as_names(names[:short])


def _after_into(clause: str) -> str:
    """Languages that come earlier are those translated from."""
    leads = list(re.finditer(rf"(?i)\b(?:into|to|in) (?={LANGUAGE}\b)", clause))
    return clause[leads[-1].end() :] if leads else clause
