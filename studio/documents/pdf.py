"""Reads a PDF's text page by page, with what was filled into its forms."""

import ctypes
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from studio.documents.outline import Outline, some
from studio.documents.pdf_lines import BROKEN_WORD, Line, lines_of, paragraphs_of
from studio.documents.pdf_streams import check_streams
from studio.documents.refusal import Refusal, check_length, damaged, locked, too_large
from studio.documents.scanned import Recognised, Recogniser, Scanned

MAX_PAGES = 10_000

_PDFIUM = threading.Lock()
"""PDFium may not be called from two threads at once, even for different files."""
_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\ufffd\ue000-\uf8ff]")
_RECOGNISE = "Use text recognition (OCR) on it first."


class _Page(NamedTuple):
    lines: list[Line]
    entries: list[str]
    """Filled fields and typed notes."""
    is_scan: bool


def read(data: bytes, recognise: Recogniser | None = None) -> Outline:
    check_streams(data)
    outline = Outline()
    with opened(data) as file:
        pages = _pages(file, outline.warnings)
    sizes = Counter[float]()
    # The small print of a scanner's stamp says nothing about the usual size.
    typed = [page for page in pages if not page.is_scan and page.lines] or pages
    for line in (line for page in typed for line in page.lines):
        sizes[line.size] += len(line.text)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    words = set(
        re.findall(r"\w+(?:-\w+)?", " ".join(line.text for page in pages for line in page.lines).lower())
    )
    garbled = [number for number, page in enumerate(pages, 1) if _is_garbled(page)]
    scans = [number for number, page in enumerate(pages, 1) if page.is_scan]
    pictured = {*scans, *garbled} if recognise else set()
    scanned = Scanned(
        outline, recognise(data, sorted(pictured)) if recognise and pictured else Recognised({})
    )
    for number in garbled:
        pages[number - 1] = _Page([], [], False)
    for number, page in enumerate(pages, 1):
        outline.page, outline.place = number, f"page {number}"
        if number in pictured or (len(pages) > 1 and (page.lines or page.entries)):
            outline.write(f"[Page {number}]")
        for lines in paragraphs_of(page.lines):
            text = _tidied("\n".join(line.text for line in lines), words)
            if lines[0].size > usual * 1.15 and len(lines) <= 3 and len(text) < 200:
                outline.heading(1 if lines[0].size > usual * 1.5 else 2, text)
            else:
                outline.paragraph(text)
        for entry in page.entries:
            outline.paragraph(entry)
        if number in pictured:
            scanned.add(number, [line.text for line in page.lines])
    if recognise:
        scanned.warn(len(pages))
        return outline
    if not outline.blocks and (scans or garbled):
        why = "its fonts do not say which letters they show" if garbled else "it is a scan without text"
        raise Refusal(why, _RECOGNISE, "no_text")
    if scans:
        outline.warnings.append(f"The scan or picture on {some('page', scans)} was not read. {_RECOGNISE}")
    if garbled:
        outline.warnings.append(f"The fonts on {some('page', garbled)} could not be read. {_RECOGNISE}")
    return outline


def _is_garbled(page: _Page) -> bool:
    text = "".join(line.text for line in page.lines)
    return len(_UNREADABLE.findall(text)) > max(10, len(text) // 4)


@contextmanager
def opened(data: bytes) -> Iterator[Any]:
    """Whatever is opened from it must be closed inside, since the garbage collector would lack the lock."""
    with _PDFIUM:
        try:
            file = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            raise (
                locked() if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY) else damaged()
            ) from None
        with closing(file):
            if len(file) > MAX_PAGES:
                raise too_large(f"it has more than {MAX_PAGES:,} pages")
            if file.get_formtype() == raw.FORMTYPE_XFA_FULL:
                raise Refusal("it is a form that only Adobe's programs show", "Print it to a new PDF there.")
            if file.get_formtype() == raw.FORMTYPE_ACRO_FORM:
                file.init_forms()
            yield file


def _pages(file: Any, warnings: list[str]) -> list[_Page]:
    if file.count_attachments():
        warnings.append("The files attached to it were not read. Save them separately.")
    pages, broken, length = [], [], 0
    for at in range(len(file)):
        try:
            with closing(file[at]) as page, closing(page.get_textpage()) as text:
                lines = lines_of(text)
                count = sum(len(line.text) for line in lines)
                pages.append(_Page(lines, list(_entries(file, page)), _is_scan(page, lines)))
            check_length(length := length + count)
        except pypdfium2.PdfiumError:
            pages.append(_Page([], [], False))
            broken.append(at + 1)
    if len(broken) == len(pages):
        raise damaged()
    if broken:
        warnings.append(f"It is damaged on {some('page', broken)}. Get a new copy.")
    return pages


def _is_scan(page: Any, lines: list[Line]) -> bool:
    """A scanner, a fax or a signing service may stamp real text on its picture, mostly along an edge."""
    if not (characters := sum(len(line.text) for line in lines)):
        drawn = raw.FPDFPage_CountObjects(page)
        return bool(drawn > 20 or any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])))
    inner = sum(len(line.text) for line in lines if 0.1 < line.top / page.get_height() < 0.92)
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]) if inner < 80 and characters < 500 else ()
    areas = (
        (right - left) * (top - bottom)
        for left, bottom, right, top in (each.get_bounds() for each in pictures)
    )
    return bool(sum(areas) > (0.7 if inner else 0.4) * page.get_width() * page.get_height())


def _entries(file: Any, page: Any) -> Iterator[str]:
    seen = set()
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, at)
        try:
            kind, entry = raw.FPDFAnnot_GetSubtype(note), ""
            if kind == raw.FPDF_ANNOT_WIDGET and file.formenv:
                entry = _field(file.formenv, note)
            elif kind in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_TEXT):
                entry = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
                entry = f"Comment: {entry}" if entry and kind == raw.FPDF_ANNOT_TEXT else entry
        finally:
            raw.FPDFPage_CloseAnnot(note)
        # Each button of a choice reports the whole choice.
        if entry not in seen:
            seen.add(entry)
            yield entry


def _field(form: Any, widget: Any) -> str:
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    match raw.FPDFAnnot_GetFormFieldType(form, widget):
        case raw.FPDF_FORMFIELD_CHECKBOX:
            value = "ticked" if raw.FPDFAnnot_IsChecked(form, widget) else "not ticked"
        case raw.FPDF_FORMFIELD_RADIOBUTTON if value == "Off":
            value = ""
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    return value and f"{label or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)}: {value}"


def _string(get: Callable[..., int], *of: Any) -> str:
    size = get(*of, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*of, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return "\n".join(buffer.raw[:-2].decode("utf-16-le", "replace").splitlines()).strip()


def _tidied(text: str, words: set[str]) -> str:
    """A word that a line's end broke keeps its hyphen if the document spells it so, or a capital follows."""

    def mended(parts: re.Match[str]) -> str:
        start, end = parts[1], parts[2]
        spelt_so = f"{start}-{end}".lower() in words and f"{start}{end}".lower() not in words
        is_name = not end[:1].islower() and not start.isupper()
        return start + "-" * (spelt_so or is_name or start.isupper() != end.isupper())

    if BROKEN_WORD in text:
        text = re.sub(rf"(?<!\w)(\w*+){BROKEN_WORD}(?=(\w*))", mended, text)
    text = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    # Symbol fonts have their bullets in the range for private use.
    text = re.sub("(?m)^[\uf000-\uf0ff](?= )", "•", text)
    return unicodedata.normalize("NFC", re.sub("\xad\n?|[\x00-\x08\x0e-\x1f]", "", text))
