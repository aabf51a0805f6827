"""A turn gets the room that it needs, however often the conversation has been arranged."""

from studio.ui.chat.turn_view import TurnView
from studio.ui.widgets import say
from tests.support.screens import flaws
from tests.support.teams import project, team, written


def test_an_earlier_turn_still_grows(launch, tmp_path):
    me = launch(written(tmp_path, project(team({}, "ask > answer"))))
    for count in range(6):
        me.ask(question := f"question {count}")
        me.wait_for(lambda question=question: me.outcome() == question)
        me.settle()
        for turn in (turns := me.window.findChildren(TurnView)):
            say(turn.notices[0], "A long warning. " * (10 + 10 * count), "warning")
        me.settle()
        assert [turn.height() for turn in turns] == [turn.heightForWidth(turn.width()) for turn in turns]
        assert flaws(me.window) == []
