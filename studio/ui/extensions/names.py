"""How an extension is shown: its icon, its words, and its problems."""

import re

from studio.project.format import Project
from studio.project.plan import extension_settings
from studio.runtime.kinds import CATALOGUE, EXTENSIONS
from studio.ui import theme


def icon_of(kind: str) -> str:
    if kind not in EXTENSIONS:
        return "unknown"
    return kind if theme.has_icon(kind) else "extension"


def looks_of(project: Project, name: str) -> tuple[str, str]:
    """Its icon and its words."""
    if (extension := project.extensions.get(name)) is None:
        return "unknown", name
    if (kind := EXTENSIONS.get(extension.kind)) is None:
        return "unknown", extension.kind
    caption = extension_settings(extension, CATALOGUE).caption()
    tells_more = caption.casefold() not in ("", kind.title.casefold())
    return icon_of(kind.name), f"{kind.title} · {caption}" if tells_more else kind.title


def without_subject(message: str, name: str, user: str) -> str:
    """A problem as it reads where it is plain which extension is meant. `user` is its node's title."""
    return re.sub(f"^The extension '{re.escape(name)}'( of {re.escape(user)})? ", "It ", message)
