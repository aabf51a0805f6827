"""What the Insert menu offers to a template or a condition."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QMenu

from studio.project.edits import attachments_in
from studio.project.format import Edge, Team
from studio.project.plan import settings_of, upstream_of
from studio.runtime.kinds import CATALOGUE, NODES
from studio.ui.widgets import add_entry, literal, shortened

_MOST_NODES = 30


class Mention(NamedTuple):
    words: str
    expression: str
    under: str = ""
    """The title of its submenu."""


def for_node(team: Team, node_id: str) -> list[Mention]:
    """An attached node knows what all its owners know, and one that undoes a step knows its result too."""
    attachments = attachments_in(team)
    known: dict[str, list[str]] = {}

    def earlier(node: str) -> list[str]:
        if node not in known:
            known[node] = upstream_of(team, node)
            owners = [(owner, port) for owner, port, one in attachments if one == node]
            if owners and len(known) < _MOST_NODES:
                first, *others = ([owner] * (port == "undo") + earlier(owner) for owner, port in owners)
                known[node] = [one for one in first if all(one in other for other in others)]
        return known[node]

    return [Mention("What arrives here", "input"), *_request(team), *_results(team, earlier(node_id))]


def for_edge(team: Team, edge: Edge) -> list[Mention]:
    earlier = [edge.source, *upstream_of(team, edge.source)] if edge.source in team.nodes else []
    return [Mention("What this edge carries", "input"), *_request(team), *_results(team, earlier)]


def _is_entry(team: Team, node_id: str) -> bool:
    kind = NODES.get(team.nodes[node_id].kind)
    return kind is not None and kind.role == "entry"


def _fields(team: Team, node_id: str, expression: str) -> Iterator[Mention]:
    for name in settings_of(team.nodes[node_id], CATALOGUE).result_fields() or ():
        if name.isidentifier():
            yield Mention(f"{shortened(team.title_of(node_id), 40)} › {name}", f"{expression}.{name}")


def _request(team: Team) -> Iterator[Mention]:
    yield Mention("The team's question", "request")
    for node_id in team.nodes:
        if _is_entry(team, node_id):
            yield from _fields(team, node_id, "request")


def _results(team: Team, nodes: Iterable[str]) -> Iterator[Mention]:
    for node_id in [node for node in nodes if not _is_entry(team, node)][:_MOST_NODES]:
        title, kind = shortened(team.title_of(node_id), 40), NODES.get(team.nodes[node_id].kind)
        yield Mention(f"The result of {title}", f"results.{node_id}")
        yield from _fields(team, node_id, f"results.{node_id}")
        for name in kind.details if kind else ():
            yield Mention(
                name.replace("_", " ").capitalize(), f"details.{node_id}.{name}", f"More about {title}"
            )


def offer(menu: QMenu, mentions: Iterable[Mention], insert: Callable[[str], object]) -> None:
    into, under = menu, ""
    for mention in mentions:
        if mention.under != under:
            under = mention.under
            into = menu.addMenu(literal(under)) if under else menu
        add_entry(into, mention.words, partial(insert, mention.expression))
