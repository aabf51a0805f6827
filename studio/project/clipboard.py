"""Copies part of a team with all that it needs, and pastes it into any project.

A clip is itself a project, whose main team is the copied part. So the text of a whole project pastes too.
"""

import re
from collections.abc import Collection, Container, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

from studio.errors import StudioError
from studio.project import chips, edits
from studio.project.arranging import shifted
from studio.project.catalogue import Catalogue, Editor
from studio.project.flow import end_of, with_attached
from studio.project.format import (
    DEFAULT_MODEL,
    FORMAT,
    MAIN,
    Extension,
    Node,
    Position,
    Project,
    StickyNote,
    Team,
)
from studio.project.layout import laid_out
from studio.project.limits import MAX_EDGES, MAX_NODES
from studio.project.plan import teams_used
from studio.project.renaming import rename_model, rename_team
from studio.project.sticky_notes import notes_of, remove_notes, with_notes
from studio.project.uses import uses_in_team, with_texts

_Table = Literal["teams", "extensions", "models"]
_Thing = tuple[_Table, str]


class Pasted(NamedTuple):
    project: Project
    nodes: frozenset[str]
    notes: frozenset[str]
    left_out: tuple[str, ...]
    """The kinds of which the team had its one already."""


def copied(
    project: Project, name: str, nodes: Collection[str], notes: Collection[str], catalogue: Catalogue
) -> Project:
    """Members and undo steps go with their owner. The default model stays: each project has its own."""
    team = project.teams.get(name, Team())
    chosen = with_attached(team, nodes)
    piece = edits.fresh_id("copied", {*project.teams, *(one for _, one in _needs_of_team(team, catalogue))})
    part = Team(
        nodes={node_id: node for node_id, node in team.nodes.items() if node_id in chosen},
        edges=tuple(edge for edge in team.edges if edge.source in chosen and edge.to in chosen),
    )
    whole = edits.changed(
        project,
        teams=project.teams | {piece: part},
        layout=project.layout
        | {piece: {at: one for at, one in project.layout.get(name, {}).items() if at in chosen}},
    )
    whole = with_notes(whole, piece, {at: one for at, one in notes_of(project, name).items() if at in notes})
    needs = _needs(whole, ("teams", piece), catalogue)
    clip = Project(
        format=FORMAT,
        models={at: one for at, one in whole.models.items() if ("models", at) in needs},
        extensions={at: one for at, one in whole.extensions.items() if ("extensions", at) in needs},
        teams={at: one for at, one in whole.teams.items() if ("teams", at) in needs},
        layout={at: one for at, one in whole.layout.items() if ("teams", at) in needs},
        sticky_notes={at: one for at, one in whole.sticky_notes.items() if ("teams", at) in needs},
    )
    if MAIN in clip.teams:
        clip = rename_team(clip, MAIN, edits.fresh_id(MAIN, clip.teams), catalogue)
    return rename_team(clip, piece, MAIN, catalogue)


def cut(project: Project, name: str, nodes: Collection[str], notes: Collection[str]) -> Project:
    """A member stays if it also serves a node that does."""
    team = project.teams[name]
    going = with_attached(team, nodes)
    staying = with_attached(team, team.nodes.keys() - going) - set(nodes)
    return remove_notes(edits.remove(project, name, going - staying, ()), name, notes)


def corner_of(clip: Project) -> Position:
    places = [*clip.layout.get(MAIN, {}).values(), *(note.at for note in notes_of(clip, MAIN).values())]
    return min((x for x, _ in places), default=0), min((y for _, y in places), default=0)


def clip_in(project: Project, catalogue: Catalogue) -> Project:
    """Of what came from outside: only its main team and what that needs, with a place for each node."""
    team = project.teams.get(MAIN, Team())
    _refuse_too_many(team, "The clipboard holds more")
    clip = copied(project, MAIN, team.nodes, notes_of(project, MAIN), catalogue)
    return laid_out(clip, catalogue)


def pasted(project: Project, name: str, clip: Project, corner: Position, catalogue: Catalogue) -> Pasted:
    dx, dy = (new - old for new, old in zip(corner, corner_of(clip), strict=True))
    project, clip = _with_needs(project, name, clip, catalogue)
    team, part = project.teams.get(name, Team()), clip.teams[MAIN]
    doubles = {
        node_id: first
        for node_id, node in part.nodes.items()
        if (kind := catalogue.nodes.get(node.kind))
        and kind.role != "task"
        and (first := end_of(team, kind.role, catalogue))
    }
    left_out = tuple(dict.fromkeys(catalogue.nodes[part.nodes[one].kind].title for one in doubles))
    # A member that was not copied must not come to mean whoever has its id here.
    strangers = {one for node in part.nodes.values() for one in node.attached} - part.nodes.keys()
    part = edits.remove(clip, MAIN, doubles, (), _wires_to(part, strangers)).teams[MAIN]
    named = {use.node for _, use in uses_in_team(part, catalogue) if use.node} - part.nodes.keys()
    ids = free_ids(part.nodes, {*team.nodes, *named})
    titles = _free_titles(part, ids, team)
    part = edits.with_ids(part, doubles | ids, catalogue)
    nodes = {at: edits.changed(node, title=titles.get(at, node.title)) for at, node in part.nodes.items()}
    for at, node in nodes.items():
        retitled = {part.nodes[one].title: one for one in node.members if one in titles}
        nodes[at] = edits.with_examples(node, retitled)
    project = edits.with_team(project, name, nodes=team.nodes | nodes, edges=(*team.edges, *part.edges))
    _refuse_too_many(project.teams[name], "The team would have more")
    project = edits.move(
        project, name, {new: shifted(clip.layout[MAIN][old], dx, dy) for old, new in ids.items()}
    )
    project, notes = notes_added(project, name, notes_of(clip, MAIN), dx, dy)
    return Pasted(project, frozenset(nodes), notes, left_out)


