"""The Template that packs several values into the one that a team gets, and how to tell it again."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from studio.project.format import Node
from studio.project.uses import Use, sole_use

ARRIVED = "input"
"""The name in a parcel of what came along the edge."""
OPENING = f"{{{{ input.{ARRIVED} }}}}"
PACKER, OPENER = "Hand-over", "What arrived"
"""The titles of the Template that makes a parcel, and of the one that takes that out again."""
_IF_THERE = '] | select("defined") | list'
_ENTRY = re.compile(rf'  "(\w+)": (?:([\w.]+)|\[([\w.]+){re.escape(_IF_THERE)}),')


class Packed(NamedTuple):
    expression: str
    may_be_missing: bool = False
    """It then goes in a list of one or none. By itself it would turn into empty text, which compares."""

    @property
    def text(self) -> str:
        return f"[{self.expression}{_IF_THERE}" if self.may_be_missing else self.expression

    @property
    def use(self) -> Use | None:
        return sole_use(f"{{{{ {self.expression} }}}}")


def template_of(text: str, title: str) -> Node:
    return Node(kind="template", title=title, settings={"text": text})


def text_of(node: Node) -> str:
    """Empty unless it is a Template."""
    text = node.settings.get("text", "{{ input }}") if node.kind == "template" else ""
    return text if isinstance(text, str) else ""


def parcel_text(contents: Mapping[str, Packed]) -> str:
    lines = [f'  "{name}": {one.text},' for name, one in contents.items()]
    return "\n".join(["{{ {", *lines, "} }}"])


def contents_of(node: Node) -> dict[str, Packed]:
    """Empty if it makes no parcel."""
    text = text_of(node)
    found = {one[1]: Packed(one[2] or one[3], not one[2]) for one in _ENTRY.finditer(text)}
    return found if found and parcel_text(found) == text else {}
