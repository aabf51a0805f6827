"""What is read from the words with no model."""

import time

import pytest

from benchmarks.drafting import cases, shape_of
from studio.project.format import Model
from studio.runtime.drafting.asking import LONGEST, drafted
from studio.runtime.drafting.cues import reading_of


def made(words):
    return drafted(None, words, Model(provider="rehearsal"), False)


def test_the_descriptions_that_they_were_tuned_on():
    missed = [words for words, shape in cases("tuning").items() if shape_of(reading_of(words).plan) != shape]
    assert missed == ["Traduis mes messages en espagnol"]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("Route tickets to billing, shipping or returns", ("Billing", "Shipping", "Returns")),
        ("Extract the supplier, invoice number and total from it", ("Supplier", "Invoice number", "Total")),
        ("Translate it into Dutch and Brazilian Portuguese", ("Dutch", "Brazilian Portuguese")),
        ("A supervisor with three specialists: law, tax and sales", ("Law", "Tax", "Sales")),
        ("Have an optimist and an accountant each comment on it", ("Optimist", "Accountant")),
    ],
)
def test_names(words, names):
    assert [task.names for task in reading_of(words).plan.tasks] == [names]


@pytest.mark.parametrize(
    ("when", "settings"),
    [
        ("Every day at 7:30", {"every": "day", "at": "07:30"}),
        ("Every evening at 6", {"every": "day", "at": "18:00"}),
        ("Every day at 99", {"every": "day"}),
        ("Every Tuesday and Friday at 5 pm", {"every": "week", "at": "17:00", "days": ["tuesday", "friday"]}),
        ("On the 15th of every month", {"every": "month", "day": 15}),
        ("Every 2 hours", {"every": "minutes", "minutes": 120}),
        ("Every 0 minutes", {"every": "hour"}),
    ],
)
def test_schedules(when, settings):
    draft = made(f"{when}, summarise my feeds")
    assert draft.project.triggers["schedule"].settings == settings
    assert draft.gaps[-1].text == "The trigger is off. Switch it on under Triggers."


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        ("Extract the sender and the due date from each email", ["extract"]),
        ("Answer my unread mail from the handbook, save the replies as drafts", ["answer", "save_draft"]),
        ("Draft a reply to each email, and send it", ["write", "reply"]),
    ],
)
def test_nothing_is_sent_unless_that_is_asked_for(words, steps):
    assert shape_of(reading_of(words).plan)[2] == steps


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("Extract shop, date and total", "Extract shop date and total"),
        ("From each file, extract supplier, invoice number and total", "Details from files"),
        ("Every workday at 6pm send me a digest of my unread mail", "Summary of mail"),
        ("When mail arrives, label it as invoice or complaint", "Sort mail"),
        ("Search the internet for recent news on a topic", "Search the internet for recent news"),
    ],
)
def test_a_name_can_stand_alone(words, name):
    assert made(words).project.name == name


def test_what_is_guessed_or_cannot_be_drafted_is_said():
    draft = made("Classify a ticket, and send it to Jira")
    assert draft.steps == ["Sort it as Question, Request, Complaint or Other."]
    assert draft.notes == [
        "The categories could not be told from your words, so the draft has Question, Request and Complaint. "
        "Put in your own.",
        "No step was drafted for “send it to Jira”.",
    ]


def test_the_longest_description_is_read_at_once():
    start = time.process_time()
    for piece in ("sort ", "a, ", "into ", "when ", "never ", "find to ", "x"):
        made((piece * LONGEST)[:LONGEST])
    assert time.process_time() - start < 5
