"""Writes a run's answer for the clipboard, or as a Word or Excel file."""

from collections.abc import Callable, Sequence

from studio.values import Json
from studio.writing.html import as_html
from studio.writing.outline import outline_of
from studio.writing.records import as_markdown, spelt_by


def for_clipboard(answer: Json) -> str:
    """HTML. Mail programs take no style sheet, and would draw a table without lines."""
    html = as_html(as_markdown(answer)).replace(
        "<table>", '<table border="1" cellspacing="0" cellpadding="4">'
    )
    return f'<meta charset="utf-8">{html}'


def as_file(
    answer: Json, suffix: str, sources: Sequence[str], picture: Callable[[str], bytes | None]
) -> tuple[bytes, list[str]]:
    """A .docx or .xlsx file, and what had to be left out of it."""
    is_excel = suffix == ".xlsx"
    if is_excel and isinstance(answer, str):
        answer = spelt_by(answer) or answer
    is_flat = isinstance(answer, dict) and not any(isinstance(one, list | dict) for one in answer.values())
    # In a workbook, one record is a table of one row.
    outline = outline_of(as_markdown([answer] if is_excel and is_flat else answer), picture)
    if sources:
        outline.blocks += outline_of(as_markdown({"sources": list(sources)})).blocks
    if is_excel:
        from studio.writing.excel import as_excel

        return as_excel(outline), outline.flaws
    from studio.writing.word import as_word

    return as_word(outline), outline.flaws
