"""Gives a place to each node that has none."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate
from statistics import fmean

from studio.project.catalogue import EXHAUSTED_PORT, Catalogue
from studio.project.format import Position, Project, Team
from studio.project.plan import placed_edges, port_of, settings_of

# The measures of a card, which the canvas draws by.
WIDTH = 184
HEADER = 52
TEXT = 42
CHIP = 26
PORT_ROW = 22

COLUMN = 240
ROW = 160
_SIBLING = 220
_CLEARANCE = 30
"""Below a card, for the line that tells the next one's state."""
_DROP = 70
"""From a card to those attached to it."""
_BAND = 10
_NO_KINDS = Catalogue({}, {})

_Cluster = dict[str, tuple[int, int]]
"""A node and all that hang below it, each with its offset from that node."""


def laid_out(project: Project, catalogue: Catalogue = _NO_KINDS) -> Project:
    """Without the catalogue, only the ports that are wired count towards a card's height."""
    layout = dict(project.layout)
    for name, team in project.teams.items():
        placed = layout.get(name, {})
        if missing := [node for node in team.nodes if node not in placed]:
            ports = _ports(team, catalogue)
            heights = {node: _height(team, node, ports[node], catalogue) for node in team.nodes}
            positions = _arrange(team, ports, heights, catalogue)
            floor = max((y + _pitch(heights.get(node, 0)) for node, (_, y) in placed.items()), default=0)
            shift = floor - min(positions[node][1] for node in missing)
            layout[name] = placed | {
                node: (positions[node][0], positions[node][1] + shift) for node in missing
            }
    return project if layout == project.layout else project.model_copy(update={"layout": layout})


def _ports(team: Team, catalogue: Catalogue) -> dict[str, list[str]]:
    """Each node's ports, from the top down."""
    found: dict[str, dict[str, None]] = {}
    for node_id, node in team.nodes.items():
        kind = catalogue.nodes.get(node.kind)
        found[node_id] = dict.fromkeys(kind.ports_with(settings_of(node, catalogue)) if kind else ())
    for edge in (team.edges[at] for at in placed_edges(team)):
        found[edge.source][port_of(edge, team, catalogue)] = None
        if edge.max_rounds:
            found[edge.source][EXHAUSTED_PORT] = None
    return {node: list(ports) for node, ports in found.items()}


def _height(team: Team, node_id: str, ports: list[str], catalogue: Catalogue) -> int:
    """The most that its card takes, which is when it is selected."""
    node = team.nodes[node_id]
    has_text = node.kind not in catalogue.nodes or any(settings_of(node, catalogue).holding("template"))
    rows = 1 + sum(port != "out" for port in ports)
    return HEADER + TEXT * has_text + (CHIP + 3) * len(node.extensions) + PORT_ROW * rows + 8


def _on_grid(length: float) -> int:
    return int(-(-length // 10) * 10)


def _pitch(height: int) -> int:
    return max(ROW, _on_grid(height + _CLEARANCE))


def _clusters(team: Team, heights: Mapping[str, int]) -> dict[str, _Cluster]:
    """A node with several owners hangs below the first. One with edges, against the rules, below none."""
    wired = {end for edge in team.edges for end in (edge.source, edge.to)}
    attached = {one for node in team.nodes.values() for one in node.attached if one in team.nodes} - wired
    clusters: dict[str, _Cluster] = {}
    seen: set[str] = set()
    # Attached nodes come last, and head a cluster only if they are attached in a circle.
    for head in sorted(team.nodes, key=attached.__contains__):
        if head in seen:
            continue
        seen.add(head)
        family, below = [head], {}
        for owner in family:
            # The undo port is left of the members port.
            wanted = dict.fromkeys((team.nodes[owner].policy.undo, *team.nodes[owner].members))
            below[owner] = [one for one in wanted if one in attached and one not in seen]
            seen.update(below[owner])
            family += below[owner]
        widths: dict[str, int] = {}
        for owner in reversed(family):
            widths[owner] = max(_SIBLING, sum(widths[one] for one in below[owner]))
        cluster = clusters[head] = {head: (0, 0)}
        for owner in family:
            left, top = cluster[owner][0] - widths[owner] // 2, cluster[owner][1]
            for one in below[owner]:
                cluster[one] = (left + widths[one] // 2, top + _on_grid(heights[owner] + _DROP))
                left += widths[one]
    return clusters


def _arrange(
    team: Team, ports: Mapping[str, list[str]], heights: Mapping[str, int], catalogue: Catalogue
) -> dict[str, Position]:
    """Columns from left to right, with each node near the height of the ports that feed it."""
    import networkx as nx

    clusters = _clusters(team, heights)
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(clusters)
    for edge in (team.edges[at] for at in placed_edges(team)):
        if edge.max_rounds is None:
            row = ports[edge.source].index(port_of(edge, team, catalogue))
            graph.add_edge(edge.source, edge.to, down=row * PORT_ROW)
    order = {node: at for at, node in enumerate(team.nodes)}
    # An unfinished team may still hold cycles without a cap; file order decides which way they run.
    for knot in list(nx.strongly_connected_components(graph)):
        graph.remove_edges_from(
            [(a, b) for a, b in graph.out_edges(knot) if b in knot and order[a] >= order[b]]
        )

    positions: dict[str, Position] = {}
    # For each band of heights, the first x that is free.
    skyline: dict[int, float] = defaultdict(lambda: -1e9)
    passing, x = 0, -COLUMN
    for nodes in nx.topological_generations(graph):
        passing -= sum(len(graph.pred[node]) for node in nodes)
        pull = {
            node: fmean([positions[one][1] + edge["down"] for one, edge in graph.pred[node].items()] or [0])
            for node in nodes
        }
        column = [clusters[node] for node in sorted(nodes, key=lambda node: (pull[node], order[node]))]
        pitches = [_pitch(max(y + heights[one] for one, (_, y) in cluster.items())) for cluster in column]
        cards = {
            one: (dx, top + dy)
            for cluster, top in zip(column, _tops(pitches, parted=bool(passing)), strict=True)
            for one, (dx, dy) in cluster.items()
        }
        # What hangs below a node may reach under the columns beside it, as long as it meets nothing there.
        bands = [(dx, band) for one, (dx, y) in cards.items() for band in _bands(y, heights[one])]
        x = _on_grid(max(x + COLUMN, *(skyline[band] - dx for dx, band in bands)))
        for dx, band in bands:
            skyline[band] = max(skyline[band], x + dx + COLUMN)
        positions |= {one: (x + dx, y) for one, (dx, y) in cards.items()}
        passing += sum(len(graph.succ[node]) for node in nodes)
    return positions


def _tops(pitches: list[int], *, parted: bool) -> list[int]:
    """Centres a column. Edges that pass over a parted one get the middle to themselves."""
    tops = list(accumulate(pitches[:-1], initial=-_on_grid(sum(pitches[:-1]) / 2)))
    if not parted:
        return tops
    half = len(tops) // 2
    rise, fall = max(0, tops[half] - ROW // 2), ROW - min(0, tops[half])
    return [top - rise for top in tops[:half]] + [top + fall for top in tops[half:]]


def _bands(top: int, height: int) -> range:
    return range((top - _CLEARANCE) // _BAND, -(-(top + height) // _BAND))
