"""Reads the cells of .xls, .xlsb and .ods workbooks through calamine."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from studio.documents.package import Package, attribute, tag_of
from studio.documents.refusal import MAX_CELLS, Refusal, check_size, damaged, locked
from studio.documents.sheet import Sheet, content_of
from studio.files import reason


def packed_sheets_in(package: Package, data: bytes, kind: str) -> list[Sheet]:
    """Of an .xlsb or .ods file."""
    package.check_all()
    if kind == "ods":
        _check_repeats(Package(data))
    return sheets_in(data, f".{kind}")


def _check_repeats(package: Package) -> None:
    """A row or a cell says how often it stands, and calamine makes all of them before it tells the size."""
    line = first = width = cells = 0
    for element in package.each("content.xml", "table", "table-row"):
        if tag_of(element) == "table":
            line = first = width = cells = 0
            continue
        column = filled = 0
        for cell in element:
            column += (across := int(attribute(cell, "number-columns-repeated") or 1))
            if attribute(cell, "value-type"):
                filled, width = filled + across, max(width, column)
        down = int(attribute(element, "number-rows-repeated") or 1)
        line += down
        if not (cells := cells + filled * down):
            first = line
        elif filled and (line - first) * width > 2 * MAX_CELLS:
            raise _too_wide()
        check_size(cells, 1)


def sheets_in(data: bytes, suffix: str) -> list[Sheet]:
    """`suffix` is the format's true one. calamine says why it fails only if a file's name tells it that."""
    try:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            (copy := Path(folder, f"workbook{suffix}")).write_bytes(data)
            with CalamineWorkbook.from_path(copy) as book:
                return list(_sheets(book))
    except OSError as error:
        why = f"no temporary copy could be made or read ({reason(error)})"
        raise (Refusal(why, "Free some disk space.") if error.errno else damaged()) from None
    except PasswordError:
        raise locked() from None
    except CalamineError as error:
        raise (_too_wide() if "limit" in str(error) else damaged()) from None
    except BaseException as error:
        # A panic in Rust is no Exception, and its class cannot be imported.
        if type(error).__name__ == "PanicException":
            raise damaged() from None
        raise


def _sheets(book: CalamineWorkbook) -> Iterator[Sheet]:
    for at, about in enumerate(book.sheets_metadata):
        if about.typ != SheetTypeEnum.WorkSheet or not (cells := book.get_sheet_by_index(at)).start:
            continue
        if cells.height * cells.width > 2 * MAX_CELLS:
            raise _too_wide()
        sheet = Sheet(about.name, hidden=about.visible != SheetVisibleEnum.Visible, has_formats=False)
        top, left = cells.start
        for line, values in enumerate(cells.to_python(), top + 1):
            contents = ((at, content_of(value)) for at, value in enumerate(values, left) if value != "")
            if row := {at: content for at, content in contents if content[0]}:
                sheet.rows[line] = row
        sheet.merged = [(y + 1, x, last + 1) for (y, x), (last, _) in cells.merged_cell_ranges or ()]
        yield sheet


def _too_wide() -> Refusal:
    remedy = "Delete stray cells far from the table, or save it as .xlsx."
    return Refusal(f"a sheet spans more than {2 * MAX_CELLS:,} cells", remedy, "file_too_large")
