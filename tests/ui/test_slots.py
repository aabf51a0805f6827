import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import StudioError
from studio.ui.approvals.changes import compared
from studio.ui.approvals.slots import ABSENT, slots_of, with_values
from studio.ui.approvals.unseen import restored, revealed

TEXTS = st.lists(st.sampled_from(["«", "U+", "202E", "»", "\u202e", "\n"]) | st.characters()).map("".join)
WORDS = st.sampled_from(
    ["type", "properties", "items", "anyOf", "$ref", "#", "enum", "required", "array", "a"]
)
ANY = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | WORDS | st.just(""),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@given(TEXTS)
def test_what_is_spelt_out_is_printable_and_reads_back_exactly(text):
    assert restored(revealed(text)) == text
    assert revealed(text).replace("\n", "").replace("\t", "").isprintable()


def test_other_alphabets_stay_and_blank_letters_do_not():
    assert revealed("שלום 日本 é «so»\u3164\U000e0041\xa0") == "שלום 日本 é «so»«U+3164»«U+E0041»«U+00A0»"


@given(ANY, st.dictionaries(WORDS, ANY))
def test_whatever_the_schema_the_slots_show_all_that_is_given(schema, arguments):
    def leaves(value, path):
        parts = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        )
        return [leaf for key, part in parts for leaf in leaves(part, (*path, key))] or [path]

    slots = [slot for slot in slots_of({"properties": {"a": schema}}, arguments) if slot.value is not ABSENT]
    assert {leaf for slot in slots for leaf in leaves(slot.value, slot.path)} == set(
        leaves(arguments, ())
    ) - {()}
    read = {slot: slot.read(slot.text) for slot in slots if slot.value is not None}
    assert with_values(arguments, read) == arguments


def test_a_schema_that_refers_to_itself_ends():
    schema = {"type": "object", "properties": {"name": {"type": "string"}, "next": {"$ref": "#"}}}
    assert [(slot.title, slot.shape) for slot in slots_of(schema, None)][-2:] == [
        ("Next › next › next › name", "text"),
        ("Next › next › next › next", "json"),
    ]


@pytest.mark.parametrize(
    ("schema", "typed", "said"),
    [
        ({"type": "integer", "minimum": 1}, "0", "It must be at least 1."),
        ({"type": "number"}, "1,200", "Write 1200 or 1.200."),
        ({"type": "array", "items": {"type": "integer"}}, "1\ntwo", "Enter a number"),
        ({"type": "object"}, "{", "This takes JSON"),
    ],
)
def test_a_wrong_entry_says_why(schema, typed, said):
    [slot] = slots_of({"properties": {"x": schema}}, None)
    with pytest.raises(StudioError, match=said):
        slot.read(typed)


def test_items_are_left_out_of_the_places_where_they_were():
    given = {"a": [{"n": 1}, {"n": 2}, {"n": 3}], "b": [[1], "two\nlines"]}
    slots = slots_of({}, given)
    assert [slot.item for slot in slots] == [("a", 0), ("a", 1), ("a", 2), ("b", 0), ("b", 1)]
    edited = with_values(given, {slots[1]: 9}, {("a", 0), ("a", 2), ("b", 0)})
    assert edited == {"a": [{"n": 9}], "b": ["two\nlines"]}


@given(TEXTS, TEXTS)
def test_a_comparison_keeps_both_texts_and_what_they_share(before, after):
    old, new = compared(before, after)
    assert ["".join(text for text, _ in pieces) for pieces in (old, new)] == [before, after]
    assert [one for one in old if not one[1]] == [one for one in new if not one[1]]


def test_a_comparison_marks_only_the_changed_words():
    pieces = compared("Send 10 mugs to Leeds now", "Send 12 mugs to York now")
    assert [[text for text, is_changed in one if is_changed] for one in pieces] == [
        ["10", "Leeds"],
        ["12", "York"],
    ]
