"""Checks that no key is written in a project."""

from collections.abc import Iterator

from studio.project.catalogue import Catalogue
from studio.project.check_models import holds_key
from studio.project.format import Project
from studio.project.plan import extension_settings, settings_of
from studio.project.problem import Problem


def stored_key_problems(project: Project, catalogue: Catalogue) -> Iterator[Problem]:
    """An error even in an unused model or team, because a run stores a copy of the whole project."""
    for name, model in project.models.items():
        if holds_key(model):
            message = (
                f"The model '{name}' seems to hold a key or password, which anybody who gets this file "
                "could use. Remove it, then enter it under Models in the window, or name its "
                "environment variable in 'key_env'."
            )
            yield Problem("error", "key_in_file", message)
    for name, extension in project.extensions.items():
        if extension_settings(extension, catalogue).holds_key():
            message = (
                f"The extension '{name}' seems to hold a key or password, which anybody who gets this file "
                "could use. Remove it, and enter it as one of the extension's keys instead."
            )
            yield Problem("error", "key_in_file", message, extension=name)
    for name, team in project.teams.items():
        for node_id, node in team.nodes.items():
            if settings_of(node, catalogue).holds_key():
                message = (
                    f"{team.title_of(node_id)} seems to hold a key or password, which anybody who gets this "
                    "file could use. Remove it, and enter it as the step's key instead."
                )
                yield Problem("error", "key_in_file", message, team=name, node=node_id)
