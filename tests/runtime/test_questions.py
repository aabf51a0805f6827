"""A tool's questions, and the answers to a run's."""

import asyncio

import pytest

from studio.errors import StudioError
from studio.runtime.questions import Inquiry
from studio.runtime.trace import approval
from studio.runtime.waiting import default_in_words, request_of


async def two_questions(ask):
    return [await ask("First?", ()), await ask("Second?", ())]


def test_a_tool_that_runs_anew_gets_each_answer_for_its_own_question():
    async def twice():
        inquiry, answers = Inquiry(two_questions, ()), []
        for answer in ("one", "two"):
            question, _ = await inquiry.proceed()
            answers.append((question["asked"], answer))
            assert inquiry.take(answer)
        return await inquiry.proceed(), await Inquiry(two_questions, answers[::-1]).proceed()

    assert asyncio.run(twice()) == ((["one", "two"], False),) * 2


def test_a_tool_that_has_stopped_waiting_takes_no_answer():
    async def too_late():
        inquiry = Inquiry(two_questions, ())
        await inquiry.proceed()
        inquiry.stop()
        return inquiry.take("one")

    assert asyncio.run(too_late()) is False


def test_whether_to_repeat_an_action_cannot_be_edited_and_has_no_default():
    ask = {"id": "1", "question": {"kind": "outcome_unknown", "prompt": "Again?", "value": "POST"}}
    with pytest.raises(StudioError, match="cannot be edited"):
        approval(ask, "GET")
    step = {"effects": [{"ended": None, "requested": 1, "effect": {"type": "perform"}}]}
    assert request_of(None, ask, step, latest=7) == request_of(None, ask, None, latest=7)


def test_a_default_of_another_packages_kind_is_not_guessed_at():
    assert default_in_words("skip") == "its default counts"
