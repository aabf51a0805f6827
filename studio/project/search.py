"""Lists a project's nodes and sticky notes, each with all the words by which it can be found."""

from collections.abc import Iterator
from typing import NamedTuple

from studio.project.catalogue import Catalogue
from studio.project.format import Node, Project
from studio.project.in_words import template_in_words
from studio.project.plan import extension_settings
from studio.project.sticky_notes import notes_of
from studio.project.uses import texts_of
from studio.values import texts_in


class Findable(NamedTuple):
    team: str
    id: str
    kind: str
    """Empty for a sticky note."""
    title: str
    about: str
    words: str


def findables(project: Project, first: str, catalogue: Catalogue) -> Iterator[Findable]:
    """Those of the team `first` come before the others."""
    for name in sorted(project.teams, key=lambda name: name != first):
        team = project.teams[name]
        for node_id, node in team.nodes.items():
            kind = catalogue.nodes.get(node.kind)
            what = kind.title if kind else node.kind
            extensions = list(_extensions(project, node, catalogue))
            prompt = next(
                (text for text, _ in texts_of(node, catalogue) if text in node.settings.values()), ""
            )
            about = " · ".join(filter(None, (what, *node.extensions, template_in_words(prompt[:400], team))))
            words = " ".join((node_id, node.description, *extensions, *texts_in(node.settings)))
            yield Findable(name, node_id, node.kind, team.title_of(node_id), about, words)
        for note_id, note in notes_of(project, name).items():
            title = note.text.strip().partition("\n")[0] or "Empty note"
            yield Findable(name, note_id, "", title, "Sticky note", note.text)


def _extensions(project: Project, node: Node, catalogue: Catalogue) -> Iterator[str]:
    for name in node.extensions:
        yield name
        if (extension := project.extensions.get(name)) and (kind := catalogue.extensions.get(extension.kind)):
            yield from (kind.title, extension_settings(extension, catalogue).caption())
