"""Adds this part's commands and widgets to the window."""

from functools import partial
from typing import TYPE_CHECKING

from studio.project.problem import Problem
from studio.ui.inspector.problems import Problems

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    document, tabs = window.document, window.tabs

    def go_to(problem: Problem) -> None:
        window.side.setCurrentWidget(window.inspector)
        window.go_to(problem)

    def step(by: int) -> None:
        tabs.setCurrentWidget(problems)
        problems.step(by)

    problems = Problems(document, go_to)
    tabs.addTab(problems, "Problems")
    window.inspector.offer_commands = window.commands.fill_context
    for text, by, keys in (("Next problem", 1, "F8"), ("Previous problem", -1, "Shift+F8")):
        window.commands.add("View/panels", text, partial(step, by), keys, icon="warning")

    def count() -> None:
        found = len(document.problems) if document.team.nodes else 0
        tabs.setTabText(tabs.indexOf(problems), f"Problems ({found})" if found else "Problems")

    document.checked.connect(count)
    window.control.refused.connect(lambda: tabs.setCurrentWidget(problems))
    window.control.refused.connect(go_to)
