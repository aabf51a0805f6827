"""Collapses some nodes into a team, and puts a Team node in their place. The answers stay the same."""

from collections import Counter
from collections.abc import Collection, Container
from typing import NamedTuple

from studio.project import edits, parcels, sticky_notes
from studio.project.arranging import shifted, with_room
from studio.project.boundary import Boundary, Inexact
from studio.project.cases import following
from studio.project.catalogue import Catalogue
from studio.project.check import check
from studio.project.flow import end_of
from studio.project.format import MAX_SECONDS, Edge, Node, Policy, Position, Project, Team
from studio.project.layout import COLUMN
from studio.project.parcels import ARRIVED, Packed
from studio.project.uses import Path, Use, rewritten_edge, rewritten_team, uses_in

_MOST_WIDENINGS = 12
_REQUEST = ("request",)


class Collapsed(NamedTuple):
    project: Project
    team: str
    added: tuple[str, ...]
    """The Team node, and the Template that hands it what it reads from outside, if it needs one."""
    moved: frozenset[str]


def collapse(
    project: Project,
    name: str,
    nodes: Collection[str],
    notes: Collection[str],
    title: str,
    catalogue: Catalogue,
) -> Collapsed:
    """Raises Inexact if the answers could change."""
    done = _Collapse(project, name, Boundary(project, name, nodes, catalogue), title, catalogue).done(notes)
    refuse_new_errors(project, done.project, catalogue)
    return done


def refuse_new_errors(before: Project, after: Project, catalogue: Catalogue) -> None:
    """Such as two loops that would come to wait for each other."""
    if errors := [one for one in check(after, catalogue) if one.severity == "error"]:
        known = Counter(one.code for one in check(before, catalogue))
        if new := next((one for one in errors if not known[one.code]), None):
            raise Inexact(f"The team could then not run: {new.message}")


def widened(
    project: Project, name: str, refusal: Inexact, nodes: Collection[str], catalogue: Catalogue
) -> set[str]:
    """The nearest larger selection that can be collapsed. Empty if the refusals lead to none."""
    wider = set(nodes)
    for _ in range(_MOST_WIDENINGS):
        if not refusal.also:
            break
        wider |= refusal.also
        try:
            return set(collapse(project, name, wider, (), "", catalogue).moved)
        except Inexact as error:
            refusal = error
    return set()


def _edge(origin: str, target: str, **more: object) -> Edge:
    return Edge.model_validate({"from": origin, "to": target} | more)


