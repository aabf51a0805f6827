"""Each command is declared once, for its menu, its shortcut, its buttons and the command palette."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from studio.ui import theme
from studio.ui.widgets import literal, tip

Key = QKeySequence.StandardKey

MENUS = {
    "File": ("open", "save", "versions", "share", "quit"),
    "Edit": ("undo", "clipboard", "select", "name"),
    "Team": ("add", "arrange", "nest", "models"),
    "View": ("pages", "zoom", "panels", "theme"),
    "Run": ("start", "steer", "node", "answer"),
    "Share": ("serve", "bundle"),
    "Help": ("help", "about"),
}
"""The sections of each menu, in order."""


@dataclass(frozen=True)
class Command:
    text: str
    menu: str
    section: str
    submenu: str
    action: QAction
    when: Callable[[], object] | None
    checked: Callable[[], object] | None
    anywhere: bool
    context: bool
    hint: str
    icon: str

    @property
    def keys(self) -> str:
        return self.action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


class Commands(QObject):
    def __init__(self, window: QMainWindow, is_editing: Callable[[], bool]) -> None:
        super().__init__(window)
        self._window, self._is_editing = window, is_editing
        self._declared: list[Command] = []

    def add(
        self,
        place: str,
        text: str,
        do: Callable[[], object],
        *keys: Key | str,
        icon: str = "",
        hint: str = "",
        when: Callable[[], object] | None = None,
        checked: Callable[[], object] | None = None,
        within: QWidget | None = None,
        anywhere: bool = False,
        context: bool = False,
    ) -> QAction:
        """`place` is "Menu/section" or "Menu/section/Submenu".

        `when` and `checked` are asked at every change of the project or the run, so they must be quick.
        The keys work only while `within` has the focus. Unless it works `anywhere`, the command needs the
        canvas on show. With `context`, a right click on the canvas offers it.
        """
        menu, section, submenu = f"{place}/".split("/")[:3]
        assert section in MENUS[menu], place
        action = QAction(literal(text), self, checkable=checked is not None)
        action.setIconVisibleInMenu(False)
        action.setShortcuts(_sequences(keys))
        if icon:
            action.setIcon(theme.icon(icon))
        if within:
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            within.addAction(action)
        command = Command(text, menu, section, submenu, action, when, checked, anywhere, context, hint, icon)
        action.setToolTip(tip(" ".join(filter(None, (hint or text, command.keys and f"({command.keys})")))))
        action.triggered.connect(lambda: self._carry_out(do))
        self._declared.append(command)
        return action

    def _carry_out(self, do: Callable[[], object]) -> None:
        do()
        self.refresh()

    def in_order(self) -> list[Command]:
        places = [(menu, section) for menu, sections in MENUS.items() for section in sections]
        return sorted(self._declared, key=lambda one: places.index((one.menu, one.section)))

    def refresh(self) -> None:
        is_editing = self._is_editing()
        for one in self._declared:
            one.action.setEnabled((is_editing or one.anywhere) and bool(one.when is None or one.when()))
            if one.checked:
                one.action.setChecked(bool(one.checked()))

    def build_menus(self) -> None:
        for title in MENUS:
            menu = self._window.menuBar().addMenu(f"&{title}")
            menu.aboutToShow.connect(self.refresh)
            _fill(menu, [one for one in self.in_order() if one.menu == title])
        self.refresh()

    def fill_context(self, menu: QMenu) -> None:
        """With what can be done to the selection, running it first."""
        self.refresh()
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        offered = [one for one in self.in_order() if one.context and one.action.isEnabled()]
        _fill(menu, sorted(offered, key=lambda one: ("Run", "Team", one.menu).index(one.menu)))


def _fill(menu: QMenu, commands: list[Command]) -> None:
    submenus: dict[str, QMenu] = {"": menu}
    for before, one in zip([None, *commands], commands, strict=False):
        if before and (before.menu, before.section) != (one.menu, one.section):
            menu.addSeparator()
        if one.submenu not in submenus:
            submenus[one.submenu] = menu.addMenu(one.submenu)
        submenus[one.submenu].addAction(one.action)


def _sequences(keys: tuple[Key | str, ...]) -> list[QKeySequence]:
    """A shortcut given twice would count as ambiguous, and do nothing."""
    sequences = [
        one
        for key in keys
        for one in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
    ]
    return list({sequence.toString(): sequence for sequence in sequences}.values())
