"""Gathers the kinds of node and extension, so that adding one is adding a file."""

import importlib
import pkgutil
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from studio import extensions, nodes
from studio.extensions.kind import ExtensionKind
from studio.nodes.kind import NodeKind
from studio.project.catalogue import Catalogue


def _declared_in(package: ModuleType) -> Iterator[Any]:
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if kind := getattr(importlib.import_module(found.name), "KIND", None):
            yield kind


NODES: dict[str, NodeKind] = {
    kind.name: kind for kind in sorted(_declared_in(nodes), key=lambda kind: kind.rank)
}
EXTENSIONS: dict[str, ExtensionKind] = {kind.name: kind for kind in _declared_in(extensions)}
CATALOGUE = Catalogue(NODES, EXTENSIONS)
HANDLERS = {name: handler for kind in NODES.values() for name, handler in kind.handlers.items()}
