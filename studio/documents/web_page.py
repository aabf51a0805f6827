"""Reads what a browser would show of an HTML page, without running its scripts."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from lxml import etree

from studio.documents.outline import Outline, in_one_cell, linked
from studio.documents.package import Element
from studio.documents.refusal import MAX_COLUMNS, Refusal, check_elements, check_size

_UNSEEN = re.compile("head|title|script|style|template|svg|canvas|iframe|object|datalist|rt|rp")
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|dd|details|dialog|div|dl|dt|fieldset|figcaption"
    "|figure|footer|form|h[1-6]|header|hr|legend|main|menu|nav|p|section|summary|table|td|th|tr"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_HIDING = re.compile(r"(?i)(?<![-\w])(display\s*:\s*none|visibility\s*:\s*hidden|mso-hide\s*:\s*all)")
_AROUND = (
    ".//nav | .//*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']"
    " | .//footer[not(ancestor::article or ancestor::blockquote or ancestor::main)]"
)
_MAX_DEPTH = 200


def read(text: str, address: str = "") -> Outline:
    """With the address that it came from, only the page's main content is read."""
    check_elements(text.count("<") - text.count("</") + text.count('="'))
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # A browser shows what follows these, but the parser would drop it.
    root = etree.fromstring(
        re.sub(r"(?i)</(body|html)\s*>", "", text).encode(errors="replace") or b" ", parser
    )
    outline = Outline()
    if root is None:
        return outline
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise Refusal("its elements are nested too deeply", "Print it to a PDF from a browser.")
    title, has_scripts = root.findtext(".//head/title", ""), root.find(".//script") is not None
    if address and (base := root.find(".//base[@href]")) is not None:
        address = _absolute(address, base.get("href", ""))
    _empty([each for each in root.iter() if _is_hidden(each)])
    if address:
        root = _main_content(root)
    flow = _Flow(outline, address)
    if root.find(".//h1") is None and _length(root):
        outline.heading(1, title)
    flow.walk(root, 0)
    flow.end_paragraph()
    if not outline.blocks and has_scripts:
        why = "it shows text only once its scripts have run"
        raise Refusal(why, "Open it in a browser and print it to a PDF.", "no_text")
    return outline


def _is_hidden(element: Element) -> bool:
    # Some pages hide their whole body until a script has run.
    if element.tag in ("html", "body"):
        return False
    is_marked = element.get("hidden") not in (None, "until-found") or _HIDING.search(element.get("style", ""))
    return bool(
        is_marked
        or _UNSEEN.fullmatch(str(element.tag))
        or (element.tag == "option" and element.get("selected") is None)
    )


def _empty(elements: list[Element]) -> None:
    for element in elements:
        element.clear(keep_tail=True)


def _length(element: Element) -> int:
    return sum(len(text.strip()) for text in element.itertext())


def _main_content(root: Element) -> Element:
    # On a page that is nothing but a menu, the menu is the content.
    if not root.xpath("(.//text()[normalize-space()][not(ancestor::nav)])[1]"):
        return root
    _empty(root.xpath(_AROUND))
    for path in (".//main | .//*[@role='main']", ".//article[not(ancestor::article)]"):
        found: list[Element] = root.xpath(path)
        if len(found) == 1 and _length(found[0]) * 4 > _length(root):
            return found[0]
    return root


def _absolute(base: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link.strip())
    return ""


