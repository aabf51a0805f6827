"""Finds and rewrites what templates and conditions read, such as `results.triage.urgency`."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from studio.project.catalogue import Catalogue, Editor, Settings, hints_of, rows_of
from studio.project.format import Edge, Node, Team

ROOTS = ("input", "request", "results", "details")
ITEM = "*"
"""In a path: any item of a list."""
Path = tuple[str, ...]

_OPENER = re.compile(r"\{[{%#]")
_RAW = re.compile(r"\{%[-+]?\s*raw\s*[-+]?%\}")
_END_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_TOKEN = re.compile(r"""(?s)'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[.|]\s*+\w+|%\}|[{}]|(?P<word>\w+)""")
_STEP = re.compile(r"""\s*+(?:\.\s*+(\w+)|\[\s*+(?:'([^'\\]*+)'|"([^"\\]*+)"|(-?\d+))\s*+\])""")
_ASSIGNED = re.compile(r"\s*+=(?!=)")
_FOR = re.compile(r"\{%[-+]?\s*+for\s++(\w+)\s++in\s++")
_OWN_NAME = re.compile(rf"\{{%[-+]?\s*+(?:set|with|for)\s++(?:\w+\s*+,\s*+)*({'|'.join(ROOTS)})\b")


@dataclass(frozen=True)
class Use:
    path: Path
    """Its root, such as `results`, and each name that is looked up in turn."""
    written: tuple[str, ...]
    """The text of each part of the path. What a loop's variable stands for has none of its own."""
    start: int = 0

    @property
    def text(self) -> str:
        return "".join(self.written)

    @property
    def node(self) -> str | None:
        """Whose result or details it reads. Empty if it reads them all, or works the name out."""
        return "".join(self.path[1:2]) if self.path[0] in ("results", "details") else None

    def renamed(self, at: int, name: str) -> str:
        if not any(self.written[:at]):
            return self.text
        before, _, after = self.written[at].rpartition(self.path[at])
        return "".join((*self.written[:at], before, name, after, *self.written[at + 1 :]))

    def rebased(self, parts: int, expression: str) -> str:
        """With an expression in place of the first parts."""
        return expression + "".join(self.written[parts:]) if self.written[0] else self.text


Rewrite = Callable[[Use], str | None]
"""Gives the text that is to stand in a use's place, or None to leave it."""


def uses_in(text: str, editor: Editor = "template") -> Iterator[Use]:
    """Prose, comments and quoted text read nothing, whatever they spell."""
    if editor == "condition" and not text.lstrip().startswith("{{"):
        yield from (replace(use, start=use.start - 2) for use in uses_in(f"{{{{{text} }}}}"))
        return
    known: dict[str, Path] = {root: (root,) for root in ROOTS}
    at, last_comment = 0, text.rfind("#}")
    while opener := _OPENER.search(text, at):
        at = opener.end()
        if opener[0] == "{#":
            at = text.index("#}", at) if at <= last_comment else at
        elif _RAW.match(text, opener.start()):
            at = end.end() if (end := _END_RAW.search(text, at)) else len(text)
        else:
            found, at = _in_tag(text, at, known)
            yield from found
            if (loop := _FOR.match(text, opener.start())) and loop[1] not in ROOTS:
                known.pop(loop[1], None)
                if found and found[0].start == loop.end():
                    known[loop[1]] = (*found[0].path, ITEM)


def _in_tag(text: str, at: int, known: Mapping[str, Path]) -> tuple[list[Use], int]:
    found: list[Use] = []
    depth = 0
    while token := _TOKEN.search(text, at):
        at = token.end()
        if token[0] == "%}" or (token[0] == "}" and not depth):
            return found, at
        depth += (token[0] == "{") - (token[0] == "}")
        if token["word"] in known and not _ASSIGNED.match(text, at):
            path = list(known[token[0]])
            written = [""] * (len(path) - 1) + [token[0]]
            while step := _STEP.match(text, at):
                path.append(step[step.lastindex or 0])
                written.append(step[0])
                at = step.end()
            found.append(Use(tuple(path), tuple(written), token.start()))
    return found, len(text)


def rewritten(text: str, editor: Editor, rewrite: Rewrite) -> str:
    pieces, copied = [], 0
    for use in uses_in(text, editor):
        if (new := rewrite(use)) is not None:
            pieces += [text[copied : use.start], new]
            copied = use.start + len(use.text)
    return "".join(pieces) + text[copied:]


def sole_use(text: str) -> Use | None:
    """That of a template which gives one value just as it is."""
    use = next(uses_in(text), None)
    return use if use and re.fullmatch(rf"\{{\{{\s*{re.escape(use.text)}\s*\}}\}}", text) else None


def redefines_a_root(text: str) -> bool:
    return bool(_OWN_NAME.search(text))


def with_texts(values: Any, declared: type[Settings], change: Callable[[str, Editor], str]) -> Any:
    """Passes each text among some settings through `change`, with what it holds. Defaults count too."""
    if not isinstance(values, dict):
        return values
    changes: dict[str, Any] = {}
    for key, field in declared.model_fields.items():
        value = values.get(key, field.default)
        if isinstance(value, str) and (editor := hints_of(field).get("editor")):
            if (new := change(value, editor)) != value:
                changes[key] = new
        elif isinstance(value, list | tuple) and (row := rows_of(field)):
            rows = [with_texts(one, row, change) for one in value]
            changes |= {key: rows} if rows != list(value) else {}
    return values | changes if changes else values


def node_with_texts(node: Node, catalogue: Catalogue, change: Callable[[str, Editor], str]) -> Node:
    """Only its templates and conditions."""
    kind = catalogue.nodes.get(node.kind)

    def if_it_reads(text: str, editor: Editor) -> str:
        return change(text, editor) if editor in ("template", "condition") else text

    settings = with_texts(node.settings, kind.settings, if_it_reads) if kind else node.settings
    return node if settings is node.settings else node.model_copy(update={"settings": settings})


def texts_of(node: Node, catalogue: Catalogue) -> list[tuple[str, Editor]]:
    found: list[tuple[str, Editor]] = []

    def note(text: str, editor: Editor) -> str:
        found.append((text, editor))
        return text

    node_with_texts(node, catalogue, note)
    return found


def uses_of(node: Node, catalogue: Catalogue) -> list[Use]:
    return [use for text, editor in texts_of(node, catalogue) for use in uses_in(text, editor)]


def rewritten_node(node: Node, catalogue: Catalogue, rewrite: Rewrite) -> Node:
    return node_with_texts(node, catalogue, lambda text, editor: rewritten(text, editor, rewrite))


def rewritten_edge(edge: Edge, rewrite: Rewrite) -> Edge:
    when = rewritten(edge.when, "condition", rewrite)
    return edge if when == edge.when else edge.model_copy(update={"when": when})


def rewritten_team(team: Team, catalogue: Catalogue, rewrite: Rewrite) -> Team:
    nodes = {node_id: rewritten_node(node, catalogue, rewrite) for node_id, node in team.nodes.items()}
    edges = tuple(rewritten_edge(edge, rewrite) for edge in team.edges)
    return team.model_copy(update={"nodes": nodes, "edges": edges})


def uses_in_team(team: Team, catalogue: Catalogue) -> Iterator[tuple[str, Use]]:
    """Each with the node that reads. A condition on an edge counts as its source's."""
    for node_id, node in team.nodes.items():
        yield from ((node_id, use) for use in uses_of(node, catalogue))
    for edge in team.edges:
        yield from ((edge.source, use) for use in uses_in(edge.when, "condition"))
