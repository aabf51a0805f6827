"""What the project as it is can be compared with: its saved file, a version, or another model."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from studio.project.edits import changed
from studio.project.file import load
from studio.project.format import Project
from studio.project.plan import models_used
from studio.runtime.bench.results import Side
from studio.runtime.home import Home
from studio.runtime.kinds import CATALOGUE
from studio.runtime.loose_keys import with_keys_from
from studio.runtime.versions import Version, Versions
from studio.ui import paths
from studio.ui.document import Document
from studio.ui.history.words import when
from studio.ui.models.names import listed_name

FOR_EVERY_NODE = ", for every node"
_MOST_UNNAMED = 20


class Other(NamedTuple):
    key: str
    label: str
    icon: str
    read: Callable[[], Project]
    """Is called on another thread."""

    def side(self, file: Path | None) -> Side:
        return Side(self.label, self.read(), file)


def model_key(name: str) -> str:
    return f"model {name}"


def others_of(document: Document, home: Home, versions: Sequence[Version]) -> Iterator[Other]:
    project, path = document.project, document.path
    if document.file:
        # A template opens as a copy, which has no file of its own yet.
        yield Other(
            "file", "The saved file" if path else "The original", "file", partial(load, document.file)
        )
    used = [
        project.models[name]
        for name in models_used(project, CATALOGUE, project.teams)
        if name in project.models
    ]
    for name, model in project.models.items():
        if any(model != one for one in used):
            everywhere = partial(changed, project, models=dict.fromkeys(project.models, model))
            yield Other(model_key(name), listed_name(model, name) + FOR_EVERY_NODE, "model", everywhere)
    if not path:
        return
    named = [one for one in versions if one.name]
    unnamed = [one for one in versions if not one.name][:_MOST_UNNAMED]
    times = Counter(when(one.milliseconds) for one in unnamed)
    for version in (*named, *unnamed):
        moment = when(version.milliseconds)
        if times[moment] > 1 and ":" in moment:
            moment += f":{version.milliseconds // 1000 % 60:02}"
        called = f"“{version.name}”" if version.name else f"of {moment[0].lower()}{moment[1:]}"
        read = partial(_read, Versions(home, path), version, path, project)
        yield Other(version.stem, f"The version {called}", "pin" if version.name else "history", read)


def _read(store: Versions, version: Version, path: Path, present: Project) -> Project:
    """A version is kept without the keys that were typed into it."""
    return with_keys_from(paths.moved(store.read(version), version.saved_in or path, path), present)[0]