class _Flow:
    def __init__(self, outline: Outline, address: str) -> None:
        self._outline, self._address = outline, address
        self._pieces: list[str] = []
        self._label = ""
        self._counts: list[int | None] = []
        """For each open list its next number, or None if it has bullets."""
        self._inline = 0
        """Above 0 inside a heading, a link or a cell, where paragraphs are only lines."""

    def end_paragraph(self) -> None:
        if self._inline:
            self._pieces.append("\n")
        elif text := _tidied(self._pieces):
            self._outline.paragraph(self._label + text)
            self._pieces, self._label = [], ""
        else:
            self._pieces = []

    def walk(self, parent: Element, depth: int) -> None:
        if depth > _MAX_DEPTH:
            # Tags that are never closed nest without end, and Python's stack has one.
            self._add(" ".join(parent.itertext()))
            return
        self._add(parent.text)
        for element in parent:
            self._element(element, depth + 1)
            self._add(element.tail)

    def _add(self, text: str | None) -> None:
        if text:
            self._pieces.append(re.sub(r"\s+", " ", text).replace("\xad", ""))

    def _inside(self, element: Element, depth: int) -> str:
        before, self._pieces = self._pieces, []
        self._inline += 1
        self.walk(element, depth + 2)
        self._inline -= 1
        text, self._pieces = "".join(self._pieces), before
        return text

    def _element(self, element: Element, depth: int) -> None:
        match tag := str(element.tag):
            case "br":
                self._pieces.append("\n")
            case "img":
                self._add(element.get("alt", "").strip() and f" (Picture: {element.get('alt')}) ")
            case "input" if element.get("type", "text") in ("text", "number", "date", "email"):
                self._add(f" {element.get('value', '')} ")
            case "sup" if (element.text or "")[:1].isdigit():
                self._pieces.append(f"^{self._inside(element, depth)}")
            case "del" | "s" | "strike":
                self._pieces.append(f"~~{self._inside(element, depth)}~~")
            case "a" if next(element.iter(*_HEADINGS, "table"), None) is None:
                link = element.get("href", "").strip()
                is_useful = link and not link.lower().startswith(("#", "javascript:", "data:"))
                text = self._inside(element, depth).replace("\n", " ")
                if text.strip() not in ("¶", "#"):
                    self._pieces.append(linked(text, _absolute(self._address, link) if is_useful else ""))
            case "pre" if not self._inline:
                self.end_paragraph()
                for each in element.iter("br"):
                    each.text = "\n"
                if code := "".join(element.itertext()).strip("\n").rstrip():
                    self._outline.paragraph(f"```\n{code}\n```")
            case "table" if not _is_layout(element):
                self._table(element, depth)
            case "ul" | "ol":
                self.end_paragraph()
                self._counts.append(_whole(element.get("start"), 1) if tag == "ol" else None)
                self.walk(element, depth)
                self._counts.pop()
                self.end_paragraph()
            case "li":
                self._item(element, depth)
            case _ if tag in _HEADINGS and not self._inline:
                self.end_paragraph()
                self._outline.heading(_HEADINGS.index(tag) + 1, self._inside(element, depth))
            case _ if _BLOCK.fullmatch(tag):
                self.end_paragraph()
                self.walk(element, depth)
                self.end_paragraph()
            case _:
                self.walk(element, depth)

    def _item(self, item: Element, depth: int) -> None:
        self.end_paragraph()
        label = "- "
        if self._counts and (count := self._counts[-1]) is not None and (len(item) or item.text):
            count = _whole(item.get("value"), count)
            label, self._counts[-1] = f"{count}. ", count + 1
        if not self._inline:
            self._label = "  " * (len(self._counts) - 1) + label
        self.walk(item, depth)
        self.end_paragraph()
        if not self._inline:
            self._label = ""

    def _table(self, table: Element, depth: int) -> None:
        self.end_paragraph()
        # A browser shows the caption, and whatever has strayed between the rows, above the table.
        for stray in table.xpath("*[not(descendant-or-self::tr)]"):
            self._element(stray, depth + 1)
        self.end_paragraph()
        rows: list[list[str]] = []
        spanning: dict[int, tuple[str, int]] = {}
        for at, row in enumerate(_rows(table)):
            cells = {place: text for place, (text, last) in spanning.items() if last >= at}
            place = 0
            for cell in row:
                while place in cells:
                    place += 1
                text = _tidied([self._inside(cell, depth)])
                for extra in range(max(1, min(_whole(cell.get("colspan"), 1), MAX_COLUMNS // 20))):
                    cells[place + extra] = "" if extra else text
                    spanning[place + extra] = cells[place + extra], at + _whole(cell.get("rowspan"), 1) - 1
                check_size(at + 1, len(spanning))
            rows.append([cells.get(place, "") for place in range(max(cells, default=-1) + 1)])
        if self._inline:
            self._pieces.append(f"{in_one_cell(rows)}\n")
        else:
            first = _rows(table)[0]
            self._outline.table(rows, has_header=first.find("td") is None or table.find("thead") is not None)


def _rows(table: Element) -> list[Element]:
    rows: list[Element] = table.xpath("tr | *[not(self::tfoot or self::table)]/tr")
    return rows + table.findall("tfoot/tr")


def _is_layout(table: Element) -> bool:
    rows = _rows(table)
    if table.get("role") == "presentation" or len(rows) < 2:
        return True
    if all(len(row) < 2 for row in rows):
        return rows[0].find("th") is None
    return any(row.find(f"td//{tag}") is not None for row in rows[:5] for tag in _HEADINGS[:3])


def _whole(text: str | None, otherwise: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?\d{1,9}\s*", text) else otherwise


def _tidied(pieces: list[str]) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))
