"""What a node's card shows, worked out from the project."""

from dataclasses import dataclass

from studio.project.catalogue import ERROR_PORT
from studio.project.format import Project, Team
from studio.project.plan import settings_of
from studio.runtime.kinds import CATALOGUE, EXTENSIONS, NODES
from studio.ui.models.names import short_name


@dataclass(frozen=True)
class Face:
    kind: str
    title: str
    subtitle: str
    text: str | None
    """None for a card with no room for text."""
    hint: str
    """Stands in for empty text."""
    chips: tuple[tuple[str, str], ...]
    """Each extension's icon and name."""
    has_inlet: bool
    ports: tuple[str, ...]


def face_of(project: Project, team: Team, node_id: str, wired: set[str], selected: bool) -> Face:
    """The ports for failure show only when they are in use, or the node is selected."""
    node = team.nodes[node_id]
    kind = NODES.get(node.kind)
    settings = settings_of(node, CATALOGUE)
    details = [short_name(project.models.get(name), name) for _, name in settings.holding("model")]
    details += [f"Runs {name}" if name else "No team chosen" for _, name in settings.holding("team")]
    if kind is None:
        subtitle = f"Unknown kind: {node.kind}"
    else:
        subtitle = details[0] if details else kind.tagline or kind.title
    ports = list(kind.ports if kind else ["out"])
    ports += sorted(wired - {*ports, ERROR_PORT})
    # Last, so that no other port moves when it appears.
    if ERROR_PORT in wired or (selected and kind and kind.role == "task"):
        ports.append(ERROR_PORT)
    kinds = [
        project.extensions[name].kind if name in project.extensions else name for name in node.extensions
    ]
    label, text = next(settings.holding("template"), ("", ""))
    return Face(
        kind=node.kind if kind else "unknown",
        title=team.title_of(node_id),
        subtitle=subtitle,
        text=text if label and (text or ports[0] == "out") else None,
        hint=f"No {label.lower()} yet",
        chips=tuple(
            (name, EXTENSIONS[name].title) if name in EXTENSIONS else ("unknown", name) for name in kinds
        ),
        has_inlet=not kind or kind.role != "entry",
        ports=tuple(ports),
    )
