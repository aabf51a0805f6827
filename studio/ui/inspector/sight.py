"""What the templates and conditions on a page can read, and the values that those had in the last run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from studio.project.format import MAIN, Project, Team
from studio.project.plan import settings_of
from studio.project.readable import Mention, Reader, mentions_for
from studio.runtime.kinds import CATALOGUE
from studio.runtime.last_values import Values, values_for
from studio.ui.dialogs import in_background
from studio.ui.document import Document
from studio.ui.running.watch import Watch

_Result = TypeVar("_Result")


class Latest(QObject):
    """Does one piece of work at a time off the window's thread. Of those that wait, only the last is done."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: Callable[[], None] | None = None
        self._is_busy = False

    def do(self, work: Callable[[], _Result], done: Callable[[_Result], object]) -> None:
        if self._is_busy:
            self._waiting = partial(self.do, work, done)
            return

        def finish(result: _Result) -> None:
            done(result)
            self._go_on()

        self._is_busy = True
        in_background(self, work, finish, lambda _: self._go_on())

    def _go_on(self) -> None:
        following, self._waiting, self._is_busy = self._waiting, None, False
        if following:
            following()


def _of_first_item(values: Values, items: str) -> Values:
    try:
        found = values.render(items)
    except ValueError:
        found = None
    first = next(
        (one for one in (found if isinstance(found, list) else [found]) if one not in (None, "")), None
    )
    others = {name: value for name, value in values.names.items() if name != "input"}
    return replace(values, names=others if first is None else others | {"input": first})


class Sight(QObject):
    changed = Signal()

    def __init__(
        self, page: QObject, document: Document, watch: Watch, reader: Callable[[], Reader], items: str = ""
    ) -> None:
        """`reader` is asked each time, since an id follows its node's title. For `items`, see `per_item`."""
        super().__init__(page)
        self._items = items
        self._document, self._watch, self._find_reader = document, watch, reader
        self.reader, self._project = reader(), document.project
        self.values, self.is_read = Values(), False
        self._mentions: list[Mention] | None = None
        self._reading = Latest(self)
        watch.restarted.connect(self._follow_run)
        watch.updated.connect(self._follow_run)
        document.pins.changed.connect(self._read)
        self._read()

    @property
    def expects_values(self) -> bool:
        """Known at once, so that room can be kept for what is worked out from them."""
        has_sample = self.reader.team == MAIN and self._project.sample_input
        return bool(self._watch.real or self._document.pins.all() or has_sample)

    def per_item(self, items: str) -> "Sight":
        """For a template in which `input` is one item of what the node's setting `items` gives."""
        return Sight(self, self._document, self._watch, self._find_reader, items)

    def _items_template(self, project: Project) -> str:
        node = project.teams.get(self.reader.team, Team()).nodes.get(self.reader.node)
        return getattr(settings_of(node, CATALOGUE), self._items, "") if node and self._items else ""

    def mentions(self) -> list[Mention]:
        if self._mentions is None:
            team = self._project.teams.get(self.reader.team, Team())
            self._mentions = mentions_for(team, self.reader, CATALOGUE, self.values.names)
            if self._items:
                self._mentions = [
                    replace(one, is_listed=True) if one.path[0] == "input" else one for one in self._mentions
                ]
        return self._mentions

    def follow(self) -> None:
        """After an edit that leaves its page on show."""
        before, self._project, self.reader = self._project, self._document.project, self._find_reader()
        if before is not self._project:
            self._mentions = None
            is_rewired = before.teams.get(self.reader.team, Team()).edges != self._document.team.edges
            if is_rewired or self._items_template(before) != self._items_template(self._project):
                self._read()

    def _follow_run(self) -> None:
        """Until a run stands still, the values from before it say more than half of its own."""
        summary = self._watch.summary
        if summary is None or summary["status"] != "running":
            self._read()

    def _read(self) -> None:
        read = partial(values_for, self.reader, self._project, self._watch.real, self._document.pins.all())
        items = self._items_template(self._project)
        self._reading.do(lambda: _of_first_item(read(), items) if items else read(), self._take)
        self.changed.emit()

    def _take(self, values: Values) -> None:
        self.values, self._mentions, self.is_read = values, None, True
        self.changed.emit()
