"""Keeps the marks of what is uncovered in step with the project and with the cases' latest results."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from studio.runtime.bench.coverage import Coverage
from studio.ui.coverage.legend import Legend
from studio.ui.coverage.survey import Survey
from studio.ui.document import Selection
from studio.ui.testing.install import PAGE
from studio.ui.testing.latest import latest_of

if TYPE_CHECKING:
    from studio.ui.window import Window


class Marking(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._document, self._latest = window, window.document, latest_of(window)
        self.is_on = False
        self._survey = Survey({}, self._latest.results)
        self._coverage: Coverage | None = None
        self._seen: tuple[object, object, str] = (None, None, "")
        """The teams, the cases and the team on show that the marks were made for."""
        self._legend = Legend(
            window.canvas,
            close=lambda: self.switch(on=False),
            go_on=self.go_to_next,
            replay=self._latest.replay,
            show_tests=lambda: window.show_page(PAGE),
        )
        self._latest.progressed.connect(self._take_results)
        self._document.changed.connect(self._follow)
        self._document.opened.connect(lambda: self.switch(on=False))

    def switch(self, *, on: bool) -> None:
        self.is_on, window = on, self._window
        if on:
            window.show_page("Canvas")
            self._take_results()
            if self._survey.is_blank and self._can_replay():
                self._latest.replay()
        else:
            if self._legend.isAncestorOf(window.focusWidget() or window):
                window.canvas.setFocus()
            self._coverage = None
            self._mark()
        self._legend.setVisible(on)
        window.commands.refresh()

    def _can_replay(self) -> bool:
        return any(case.recording is not None for case in self._document.project.tests.values())

    def _take_results(self) -> None:
        if not self.is_on:
            return
        # Half of a sitting would mark what its other half covers.
        if not self._latest.is_busy:
            self._survey = Survey(self._document.project.tests, self._latest.results)
            self._coverage = self._survey.coverage(self._document.project)
        self._show()

    def _follow(self) -> None:
        """Selecting and moving cards costs nothing."""
        project, (teams, cases, team) = self._document.project, self._seen
        if not self.is_on:
            return
        if project.tests is not cases and not self._latest.is_busy:
            self._take_results()
        elif project.teams is not teams:
            self._coverage = self._survey.coverage(project)
            self._show()
        elif self._document.team_name != team:
            self._show()

    def _show(self) -> None:
        project, team, coverage = self._document.project, self._document.team_name, self._coverage
        self._seen = (project.teams, project.tests, team)
        self._mark()
        if self._latest.is_busy:
            self._legend.tell("Running the cases…", [])
            return
        heading, notes, is_stale = self._survey.in_words(project, team, coverage)
        self._legend.tell(
            heading,
            notes,
            has_marks=bool(coverage and (coverage.edges or coverage.nodes)),
            can_replay=is_stale and self._can_replay(),
        )

    def _mark(self) -> None:
        board, team = self._window.canvas.board, self._document.team_name
        edges, nodes, _ = self._coverage or Coverage(frozenset(), frozenset(), 0)
        cards = [card for node, card in board.cards.items() if card.is_uncovered != ((team, node) in nodes)]
        wires = [wire for at, wire in board.wires.items() if wire.is_uncovered != ((team, at) in edges)]
        for card in cards:
            card.show_as(is_uncovered=not card.is_uncovered)
        for wire in wires:
            wire.show_as(is_uncovered=not wire.is_uncovered)
        if wires:
            board.routing.place_captions()
        if cards:
            board.redraw()

    def go_to_next(self) -> None:
        """Through every team, so that it is also the way there by keyboard."""
        if (coverage := self._coverage) is None:
            return
        document, stops = self._document, []
        for name, team in document.project.teams.items():
            stops += [
                (name, Selection.edge(at)) for at in range(len(team.edges)) if (name, at) in coverage.edges
            ]
            stops += [(name, Selection.node(node)) for node in team.nodes if (name, node) in coverage.nodes]
        if stops:
            here = (document.team_name, document.selection)
            name, selection = stops[(stops.index(here) + 1) % len(stops) if here in stops else 0]
            self._window.canvas.setFocus()
            document.select(selection, name)
            self._window.canvas.reveal_selection()
