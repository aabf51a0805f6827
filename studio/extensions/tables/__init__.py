"""Analyse tables: SQL, statistics and charts over CSV and Excel files."""

from collections.abc import Callable, Iterator
from pathlib import PureWindowsPath
from typing import Any

from studio.extensions.desk import Desk
from studio.extensions.kind import ExtensionKind, ExtensionSettings, Tool
from studio.extensions.tables.arrived import TablesHooks
from studio.project.catalogue import setting
from studio.project.wants import Want
from studio.values import Json


class TablesSettings(ExtensionSettings):
    paths: tuple[str, ...] = setting(
        (),
        "Tables",
        "CSV and Excel files, or folders of them. A table that arrives at the step is analysed too.",
        editor="paths",
    )
    timeout: float = setting(20.0, "Seconds a query may take", gt=0, le=3600, advanced=True)

    @property
    def chosen(self) -> list[str]:
        return [path.strip() for path in self.paths if path.strip()]

    def wants(self) -> Iterator[Want]:
        return (Want("read", path) for path in self.chosen)

    def caption(self) -> str:
        return ", ".join(PureWindowsPath(path).name for path in self.chosen)


def _work(name: str) -> Callable[[Desk[Any], Json], Any]:
    """A function of work.py, which is slow to import."""

    def run(desk: Desk[Any], given: Json) -> Any:
        from studio.extensions.tables import work

        return getattr(work, name)(desk, given)

    return run


_TOOLS = [
    Tool(
        name="query_tables",
        description="Runs one SQLite SELECT on the tables. / keeps the fraction. Further functions: "
        "median(x), stddev(x), percentile(x, 0 to 100), year(date), quarter(date), month(date).",
        parameters={"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]},
        run=_work("query"),
        changes_world=False,
    ),
    Tool(
        name="describe_table",
        description="Gives statistics of each column of a table: empty cells, sum, mean, median, range.",
        parameters={
            "type": "object",
            "properties": {"table": {"type": "string", "description": "Leave it out for all tables"}},
        },
        run=_work("describe"),
        changes_world=False,
    ),
    Tool(
        name="draw_chart",
        description="Draws the result of a SELECT, and gives the Markdown that shows the chart in a report.",
        parameters={
            "type": "object",
            "properties": {
                "sql": {
                    "type": "string",
                    "description": "Its first column gives the labels or x values, each further one a series",
                },
                "kind": {"type": "string", "enum": ["bar", "line", "pie", "scatter"]},
                "title": {"type": "string"},
            },
            "required": ["sql"],
        },
        run=_work("draw"),
        changes_world=False,
    ),
]

KIND = ExtensionKind(
    name="tables",
    title="Analyse tables",
    summary="Lets an agent work out figures and draw charts from CSV and Excel files.",
    rank=21,
    settings=TablesSettings,
    tools=lambda settings: _TOOLS,
    actions={"briefing": _work("briefing")},
    hooks=TablesHooks,
)
