"""What the tools and the briefing do at the desk."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from studio.extensions.chart_files import keep_chart
from studio.extensions.desk import Desk
from studio.extensions.kind import Answer, Arguments, ToolError
from studio.extensions.tables import chart, describing
from studio.extensions.tables.database import Database, opened
from studio.extensions.tables.query import Found, no_such_table, run_query
from studio.extensions.tables.series import plot_of
from studio.extensions.tables.sources import files_among, source_of
from studio.files import reason
from studio.values import Json

SHOWN_ROWS = 100
"""To a model. A Tool node passes on all that the query gives."""


@contextmanager
def _tables(desk: Desk[Any], arrived: Sequence[Json]) -> Iterator[tuple[Database, list[str]]]:
    """The database, and a sentence for each file that is not in it."""
    problems: list[str] = []
    paths = tuple(map(desk.path, desk.settings.chosen))
    sources = [*files_among(paths, problems), *map(source_of, arrived)]
    with opened(paths, sources, desk.stopped) as database:
        told = [source for source in sources if not (source.is_guess and database.tables)]
        problems += filter(None, (database.loaded[source.version].failure for source in told))
        if paths and not database.tables:
            raise ToolError(" ".join(problems))
        desk.warnings.extend(problems)
        desk.warnings.extend(f"{held.origin}: {one}" for held in database.tables for one in held.warnings)
        yield database, problems


@contextmanager
def _some_tables(desk: Desk[Any], arguments: Arguments) -> Iterator[Database]:
    with _tables(desk, arguments.get("arrived", ())) as (database, problems):
        if not database.tables:
            remedy = f"Attach a CSV or Excel file, or add one in the settings of '{desk.name}'."
            raise ToolError(" ".join(["There is no table.", *(problems or [remedy])]))
        yield database


def briefing(desk: Desk[Any], arrived: Json) -> Json:
    """`loaded` has the places of those among `arrived` that are tables."""
    with _tables(desk, arrived) as (database, problems):
        text = describing.briefing(database) if database.tables else "You have been given no table."
        held = [database.loaded[source_of(one).version].tables for one in arrived]
    missing = [f"Missing from the tables: {' '.join(problems[:10])}"] * bool(problems)
    return {"text": "\n\n".join([text, *missing]), "loaded": [at for at, one in enumerate(held) if one]}


def _found(desk: Desk[Any], arguments: Arguments) -> Found:
    with _some_tables(desk, arguments) as database:
        return run_query(database, arguments["sql"], desk.settings.timeout, desk.stopped)


def _in_words(found: Found, most: int) -> str:
    lines = [describing.as_markdown(found.columns, found.rows[:most])]
    if found.is_cut or len(found.rows) > most:
        count = f"{'more than ' * found.is_cut}{len(found.rows):,}"
        lines.append(
            f"These are only the first {len(found.rows[:most])} of {count} rows. Filter or group them."
        )
    elif not found.rows:
        lines.append("No row matches. Texts must match exactly, capitals included.")
    return "\n\n".join(filter(None, [*lines, found.remark]))


def query(desk: Desk[Any], arguments: Arguments) -> Answer:
    found = _found(desk, arguments)
    if found.is_cut:
        desk.warnings.append(
            f"A query of '{desk.name}' gave too large a result, so only its first {len(found.rows):,} rows "
            "were kept. Filter or group them."
        )
    return Answer(
        _in_words(found, SHOWN_ROWS), [dict(zip(found.columns, row, strict=True)) for row in found.rows]
    )


def describe(desk: Desk[Any], arguments: Arguments) -> Answer:
    wanted = arguments.get("table", "").strip().strip('"')
    with _some_tables(desk, arguments) as database:
        if not (chosen := [held for held in database.tables if wanted.lower() in ("", held.name)]):
            raise ToolError(no_such_table(wanted, database.tables))
        records = [describing.statistics_of(database, held) for held in chosen]
        text = "\n\n".join(map(describing.statistics_in_words, chosen, records))
    return Answer(text, [record for table in records for record in table])


def draw(desk: Desk[Any], arguments: Arguments) -> Answer:
    found = _found(desk, arguments)
    plot = plot_of(found, arguments.get("kind", "bar"))
    usual = f"{plot.measure or ', '.join(plot.series)} by {plot.across}".replace("_", " ").replace('"', "")
    title = arguments.get("title", "").strip() or usual[:1].upper() + usual[1:]
    try:
        png, missing = chart.draw(plot, title, desk.store / "matplotlib")
        path, markdown = keep_chart(desk, png, title)
    except OSError as error:
        raise ToolError(f"The chart could not be saved: {reason(error)}.") from None
    if missing:
        desk.warnings.append(f"{path.name} shows boxes for '{missing[:20]}'. Install a font that has them.")
    # The figures too, since the model does not see the picture.
    figures = f"\n\nIt shows:\n{_in_words(found, SHOWN_ROWS)}" * (len(found.rows) <= 40)
    return Answer(f"To show the chart in a report, write: {markdown}{figures}", markdown, [path])
