"""Says in plain words how two states of a project differ, and lays one over the other for the canvas."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from studio.project import edits
from studio.project.catalogue import Catalogue, Declaration, hints_of
from studio.project.edits import Attachment
from studio.project.format import Case, Edge, Extension, Node, Position, Project, Team
from studio.project.layout import ROW, WIDTH, laid_out
from studio.project.plan import placed_edges, port_of
from studio.values import Json, as_text

Mark = Literal["added", "removed", "changed"]
Subject = str | int | Attachment
"""In a team of the overlay: a node's id, an edge's place, or an attachment."""

_MOST_RENAMED = 50
"""Each costs a pass over its team. Beyond this, a renamed node counts as one removed and one added."""
_TITLES = {"title": "Name", "base_url": "Address", "key_env": "Environment variable", "undo": "Undo step"}


@dataclass(frozen=True)
class Change:
    mark: Mark
    text: str
    team: str | None = None
    subjects: tuple[Subject, ...] = ()
    before: str = ""
    after: str = ""


@dataclass
class Comparison:
    overlay: Project
    """The later state, and whatever only the earlier one has."""
    changes: list[Change] = field(default_factory=list)
    marks: dict[str, dict[Subject, Mark]] = field(default_factory=lambda: defaultdict(dict))
    """For each team."""

    def note(self, change: Change) -> None:
        self.changes.append(change)
        for subject in change.subjects:
            self.marks[change.team or ""].setdefault(subject, change.mark)


def compare(before: Project, after: Project, catalogue: Catalogue) -> Comparison:
    differs = before != after
    before, after = laid_out(before, catalogue), laid_out(after, catalogue)
    models, extensions = before.models | after.models, before.extensions | after.extensions
    found = Comparison(edits.changed(after, models=models, extensions=extensions))
    for name in after.teams | before.teams:
        _Teams(found, before, after, name, catalogue).compare()
    for name in extensions:
        _compare_extension(found, before, after, name, catalogue)
    for name in models:
        for change in _part(f"Model “{name}”", before.models.get(name), after.models.get(name)):
            found.note(change)
    for name in before.tests | after.tests:
        found.changes += _case_changes(name, before.tests.get(name), after.tests.get(name))
    tables = ("models", "extensions", "teams", "layout", "sticky_notes", "tests")
    found.changes += _part("Project", before, after, but=tables)
    if differs and not found.changes:
        found.note(Change("changed", "Only the way in which the file is written"))
    return found


def _in_words(value: Json, info: FieldInfo | None = None) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, list | tuple):
        return "\n".join(map(_in_words, value))
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_in_words(item)}" for name, item in value.items())
    text = "" if value is None else f"{value:g}" if isinstance(value, float) else as_text(value)
    return str(hints_of(info).get("labels", {}).get(text, text)) if info else text


def _values(part: BaseModel, kind: Declaration | None, but: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """The title and the words of everything in a part, those of its policy and settings among them."""
    found: dict[str, tuple[str, str]] = {}
    for name, value in (vars(part) | (part.model_extra or {})).items():
        info = type(part).model_fields.get(name)
        if name in but:
            continue
        if isinstance(value, BaseModel):
            found |= {f"{name}.{inner}": one for inner, one in _values(value, None, but).items()}
        elif name == "settings" and info:
            declared = kind.settings.model_fields if kind else {}
            defaults = {key: one.default for key, one in declared.items() if not one.is_required()}
            for key, item in (defaults | value).items():
                title = declared[key].title if key in declared else None
                found[f"settings.{key}"] = (title or key, _in_words(item, declared.get(key)))
        else:
            title = _TITLES.get(name) or (info and info.title) or name.replace("_", " ").capitalize()
            found[name] = (title, _in_words(value, info))
    return found


def _part(
    called: str,
    old: BaseModel | None,
    new: BaseModel | None,
    kind: Declaration | None = None,
    but: tuple[str, ...] = (),
) -> Iterator[Change]:
    if old is None or new is None:
        part = old or new
        assert part is not None
        given = {*part.model_fields_set, *(f"settings.{key}" for key in getattr(part, "settings", ()))}
        values = _values(part, kind, (*but, "kind", "title", "origin", "to"))
        text = "\n".join(f"{title}: {text}" for key, (title, text) in values.items() if key in given and text)
        yield Change("removed", called, before=text) if old else Change("added", called, after=text)
    elif old != new:
        earlier, later = _values(old, kind, but), _values(new, kind, but)
        for key, (title, _) in (earlier | later).items():
            was, now = (side.get(key, ("", ""))[1] for side in (earlier, later))
            if was != now:
                yield Change("changed", f"{called}: {title}", before=was, after=now)


def _case_changes(name: str, old: Case | None, new: Case | None) -> Iterator[Change]:
    yield from _part(called := f"Test case “{name}”", old, new, but=("recording",))
    if old and new and old.recording != new.recording:
        yield Change("changed", f"{called}: Recording")


def _extension_title(name: str, extension: Extension | None, catalogue: Catalogue) -> str:
    kind = catalogue.extensions.get(extension.kind) if extension else None
    return kind.title if kind and name == kind.name else f"{kind.title if kind else 'Extension'} “{name}”"


def _compare_extension(
    found: Comparison, before: Project, after: Project, name: str, catalogue: Catalogue
) -> None:
    old, new = before.extensions.get(name), after.extensions.get(name)
    if old == new:
        return
    either = found.overlay.extensions[name]
    users = [
        (team, node_id)
        for team, held in (after if new else before).teams.items()
        for node_id, node in held.nodes.items()
        if name in node.extensions and node_id in found.overlay.teams[team].nodes
    ]
    called, kind = _extension_title(name, either, catalogue), catalogue.extensions.get(either.kind)
    for change in _part(called, old, new, kind):
        found.changes.append(replace(change, team=users[0][0], subjects=(users[0][1],)) if users else change)
        for team, node_id in users:
            found.marks[team].setdefault(node_id, "changed")


class _Teams:
    """Compares one team, and puts both its states into the overlay."""

    def __init__(
        self, found: Comparison, before: Project, after: Project, name: str, catalogue: Catalogue
    ) -> None:
        self._found, self._name, self._catalogue = found, name, catalogue
        self._after, self._new = after, after.teams.get(name, Team())
        self._before = self._with_new_ids(before) if name in before.teams else before
        self._old = self._before.teams.get(name, Team())
        self._both = Team(nodes=self._old.nodes | self._new.nodes)

    def _with_new_ids(self, before: Project) -> Project:
        """Renaming a node changes its id. It is known again by its place, or else by its settings."""
        old, new = before.teams[self._name].nodes, self._new.nodes
        was, now = (project.layout.get(self._name, {}) for project in (before, self._after))
        come = [node_id for node_id in new if node_id not in old]
        for gone in [node_id for node_id in old if node_id not in new][:_MOST_RENAMED]:
            alike = [one for one in come if new[one].kind == old[gone].kind]
            same = [one for one in alike if new[one].settings == old[gone].settings]
            placed = [one for one in alike if now[one] == was[gone]]
            if twins := [one for one in placed if one in same] or (same if old[gone].settings else []):
                come.remove(twins[0])
                titled = edits.change_node(before, self._name, gone, title=old[gone].title or gone)
                before = edits.rename_node(titled, self._name, gone, twins[0], self._catalogue)
        return before

    def _note(self, changes: Iterator[Change] | list[Change], *subjects: Subject) -> None:
        for change in changes:
            self._found.note(replace(change, team=self._name, subjects=subjects))

    def compare(self) -> None:
        name, found = self._name, self._found
        sides = (self._before.teams.get(name), self._after.teams.get(name))
        self._note(_part(f"Team “{name}”", *sides, but=("nodes", "edges")))
        nodes = {node_id: self._node(node_id) for node_id in self._new.nodes | self._old.nodes}
        edges = self._edges()
        self._attachments()
        self._sticky_notes()
        was, now = (project.layout.get(name, {}) for project in (self._before, self._after))
        kept = [one for one in self._new.nodes if one in self._old.nodes]
        if moved := [self._both.title_of(one) for one in kept if was[one] != now[one]]:
            some = ", ".join(moved[:3]) + f" and {len(moved) - 3} more" * (len(moved) > 3)
            self._note([Change("changed", f"Position of {some}")])
        overlay = edits.with_team(found.overlay, name, nodes=nodes, edges=tuple(edges))
        removed = {one: was[one] for one in self._old.nodes if one not in self._new.nodes}
        found.overlay = edits.move(overlay, name, _clear_of(now, removed))

    def _node(self, node_id: str) -> Node:
        old, new = self._old.nodes.get(node_id), self._new.nodes.get(node_id)
        node, title = self._both.nodes[node_id], self._both.title_of(node_id)
        kind = self._catalogue.nodes.get(node.kind)
        called = title if old and new else f"{kind.title if kind else 'Node'} “{title}”"
        self._note(_part(called, old, new, kind, but=("members", "undo")), node_id)
        if not (old and new) or old.attached == new.attached:
            return node
        if old.members != new.members and set(old.members) == set(new.members):
            was, now = ("\n".join(map(self._both.title_of, side.members)) for side in (old, new))
            self._note([Change("changed", f"{title}: Order of members", before=was, after=now)], node_id)
        policy = edits.changed(new.policy, undo=new.policy.undo or old.policy.undo)
        return edits.changed(new, members=tuple(dict.fromkeys(new.members + old.members)), policy=policy)

    def _edges(self) -> list[Edge]:
        """Those of the later state keep their places, and the removed ones follow."""
        old, new = self._old, self._new
        unmatched = defaultdict(list)
        for at, ends in enumerate(self._ends(old)):
            unmatched[ends].append(at)
        pairs: dict[int, int] = {}
        new_ends = self._ends(new)
        # Equal ones first, so that of two edges with the same ends the right one counts as changed.
        for exactly in (True, False):
            for at, (edge, ends) in enumerate(zip(new.edges, new_ends, strict=True)):
                fitting = (one for one in unmatched[ends] if not exactly or old.edges[one] == edge)
                if at not in pairs and (twin := next(fitting, None)) is not None:
                    pairs[at] = twin
                    unmatched[ends].remove(twin)
        arriving: dict[str, list[int]] = defaultdict(list)
        for at, edge in enumerate(new.edges):
            earlier = old.edges[pairs[at]] if at in pairs else None
            self._note(_part(self._edge_title(edge), earlier, edge, but=("origin",)), at)
            arriving[edge.to] += [pairs[at]] if earlier else []
        for node_id, order in arriving.items():
            if order != sorted(order):
                self._note([Change("changed", f"{new.title_of(node_id)}: Order of what arrives")], node_id)
        removed = [old.edges[at] for at in sorted(at for left in unmatched.values() for at in left)]
        for at, edge in enumerate(removed, len(new.edges)):
            self._note(_part(self._edge_title(edge), edge, None), at)
        return [*new.edges, *removed]

    def _ends(self, team: Team) -> list[tuple[str, str, str]]:
        placed = set(placed_edges(team))
        return [
            (edge.source, port_of(edge, team, self._catalogue) if at in placed else edge.port, edge.to)
            for at, edge in enumerate(team.edges)
        ]

    def _edge_title(self, edge: Edge) -> str:
        port = f" ({edge.port})" if edge.port not in ("", "out") else ""
        return f"Edge from {self._both.title_of(edge.source)}{port} to {self._both.title_of(edge.to)}"

    def _attachments(self) -> None:
        old, new = (dict.fromkeys(edits.attachments_in(team)) for team in (self._old, self._new))
        for one in new | old:
            if (one in old) != (one in new):
                role = "a member" if one.port == "members" else "the undo step"
                text = f"{self._both.title_of(one.node)} as {role} of {self._both.title_of(one.owner)}"
                self._note([Change("added" if one in new else "removed", text)], one)

    def _sticky_notes(self) -> None:
        old, new = (project.sticky_notes.get(self._name, {}) for project in (self._before, self._after))
        for name in new | old:
            if name in old and name in new and old[name].text == new[name].text:
                looks = [Change("changed", "Place or look of a sticky note")]
                self._note(looks * (old[name] != new[name]))
            else:
                self._note(_part("Sticky note", old.get(name), new.get(name), but=("at", "size", "colour")))


def _clear_of(taken: Mapping[str, Position], removed: Mapping[str, Position]) -> dict[str, Position]:
    """A removed node gives way downwards to one that now stands in its place."""
    columns = defaultdict(list)
    for x, y in taken.values():
        columns[x // WIDTH].append((x, y))
    placed = {}
    for node_id, (x, y) in removed.items():
        near = (one for step in (-1, 0, 1) for one in columns[x // WIDTH + step] if abs(one[0] - x) < WIDTH)
        for other in sorted(top for _, top in near):
            y = other + ROW if abs(other - y) < ROW * 0.75 else y
        placed[node_id] = (x, y)
        columns[x // WIDTH].append((x, y))
    return placed
