import pytest

from studio.project import edits
from studio.project.arranging import ACROSS, DOWN, Box, aligned, distributed, drop_to_free, tidied
from studio.project.format import StickyNote
from studio.project.layout import laid_out
from studio.project.sticky_notes import notes_of, with_notes
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import parsed, two_views

BOXES = [
    Box("a", False, (0, 0), (100, 40)),
    Box("b", True, (500, 300), (200, 100)),
    Box("c", False, (110, 50), (100, 80)),
]


@pytest.mark.parametrize(
    ("axis", "share", "places"),
    [
        (ACROSS, 0, [0, 0, 0]),
        (ACROSS, 0.5, [300, 250, 300]),
        (ACROSS, 1, [600, 500, 600]),
        (DOWN, 0, [0, 0, 0]),
        (DOWN, 0.5, [180, 150, 160]),
        (DOWN, 1, [360, 300, 320]),
    ],
)
def test_aligning_moves_along_one_axis(axis, share, places):
    after = aligned(BOXES, axis, share)
    assert [box.at[axis] for box in after] == places
    assert [box.at[1 - axis] for box in after] == [box.at[1 - axis] for box in BOXES]


def test_distributing_makes_the_gaps_equal_and_parts_a_pile():
    assert {box.id: box.at for box in distributed(BOXES, ACROSS)} == {
        "a": (0, 0),
        "c": (250, 50),
        "b": (500, 300),
    }
    assert [box.at[DOWN] for box in distributed(aligned(BOXES, DOWN, 0), DOWN)] == [0, 70, 180]


def test_a_copy_drops_below_what_it_would_cover():
    assert [drop_to_free([box], BOXES[:1]) for box in BOXES] == [70, 0, 0]


def test_tidying_keeps_the_corner_and_clears_a_note_out_of_the_way():
    neat = laid_out(parsed(two_views()), CATALOGUE)
    places = neat.layout["main"]
    top = min(y for _, y in places.values())
    heap = edits.move(neat, "main", dict.fromkeys(places, (0, top)))
    heap = with_notes(heap, "main", {"covered": StickyNote(at=(480, 0)), "far": StickyNote(at=(0, 900))})
    after = tidied(heap, "main", places, CATALOGUE)
    assert after.layout == neat.layout
    assert [note.at for note in notes_of(after, "main").values()] == [(480, top - 150), (0, 900)]
    some = tidied(heap, "main", {"both", "check"}, CATALOGUE).layout["main"]
    assert some == heap.layout["main"] | {"check": (240, top)}
