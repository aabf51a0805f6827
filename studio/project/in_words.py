"""Says conditions and templates with titles in place of ids, as cards, wires and the inspector show them."""

import re

from studio.project.conditions import COMPARISONS, Row, read_condition
from studio.project.expressions import PATHS, STRING, Path, Tag, read_path, read_text, tags_in
from studio.project.format import MAIN, Team

_ITEMS = {0: "first item", 1: "second item", -1: "last item"}
_BLOCKS = {"else": "otherwise", "endif": "end", "endfor": "end"}
_LONGEST_MARK = 48
_NAMING = ("equals", "differs", "is", "is_not", "after", "before", "from", "until")


def condition_in_words(condition: str, team: Team) -> str:
    """Such as "Triage's urgency is high". The expression itself, if rows cannot say it."""
    if (read := read_condition(condition)) is None:
        return condition.strip()
    return f" {read.join} ".join(_row_in_words(row, team) for row in read.rows)


def template_in_words(text: str, team: Team) -> str:
    """Each placeholder becomes a short mark, such as "«Triage's urgency»"."""
    parts, at = [], 0
    for tag in tags_in(text):
        words = tag_in_words(tag, team)
        parts += [text[at : tag.start], f"«{words}»" if words else ""]
        at = tag.end
    return "".join(parts) + text[at:]


def has_code(text: str) -> bool:
    """Whether it does more than insert values, so that its marks would not read as a sentence."""
    rest, at = "", 0
    for tag in tags_in(text):
        if tag.opener == "{%" or (tag.opener == "{{" and not read_path(tag.inner)):
            return True
        rest, at = rest + text[at : tag.start], tag.end
    # A tag with braces of its own is not among those that are found.
    return "{{" in rest + text[at:]


def tag_in_words(tag: Tag, team: Team) -> str:
    """Empty for one that leaves no trace, such as a comment."""
    word, _, rest = tag.inner.partition(" ")
    if tag.opener == "{#" or (tag.opener == "{%" and word in ("raw", "endraw")):
        return ""
    if tag.opener == "{{":
        is_text = re.fullmatch(STRING, tag.inner)
        words = (is_text and read_text(tag.inner)) or _titled(tag.inner, team)
    elif word in ("if", "elif"):
        said = condition_in_words(rest, team) if read_condition(rest) else _titled(rest, team)
        words = f"{'or ' * (word == 'elif')}if {said}"
    elif word == "for":
        words = f"for each {_titled(rest, team)}"
    else:
        words = _BLOCKS.get(word) or _titled(tag.inner, team)
    words = " ".join(words.split())
    return words if len(words) <= _LONGEST_MARK else f"{words[: _LONGEST_MARK - 1].rstrip()}…"


def path_in_words(path: Path, team: Team) -> str:
    root, *steps = path
    if root == "input":
        holder = "" if steps else "what arrives"
    elif root == "request":
        titles = (node.title for node in team.nodes.values() if node.kind == "input")
        holder = (next(titles, "") if steps else "") or "the question"
    else:
        holder = team.title_of(str(steps.pop(0)))
    return "'s ".join(filter(None, [holder, *map(step_in_words, steps)]))


def step_in_words(step: str | int) -> str:
    if isinstance(step, str):
        return step.replace("_", " ")
    return _ITEMS.get(step) or (f"item {step + 1}" if step > 0 else f"item {-step} from the end")


def _titled(expression: str, team: Team) -> str:
    def title(found: re.Match[str]) -> str:
        path = read_path(found[0]) if found["path"] else None
        return path_in_words(path, team) if path else found[0]

    return PATHS.sub(title, expression)


def _row_in_words(row: Row, team: Team) -> str:
    subject = "it" if row.path == ("input",) else path_in_words(row.path, team)
    if row.path[0] == "results" and len(row.path) == 2:
        subject += "'s result"
    value = "" if row.value is None else str(row.value)
    if row.path[0] == "details" and row.path[2:] == ("members",):
        value = team.title_of(value)
    elif value and isinstance(row.value, str) and not (_is_word(value) and row.comparison in _NAMING):
        value = f"“{value}”"
    return f"{subject} {COMPARISONS[row.comparison].words} {value}".rstrip()


def _is_word(value: str) -> bool:
    """One that cannot be mistaken for a part of the sentence around it."""
    return bool(re.fullmatch(r"[\w-]+", value)) and value not in ("empty", "not", "and", "or", "given")


def team_title(name: str) -> str:
    """A team has only its name, which is an id."""
    words = name.replace("_", " ")
    return "Main team" if name == MAIN else words[:1].upper() + words[1:]
