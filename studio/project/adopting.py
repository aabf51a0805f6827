"""Makes the main team of another project this one's, and keeps all that this one had."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from studio.project import chips, edits
from studio.project.arranging import shifted
from studio.project.catalogue import Catalogue
from studio.project.clipboard import corner_of, free_ids, notes_added
from studio.project.format import DEFAULT_MODEL, MAIN, Project, Team
from studio.project.renaming import rename_model, rename_team
from studio.project.sticky_notes import notes_of, size_of

_EARLIER = "earlier_team"
_BELOW_NOTES = 60
_UNLESS_SET = ("name", "description", "sample_input", "limits")


class Adopted(NamedTuple):
    project: Project
    earlier: str
    """What the team that was the main one is now called. Empty if it had no nodes."""
    teams: dict[str, str]
    """The name here of each of the other project's, as for its extensions and its main team's nodes."""
    extensions: dict[str, str]
    nodes: dict[str, str]


def earlier_name(project: Project, other: Project) -> str:
    has_nodes = project.teams.get(MAIN, Team()).nodes
    return edits.fresh_id(_EARLIER, {*project.teams, *other.teams}) if has_nodes else ""


def adopted(
    project: Project,
    other: Project,
    catalogue: Catalogue,
    *,
    taken_ids: Collection[str] = (),
    is_known_trigger: Callable[[str], bool] = lambda name: False,
) -> Adopted:
    """Nothing of the two is shared but the default model, so an edit of one team cannot change the other.

    No node gets one of `taken_ids`, and no trigger a name that is known, which might be switched on.
    """
    if earlier := earlier_name(project, other):
        project = rename_team(project, MAIN, earlier, catalogue)
        # Without a name of its own, it is known by its file's.
        other = edits.changed(other, name=project.name)
    teams = free_ids(other.teams, project.teams.keys() - {MAIN})
    for old, new in teams.items():
        other = rename_team(other, old, new, catalogue) if old != new else other
    for old, new in free_ids(other.models, project.models.keys() - {DEFAULT_MODEL}).items():
        other = rename_model(other, old, new, catalogue) if old != new else other
    asked_for = (node.extensions for team in project.teams.values() for node in team.nodes.values())
    extensions = free_ids(other.extensions, set(project.extensions).union(*asked_for))
    for old, new in extensions.items():
        other = chips.rename(other, old, new) if old != new else other
    nodes = free_ids(other.teams[MAIN].nodes, set(taken_ids))
    for old, new in nodes.items():
        other = edits.rename_node(other, MAIN, old, new, catalogue) if old != new else other

    triggers = dict(project.triggers)
    for wish, trigger in other.triggers.items():
        passed_over = set(triggers)
        while is_known_trigger(name := edits.fresh_id(wish, passed_over)):
            passed_over.add(name)
        triggers[name] = trigger
    return Adopted(
        edits.changed(_joined(project, other), triggers=triggers), earlier, teams, extensions, nodes
    )


def _joined(project: Project, other: Project) -> Project:
    """No names clash any more, but a main team without nodes may still have a policy and sticky notes."""
    policy, notes = project.teams.get(MAIN, Team()).policy, notes_of(project, MAIN).values()
    main = other.teams[MAIN] if policy == Team().policy else edits.changed(other.teams[MAIN], policy=policy)
    floor = max((note.at[1] + size_of(note)[1] + _BELOW_NOTES for note in notes), default=None)
    down = 0 if floor is None else floor - corner_of(other)[1]
    places = {node: shifted(at, 0, down) for node, at in other.layout.get(MAIN, {}).items()}
    blank = Project(format=project.format)
    joined = edits.changed(
        project,
        models=project.models | {at: one for at, one in other.models.items() if at not in project.models},
        extensions=project.extensions | other.extensions,
        teams={MAIN: main} | project.teams | other.teams | {MAIN: main},
        layout={MAIN: places} | project.layout | other.layout | {MAIN: places},
        **{key: getattr(other, key) for key in _UNLESS_SET if getattr(project, key) == getattr(blank, key)},
    )
    for team, added in other.sticky_notes.items():
        joined, _ = notes_added(joined, team, added, 0, down if team == MAIN else 0)
    return joined
