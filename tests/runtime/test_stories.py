"""Each sort of work and of note, as a step's story and the report tell it."""

import pytest

from studio.runtime import report
from studio.runtime.telling.axis import Lull, lulls_in
from studio.runtime.telling.parts import Part
from studio.runtime.telling.story import decided as told_decision
from studio.runtime.telling.story import story_of
from studio.runtime.telling.talk import Talk
from tests.support.teams import decided, node, parsed, project, settled, start, team, template

DATA = project(team({"a": template("x") | {"title": "Ann"}}, "ask > a > answer"))
PASSAGE = {"number": 1, "name": "terms.md", "place": "", "text": "Thirty days."}


@pytest.fixture
def chapter(runtime):
    """Tells a real step as if it had had this one effect."""
    settled(run := start(runtime, DATA))
    [step] = [one for one in run.steps() if one["step"] == "a"]

    def of(effect, value=None, **more):
        one = {
            "effect": effect,
            "label": "works",
            "outcome": {"type": "done", "value": value},
            "receipt": {},
            "setbacks": [],
            "attempts": [1000],
            "requested": 1000,
            "ended": 9000,
            "reused": False,
        }
        story = story_of(step, run.detail("a") | {"effects": [one | more]}, parsed(DATA))
        return next(told for told in story if told.key == "0")

    return of


def work(handler, request):
    return {"type": "perform", "handler": handler, "request": request}


def note(event, data):
    return {"type": "note", "event": event, "text": "says this", "data": data, "warning": False}


def test_a_function_shows_its_input_its_warning_and_its_time_in_the_queue(chapter):
    told = chapter(work("function", {"given": ["in"]}), "out", receipt={"warning": "Slow."}, attempts=[6000])
    assert told.parts == [Part("Warning", "Slow.", "warning"), Part("Input", "in"), Part("Result", "out")]
    assert told.facts == "8.0 s · 5.0 s queued"


def test_a_kept_file_shows_where_it_is_and_not_its_bytes(chapter):
    told = chapter(work("keep_file", {"data": "AAAA"}), "files/a.png")
    assert (told.title, told.icon, told.parts) == ("Keeps a file", "file", [Part("Result", "files/a.png")])


def test_a_wait_has_only_its_length(chapter):
    told = chapter({"type": "wait"}, attempts=[])
    assert (told.icon, told.parts, told.facts) == ("wait", [], "8.0 s")


def test_only_new_names_the_runs_that_hold_what_it_left_out(chapter):
    request = {"do": "take", "items": [{"caption": "", "key": "k1"}, {"caption": "Second", "key": "k2"}]}
    assert chapter(work("seen", request), {"new": [], "held_by": ["run-1"]}).parts == [
        Part("Left out (2)", "k1\nSecond", folded=True),
        Part("Other runs that have items in hand", "run-1", "quiet"),
    ]


@pytest.mark.parametrize(
    ("event", "data", "title", "parts"),
    [
        ("retrieval", [PASSAGE], "Passages", [Part("[1] terms.md", "Thirty days.")]),
        ("citations", [PASSAGE], "Sources", [Part("[1] terms.md", "Thirty days.", folded=True)]),
        ("message", {"sender": "a", "text": "Hi"}, "Ann to everybody", [Part("", "Hi")]),
        (
            "message",
            {"sender": "ask", "to": "a", "text": "Hi", "metadata": {"n": 1}},
            "ask to Ann",
            [Part("", "Hi"), Part("Further fields", {"n": 1})],
        ),
        ("file", "out/a.docx", "Made a file", [Part("", "out/a.docx")]),
        ("routing", {}, "Choice", [Part("", "Says this")]),
        ("retrieval", [7], "Note", [Part("", "Says this"), Part("Details", [7], folded=True)]),
    ],
)
def test_a_note_is_told_by_its_event_unless_its_data_is_of_another_shape(chapter, event, data, title, parts):
    told = chapter(note(event, data))
    assert (told.title, told.parts) == (title, parts)


def test_an_answer_that_is_no_decision_is_shown_as_it_is():
    assert told_decision("later") == [Part("Answer", "later")]


def test_a_thought_without_words_is_left_out_of_a_reply():
    message = {
        "role": "assistant",
        "parts": [{"type": "thought", "text": ""}, {"type": "text", "text": "Hi"}],
    }
    assert [part.value for part in Talk()._parts(message, "Reply")] == ["Hi"]


def test_a_long_silence_is_cut_from_the_time_axis():
    class Silent:
        def log(self, first, count):
            return [{"at": at, "step": "a", "text": ""} for at in (0, 86_400_000)][first : first + count]

    assert lulls_in(Silent(), 0, 2) == [Lull(0, 86_400_000, "without an event")]


def test_a_report_shows_the_error_and_only_the_ends_of_many_decisions(runtime, monkeypatch):
    nodes = {name: node("approval") for name in "abcde"} | {"stop": node("fail", message="No <b>.")}
    route = " > ".join(["ask", *(f"{name}.approved" for name in "abcde"), "stop"])
    run = start(runtime, project(team(nodes, route, ("ask > answer", {"when": "false"}))))
    for _ in range(5):
        decided(run, {"approved": True})
    monkeypatch.setattr(report, "MOST_LINES", 2)
    page = report.as_report(run)
    assert "No &lt;b&gt;." in page.partition("<h2>Error</h2>")[2].partition("<h2>")[0]
    assert "<h2>Answer</h2>" not in page
    assert "3 decisions" in page.partition("<h2>Decisions</h2>")[2].partition("<h2>")[0]