class _Collapse:
    def __init__(
        self, project: Project, name: str, boundary: Boundary, title: str, catalogue: Catalogue
    ) -> None:
        self._project, self._name, self._catalogue, self._title = project, name, catalogue, title or "Team"
        self._boundary, self._team, self._flow = boundary, boundary.team, boundary.flow
        self._entries = [self._team.edges[at] for at in boundary.entries]
        self._exits = [self._team.edges[at] for at in boundary.exits]
        self._inner_name = edits.fresh_id(self._title, project.teams, "team")
        taken = set(self._team.nodes)
        self._node = self._fresh(self._inner_name, taken)
        self._packer = self._fresh(parcels.PACKER, taken)
        taken = set(boundary.inside) | {use.node or "" for _, use in boundary.reads_from_inside()}
        self._input, self._opener, self._output = (
            self._fresh(wish, taken) for wish in ("input", parcels.OPENER, "output")
        )
        # One condition for all stays outside, where it sees what it did.
        self._gates_inside = boundary.has_one_source and len({edge.when for edge in self._entries}) > 1
        self._start = end_of(self._team, "entry", catalogue)
        self._keys = self._parcel_keys()
        self._unsure = set(filter(self._may_be_missing, self._keys))

    @staticmethod
    def _fresh(wish: str, taken: set[str]) -> str:
        taken.add(name := edits.fresh_id(wish, taken))
        return name

    def _crossing(self, use: Use) -> Path | None:
        """What it reads from outside. The Input's result is the request by another name."""
        if use.path[0] == "request" or use.path[:2] == ("results", self._start):
            return _REQUEST
        is_outside = use.node in self._team.nodes and use.node not in self._boundary.inside
        return use.path[:2] if is_outside else None

    def _parcel_keys(self) -> dict[Path, str]:
        """The name in the parcel of each value from outside. Empty if what arrives is all that is read."""
        uses = [use for _, use in self._boundary.reads_from_inside()]
        uses += [
            use for edge in self._entries if self._gates_inside for use in uses_in(edge.when, "condition")
        ]
        wanted = dict.fromkeys(filter(None, map(self._crossing, uses)))
        is_same_request = {self._arriving(), *wanted} == {_REQUEST}
        for node in sorted(self._boundary.inside):
            if self._team.nodes[node].kind == "remote_agent" and not is_same_request:
                raise Inexact(
                    f"{self._team.title_of(node)} sends this team's request along, which would differ "
                    "there. Leave it out, or select all the nodes that come before it too."
                )
        if not self._entries or wanted.keys() <= {self._arriving()}:
            return {}
        taken = {ARRIVED}
        wishes = {"request": "question", "results": "{1}", "details": "about_{1}"}
        return {one: self._fresh(wishes[one[0]].format(*one), taken) for one in wanted}

    def _arriving(self) -> Path | None:
        if not self._boundary.has_one_source or not self._flow.gives_result(self._entries[0]):
            return None
        source = self._entries[0].source
        return _REQUEST if source == self._start else ("results", source)

    def _may_be_missing(self, value: Path) -> bool:
        if value[0] != "results":
            return value[0] == "details"
        flow, edges = self._flow, self._team.edges
        giving = {at for at in flow.outbound[value[1]] if flow.gives_result(edges[at])}
        behind = flow.only_after(giving)
        return not all(at in giving or edges[at].source in behind for at in self._boundary.entries)

    def _read_inside(self, use: Use) -> str | None:
        if (value := self._crossing(use)) is None or not self._entries:
            return None
        way = f".{self._keys[value]}{'[0]' * (value in self._unsure)}" if self._keys else ""
        return use.rebased(1 if use.path[0] == "request" else 2, f"request{way}")

    def _read_outside(self, use: Use) -> str | None:
        return use.renamed(1, self._node) if use.node in self._boundary.inside else None

    def _inner_team(self) -> Team:
        boundary, team = self._boundary, self._team
        start = self._opener if self._keys else self._input
        edges = []
        for edge in team.edges:
            if edge.source in boundary.inside and edge.to in boundary.inside:
                edges.append(edge)
            elif edge.to in boundary.inside and boundary.has_one_source:
                edges.append(edits.changed(edge, origin=start, when=edge.when * self._gates_inside))
            elif edge.source in boundary.inside and not boundary.has_one_result:
                edges.append(edits.changed(edge, to=self._output))
        if self._entries and not boundary.has_one_source:
            edges.insert(0, _edge(start, self._entries[0].to))
        if boundary.has_one_result:
            when = self._exits[0].when * boundary.has_condition_inside
            edges.append(_edge(self._exits[0].origin, self._output, when=when))
        nodes = {node_id: node for node_id, node in team.nodes.items() if node_id in boundary.inside}
        inner = rewritten_team(
            Team(policy=team.policy, nodes=nodes, edges=(*self._loose_start(), *edges, *self._loose_end())),
            self._catalogue,
            self._read_inside,
        )
        # A model is told the title of each source, if there are several.
        is_heard = boundary.has_one_source and any(self._flow.hears_several(one.to) for one in self._entries)
        heard = team.title_of(self._entries[0].source) if is_heard else ""
        first = {self._input: Node(kind="input", title="Input" if self._keys else heard or "Input")}
        if self._keys:
            first[self._opener] = parcels.template_of(parcels.OPENING, heard or parcels.OPENER)
        policy = self._joining(self._exits if not boundary.has_one_result else [], boundary.exits)
        return edits.changed(
            inner,
            nodes=first | inner.nodes | {self._output: Node(kind="output", title="Output", policy=policy)},
            edges=(*[_edge(self._input, self._opener)] * bool(self._keys), *inner.edges),
        )

    def _joining(self, bundled: list[Edge], positions: list[int]) -> Policy:
        """Whoever joins edges in a node's stead does so as the node did."""
        is_all = bundled and self._flow.inbound[bundled[0].to] == positions
        return Policy(join=self._team.nodes[bundled[0].to].policy.join) if is_all else Policy()

    def _unwired(self, wired: Container[str]) -> list[str]:
        attached = {one.node for one in edits.attachments_in(self._team)}
        return [one for one in self._boundary.inside - attached if one not in wired]

    def _loose_start(self) -> list[Edge]:
        """Nodes that nothing leads to yet are made ready for when something does."""
        firsts = self._unwired({edge.to for edge in self._team.edges if not edge.max_rounds})
        return [_edge(self._input, firsts[0])] if not self._entries and len(firsts) == 1 else []

    def _loose_end(self) -> list[Edge]:
        lasts = self._unwired({edge.source for edge in self._team.edges})
        kind = self._catalogue.nodes.get(self._team.nodes[lasts[0]].kind) if len(lasts) == 1 else None
        return [_edge(lasts[0], self._output)] if not self._exits and kind and kind.ports else []

    def _outer_team(self) -> Team:
        boundary, team = self._boundary, self._team
        first = self._packer if self._keys else self._node
        edges, entries, exits = [], set(boundary.entries), set(boundary.exits)
        for at, edge in enumerate(team.edges):
            if at in entries and not boundary.has_one_source:
                edges.append(edits.changed(edge, to=first))
            elif at in boundary.entries[:1]:
                edges.append(_edge(edge.origin, first, when=edge.when * (not self._gates_inside)))
            elif at in exits and boundary.has_one_result:
                when = edge.when * (not boundary.has_condition_inside)
                edges.append(edits.changed(edge, origin=self._node, when=when))
            elif at in boundary.exits[:1]:
                edges.append(_edge(self._node, edge.to))
            elif edge.source not in boundary.inside and edge.to not in boundary.inside:
                edges.append(edge)
        is_heard = boundary.has_one_result and any(self._flow.hears_several(one.to) for one in self._exits)
        node = Node(
            kind="team",
            title=team.title_of(self._exits[0].source) if is_heard else self._title,
            settings={"team": self._inner_name},
            # The team's time limit is meant for each step, not for all of them together.
            policy=Policy(timeout=MAX_SECONDS if team.policy.timeout else None),
        )
        contents = {ARRIVED: Packed("input")} | {
            key: Packed(".".join(value), value in self._unsure) for value, key in self._keys.items()
        }
        packer = parcels.template_of(parcels.parcel_text(contents), parcels.PACKER)
        added = ({self._packer: packer} if self._keys else {}) | {self._node: node}
        join = self._joining(self._entries if not boundary.has_one_source else [], boundary.entries).join
        added[first] = edits.changed(added[first], policy=edits.changed(added[first].policy, join=join))
        nodes = {node_id: node for node_id, node in team.nodes.items() if node_id not in boundary.inside}
        outer = rewritten_team(
            edits.changed(team, nodes=nodes, edges=()), self._catalogue, self._read_outside
        )
        edges += [_edge(self._packer, self._node)] * bool(self._keys)
        return edits.changed(
            outer,
            nodes=outer.nodes | added,
            edges=tuple(rewritten_edge(one, self._read_outside) for one in edges),
        )

    def done(self, notes: Collection[str]) -> Collapsed:
        project, name, inside = self._project, self._name, self._boundary.inside
        places = project.layout[name]
        moved = {node: places[node] for node in self._team.nodes if node in inside}
        left, right = (pick(x for x, _ in moved.values()) for pick in (min, max))
        level = moved[self._entries[0].to if self._entries else min(moved, key=moved.__getitem__)][1]
        last_level = moved[self._exits[0].source][1] if self._exits else level
        before = [self._input, *[self._opener] * bool(self._keys)]
        inner: dict[str, Position] = {
            node: shifted((left, level), (at - len(before)) * COLUMN, 0) for at, node in enumerate(before)
        }
        inner |= moved | {self._output: shifted((right, last_level), COLUMN, 0)}
        carried = {one: note for one, note in sticky_notes.notes_of(project, name).items() if one in notes}

        teams = project.teams | {name: self._outer_team(), self._inner_name: self._inner_team()}
        staying = {node: place for node, place in places.items() if node not in inside}
        layout = project.layout | {name: staying, self._inner_name: inner}
        project = sticky_notes.remove_notes(edits.changed(project, teams=teams, layout=layout), name, notes)
        project = sticky_notes.with_notes(project, self._inner_name, carried)
        project = following(
            project, lambda at: (self._inner_name, at[1]) if at[0] == name and at[1] in inside else at
        )
        added = [*[self._packer] * bool(self._keys), self._node]
        # The gap closes, unless other cards stand in its columns.
        growth = (len(added) - 1) * COLUMN - (right - left)
        if growth > 0 or not any(left < x <= right for x, _ in staying.values()):
            project = with_room(project, name, right, growth)
        if len(self._entries) > 1 and self._boundary.has_one_source:
            level = round(sum(moved[edge.to][1] for edge in self._entries) / len(self._entries), -1)
        row = {node: shifted((left, level), at * COLUMN, 0) for at, node in enumerate(added)}
        return Collapsed(
            edits.move(project, name, row), self._inner_name, tuple(added[::-1]), frozenset(inside)
        )
