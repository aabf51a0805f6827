"""Adds this part's commands and widgets to the window."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QSplitter, QToolButton

from studio.ui import theme
from studio.ui.chat.room import Room
from studio.ui.chat.saving import FORMATS

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    _starting(window)
    _taking_away(window)
    _room(window)
    window.chat.history_wanted.connect(lambda: window.show_page("History"))
    window.closing.connect(window.chat.transcript.stop)
    window.closing.connect(window.control.turns.stop)


def _starting(window: "Window") -> None:
    add, chat, control = window.commands.add, window.chat, window.control

    def is_unfinished() -> bool:
        return bool((view := chat.transcript.shown) and not view.turn.has_ended)

    def begin_anew() -> None:
        control.watch.show(None)
        chat.enter()

    _join(chat.run_button, add("Run/start", "Run", chat.run, "Ctrl+R", icon="run"))
    hint = "Try the wiring with stand-in answers instead of any model."
    rehearse = add("Run/start", "Rehearse", lambda: chat.run(rehearse=True), "Ctrl+Shift+R", hint=hint)
    _join(chat.rehearse_button, rehearse)
    _join(chat.stop_button, add("Run/start", "Stop", control.stop, "Ctrl+.", icon="stop", when=is_unfinished))
    add("Run/answer", "Go to the question", chat.enter, "Ctrl+J")
    anew = add(
        "Run/answer",
        "New conversation",
        begin_anew,
        "Ctrl+Shift+N",
        icon="chat_new",
        when=lambda: control.watch.run,
    )
    _stand_for(chat.new_button, anew)


def _taking_away(window: "Window") -> None:
    add, transcript = window.commands.add, window.chat.transcript

    def has_answer() -> bool:
        return bool(transcript.shown and transcript.shown.turn.has_answer)

    def take(kind: str) -> None:
        if view := transcript.shown:
            view.save(kind) if kind else view.copy()

    add("Run/answer", "Copy the answer", partial(take, ""), "Ctrl+Shift+C", icon="copy", when=has_answer)
    for kind in FORMATS:
        add(
            "Run/answer", f"Save the answer as {kind}…", partial(take, kind), icon="download", when=has_answer
        )


def _room(window: "Window") -> None:
    chat, across = window.chat, window.chat.parentWidget()
    assert isinstance(across, QSplitter)
    room = Room(window.middle, across, window.runtime.home)

    def toggle() -> None:
        # This also brings the chat back if the trace has taken its place.
        (chat.transcript if chat.form.isHidden() else chat.form).setFocus()
        room.toggle()

    enlarge = window.commands.add(
        "View/panels",
        "Enlarge the chat",
        toggle,
        "Ctrl+Shift+J",
        icon="chat_larger",
        hint="Enlarge the chat for reading, or bring it back.",
        checked=lambda: room.is_enlarged,
    )
    enlarge.toggled.connect(lambda on: enlarge.setIcon(theme.icon("chat_smaller" if on else "chat_larger")))
    _stand_for(chat.enlarge_button, enlarge)
    for begun in (window.control.turn_begun, window.control.drill_begun):
        begun.connect(room.grow)
    # What the window remembers, and what another project opens in, is the usual size.
    window.closing.connect(room.restore)
    window.document.opened.connect(room.restore)


def _join(button: QPushButton, command: QAction) -> None:
    # A key that is held down must not start run after run.
    command.setAutoRepeat(False)
    button.clicked.connect(command.trigger)
    button.setToolTip(command.toolTip())


def _stand_for(button: QToolButton, command: QAction) -> None:
    button.setDefaultAction(command)
    button.setIconSize(QSize(17, 17))
    button.setAccessibleName(command.text())
