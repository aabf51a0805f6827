"""What a supervisor and a group know of their members, and how they hear from them."""

from collections.abc import Iterator, Sequence

from studio.nodes.kind import EffectFailed, Step
from studio.project.format import Node, Team
from studio.values import Json

_LONGEST_DESCRIPTION = 300


def members_of(step: Step) -> list[str]:
    return list(dict.fromkeys(step.team.nodes[step.node].members))


def member_named(step: Step, name: Json) -> str | None:
    return named_among(step.team, members_of(step), name)


def roster(step: Step) -> str:
    return roster_of(step.team, members_of(step))


def named_among(team: Team, nodes: Sequence[str], name: Json) -> str | None:
    """The id of the node that a person or a model means, by its id or its title."""
    known = {alias.casefold(): one for one in nodes for alias in (team.title_of(one), one)}
    return known.get(name.strip().strip(" @").casefold()) if isinstance(name, str) else None


def roster_of(team: Team, nodes: Sequence[str]) -> str:
    """A line for each. One with no description is known by the start of its instructions."""
    lines = []
    for member in nodes:
        node = team.nodes[member]
        instead = str(node.settings.get("instructions", ""))[:_LONGEST_DESCRIPTION]
        lines.append(f"- {member}: {' '.join((node.description or instead or node.title or member).split())}")
    return "\n".join(lines)


def no_members(node: Node) -> Iterator[str]:
    if not node.members:
        yield "has no members. Draw a wire from its 'members' port to each of them."


def reply_in(outcome: Json) -> Json:
    """None if the member gave no result, as an optional one that failed does."""
    if outcome["type"] == "failed":
        raise EffectFailed(outcome["error"])
    return outcome.get("value")
