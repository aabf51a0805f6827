"""Adds this part's commands and widgets to the window."""

from typing import TYPE_CHECKING

from studio.ui.inspector.problems import Problems

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    document, tabs = window.document, window.tabs
    problems = Problems(document, window.go_to)
    tabs.addTab(problems, "Problems")

    def count() -> None:
        found = len(document.problems) if document.team.nodes else 0
        tabs.setTabText(tabs.indexOf(problems), f"Problems ({found})" if found else "Problems")

    document.checked.connect(count)
    window.control.refused.connect(lambda: tabs.setCurrentWidget(problems))
    window.control.refused.connect(window.go_to)
