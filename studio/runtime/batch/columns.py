"""The columns that a batch adds to its table, and what each row has in them."""

from collections.abc import Sequence

from studio.runtime.batch.ledger import Ledger, Row, State, output_of
from studio.runtime.batch.source import alike
from studio.values import Json, as_text
from studio.writing.records import in_one_piece

Added = str | int | float | bool | None
WORDS: dict[State, str] = {"pending": "not run", "running": "interrupted"}
"""Where the export's word is not the state's own name."""
LONGEST_CELL = 32_767
"""Excel's, in UTF-16 units."""
MOST_FIELDS = 200
_OWN = ("output", "status")
_NOTES = ("error", "warning")
_LARGEST_EXACT = 10**15


class Columns:
    """`output` and `status`, the answers' fields, and `error` and `warning` if any row has one."""

    def __init__(self, ledger: Ledger, taken: Sequence[str], *, for_excel: bool) -> None:
        parts = {("own", name): 1 for name in _OWN}
        self._widths: dict[tuple[str, str], int] = {}
        self.long_cells = 0
        self.has_more_fields = False
        fields = 0
        for row in ledger.rows():
            for key, value in _cells(row).items():
                if key[0] == "field" and key not in parts and (fields := fields + 1) > MOST_FIELDS:
                    self.has_more_fields = True
                    continue
                count = len(pieces(value)) if isinstance(value, str) else 1
                self.long_cells += count > 1
                parts[key] = max(parts.get(key, 1), count if for_excel else 1)
                self._widths[key] = max(self._widths.get(key, 0), len(str(value)))
        order = ("own", "field", "note")
        self._parts = dict(sorted(parts.items(), key=lambda pair: order.index(pair[0][0])))
        self.renamed: dict[str, str] = {}
        self.names = self._named(taken)

    def _named(self, taken: Sequence[str]) -> list[str]:
        """The table's own columns keep their names. Then ours have the first choice, before any field."""
        used, given = set(map(alike, taken)), dict[tuple[str, str], str]()
        for key in sorted(self._parts, key=lambda key: key[0] == "field"):
            name, number = (stem := key[1][:200] or "field"), 1
            while alike(name) in used:
                name = f"{stem}_{(number := number + 1)}"
            used.add(alike(name))
            given[key] = name
            if number > 1 and key[0] == "own":
                self.renamed[stem] = name
        return [
            given[key] + f" (part {part + 1})" * bool(part)
            for key, count in self._parts.items()
            for part in range(count)
        ]

    @property
    def widths(self) -> list[int]:
        longest = [self._widths.get(key, 0) for key, count in self._parts.items() for _ in range(count)]
        return [min(60, max(len(name), width) + 2) for name, width in zip(self.names, longest, strict=True)]

    def of(self, row: Row) -> list[Added]:
        cells, added = _cells(row), list[Added]()
        for key, count in self._parts.items():
            value = cells.get(key)
            split: Sequence[Added] = pieces(value) if count > 1 and isinstance(value, str) else [value]
            added += [*split, *[None] * (count - len(split))]
        return added


def _cells(row: Row) -> dict[tuple[str, str], Added]:
    output = output_of(row) if row.state == "completed" else None
    whole = as_text(output) if isinstance(output, dict | list) else _cell(output)
    cells = {("own", "output"): whole, ("own", "status"): WORDS.get(row.state, row.state)}
    if isinstance(output, dict):
        cells |= {("field", name): _cell(value) for name, value in output.items()}
    is_error = row.state in ("failed", "cancelled")
    notes = (row.error * is_error, f"{row.error * (row.state == 'completed')} {row.warning}".strip())
    return cells | {("note", name): text for name, text in zip(_NOTES, notes, strict=True) if text}


def _cell(value: Json) -> Added:
    if isinstance(value, dict | list) or (type(value) is int and abs(value) >= _LARGEST_EXACT):
        return in_one_piece(value)
    plain: Added = value
    return plain


def pieces(text: str) -> list[str]:
    """Each fits a cell, and no letter is cut in two."""
    found = []
    while len(text) * 2 > LONGEST_CELL and len(units := text.encode("utf-16-le")) > 2 * LONGEST_CELL:
        found.append(units[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore"))
        text = text[len(found[-1]) :]
    return [*found, text]
