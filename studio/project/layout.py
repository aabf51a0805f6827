"""Gives a place to each node that has none."""

import heapq
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
SIBLING = 220
_CLEARANCE = 30
"""Below a card, for the line that tells the next one's state."""
DROP = 70
"""From a card to those attached to it."""
CAPTION = 100
"""Further room between two cards, for the condition on their edge."""
_FANNING = 40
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
            heights = heights_of(team, catalogue)
            positions = _arrange(team, _ports(team, catalogue), heights, catalogue)
            floor = max((y + _pitch(heights.get(node, 0)) for node, (_, y) in placed.items()), default=0)
            shift = floor - min(positions[node][1] for node in missing)
            layout[name] = placed | {
                node: (positions[node][0], positions[node][1] + shift) for node in missing
            }
    return project if layout == project.layout else project.model_copy(update={"layout": layout})


def heights_of(team: Team, catalogue: Catalogue) -> dict[str, int]:
    return {node: _height(team, node, ports, catalogue) for node, ports in _ports(team, catalogue).items()}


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
    settings = settings_of(node, catalogue)
    has_text = node.kind not in catalogue.nodes or any(
        (*settings.holding("template"), *settings.holding("code"))
    )
    rows = 1 + sum(port != "out" for port in ports)
    return HEADER + TEXT * has_text + (CHIP + 3) * len(node.extensions) + PORT_ROW * rows + 8


def on_grid(length: float) -> int:
    return int(-(-length // 10) * 10)


def _pitch(height: int) -> int:
    return max(ROW, on_grid(height + _CLEARANCE))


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
            widths[owner] = max(SIBLING, sum(widths[one] for one in below[owner]))
        cluster = clusters[head] = {head: (0, 0)}
        for owner in family:
            left, top = cluster[owner][0] - widths[owner] // 2, cluster[owner][1]
            for one in below[owner]:
                cluster[one] = (left + widths[one] // 2, top + on_grid(heights[owner] + DROP))
                left += widths[one]
    return clusters


def _arrange(
    team: Team, ports: Mapping[str, list[str]], heights: Mapping[str, int], catalogue: Catalogue
) -> dict[str, Position]:
    """Columns from left to right, each in the order of the ports that feed it."""
    import networkx as nx

    clusters = _clusters(team, heights)
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(clusters)
    for edge in (team.edges[at] for at in placed_edges(team)):
        if edge.max_rounds is None:
            port = port_of(edge, team, catalogue)
            down = ports[edge.source].index(port) * PORT_ROW
            graph.add_edge(edge.source, edge.to, down=down, is_plain=port == "out")
    order = {node: at for at, node in enumerate(team.nodes)}
    # An unfinished team may still hold cycles without a cap; file order decides which way they run.
    for knot in list(nx.strongly_connected_components(graph)):
        graph.remove_edges_from(
            [(a, b) for a, b in graph.out_edges(knot) if b in knot and order[a] >= order[b]]
        )

    columns = list(nx.topological_generations(graph))
    column_of = {node: at for at, nodes in enumerate(columns) for node in nodes}
    # A node stands level with the last one that every path to it passes, so a join returns to its fork.
    level_with = _dominators(graph.pred, column_of)

    captioned = {
        column_of[edge.source]
        for edge in team.edges
        if edge.when and column_of.get(edge.to) == column_of.get(edge.source, -2) + 1
    }

    positions: dict[str, Position] = {}
    # For each band of heights, the first x that is free.
    skyline: dict[int, float] = defaultdict(lambda: -1e9)
    # The heights of the edges that go straight past columns, and the column in which each ends.
    lanes: dict[float, int] = {}
    in_order: list[float] = []
    ending: dict[int, set[float]] = defaultdict(set)
    x = -COLUMN
    for at, nodes in enumerate(columns):
        pull = {
            node: fmean([positions[one][1] + edge["down"] for one, edge in graph.pred[node].items()] or [0])
            for node in nodes
        }
        nodes = sorted(nodes, key=lambda node: (pull[node], order[node]))
        wanted = [0 if (lead := level_with[node]) is None else positions[lead][1] for node in nodes]
        pitches = [_pitch(max(y + heights[one] for one, (_, y) in clusters[node].items())) for node in nodes]
        for lane in ending.pop(at, ()):
            if lanes[lane] == at:
                del lanes[lane], in_order[bisect_left(in_order, lane)]
        cards = {
            one: (dx, top + dy)
            for node, top in zip(nodes, _tops(wanted, pitches, in_order), strict=True)
            for one, (dx, dy) in clusters[node].items()
        }
        # What hangs below a node may reach under the columns beside it, as long as it meets nothing there.
        bands = [(dx, band) for one, (dx, y) in cards.items() for band in _bands(y, heights[one])]
        x = on_grid(max(x + COLUMN, *(skyline[band] - dx for dx, band in bands)))
        for dx, band in bands:
            skyline[band] = max(skyline[band], x + dx + COLUMN)
        positions |= {one: (x + dx, y) for one, (dx, y) in cards.items()}
        for node, target in graph.out_edges(nodes):
            if graph[node][target]["is_plain"]:
                if (lane := positions[node][1]) not in lanes:
                    insort(in_order, lane)
                lanes[lane] = max(lanes.get(lane, 0), column_of[target])
                ending[lanes[lane]].add(lane)
        # Many edges from one card need room to part.
        x += max(_FANNING * any(len(ports[node]) > 2 for node in nodes), CAPTION * (at in captioned))
    return positions


def _dominators(feeders: Mapping[str, Iterable[str]], column_of: Mapping[str, int]) -> dict[str, str | None]:
    """networkx takes quadratic time where each node of a long row also feeds the last."""
    above: dict[str, str | None] = {}
    for node in column_of:
        # The rightmost feeder gives way to the node above it, until all are one.
        heap = [(-column_of[one], one) for one in feeders[node]]
        heapq.heapify(heap)
        seen = set(feeders[node])
        while len(heap) > 1 and (lead := above[heap[0][1]]) is not None:
            heapq.heappop(heap)
            if lead not in seen:
                seen.add(lead)
                heapq.heappush(heap, (-column_of[lead], lead))
        above[node] = heap[0][1] if len(heap) == 1 else None
    return above


def _tops(wanted: Sequence[float], pitches: Sequence[int], lanes: Sequence[float]) -> Iterator[int]:
    """As near the wanted heights as they can be in this order, without covering each other or a lane."""
    offsets = list(accumulate(pitches[:-1], initial=0))
    # Neighbours that would collide are pooled, and centred together. Each pool is a sum and a count.
    pools: list[tuple[float, int]] = []
    for wish, offset in zip(wanted, offsets, strict=True):
        total, count = wish - offset, 1
        while pools and pools[-1][0] / pools[-1][1] >= total / count:
            total, count = total + pools[-1][0], count + pools.pop()[1]
        pools.append((total, count))
    starts = [total / count for total, count in pools for _ in range(count)]
    floor = starts[0]
    for start, offset, pitch in zip(starts, offsets, pitches, strict=True):
        top = max(start + offset, floor)
        while (at := bisect_right(lanes, top - HEADER)) < len(lanes) and lanes[at] < top + pitch - HEADER:
            top = lanes[at] + ROW
        yield on_grid(top)
        floor = on_grid(top) + pitch


def _bands(top: int, height: int) -> range:
    return range((top - _CLEARANCE) // _BAND, -(-(top + height) // _BAND))