def _wires_to(team: Team, nodes: Container[str]) -> set[tuple[str, str, str]]:
    return {
        (owner, port, one)
        for owner, node in team.nodes.items()
        for one in node.attached
        for port in ("members", "undo")
        if one in nodes
    }


def _refuse_too_many(team: Team, subject: str) -> None:
    if len(team.nodes) > MAX_NODES or len(team.edges) > MAX_EDGES:
        message = (
            f"{subject} than {MAX_NODES:,} nodes or {MAX_EDGES:,} edges, the most for a team. Copy fewer."
        )
        raise StudioError("team_too_large", message)


def free_ids(wishes: Collection[str], taken: set[str]) -> dict[str, str]:
    """Each keeps its own if that is free. Otherwise `writer` and `writer_2` alike get the next number."""
    names, used, numbers = {}, {*taken, *wishes}, dict[str, int]()
    for wish in wishes:
        name, stem = wish, re.sub(r"_\d+$", "", edits.fresh_id(wish, ()))
        while wish in taken and name in used:
            numbers[stem] = numbers.get(stem, 1) + 1
            name = f"{stem}_{numbers[stem]}"
        used.add(name)
        names[wish] = name
    return names


def _free_titles(part: Team, ids: Mapping[str, str], team: Team) -> dict[str, str]:
    """By new id. A title that is taken gets the id's number, so that the id goes on following it."""
    taken = {node.title for node in team.nodes.values()} - {""}
    titles = {}
    for old, new in ids.items():
        if new != old and (title := part.nodes[old].title) in taken:
            stem = re.sub(r" \d+$", "", title) if re.search(r"_\d+$", old) else title
            titles[new] = f"{stem} {new.rpartition('_')[2]}"
    return titles


def notes_added(
    project: Project, team: str, notes: Mapping[str, StickyNote], dx: float, dy: float
) -> tuple[Project, frozenset[str]]:
    """Gives their new ids too."""
    ids = free_ids(notes, set(notes_of(project, team)))
    moved = {ids[one]: edits.changed(note, at=shifted(note.at, dx, dy)) for one, note in notes.items()}
    return with_notes(project, team, moved), frozenset(moved)


def _named_by(holder: Node | Extension, catalogue: Catalogue) -> list[_Thing]:
    """Even in settings that are wrong, or switched off for now."""
    found: list[_Thing] = []

    def note(text: str, editor: Editor) -> str:
        if editor in ("team", "model"):
            found.append(("teams" if editor == "team" else "models", text))
        return text

    if kind := (catalogue.nodes if isinstance(holder, Node) else catalogue.extensions).get(holder.kind):
        with_texts(holder.settings, kind.settings, note)
    return found


def _needs_of_team(team: Team, catalogue: Catalogue) -> Iterator[_Thing]:
    yield "models", team.policy.fallback_model
    for node in team.nodes.values():
        yield from _named_by(node, catalogue)
        yield from (("extensions", name) for name in node.extensions)
        yield "models", node.policy.fallback_model


def _needs(project: Project, start: _Thing, catalogue: Catalogue) -> dict[_Thing, list[_Thing]]:
    """All that a thing needs, itself included, each with what it names directly."""
    needs: dict[_Thing, list[_Thing]] = {}
    for table, name in (waiting := [start]):
        if (table, name) not in needs:
            named = [
                *(_needs_of_team(project.teams[name], catalogue) if table == "teams" else ()),
                *(_named_by(project.extensions[name], catalogue) if table == "extensions" else ()),
            ]
            needs[table, name] = [
                one
                for one in dict.fromkeys(named)
                if one[1] in getattr(project, one[0]) and one != ("models", DEFAULT_MODEL)
            ]
            waiting += needs[table, name]
    return needs


def _with_needs(project: Project, into: str, clip: Project, catalogue: Catalogue) -> tuple[Project, Project]:
    """The project with the clip's teams, extensions and models, and the clip with their names there."""
    needs = _needs(clip, ("teams", MAIN), catalogue)
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError:
        order = list(reversed(needs))
    for table, old in (thing for thing in order if thing != ("teams", MAIN)):
        known, thing = getattr(project, table), getattr(clip, table)[old]
        # A team that leads here would come to run itself.
        equal = [
            name
            for name in (old, *known)
            if known.get(name) == thing
            and re.fullmatch(rf"{re.escape(old)}(_\d+)?", name)
            and (table != "teams" or into not in teams_used(project, catalogue, name))
            and (name == old or name not in getattr(clip, table))
        ]
        taken = {*known, *getattr(clip, table)}
        new = equal[0] if equal else edits.fresh_id(old, taken) if old in known else old
        if new != old and table == "extensions":
            clip = chips.rename(clip, old, new)
        elif new != old and table == "teams":
            clip = rename_team(clip, old, new, catalogue)
        elif new != old:
            clip = rename_model(clip, old, new, catalogue)
        if not equal:
            project = project.model_copy(update={table: known | {new: thing}})
        if not equal and table == "teams":
            project = with_notes(edits.move(project, new, clip.layout.get(new, {})), new, notes_of(clip, new))
    return project, clip
