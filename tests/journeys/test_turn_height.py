"""A turn gets the room that it needs, however often the conversation has been arranged."""

from studio.ui.chat.turn_view import TurnView
from studio.ui.widgets import say
from tests.support.screens import flaws
from tests.support.teams import project, team, written


def test_an_earlier_turn_still_grows(launch, tmp_path):
    me = launch(written(tmp_path, project(team({}, "ask > answer"))))
    for question in ("one", "two"):
        me.ask(question)
        me.wait_for(lambda question=question: me.outcome() == question)
    me.settle()
    first = me.window.findChildren(TurnView)[0]
    say(first.notices[0], "A long warning. " * 30, "warning")
    me.settle()
    assert (first.height(), flaws(me.window)) == (first.heightForWidth(first.width()), [])
