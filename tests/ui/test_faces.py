"""The cards that the app itself makes say in words what they do."""

import pytest

from studio import bundled
from studio.project.file import loads
from studio.project.format import Model
from studio.project.in_words import has_code
from studio.runtime.drafting.asking import drafted
from studio.ui.canvas.face import Wiring, face_of

CODE = ("{{", "«for each", "«if ", "«set ", " | ", " ~ ", "loop.")


def cards_with_code(project):
    return [
        node_id
        for team in project.teams.values()
        for node_id, node in team.nodes.items()
        if node.kind == "template"
        and any(mark in face_of(project, team, node_id, Wiring(), False).words for mark in CODE)
    ]


@pytest.mark.parametrize(
    "words",
    [
        "Sort support emails by urgency, answer from our handbook, and ask me before sending",
        "For each file in a folder extract supplier, date and total and add a row to a table",
        "Every morning read my feeds, summarise each story, and post a digest to Slack",
    ],
)
def test_no_drafted_card_shows_code(words):
    assert cards_with_code(drafted(None, words, Model(provider="builtin"), False).project) == []


def test_no_card_of_an_example_shows_code():
    files = sorted(bundled.EXAMPLES.glob("*.json"))
    found = {file.stem: cards_with_code(loads(file.read_text("utf-8"))) for file in files}
    assert "invoices" in found
    assert {name: cards for name, cards in found.items() if cards} == {}


def test_what_counts_as_code():
    assert not any(map(has_code, ["", 'As {"a": {"b": 1}}', "For: {{ results.pro[0] }}{# why #}"]))
    assert all(map(has_code, ["{% if input %}a{% endif %}", "{{ input | trim }}", "{{ {'a': input} }}"]))
