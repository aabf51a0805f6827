"""How large a project may be. What is cheap to count is judged before anything is built from it."""

import re

from studio.values import Json

MAX_NODES = 15_000
MAX_EDGES = 50_000
"""Both of one team. A larger one opens, so that it can be split."""
MAX_NODES_IN_ALL = 30_000
MAX_EDGES_IN_ALL = 100_000
MAX_VALUES = 1_000_000

_TEXT = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')


def too_many_values(text: str) -> str:
    """The end of a sentence about a project's JSON. Empty if it is within the limit."""

    def is_past(text: str) -> bool:
        # One of these stands before each value but the outermost.
        return sum(map(text.count, ",[{")) > MAX_VALUES

    if not is_past(text):
        return ""
    # Those within texts do not count. So many texts are too many values whatever stands between them.
    bare, texts = _TEXT.subn("", text, 2 * MAX_VALUES + 1)
    if texts > 2 * MAX_VALUES or is_past(bare):
        return f"holds more than {MAX_VALUES:,} values. Keep long lists in files of their own."
    return ""


def too_many_parts(data: Json) -> str:
    """The same about its nodes and edges, in JSON of any shape."""
    teams = data.get("teams") if isinstance(data, dict) else None
    teams = [team for team in teams.values() if isinstance(team, dict)] if isinstance(teams, dict) else []
    nodes, edges = (
        sum(len(team[key]) for team in teams if isinstance(team.get(key), dict | list | tuple))
        for key in ("nodes", "edges")
    )
    if nodes > MAX_NODES_IN_ALL or edges > MAX_EDGES_IN_ALL:
        return (
            f"has more than {MAX_NODES_IN_ALL:,} nodes or {MAX_EDGES_IN_ALL:,} edges. Split it into projects."
        )
    return ""
