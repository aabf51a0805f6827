"""Finds the tables in what arrives at a step, and hands them to the tools.

Only text is taken. A path in a value may have been written by anybody, so it is never followed.
"""

import itertools
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from studio.extensions.hooks import Briefing, Hooks
from studio.extensions.kind import Arguments
from studio.nodes.headings import ATTACHED_FILE
from studio.values import Json, as_text

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LONGEST_SHOWN = 4000
"""In characters. Of a longer table, the model reads only a few rows."""
MARKDOWN_RULE = re.compile(r"(?m)^[ |:]*+-[-:]*+ *+\|[-| :]*+$")
_ROWS_SHOWN = 6
_SEPARATORS = ",;\t|"
_ATTACHED = re.compile(rf"(?:\A|\n\n){re.escape(ATTACHED_FILE)}(.+)\n\n")
_QUOTED = re.compile(r'"[^"]*"')


class TablesHooks(Hooks[Any]):
    _loaded: tuple[int, ...] = ()

    @cached_property
    def _arrived(self) -> list[Json]:
        """Each has its `text`, and its file's `name` unless it is only a guess that it is a table."""
        several = len(self.step.sources) > 1
        return [
            found for value in (self.step.input if several else [self.step.input]) for found in _in(value)
        ]

    async def start(self) -> Briefing:
        got = await self.act("briefing", self._arrived, label=f"looks at the tables of '{self.name}'")
        self._loaded = tuple(got["loaded"])
        return Briefing(got["text"])

    async def before_message(self, text: str) -> str:
        for whole in (self._arrived[at]["text"] for at in self._loaded):
            if len(whole) > LONGEST_SHOWN:
                short = _shortened(whole)
                # In a file's record, the text is JSON.
                text = text.replace(whole, short).replace(as_text([whole])[1:-1], as_text([short])[1:-1])
        return text

    def further_arguments(self) -> Arguments:
        """The tables are part of the request, so that a fork with other rows reuses no result."""
        return {"arrived": self._arrived} if self._arrived else {}


def _in(value: Json) -> Iterator[Json]:
    match value:
        case {"name": str(name), "path": str(), "text": str(text)}:
            if name.lower().endswith(SUFFIXES):
                yield {"name": name, "text": text}
        case str():
            first, *attached = _ATTACHED.split(value)
            if _looks_like_a_table(first):
                yield {"text": first}
            for name, text in zip(attached[::2], attached[1::2], strict=True):
                yield from _in({"name": name, "path": "", "text": text})
        case [{"name": str(), "path": str(), "text": str()}, *_]:
            for file in value:
                yield from _in(file)
        case [dict(), *_]:
            yield {"name": "input.json", "text": as_text(value)}
        case dict():
            for field in value.values():
                yield from _in(field)


def _looks_like_a_table(text: str) -> bool:
    """It has a Markdown table, or three lines in a row have the same number of some separator."""
    lines = [line for line in _QUOTED.sub("", text[:50_000]).split("\n")[:50] if line.strip()]
    return bool(MARKDOWN_RULE.search(text)) or any(
        count and len(list(run)) >= 3
        for separator in _SEPARATORS
        for count, run in itertools.groupby(line.count(separator) for line in lines)
    )


def _shortened(text: str) -> str:
    """Only long runs of lines that are divided alike go, so that a question or a remark stays."""
    separator = "|" if MARKDOWN_RULE.search(text) else max(_SEPARATORS, key=text.count)
    kept = []
    for count, run in itertools.groupby(
        text.split("\n"), lambda line: _QUOTED.sub("", line).count(separator)
    ):
        lines = list(run)
        if count and len(lines) > 3 * _ROWS_SHOWN:
            more = f"[{len(lines) - _ROWS_SHOWN - 1:,} more rows. query_tables has them all.]"
            lines[_ROWS_SHOWN:-1] = [more]
        kept += lines
    return "\n".join(kept)
