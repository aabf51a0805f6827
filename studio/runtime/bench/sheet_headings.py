"""What the heading of a column in a table of test cases means."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.project.cases import Place, name_of, place_of, title_at
from studio.project.catalogue import Known
from studio.project.format import Project
from studio.project.plan import settings_of, teams_used
from studio.runtime.kinds import CATALOGUE

INPUTS = ("input", "question", "prompt", "request", "message", "text", "query", "user input", "user message")
NAMES = ("name", "case name", "test name", "case", "test case", "test", "scenario", "title", "id")
"""The earlier, the better."""
_ANSWER = ("answer", "output", "result", "response", "reply", "value", "final answer")
_PHRASES = {
    "expected": "expected|expect|expectation|correct|target|label|ground truth|truth|gold",
    "equals": "equals|equal|equal to|is|be|exact|exactly|exact match|is exactly",
    "contains": "contains|contain|includes|include|mentions|mention|says|say|keyword|keywords",
    "lacks": "lacks|not contain|not contains|not include|not mention|not say|excludes|exclude|forbidden",
    "pattern": "pattern|regex|regexp|regular expression|matches|match|fits pattern|matches pattern",
    "number": "number|is number|numeric",
    "tolerance": "tolerance|plus minus|plus or minus|margin|within",
    "through": "through|goes through|go through|went through|via|route|path|node|nodes|visits|goes to",
    "not_through": "not through|not go through|not via|avoids|avoid|skips|skip|not go to",
    "tool": "tool|tools|uses|use|uses tool|use tool|used tool|tool used|tools used|calls|call",
    "no_tool": "no tool|not tool|not use|not use tool|not call|forbidden tool|forbidden tools",
    "cost": "cost|max cost|cost limit|cost at most|costs at most|cost under|under cost|budget",
    "time": "time|max time|time limit|takes at most|seconds|max seconds|max duration|max latency",
    "judged": "rubric|judged|judge|judged by model|model judged|criteria|criterion",
    "like": "good|like|reference|ideal|model answer|sample answer|example answer",
    "fails": "fails|fail|run fails|error|error contains",
    "approve": "approve|approves|approved|approval",
}
_KINDS = {phrase: kind for kind, phrases in _PHRASES.items() for phrase in phrases.split("|")}
_OF_A_VALUE = ("expected", "equals", "contains", "lacks", "pattern", "number", "tolerance", "judged", "like")
_FILLERS = {"should", "must", "does", "did", "do", "a", "an", "the", "it", "check", "assert"}
_UNIT = re.compile(r"(?i)[\s_]*(?:[(\[]|\bin |(?<=[ _]))(usd|\$|dollars|s|sec|seconds|ms|min|minutes)[)\]]?$")


class Heading(NamedTuple):
    kind: str
    """A kind of check, a key of `_PHRASES`, `name`, `input`, `reply`, `result` (a node alone), or empty."""
    node: str = ""
    field: str = ""
    type: str = ""
    """Of the field, if it is known."""
    about: str = ""
    """The tool, if the heading names one and the cells say yes or no."""
    unit: str = ""
    choices: tuple[str, ...] = ()


def plain(text: str) -> str:
    """The words alone, so that Max. Cost, max_cost and maxCost are one."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", text[:300])).casefold()
    text = re.sub(r"±|\+ ?/? ?-", " plus minus ", re.sub(r"n['’]t\b", " not", text))
    return " ".join(re.findall(r"[^\W_]+", text))


def _same(one: str, other: str) -> bool:
    return plain(one).replace(" ", "") == plain(other).replace(" ", "") != ""


def listed(names: Iterable[str]) -> str:
    *first, last = (f"'{name[:40]}'" for name in names)
    return f"{', '.join(first)} and {last}" if first else last


