"""What callers over MCP and A2A are told and may write, where no server is needed to see it."""

import pytest

from studio.errors import StudioError
from studio.project.fields import Field
from studio.serve.a2a import replies
from studio.serve.mcp.tools import outcome


@pytest.mark.parametrize(
    ("status", "words", "is_error"),
    [
        ("cancelled", "Run r was cancelled.", True),
        ("paused", "was paused by a person", False),
        ("running", "is still at work", False),
    ],
)
def test_a_run_without_an_answer(status, words, is_error):
    told = outcome({"run_id": "r", "status": status, "warnings": []}, "in the Inbox")
    assert (words in told.content[0].text, told.is_error) == (True, is_error)


def test_a_form_is_filled_line_by_line():
    fields = [Field(name="day"), Field(name="note")]
    assert replies._filled_by("Day: Monday\nnote: One\nand two", fields) == {
        "day": "Monday",
        "note": "One\nand two",
    }
    assert replies._filled_by("Monday", fields[:1]) == {"day": "Monday"}
    with pytest.raises(StudioError, match="does not begin with a field's name"):
        replies._filled_by("Monday", fields)
