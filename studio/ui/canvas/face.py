"""What a node's card shows, worked out from the project."""

from dataclasses import dataclass, field

from studio.project.catalogue import ERROR_PORT, EXHAUSTED_PORT, Settings, applies, hints_of
from studio.project.format import Project, Team
from studio.project.in_words import has_code, team_title, template_in_words
from studio.project.parcels import contents_of
from studio.project.plan import settings_of
from studio.runtime.kinds import CATALOGUE, NODES
from studio.ui.extensions.names import looks_of
from studio.ui.models.names import short_name

_MOST_READ = 2000


@dataclass(frozen=True)
class Face:
    kind: str
    title: str
    subtitle: str
    text: str | None
    """None for a card with no room for text."""
    words: str
    """The text, with titles in place of what it mentions. For a template with code, the description."""
    hint: str
    """Stands in for empty text."""
    chips: dict[str, tuple[str, str]]
    """The icon and words of each extension, by its name."""
    has_inlet: bool
    ports: tuple[str, ...]
    """On the right, for edges."""
    wired: frozenset[str]
    """Those of them that an edge starts at."""
    hooks: tuple[str, ...]
    """The ports at the bottom, for attachments."""


@dataclass
class Wiring:
    """How a node is joined to the others."""

    ports: set[str] = field(default_factory=set)
    """Those that an edge starts at."""
    closes_loop: bool = False
    is_fed: bool = False
    is_attached: bool = False


def face_of(project: Project, team: Team, node_id: str, wiring: Wiring, selected: bool) -> Face:
    """The ports for failure show only when they are in use, or the node is selected."""
    node = team.nodes[node_id]
    kind = NODES.get(node.kind)
    settings = settings_of(node, CATALOGUE)
    details = [short_name(project.models.get(name), name) for _, name in settings.holding("model")]
    details += [
        f"Runs {team_title(name)}" if name else "No team chosen" for _, name in settings.holding("team")
    ]
    if kind is None:
        subtitle = f"Unknown kind: {node.kind}"
    else:
        subtitle = details[0] if details else settings.caption() or kind.tagline or kind.title
    declared = kind.ports_with(settings) if kind else ("out",)
    offered = selected and kind is not None and kind.role == "task"
    # An attached node shows only the ports of edges that it should not have, so that those can be deleted.
    ports = [port for port in declared if not wiring.is_attached or port in wiring.ports]
    further = set(wiring.ports)
    if wiring.closes_loop and (offered or not (kind and kind.own_rounds)):
        further.add(EXHAUSTED_PORT)
    ports += sorted(further - {*ports, ERROR_PORT})
    # Last, so that no other port moves when it appears.
    if ERROR_PORT in wiring.ports or (offered and not wiring.is_attached):
        ports.append(ERROR_PORT)
    hooks = {"undo": offered or node.policy.undo, "members": node.members or (kind and kind.takes_members)}
    label, text, is_template = _main_text(settings)
    words = template_in_words(text[:_MOST_READ], team) if is_template else text
    if node.description and is_template and has_code(text[:_MOST_READ]):
        words = node.description
    if parcel := contents_of(node):
        words = f"Passes on: {', '.join(team.title_of(name) for name in parcel)}"
    return Face(
        kind=node.kind if kind else "unknown",
        title=team.title_of(node_id),
        subtitle=subtitle,
        text=text if label and (text or declared in (("out",), ())) else None,
        words=words,
        hint=f"{label}: nothing" if " " in label else f"No {label.lower()} yet",
        chips={name: looks_of(project, name) for name in node.extensions},
        has_inlet=wiring.is_fed or not (wiring.is_attached or (kind and kind.role == "entry")),
        ports=tuple(ports),
        wired=frozenset(wiring.ports),
        hooks=tuple(hook for hook, shown in hooks.items() if shown),
    )


def _main_text(settings: Settings) -> tuple[str, str, bool]:
    """Of the first template or code that is neither folded away nor in a row: title, text, if a template."""
    found = [
        (bool(hints.get("short")), info.title or key, getattr(settings, key), hints["editor"] == "template")
        for key, info in type(settings).model_fields.items()
        if (hints := hints_of(info)).get("editor") in ("template", "code")
        and not hints.get("advanced")
        and applies(info, vars(settings))
    ]
    # A line that may stay empty says nothing about the node.
    telling = [one for one in found if one[2] or not one[0]] or found
    return telling[0][1:] if telling else ("", "", False)
