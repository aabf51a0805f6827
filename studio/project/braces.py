"""Keeps braces that are meant as text from being read as placeholders."""

import contextlib
import json
import re

from studio.project.expressions import PATH, Tag, tags_in

KEPT_BRACES = r"^'\{[{%#]'$"
"""What stands in a tag that only keeps an opening brace as text."""
_STATEMENTS = r"(end)?(if|for|set|raw|with|filter|macro|call)\b|el(se|if)\b"


def as_prose(template: str, *, comments_too: bool = False) -> str:
    """The template with every {{ and {% that begins no placeholder written so that it stays text."""
    tags = list(tags_in(template))
    has_loop = any(tag.opener == "{%" and re.match(r"(for|set|with|macro)\b", tag.inner) for tag in tags)
    opener = r"\{[{%#]" if comments_too else r"\{[{%]"

    def is_meant(tag: Tag) -> bool:
        if tag.opener == "{{":
            return has_loop or bool(re.search(rf"{PATH}|{KEPT_BRACES}", tag.inner))
        return bool(re.match(_STATEMENTS, tag.inner)) if tag.opener == "{%" else not comments_too

    def kept(text: str) -> str:
        return re.sub(opener, r"{{ '\g<0>' }}", text)

    parts, at, is_raw = [], 0, False
    for tag in filter(is_meant, tags):
        between = template[at : tag.start]
        parts += [between if is_raw else kept(between), template[tag.start : tag.end]]
        at, is_raw = tag.end, (tag.opener, tag.inner) == ("{%", "raw")
    return "".join(parts) + (template[at:] if is_raw else kept(template[at:]))


def pasted(text: str) -> str:
    """A sample of JSON is meant to reach the model as it is, whatever braces its texts hold."""
    if re.search(r"\{[{%#]", text):
        with contextlib.suppress(ValueError, RecursionError):
            json.loads(text)
            return as_prose(text, comments_too=True)
    return text