class Headings:
    """Knows the names that a team gives its inputs, nodes and results."""

    def __init__(self, project: Project, team: str) -> None:
        self.project, self.team = project, team
        self.fields = input_fields(project.teams[team])
        self.places = [
            (name, node)
            for name in teams_used(project, CATALOGUE, team)
            if name in project.teams
            for node in project.teams[name].nodes
        ]
        self._results: dict[Place, list[Known]] = {
            place: list(settings_of(project.teams[place[0]].nodes[place[1]], CATALOGUE).field_types())
            for place in self.places
            if self.kind_at(place) not in ("input", "output")
        }

    def kind_at(self, place: Place) -> str:
        return self.project.teams[place[0]].nodes[place[1]].kind

    def node(self, words: str) -> str:
        """By its id or title. Empty if there is none, and a `StudioError` if there are several."""
        titles = {place: title_at(self.project, place) for place in self.places}
        ways = (
            [place for place in self.places if place == place_of(words) and place[0] == self.team],
            [place for place in self.places if _same(titles[place], words) and place[0] == self.team],
            [place for place in self.places if _same("/".join(place), words)],
            [place for place in self.places if _same(place[1], words) and place[0] == self.team],
            [place for place in self.places if _same(titles[place], words) or _same(place[1], words)],
        )
        found = [name_of(place) for place in next(filter(None, ways), [])]
        if len(found) > 1:
            raise StudioError(
                "bad_sheet", f"'{words}' could be the nodes {listed(found)}. Write one of these."
            )
        return found[0] if found else ""

    def of(self, heading: str) -> Heading:
        """A heading may be numbered, as a repeated one is by the reader."""
        forms = dict.fromkeys((heading, re.sub(r"[\s_#(.]*\d+\)?$", "", heading)))
        for form in forms:
            if found := self.as_input(form) or self._check(form):
                return found
        # Only now, so that "expected answer 2" is not taken for a field.
        named = re.fullmatch(r"(?i)(?:expected|field|answer|output|result)[\s_:.]+(\w.*)", heading)
        return Heading("expected", field=named[1]) if named else Heading("")

    def as_input(self, heading: str) -> Heading | None:
        for words in (heading, plain(heading).removeprefix("input ")):
            exact = [one for one in self.fields if one.name == words]
            if field := next(iter(exact or (one for one in self.fields if _same(one.name, words))), None):
                return Heading("input", field=field.name, type=field.type)
        if len(self.fields) < 2 and plain(heading) in INPUTS[: 1 if self._owners(heading) else None]:
            only = (Heading("input", field=one.name, type=one.type) for one in self.fields)
            return next(only, Heading("input"))
        return None

    def _check(self, heading: str) -> Heading | None:
        if self._owners(heading):
            return self._of_a_value("expected", plain(heading))
        if plain(heading) in NAMES:
            return Heading("name", about=plain(heading))
        unit = _UNIT.search(heading)
        for text in (heading, *([heading[: unit.start()]] if unit else ())):
            for kind, subject, rest in _readings(plain(text)):
                if found := self._read(kind, subject, rest):
                    return found._replace(unit=unit[1].lower() if unit else "")
        subject = re.sub(r"^(expected|field) | expected$", "", plain(heading))
        found = self._of_a_value("expected", subject) if subject else None
        is_a_node = found and found.node and not found.field and subject == plain(heading)
        return found._replace(kind="result") if found and is_a_node else found

    def _read(self, kind: str, subject: str, rest: str) -> Heading | None:
        """`subject` stands before the phrase, and `rest` after it."""
        if kind in _OF_A_VALUE:
            is_free = not rest or (not subject and kind in ("expected", "like", "equals", "tolerance"))
            return self._of_a_value(kind, subject or rest) if is_free else None
        if kind in ("through", "not_through") and not subject:
            return Heading(kind, node) if (node := rest and self.node(rest)) or not rest else None
        node = subject and self.node(subject)
        if kind in ("tool", "no_tool") and (node or not subject):
            tool = next((name for name in self.project.extensions if _same(name, rest)), "")
            return Heading(kind, node, about=tool) if tool or not rest else None
        return Heading(kind, node) if not rest and (not subject or (node and kind == "approve")) else None

    def _of_a_value(self, kind: str, subject: str) -> Heading | None:
        """The subject is the answer, a field, a node, or a node and one of its fields."""
        if owners := self._owners(subject):
            return self._field(kind, subject, owners)
        if subject in ("", *_ANSWER):
            return Heading(kind)
        words = subject.split()
        for at in range(len(words), 0, -1):
            first, rest = " ".join(words[:at]), " ".join(words[at:])
            if first in _ANSWER and (owners := self._owners(rest)):
                return self._field(kind, rest, owners)
            if not (node := self.node(first)) or place_of(node) not in self._results:
                continue
            if known := self._owners(rest).get(place_of(node)):
                return Heading(kind, node, known.name, known.type, choices=known.choices)
            if rest in ("", *_ANSWER):
                return Heading(kind, node)
        return None

    def _owners(self, field: str) -> dict[Place, Known]:
        return {at: one for at, known in self._results.items() for one in known if _same(one.name, field)}

    def _field(self, kind: str, words: str, owners: dict[Place, Known]) -> Heading:
        team = self.project.teams[self.team]
        exits = [name for name, node in team.nodes.items() if node.kind == "output"]
        last = {(self.team, edge.source) for edge in team.edges if edge.to in exits}
        if last and last <= owners.keys():
            known = owners[min(last)]
            return Heading(kind, "", known.name, known.type, choices=known.choices)
        (place, known), *others = owners.items()
        if others:
            titles = [title_at(self.project, one) for one in owners]
            message = f"{listed(titles)} each give a field '{known.name}'."
            raise StudioError("bad_sheet", f"{message} Say whose is meant, as in '{titles[0]} {words}'.")
        return Heading(kind, name_of(place), known.name, known.type, choices=known.choices)


def _readings(heading: str) -> Iterator[tuple[str, str, str]]:
    """Each way to find a phrase among the words, the longest first, with what is before and after it."""
    words = [{"never": "not", "maximum": "max"}.get(word, word) for word in heading.split()][:12]
    spans = ((start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1))
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        if kind := _KINDS.get(" ".join(word for word in words[start:end] if word not in _FILLERS)):
            before = words[:start][words[0] == "expected" :]
            yield kind, " ".join(before), " ".join(words[end:])
