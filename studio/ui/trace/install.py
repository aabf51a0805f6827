"""Adds this part's commands and widgets to the window."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from studio.ui import theme
from studio.ui.commands import Key
from studio.ui.dialogs import usual_folder
from studio.ui.trace.export import export_report
from studio.ui.trace.link import Link
from studio.ui.trace.log import LogTab
from studio.ui.trace.outline import Outline
from studio.ui.trace.room import Room
from studio.ui.trace.this_run import ThisRun
from studio.ui.trace.waterfall import Waterfall
from studio.ui.widgets import action_button, frame, label, row, say

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    watch, tabs, add = window.control.watch, window.tabs, window.commands.add
    run_again = window.steering.run_again
    outline = Outline(watch)
    waterfall, log, this_run = Waterfall(outline), LogTab(watch), ThisRun(watch, outline, run_again.toolTip())
    tabs.insertTab(0, waterfall, "Trace")
    tabs.insertTab(1, log, "Log")
    tabs.setCurrentWidget(waterfall)
    window.side.addTab(this_run, "This run")
    views = (waterfall, log, this_run)
    link = Link(window.document, watch, window.side, views, run_again, window.canvas.reveal_selection)
    room = Room(window.middle, window.chat)

    def bring(tab: QWidget, focus: QWidget) -> None:
        tabs.setCurrentWidget(tab)
        focus.setFocus()

    def follow_room() -> None:
        larger.setChecked(room.is_taken)
        larger.setIcon(theme.icon("shrink" if room.is_taken else "enlarge"))
        window.canvas.reveal_selection()

    def go_to_failure() -> None:
        if found := link.culprit():
            bring(waterfall, waterfall)
            link.choose(found)

    def export() -> None:
        if watch.run and watch.summary:
            name = watch.summary["about"]["name"] if watch.summary["about"] else ""
            folder = usual_folder(window.document.path)
            export_report(
                window, watch.run, name, folder, lambda path: window.canvas.announce(f"Saved {path.name}.")
            )

    add("View/panels", "Show the trace", lambda: bring(waterfall, waterfall), "Ctrl+T")
    add("View/panels", "Search the log", lambda: bring(log, log.search), "Ctrl+Shift+F")
    larger = add(
        "View/panels", "Enlarge the trace", room.toggle, icon="enlarge", checked=lambda: room.is_taken
    )
    add(
        "Run/steer",
        "Go to the failed step",
        go_to_failure,
        icon="error",
        when=lambda: outline.status == "failed" and outline.has_failures,
    )
    report = add(
        "Run/answer",
        "Export the run as a report…",
        export,
        icon="report",
        hint="Save the run as one web page, with every step's prompts and results.",
        when=lambda: watch.summary,
    )
    add(
        "Edit/clipboard", "Copy log lines", log.log.copy, Key.Copy, when=lambda: watch.summary, within=log.log
    )

    buttons = [action_button(report), action_button(larger)]
    for one in buttons:
        one.setIconSize(QSize(15, 15))
        one.setProperty("role", "small")
    bench = label()
    bench.hide()
    watch.restarted.connect(lambda: say(bench, watch.run.bench if watch.run else "", "bench"))
    tabs.setCornerWidget(frame(row(bench, *buttons, gap=2, margins=(0, 0, 4, 4))))
    room.changed.connect(follow_room)
    outline.replaced.connect(lambda: tabs.setCurrentWidget(log if tabs.currentWidget() is log else waterfall))
    for stop in (room.give_back, waterfall.clock.stop, outline.reading.stop, this_run.reading.stop):
        window.closing.connect(stop)
