"""Finds a run's nodes in the project as it is now, in which some may have been renamed or deleted."""

from collections.abc import Mapping

from studio.project.cases import Place as Place
from studio.project.format import Project, Team


def counterparts(then: Project, now: Project) -> dict[Place, Place]:
    """A new name gives a new id, so a renamed node is known by its kind, its neighbours and its settings."""
    found: dict[Place, Place] = {}
    for name, team in then.teams.items():
        added = {one: other for one, other in now.teams.items() if one not in then.teams}
        shared = {one: len(team.nodes.keys() & other.nodes.keys()) for one, other in added.items()}
        if (new := name if name in now.teams else _best(shared, len(team.nodes) / 2)) is not None:
            found |= {(name, old): (new, node) for old, node in _nodes(team, now.teams[new]).items()}
    return found


def _nodes(then: Team, now: Team) -> dict[str, str]:
    found = {
        one: one for one, node in then.nodes.items() if one in now.nodes and now.nodes[one].kind == node.kind
    }
    gone = [one for one in then.nodes if one not in now.nodes]
    added = [one for one in now.nodes if one not in then.nodes]
    before, after = (_neighbours(then), _neighbours(now)) if gone and added else ({}, {})
    for old in gone:
        node = then.nodes[old]
        around = {(way, found.get(other, other)) for way, other in before.get(old, ())}
        likeness = {
            new: len(around & after.get(new, set()))
            + 2 * bool(node.settings and node.settings == now.nodes[new].settings)
            for new in added
            if now.nodes[new].kind == node.kind
        }
        if (new := _best(likeness, 0)) is not None:
            found[old] = new
            added.remove(new)
    return found


def _neighbours(team: Team) -> dict[str, set[tuple[str, str]]]:
    pairs = [(edge.source, edge.to) for edge in team.edges]
    pairs += [(owner, other) for owner, node in team.nodes.items() for other in node.attached]
    found: dict[str, set[tuple[str, str]]] = {}
    for source, target in pairs:
        found.setdefault(source, set()).add(("to", target))
        found.setdefault(target, set()).add(("from", source))
    return found


def _best(scores: Mapping[str, int], above: float) -> str | None:
    """None if two are as good."""
    most = max(scores.values(), default=0)
    best = [name for name, score in scores.items() if score == most > above]
    return best[0] if len(best) == 1 else None
