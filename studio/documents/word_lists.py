"""Works out which paragraphs of a Word file are headings, and the numbers that Word shows before them."""

import re
from collections.abc import Iterator

from studio.documents.package import Element, attribute

_ROMAN = ("", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac")
"""Each digit, where a is one, b five and c ten."""
_LEVELS = 9


def setting(element: Element | None, path: str) -> str:
    """The value of the element at a path such as "numPr/ilvl". Empty if there is none."""
    return "" if element is None else attribute(element.find("{*}" + path.replace("/", "/{*}")), "val")


class Styles:
    def __init__(self, styles: list[Element], numberings: list[Element]) -> None:
        self._styles = {
            attribute(each, "styleId"): each for root in styles for each in root.iterfind("{*}style")
        }
        self._schemes = {
            attribute(each, "abstractNumId"): each
            for root in numberings
            for each in root.iterfind("{*}abstractNum")
        }
        self._lists = {
            attribute(each, "numId"): each for root in numberings for each in root.iterfind("{*}num")
        }
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()
        self._known_levels: dict[str, dict[int, Element]] = {}
        self._inherited: dict[tuple[str, str], str] = {}

    def heading_level(self, properties: Element | None) -> int:
        """0 for other paragraphs. A built-in style has its English name in the file, whatever Word shows."""
        if (level := self._setting(properties, "outlineLvl")).isdecimal():
            return int(level) + 1 if int(level) < _LEVELS else 0
        style = setting(properties, "pStyle")
        name = setting(self._styles.get(style), "name") or style
        named = re.fullmatch(r"(?i)title|heading ?([1-9])", name)
        return int(named[1] or 1) if named else 0

    def label(self, properties: Element | None) -> str:
        """What stands before the paragraph, with its indent. Each call counts one paragraph."""
        name = self._setting(properties, "numPr/numId")
        if name not in self._lists:
            return ""
        depth = min(int(self._setting(properties, "numPr/ilvl") or 0), _LEVELS - 1)
        levels = self._levels(name)
        if depth not in levels:
            return ""
        # Lists of one scheme go on counting, unless they say where to start.
        counts = self._counts.setdefault(setting(self._lists[name], "abstractNumId"), {})
        counts[depth] = counts[depth] + 1 if depth in counts else int(setting(levels[depth], "start") or 0)
        if (name, depth) not in self._begun:
            self._begun.add((name, depth))
            for change in self._lists[name].iterfind("{*}lvlOverride"):
                if attribute(change, "ilvl") == str(depth) and (start := setting(change, "startOverride")):
                    counts[depth] = int(start)
        for deeper in range(depth + 1, _LEVELS):
            counts.pop(deeper, None)
        if setting(levels[depth], "numFmt") == "bullet":
            return "  " * depth + "- "
        is_legal = levels[depth].find("{*}isLgl") is not None

        def number(place: re.Match[str]) -> str:
            level = levels.get(at := int(place[1]) - 1)
            count = counts.get(at, int(setting(level, "start") or 1))
            return _spelt(count, "decimal" if is_legal else setting(level, "numFmt"))

        label = re.sub(r"%([1-9])", number, setting(levels[depth], "lvlText")[:100]).strip()
        return label and f"{'  ' * depth}{label} "

    def _levels(self, name: str) -> dict[int, Element]:
        if name not in self._known_levels:
            scheme = self._schemes.get(setting(self._lists[name], "abstractNumId"))
            if style := setting(scheme, "numStyleLink"):
                shared = self._lists.get(setting(self._styles.get(style), "pPr/numPr/numId"))
                scheme = self._schemes.get(setting(shared, "abstractNumId"))
            found = (
                level
                for each in (scheme, self._lists[name])
                if each is not None
                for level in each.iter("{*}lvl")
            )
            self._known_levels[name] = {int(attribute(level, "ilvl") or 0): level for level in found}
        return self._known_levels[name]

    def _setting(self, properties: Element | None, path: str) -> str:
        if properties is None:
            return ""
        key = setting(properties, "pStyle"), path
        if key not in self._inherited:
            found = (setting(style, f"pPr/{path}") for style in self._ancestry(key[0]))
            self._inherited[key] = next(filter(None, found), "")
        return setting(properties, path) or self._inherited[key]

    def _ancestry(self, name: str) -> Iterator[Element]:
        # The bound ends a circle of styles.
        for _ in range(20):
            if name in self._styles:
                yield self._styles[name]
                name = setting(self._styles[name], "basedOn")


def _spelt(count: int, form: str) -> str:
    if form.endswith("Letter") and 0 < count < 800:
        text = chr(97 + (count - 1) % 26) * ((count + 25) // 26)
    elif form.endswith("Roman") and 0 < count < 4000:
        places = zip(f"{count:04}", ("m??", "cdm", "xlc", "ivx"), strict=True)
        text = "".join(_ROMAN[int(digit)].translate(str.maketrans("abc", signs)) for digit, signs in places)
    else:
        text = "" if form == "none" else str(count).zfill(2 if form == "decimalZero" else 1)
    return text.upper() if form.startswith("upper") else text
