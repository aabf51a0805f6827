"""Steps that no single word asks for."""

import pytest

from studio.runtime.drafting.cues import reading_of


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        ("", set()),
        ("For each PDF in a folder, add a row to a spreadsheet", {"extract", "table"}),
        ("Supplier, date and total should end up in a spreadsheet", {"extract", "table"}),
    ],
)
def test_rows_imply_the_fields_that_fill_them(words, steps):
    assert {task.do for task in reading_of(words).plan.tasks} == steps
