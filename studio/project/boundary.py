"""Judges whether some nodes can become a team of their own, without any change to the project's answers."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NoReturn

from studio.errors import StudioError
from studio.project.catalogue import Catalogue
from studio.project.edits import attachments_in
from studio.project.flow import Flow, end_of, reached, with_attached
from studio.project.format import Edge, Project, Team
from studio.project.plan import callable_peers, placed_edges
from studio.project.uses import Use, redefines_a_root, texts_of, uses_in, uses_in_team, uses_of

_MOST_NAMED = 4


class Inexact(StudioError):
    """An edit that would change what the project answers."""

    def __init__(self, message: str, also: Iterable[str] = ()) -> None:
        super().__init__("inexact", message)
        self.also = frozenset(also)
        """The nodes that would remove this obstacle, if they were selected too."""


def titles(team: Team, nodes: Iterable[str]) -> str:
    wanted = set(nodes)
    names = [team.title_of(node) for node in team.nodes if node in wanted]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


class Boundary:
    """It raises Inexact unless the nodes have one way in and one way out.

    In: all edges come from one port, or all lead to one node. Out: the same.
    """

    def __init__(self, project: Project, name: str, chosen: Collection[str], catalogue: Catalogue) -> None:
        team = self.team = project.teams[name]
        self._catalogue, self.flow = catalogue, Flow(team, catalogue)
        self._ends = {end_of(team, role, catalogue) for role in ("entry", "exit")}
        self.inside = with_attached(team, set(chosen) - self._ends)
        if not self.inside:
            raise Inexact("Input and Output stay where they are. Select the nodes between them.")
        forward = [at for at in placed_edges(team) if not team.edges[at].max_rounds]
        self.entries = [at for at in forward if self._sides(team.edges[at]) == (False, True)]
        self.exits = [at for at in forward if self._sides(team.edges[at]) == (True, False)]
        self.has_one_source, self.has_one_result = map(self._share_a_port, (self.entries, self.exits))
        self._judge_calls(project)
        self._judge_shape()
        self._judge_loops()
        self._judge_entries()
        self._judge_exits()
        self._judge_texts()

    def _sides(self, edge: Edge) -> tuple[bool, bool]:
        return edge.source in self.inside, edge.to in self.inside

    def _edges(self, positions: Iterable[int]) -> list[Edge]:
        return [self.team.edges[at] for at in positions]

    def _share_a_port(self, positions: Iterable[int]) -> bool:
        return len({(edge.source, self.flow.port(edge)) for edge in self._edges(positions)}) == 1

    def _refuse(self, why: str, also: Iterable[str], otherwise: Iterable[str] = ()) -> NoReturn:
        """`otherwise` are the nodes that could be left out instead."""
        also = set(also) - self._ends - self.inside
        ways = [f"select {titles(self.team, also)} too"] if also else []
        if (fewer := set(otherwise)) and fewer < self.inside:
            ways.append(f"leave out {titles(self.team, fewer)}")
        remedy = ", or ".join(ways) or "select nodes with one way in and one way out"
        raise Inexact(f"{why} {remedy[0].upper()}{remedy[1:]}.", also)

    def _judge_calls(self, project: Project) -> None:
        title = self.team.title_of
        for owner, _, node in attachments_in(self.team):
            if node in self.inside and owner not in self.inside:
                self._refuse(f"{title(owner)} calls {title(node)}, and could not reach it there.", [owner])
        for node in sorted(self.inside):
            if peers := set(callable_peers(project, self.team, node, self._catalogue)) - self.inside:
                self._refuse(f"{title(node)} exchanges messages with agents outside the selection.", peers)

    def _judge_shape(self) -> None:
        flow, entries, exits = self.flow, self._edges(self.entries), self._edges(self.exits)
        for edge in self.team.edges:
            if any(self._sides(edge)) and not {edge.source, edge.to} <= self.team.nodes.keys():
                raise Inexact(f"The edge from {edge.source} to {edge.to} has a loose end. Delete it first.")
        between = flow.after(edge.to for edge in exits) & flow.before(edge.source for edge in entries)
        if between := between - self.inside:
            self._refuse("The work would leave the new team and come back into it.", between)
        fed = flow.after(edge.to for edge in entries)
        if entries and (loose := {edge.source for edge in exits} - fed):
            raise Inexact(
                f"Nothing leads to {titles(self.team, loose)}. Draw that edge first, or select less."
            )

    def _judge_loops(self) -> None:
        attached = {one.node for one in attachments_in(self.team)}
        for edge, body in self.flow.loops:
            loop = f"the loop from {self.team.title_of(edge.source)} to {self.team.title_of(edge.to)}"
            if len(set(self._sides(edge))) == 2:
                self._refuse(f"The selection has only one end of {loop}.", body)
            apart = self.inside - attached - body
            if not any(self._sides(edge)) and body & self.inside and apart:
                self._refuse(f"Only a part of the selection repeats in {loop}.", body, apart)

    def _judge_entries(self) -> None:
        entries, flow = self._edges(self.entries), self.flow
        if self.has_one_source or not entries:
            return
        sources, targets = {edge.source for edge in entries}, {edge.to for edge in entries}
        if len(targets) > 1:
            why = f"A team has one Input, but {titles(self.team, targets)} get different values."
            self._refuse(why, sources)
        [target] = targets
        if not flow.can_bundle(self.entries) or len(flow.inbound[target]) > len(entries):
            why = f"{self.team.title_of(target)} could no longer tell its sources apart behind one Input."
            self._refuse(why, sources, targets)

    def _judge_exits(self) -> None:
        exits = self._edges(self.exits)
        if self.has_one_result or not exits:
            return
        sources, targets = {edge.source for edge in exits}, {edge.to for edge in exits}
        if len(targets) > 1:
            why = f"A team has one answer, but {titles(self.team, targets)} get different values from it."
            self._refuse(why, targets, sources if len(sources) == 1 else ())
        if not self.flow.can_bundle(self.exits):
            why = f"{titles(self.team, targets)} would get one answer in place of several results."
            self._refuse(why, targets)

    @cached_property
    def has_condition_inside(self) -> bool:
        """Whether the exits' conditions must be judged within the new team, where they see all they name."""
        exits = self._edges(self.exits)
        if not self.has_one_result:
            return True
        own = ("results", exits[0].source)
        uses = [use for use in uses_in(exits[0].when, "condition") if use.node in self.inside]
        is_private = any(use.path[:2] != own or not self.flow.gives_result(exits[0]) for use in uses)
        return is_private and len({edge.when for edge in exits}) == 1

    def reads_from_inside(self) -> list[tuple[str, Use]]:
        """All that is read within the new team, each with its reader."""
        staying = set(self.exits if not self.has_condition_inside else ())
        edges = [edge for at, edge in enumerate(self.team.edges) if at not in staying]
        return [
            *((at, use) for at in self.team.nodes if at in self.inside for use in self._uses(at)),
            *(
                (edge.source, use)
                for edge in edges
                if edge.source in self.inside
                for use in uses_in(edge.when, "condition")
            ),
        ]

    def _uses(self, node: str) -> list[Use]:
        return uses_of(self.team.nodes[node], self._catalogue)

    def _judge_texts(self) -> None:
        team, flow, title = self.team, self.flow, self.team.title_of
        for node in sorted(self.inside):
            if any(redefines_a_root(text) for text, _ in texts_of(team.nodes[node], self._catalogue)):
                self._refuse(f"{title(node)} gives a name such as 'input' a meaning of its own.", (), [node])
        outer_loops = [body for edge, body in flow.loops if body & self.inside and edge.to not in self.inside]
        for reader, use in self.reads_from_inside():
            if use.node == "":
                self._refuse(f"{title(reader)} reads all earlier results at once.", (), [reader])
            if outer_loops and use.node in self.inside and not self._sees_this_round(reader, use.node):
                why = f"{title(reader)} reads what {title(use.node)} gave in the round before."
                innermost = min(outer_loops, key=len)
                self._refuse(why, innermost)
        self._judge_readers()

    def _sees_this_round(self, reader: str, node: str) -> bool:
        owners = reached(
            [reader], lambda one: (at for at in self.inside if one in self.team.nodes[at].attached)
        )
        earlier = self.flow.before(owners)
        inner = (body for edge, body in self.flow.loops if edge.to in self.inside and edge.to in earlier)
        return (node in earlier and node != reader) or any(node in body for body in inner)

    def _judge_readers(self) -> None:
        """From outside, only the result that becomes the team's answer can still be read."""
        team, flow, title, exits = self.team, self.flow, self.team.title_of, self._edges(self.exits)
        inner = self.has_condition_inside
        staying = Team(
            nodes={at: node for at, node in team.nodes.items() if at not in self.inside},
            edges=(*(one for one in team.edges if one.source not in self.inside), *(() if inner else exits)),
        )
        answer = ("results", exits[0].source) if self.has_one_result and flow.gives_result(exits[0]) else None
        is_sure = answer and not inner and flow.always_passes_on(exits[0])
        behind = flow.only_after(set(self.exits)) | self.inside
        later = flow.after([*self.inside, *(edge.to for edge, body in flow.loops if body & self.inside)])
        for reader, use in uses_in_team(staying, self._catalogue):
            who = f"An edge from {title(reader)}" if reader in self.inside else title(reader)
            if use.node == "" and reader in later:
                self._refuse(f"{who} reads all earlier results at once, and would miss some.", ())
            if use.node in self.inside and not (use.path[:2] == answer and (is_sure or reader in behind)):
                why = f"{who} reads from {title(use.node)}, which it could not see within another team."
                readers = [edge.to for edge in exits] if reader in self.inside else [reader]
                self._refuse(why, readers, [use.node])
