"""What a person does at the window, act by act. Each checks its outcome, so a soak cannot pass by idling."""

import gc

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QMenu

from studio.runtime.history import stored_ids
from studio.ui.welcome.gallery import TemplateCard
from tests.campaigns.soak.desk import reply_to
from tests.support.history_page import cells, expect_words, preview, select
from tests.support.person import Person
from tests.support.tracing import Tracer

_SETTLED = ("Completed", "Failed", "Waiting")
DIALOGS = (
    ("File", "Versions…"),
    ("Team", "Add a model…"),
    ("Team", "Connections…"),
    ("Share", "Serve this team…"),
    ("Share", "Use it from a program…"),
    ("Share", "Share as a bundle…"),
    ("Help", "Mouse and keys"),
    ("Help", "Find a command…"),
    ("Help", "About Supervisor Studio"),
)


def all_widgets():
    """A collection while PySide wraps Qt's list could free a widget that is still to come in it."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return QApplication.allWidgets()
    finally:
        if was_collecting:
            gc.enable()


class _Within:
    """PySide's own `findChildren` ties a wrapper for each child to the window, for as long as that lives."""

    def __init__(self, widget):
        self._widget = widget

    def findChildren(self, kind):
        shown = (one for one in all_widgets() if isinstance(one, kind) and one.isVisible())
        return list(filter(self._widget.isAncestorOf, shown))


class Sitter(Person):
    def find(self, name, within=None):
        return super().find(name, _Within(within or self.front()))

    def example(self, number):
        """Opens it, looks at every card's settings, and rehearses it."""
        self.press("Ctrl+1")
        self.click(self.window.findChildren(TemplateCard)[number])
        self.wait_for(lambda: self.window.page == "Canvas")
        self.press("Ctrl+0")
        for card in list(self.canvas.board.cards.values()):
            self.click(self.on_canvas(card.sceneBoundingRect().center()))
        self.click("Rehearse")
        self.wait_for(lambda: self.status() in _SETTLED)
        if self.status() == "Waiting":
            self.dialog()
            self._leave_dialog()
            self._stop()

    def open(self, path):
        self.press("Ctrl+O")
        self.enter_path(path)
        self.wait_for(lambda: str(self.window.document.path) == path)
        self.press("Ctrl+2", "Ctrl+0")

    def edit(self, words):
        before = self.team()
        self.drag(self.at("Clerk"), self.at("Clerk") + QPoint(0, 40))
        self.click(self.at("Clerk"))
        self.press("Return")
        self.fill("Instructions", words)
        self.click(self.at("Code"))
        self.press("Ctrl+D")
        self.click(self.at("Gate"))
        self.press("Del")
        after = self.team()["nodes"]
        assert (after["clerk"]["settings"]["instructions"], "gate" in after, len(after)) == (words, False, 5)
        self.press("Ctrl+Z", "Ctrl+Y")
        self.press(*["Ctrl+Z"] * self.window.document.history.index())
        assert self.team() == before

    def plain(self, question):
        self._ask(question)
        assert self.outcome().endswith(reply_to(question)), self.answer()

    def python(self, question):
        self._ask(question)
        assert self.outcome().endswith(reply_to(question).upper()), self.answer()

    def fail(self, question):
        self._ask(question)
        self.wait_for(lambda: self.status() == "Failed")

    def approve(self, question):
        self._ask(question)
        self._decide("Approve")
        assert self.outcome().endswith(reply_to(question)), self.answer()

    def reject_later(self, question):
        self._ask(question)
        self._decide("Decide later")
        self.press("Ctrl+I")
        self.dialog()
        self._leave_dialog()
        self.click("Review")
        self._decide("Reject")
        assert self.outcome().startswith("There is no answer."), self.answer()

    def cancel(self, question):
        self._ask(question)
        self.wait_for(lambda: "Noted" in self.answer())
        self._stop()

    def trace(self, question):
        self.plain(question)
        self.press("Ctrl+T")
        tracer = Tracer(self)
        tracer.click("Clerk")
        tracer.story(question)
        self.press("Ctrl+Shift+F")
        self.type("clerk started")
        assert self.log() == ["Clerk started"], self.log()
        self.press("Ctrl+A", "Backspace", "Ctrl+T")

    def history(self, question):
        self.plain(question)
        self.press("Ctrl+3")
        self.wait_for(lambda: question in (cells(self, "Question") or ()))
        self.press("Ctrl+F")
        self.type(question)
        self.wait_for(lambda: len(cells(self, "Question")) == 1)
        self.press("Ctrl+A", "Backspace")
        self.wait_for(lambda: cells(self, "Question")[0] == question)
        select(self, question)
        self.wait_for(lambda: preview(self)[:1] == [question])
        self.click("Open")
        self.wait_for(lambda: self.window.page == "Canvas")

    def visit(self, menu, entry):
        self._from_menu(menu, entry)
        self.wait_for(lambda: self.front() is not self.window)
        self.settle()
        self._leave_dialog()

    def pages(self):
        for keys, page in (("4", "Batch"), ("5", "Triggers"), ("6", "Tests"), ("2", "Canvas")):
            self.press(f"Ctrl+{keys}")
            self.settle()
            assert self.window.page == page

    def theme(self, name):
        """Not by its submenu: on a bare display, Qt at times goes on naming the parent as the open menu."""
        self._from_menu("Help", "Find a command…")
        self.wait_for(lambda: self.front() is not self.window)
        self.type(name)
        self.press("Return")
        self.wait_for(lambda: self.front() is self.window and self.window.theme_choice == name.lower())

    def rest(self):
        """Comes to the same state at the end of every cycle, once the campaign has deleted the runs."""
        self.press("Ctrl+3")
        expect_words(self, "No runs yet")
        self.press("Ctrl+1", "Ctrl+2")
        assert stored_ids(self.window.runtime.home) == []

    def clear(self):
        self.press("Ctrl+N")
        self.wait_for(lambda: self.window.document.path is None and not self.window.runtime.owned)

    def _ask(self, question):
        watch, before = self.window.control.watch, self.window.control.watch.run
        self.ask(question)
        self.wait_for(lambda: watch.run is not before or "Allow and run" in self._offered())
        if watch.run is before:
            self.click("Allow and run")
        self.wait_for(lambda: watch.summary and watch.summary["question"] == question)

    def _offered(self):
        return [button.text() for button in self.buttons()] if self.front() is not self.window else []

    def _decide(self, choice):
        dialog = self.dialog()
        # A dialog that opens by itself ignores the first moment's clicks.
        while QApplication.activeModalWidget() is dialog:
            self.click(choice)
            self.qtbot.wait(100 * (QApplication.activeModalWidget() is dialog))

    def _stop(self):
        self.press("Ctrl+.")
        self.wait_for(lambda: self.window.control.watch.summary["status"] == "cancelled")

    def _leave_dialog(self):
        self.wait_for(lambda: self.press("Escape") or self.front() is self.window)

    def _from_menu(self, menu, *entries):
        bar = self.window.menuBar()
        [action] = [action for action in bar.actions() if action.text() == f"&{menu}"]
        self.click(bar.mapToGlobal(bar.actionGeometry(action).center()))
        assert isinstance(self.front(), QMenu)
        for entry in entries:
            self.pick(entry)
