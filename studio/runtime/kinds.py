"""Gathers the kinds of node and extension, so that adding one is adding a file, or installing a package."""

import importlib
import pkgutil
from collections.abc import Iterator
from importlib.metadata import entry_points
from typing import Any, TypeVar

from studio import extensions, nodes
from studio.extensions.kind import Attached, ExtensionKind
from studio.nodes.kind import NodeKind
from studio.project.catalogue import Catalogue
from studio.project.format import Extension

ENTRY_POINTS = "supervisor_studio.kinds"
BROKEN: list[str] = []
"""A sentence for each kind of another package that could not be taken in."""

_Kind = TypeVar("_Kind", NodeKind, ExtensionKind)


def _own() -> Iterator[Any]:
    for package in (nodes, extensions):
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if kind := getattr(importlib.import_module(found.name), "KIND", None):
                yield kind


def _with_installed(kinds: list[Any]) -> list[Any]:
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            kind = entry.load()
            if not isinstance(kind, NodeKind | ExtensionKind):
                raise TypeError("it is neither a NodeKind nor an ExtensionKind")
            if any(other.name == kind.name and type(other) is type(kind) for other in kinds):
                raise ValueError(f"the name '{kind.name}' is taken")
            kinds.append(kind)
        except Exception as error:
            BROKEN.append(
                f"The add-on {entry.value} cannot be used: {error}. Update or uninstall its package."
            )
    return kinds


def _table(of: type[_Kind]) -> dict[str, _Kind]:
    return {kind.name: kind for kind in sorted(_KINDS, key=lambda kind: kind.rank) if isinstance(kind, of)}


_KINDS = _with_installed(list(_own()))
NODES = _table(NodeKind)
EXTENSIONS = _table(ExtensionKind)
CATALOGUE = Catalogue(NODES, EXTENSIONS)
HANDLERS = {name: handler for kind in NODES.values() for name, handler in kind.handlers.items()}


def attached(extension: Extension) -> Attached:
    kind = EXTENSIONS[extension.kind]
    return Attached(kind, kind.settings.model_validate(extension.settings))
