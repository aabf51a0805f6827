"""Gives a place to each node that has none."""

from statistics import fmean

from studio.project.format import Position, Project, Team
from studio.project.plan import placed_edges

COLUMN = 240
ROW = 160


def laid_out(project: Project) -> Project:
    layout = dict(project.layout)
    for name, team in project.teams.items():
        placed = layout.get(name, {})
        if missing := [node for node in team.nodes if node not in placed]:
            positions = _arrange(team)
            lowest = max((y for _, y in placed.values()), default=-ROW)
            shift = lowest + ROW - min(positions[node][1] for node in missing)
            layout[name] = placed | {
                node: (positions[node][0], positions[node][1] + shift) for node in missing
            }
    return project if layout == project.layout else project.model_copy(update={"layout": layout})


def _arrange(team: Team) -> dict[str, Position]:
    """Columns from left to right, with each node near the height of those that feed it."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(team.nodes)
    edges = (team.edges[at] for at in placed_edges(team))
    graph.add_edges_from((edge.source, edge.to) for edge in edges if edge.max_rounds is None)
    order = {node: at for at, node in enumerate(team.nodes)}
    # An unfinished team may still hold cycles without a cap; file order decides which way they run.
    for knot in list(nx.strongly_connected_components(graph)):
        graph.remove_edges_from(
            [(a, b) for a, b in graph.out_edges(knot) if b in knot and order[a] >= order[b]]
        )

    positions: dict[str, Position] = {}
    passing = 0
    for column, nodes in enumerate(nx.topological_generations(graph)):
        passing -= sum(len(graph.pred[node]) for node in nodes)
        pull = {node: fmean([positions[feeder][1] for feeder in graph.pred[node]] or [0]) for node in nodes}
        for row, node in enumerate(sorted(nodes, key=lambda node: (pull[node], order[node]))):
            y = (2 * row - len(nodes) + 1) * ROW // 2
            # Edges that pass over this column get the middle to themselves.
            positions[node] = (column * COLUMN, y + ROW if passing and y >= 0 else y)
        passing += sum(len(graph.succ[node]) for node in nodes)
    return positions
