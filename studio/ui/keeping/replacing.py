"""Puts another state of the project in place of the open one, as one step that can be undone."""

from studio.project.format import MAIN, Project
from studio.project.layout import laid_out
from studio.runtime.grants import wanted_by
from studio.runtime.kinds import CATALOGUE
from studio.ui.document import Document, Selection
from studio.ui.widgets import counted


def replace_project(document: Document, text: str, project: Project, team: str = "") -> None:
    team = team or document.team_name
    # On the way to a folder the user has typed all its parents, and the document allows each of them.
    # What comes from outside must not find them allowed, and only opening anew makes it forget them.
    lasting = document.lasting_grants()
    if (stale := document.allowed - lasting) and stale & wanted_by(project):
        document.open(document.project, document.path, lasting, document.file)
    team = team if team in project.teams else MAIN
    document.edit(text, laid_out(project, CATALOGUE), select=Selection(), team=team)


def about_missing_keys(count: int) -> str:
    """A sentence to follow another. Empty without any."""
    if not count:
        return ""
    return f" It lacks {counted(count, 'key')} typed into its settings: look for “[key removed …]”."
