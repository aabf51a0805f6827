"""Puts a problem into the window's words: titles and labels, where the file has ids and keys."""

import re
from dataclasses import replace

from studio.project.catalogue import Settings, rows_of
from studio.project.problem import Problem

_SYNTAX = (
    (r"expected end of variable block", "a {{ is not closed, or more than one value stands in it"),
    (r"end of input, expected expression", "it ends in the middle of a placeholder"),
    (r"expected end of block|unexpected end of input", "a {% is not closed, or an if or a for has no end"),
    (r"unexpected end of (variable )?block", "something is missing before a closing brace"),
    (r"^unknown statement", "a {% stands before a word that means nothing there"),
    (r"unexpected end of string", "a quotation mark is not closed"),
)
_REWORDINGS = (
    (r" \((?:[a-z]+_[a-z_]+(?:, )?)+\)", ""),
    (r", or add it under 'models'", ", or add it under Models"),
    (r", or add it under 'extensions'", ""),
    (r", or name its environment variable in 'key_env'", ""),
    (r" in the window(?=\.$)", ""),
    (r" To keep braces as text, put them between .*", " Correct it."),
    (r" Write a comparison, such as .*", " Correct it, or clear it and build it anew."),
    (r"must be a single expression, such as .*", "must be a single expression. Clear it and build it anew."),
    (
        r"names (?:results|details)\.(\S+), but no node has that id\..*",
        r"uses the result of '\1', but there is no such node. Insert another result in its place.",
    ),
    (
        r"names (?:results|details)\.\S+, but (.*) (does not come before it|runs only when)",
        r"uses the result of \1, which \2",
    ),
    (r"names \S+\.(\w+), but (.* has no such field)", r"uses the field '\1', but \2"),
    (r", or name another node", ", or insert another result"),
    (r"Name that node instead", "Use the result of that node instead"),
    (r"no node has that id", "there is no such node"),
    (r"Enter \{\{ input \}\} for whatever arrives", "Insert what arrives"),
    (r"Wire its 'exhausted' port", "Draw an edge from its 'exhausted' port"),
    (r"Draw a wire from its 'members' port to", "Drag from the diamond below its card onto"),
)


def reworded(problem: Problem) -> Problem:
    words = problem.words
    if problem.code == "bad_template":
        words = re.sub(
            r"(?<=cannot be read: ).*?(?=\. (To keep braces|Write a comparison))",
            lambda found: _syntax_in_words(found[0], is_condition=bool(problem.edges)),
            words,
        )
    # A large team that is half drawn has thousands of these, and they need nothing.
    if problem.code != "unreachable" and not words.endswith("if it matters."):
        for pattern, instead in _REWORDINGS:
            words = re.sub(pattern, instead, words)
    return problem if words == problem.words else replace(problem, plain=words)


def error_in_words(why: str, *, is_condition: bool = False) -> str:
    """A sentence for what the core says of a template that it cannot read or fill in."""
    words = _syntax_in_words(why, is_condition=is_condition)
    return f"{words[:1].upper()}{words[1:]}."


def _syntax_in_words(why: str, *, is_condition: bool) -> str:
    line = "".join(re.findall(r" \(line \d+\)$", why))
    if unknown := re.match(r"it uses '(.*)', but the only names", why):
        return f"'{unknown[1]}' is not the name of any value here"
    if found := re.match(r"(?:cannot calculate length of value of type )?(\w+)(?: is not iterable|$)", why):
        return f"a list is needed where there is {'nothing' if found[1] == 'none' else f'a {found[1]}'}{line}"
    if why.startswith("tried to use"):
        return f"it calculates with something that is missing or is no number{line}"
    if is_condition and why.startswith("unexpected") and "string" not in why:
        return "it is unfinished, or has a word too many"
    return next((words + line for pattern, words in _SYNTAX if re.search(pattern, why)), why)


def with_labels(explanation: str, declared: type[Settings]) -> str:
    """For what `explain` says of wrong settings, in which each sentence begins with keys."""
    labels = _labels(declared)
    return re.sub(r"(?:^|(?<=\. )|(?<=› ))\w+", lambda key: labels.get(key[0], key[0]), explanation)


def _labels(declared: type[Settings]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for field in declared.model_fields.values():
        labels |= _labels(row) if (row := rows_of(field)) else {}
    return labels | {key: f"'{field.title}'" for key, field in declared.model_fields.items() if field.title}
