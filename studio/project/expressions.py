"""Reads and writes the simple parts of the template language: tags, paths to values, and literals."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from studio.values import well_formed

Path: TypeAlias = tuple[str | int, ...]
"""The way to a value: `results.triage.urgency` is `("results", "triage", "urgency")`."""

STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_STEP = r"""\.([A-Za-z_]\w*)|\[(-?\d{1,9})\]|\[(""" + STRING + r")\]"
PATH = rf"(?<![\w.])(?:input|request|results|details)\b(?:{_STEP})*"
PATHS = re.compile(rf"{STRING}|(?P<path>{PATH})", re.DOTALL)
"""Matches quoted text too, so as to pass over what only looks like a path."""

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"', "/": "/"}
_CLOSERS = {"{{": "}}", "{%": "%}", "{#": "#}"}
_OPENER = re.compile(r"\{[{%#]")
_INSIDE = re.compile(STRING + r"|\}\}|%\}|[{}]", re.DOTALL)
_END_OF_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_LONGEST_TAG = 2000


class Tag(NamedTuple):
    start: int
    end: int
    opener: str
    inner: str


def tags_in(template: str) -> Iterator[Tag]:
    """The closed tags, in order. What stands between `raw` and `endraw` is text."""
    at, last_comment_end = 0, template.rfind("#}")
    while opened := _OPENER.search(template, at):
        at = opened.end()
        if opened[0] == "{#":
            close = template.find("#}", at) if at <= last_comment_end else -1
        else:
            close = _closer(template, at, _CLOSERS[opened[0]])
        if close < 0:
            continue
        inner = re.sub(r"^[-+]|[-+]$", "", template[at:close]).strip()
        at = close + 2
        yield Tag(opened.start(), at, opened[0], inner)
        if (opened[0], inner) == ("{%", "raw"):
            if not (ending := _END_OF_RAW.search(template, at)):
                return
            at = ending.start()


def _closer(template: str, start: int, closer: str) -> int:
    """A tag with braces of its own is not looked into: nothing simple has them."""
    for found in _INSIDE.finditer(template, start, start + _LONGEST_TAG):
        if found[0][0] not in "'\"":
            return found.start() if found[0] == closer else -1
    return -1


def read_path(expression: str) -> Path | None:
    """None unless the expression is a path and nothing else."""
    if not re.fullmatch(PATH, expression := expression.strip()):
        return None
    root = re.split(r"[.\[]", expression, maxsplit=1)[0]
    steps: list[str | int] = [root]
    for name, index, quoted in re.findall(_STEP, expression):
        if (step := name or (int(index) if index else read_text(quoted))) is None:
            return None
        steps.append(step)
    return None if steps in (["results"], ["details"]) else tuple(steps)


def paths_in(expression: str) -> list[Path]:
    """Each once, and none from within quotes."""
    found = (read_path(one["path"]) for one in PATHS.finditer(expression) if one["path"])
    return list(dict.fromkeys(filter(None, found)))


def write_path(path: Path) -> str:
    def step(name: str | int) -> str:
        if isinstance(name, int):
            return f"[{name}]"
        return f".{name}" if name.isascii() and name.isidentifier() else f"[{write_text(name)}]"

    return f"{path[0]}{''.join(map(step, path[1:]))}"


def read_text(quoted: str) -> str | None:
    """None if it has an escape that is not known here."""
    try:
        return well_formed(
            re.sub(
                r"(?s)\\(?:u([0-9a-fA-F]{4})|(.))",
                lambda found: chr(int(found[1], 16)) if found[1] else _ESCAPES[found[2]],
                quoted[1:-1],
            )
        )
    except KeyError:
        return None


def write_text(text: str) -> str:
    """Braces are spelt as numbers, so that nothing that looks for tags finds one in it."""
    escaped = re.sub(r"['\\]", r"\\\g<0>", well_formed(text))
    return "'" + re.sub(r"[{}\x00-\x1f\x7f\u2028\u2029]", lambda one: f"\\u{ord(one[0]):04x}", escaped) + "'"
