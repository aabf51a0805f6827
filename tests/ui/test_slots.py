import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import StudioError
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
