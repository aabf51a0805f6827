"""What a person sees and does on the Tests page."""

from PySide6.QtWidgets import QTextEdit

from studio.ui.testing.latest import latest_of
from tests.support.history_page import cells, expect
from tests.support.person import PLAIN
from tests.support.teams import agent, project, system, team, user

GOOD, WORSE = "Answer kindly. We refund within 30 days.", "Answer curtly. We never refund."


def shop(server, **more):
    """A writer whose draft a person approves, and a short cut for greetings."""
    nodes = {
        "writer": agent(GOOD, title="Writer"),
        "manager": {"kind": "approval", "title": "Manager"},
        "hello": {"kind": "template", "title": "Greeting", "settings": {"text": "Hello!"}},
    }
    edges = (
        ("ask > writer", {"when": "input != 'hi'"}),
        ("ask > hello", {"when": "input == 'hi'"}),
        "writer > manager.approved > answer",
        "hello > answer",
    )
    data = project(team(nodes, *edges), server) | {"name": "Kettle shop"} | more
    data["models"]["default"] |= {"input_price": 10, "output_price": 40}
    return data


def clerk(body):
    """Plays the writer and the judge."""
    if "rubric" in system(body):
        is_kind = "sorry" in user(body)
        reason = "It apologises." if is_kind else "It does not apologise."
        return f'{{"reason": "{reason}", "meets_rubric": {str(is_kind).lower()}}}'
    if "open" in user(body):
        return "We open at 9."
    if "never" in system(body):
        return "No. We do not give any money back, whatever happened."
    return "We are sorry about that. You get a refund within 30 days."


def listed(me, *titles):
    return cells(me, *titles, table="Test cases")


def expect_results(me, *results):
    expect(me, lambda: not latest_of(me.window).is_busy and listed(me, "Result"), list(results))
    me.settle()


def expect_end(me, words):
    expect(me, lambda: not latest_of(me.window).is_busy and words in me.sees(), True)


def select(me, name, modifiers=PLAIN, table="Test cases"):
    grid = me.find(table)
    index = grid.model().index(cells(me, "Case", table=table).index(name), 1)
    me.click(grid.viewport().mapToGlobal(grid.visualRect(index).center()), modifiers)
    me.settle()


def texts(me):
    """The answers and excerpts on show, by their names."""
    boxes = (box for box in me.front().findChildren(QTextEdit) if box.isVisible())
    return {box.accessibleName(): box.toPlainText() for box in boxes}


def written_cases(me):
    tests = me.window.document.project.tests
    return {name: case.model_dump(mode="json", exclude_defaults=True) for name, case in tests.items()}
