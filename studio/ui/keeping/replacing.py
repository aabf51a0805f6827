"""Puts another state of the project in place of the open one, as one step that can be undone."""

from studio.project.format import MAIN, Project
from studio.project.layout import laid_out
from studio.runtime.amounts import counted
from studio.runtime.kinds import CATALOGUE
from studio.ui.document import Document, Selection


def replace_project(document: Document, text: str, project: Project, team: str = "") -> None:
    team = team or document.team_name
    document.forget_unused_choices()
    team = team if team in project.teams else MAIN
    document.edit(text, laid_out(project, CATALOGUE), select=Selection(), team=team)


def about_missing_keys(count: int) -> str:
    """A sentence to follow another. Empty without any."""
    if not count:
        return ""
    return f" It lacks {counted(count, 'key')} typed into its settings: look for “[key removed …]”."
