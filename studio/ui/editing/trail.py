"""The way by which one came to the team on show, and the steps in and out along it."""

from PySide6.QtCore import QObject, Signal

from studio.project.format import MAIN, Project
from studio.project.plan import extensions_of, references, settings_of
from studio.runtime.kinds import CATALOGUE
from studio.ui.document import Document, Selection


class Trail(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.teams = [MAIN]
        """From the main team to the one on show."""
        self._doors: dict[str, str] = {}
        """For each team, the node that was last selected in it."""
        self._names: tuple[str, ...] = ()
        document.changed.connect(self._follow)
        document.opened.connect(self._doors.clear)

    def _follow(self) -> None:
        project, team = self._document.project, self._document.team_name
        if len(nodes := self._document.selection.nodes) == 1:
            self._doors[team] = min(nodes)
        if team == self.teams[-1] and tuple(project.teams) == self._names:
            return
        known = [one for one in self.teams if one == MAIN or one in project.teams]
        if team in known:
            self.teams = known[: known.index(team) + 1]
        else:
            # From the innermost team on the trail that leads there.
            ways = ((at, _way(project, known[at], team)) for at in reversed(range(len(known))))
            at, way = next(((at, way) for at, way in ways if way), (0, [MAIN, team]))
            self.teams = [*known[:at], *way]
        self._names = tuple(project.teams)
        self.changed.emit()

    def team_within(self) -> str | None:
        """The one that the selected node, or the selected extension, runs."""
        document, chosen = self._document, self._document.selection
        node_id = chosen.chip.node if chosen.chip else min(chosen.nodes) if len(chosen.nodes) == 1 else ""
        if (node := document.team.nodes.get(node_id)) is None:
            return None
        extensions = extensions_of(node, document.project, CATALOGUE)
        first = [extensions[chosen.chip.name]] if chosen.chip and chosen.chip.name in extensions else []
        holders = (*first, settings_of(node, CATALOGUE), *extensions.values())
        return next(
            (team for one in holders for _, team in one.holding("team") if team in document.project.teams),
            None,
        )

    def step_in(self) -> None:
        self._document.select(Selection(), self.team_within())

    def go_to(self, team: str) -> None:
        """Back along the trail, it selects the node that leads on."""
        project, doors = self._document.project, []
        if team in self.teams[:-1] and team in project.teams:
            inner = self.teams[self.teams.index(team) + 1]
            calls = references(project, project.teams[team], CATALOGUE, "team")
            doors = [node for node, called in calls if called == inner]
        doors.sort(key=lambda node: node != self._doors.get(team))
        if team != self._document.team_name:
            self._document.select(Selection(frozenset(doors[:1])), team)


def _way(project: Project, start: str, end: str) -> list[str]:
    """The shortest, with both its ends. Empty if there is none."""
    ways = {start: [start]} if start in project.teams else {}
    for team in (waiting := list(ways)):
        for _, called in references(project, project.teams[team], CATALOGUE, "team"):
            if called in project.teams and called not in ways:
                ways[called] = [*ways[team], called]
                waiting.append(called)
    return ways.get(end, [])
