import pytest

from studio.errors import StudioError
from studio.project.fields import InputField
from studio.project.forms import filled_in, read


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        *[
            ("number", typed, 1234.5)
            for typed in ("1234.5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", 1234.5)
        ],
        *[("number", typed, 1234567) for typed in ("1,234,567", "1.234.567", " +1234567 ")],
        ("number", "−0,125", -0.125),
        *[
            ("date", typed, "2030-01-31")
            for typed in ("2030-01-31", "2030/1/31", "31.1.2030", "31/01/2030", "1/31/2030", "31st Jan 2030")
        ],
        ("date", "January 2, 2030", "2030-01-02"),
        ("date", "02.01.2030", "2030-01-02"),
        ("yes_no", " Yes", True),
        ("yes_no", False, False),
        ("list", "a\n\n b ", ["a", "b"]),
        ("text", " as typed ", " as typed "),
        ("number", " ", None),
    ],
)
def test_what_people_type_is_read(kind, typed, value):
    assert read(InputField(name="x", type=kind), typed) == value


@pytest.mark.parametrize(
    ("kind", "typed", "said"),
    [
        ("number", "1,234", "Write 1234 or 1.234."),
        *[("number", typed, "Enter a number") for typed in ("nan", "1e999", "1,2,3", "12 apples", True)],
        ("date", "01/02/2030", "Write 2030-01-02 or 2030-02-01."),
        *[("date", typed, "Enter a date") for typed in ("2030-02-30", "1/2/30", "soon")],
        ("yes_no", "maybe", "Enter one of: yes, no."),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused(kind, typed, said):
    with pytest.raises(StudioError, match="does not fit the field 'x'") as refused:
        read(InputField(name="x", type=kind), typed)
    assert said in refused.value.message


def test_a_misspelt_field_is_not_dropped():
    with pytest.raises(StudioError, match="Did you mean 'amount'"):
        filled_in([InputField(name="amount")], {"amuont": "1"})
