"""What is read from the words with no model."""

import time

import pytest

from benchmarks.drafting import cases, shape_of
from studio.project.format import Model
from studio.runtime.drafting.asking import LONGEST, drafted
from studio.runtime.drafting.cues import reading_of
from studio.runtime.drafting.weighing import weighed


def made(words):
    return drafted(None, words, Model(provider="rehearsal"), False)


def shape_from(words):
    return shape_of(weighed(None, reading_of(words), words, is_small=True)[0])


def test_the_descriptions_that_they_were_tuned_on():
    tuning = cases("tuning")
    missed = [words.split()[0] for words, shape in tuning.items() if shape_from(words) != shape]
    assert (len(tuning), missed) == (138, ["Fasse", "Traduis"])


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("Route tickets to billing, shipping or returns", ("Billing", "Shipping", "Returns")),
        ("Extract the supplier, invoice number and total from it", ("Supplier", "Invoice number", "Total")),
        ("Translate it into Dutch and Brazilian Portuguese", ("Dutch", "Brazilian Portuguese")),
        ("A supervisor with three specialists: law, tax and sales", ("Law", "Tax", "Sales")),
        ("Our notices are in English, and I need them in Polish and Urdu", ("Polish", "Urdu")),
        ("Paste in a job ad and get back the title, salary and location", ("Title", "Salary", "Location")),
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
        ("Write replies to my emails but I will send them", ["write", "save_draft"]),
        ("Answer my emails from the price list but don't actually send them", ["answer", "save_draft"]),
        ("Pre-write responses to whatever's unread so I only have to hit send", ["write", "save_draft"]),
        ("Summarise the reports that my boss sends me", ["summarise"]),
        ("Summarise what was said in the team chat", ["summarise"]),
        ("Summarise the figures in this spreadsheet", ["summarise"]),
        ("Summarise my unread mail so I know what to reply to", ["summarise"]),
        ("Summarise my inbox. Sending is not allowed", ["summarise"]),
        ("Summarise my feeds, I don't want it emailed", ["summarise"]),
        ("Clients send me contracts by email and I need them in English", ["translate"]),
        ("Write an email that I can send to my landlord", ["write"]),
        ("Help me word a message to post on Slack myself", ["write"]),
        ("Answer questions about how to send a parcel using our FAQ", ["answer"]),
        ("Tell me the name and date in each email, I'll put them in the spreadsheet myself", ["extract"]),
    ],
)
def test_nothing_is_sent_unless_that_is_asked_for(words, steps):
    assert shape_from(words)[2] == steps


@pytest.mark.parametrize(
    "wish",
    [
        "Don't add anything without checking with me",
        "I'd like a quick look at the numbers before they're saved",
        "Hold off until I give it the thumbs up",
        "I need to be able to say no to it",
        "Pending my review",
        "With me signing each one off",
        "I want to OK it",
        "Don't go ahead till you've heard from me",
        "Nothing gets written unless I say so",
        "dont finalise it before i have seen it",
        "Run it past me",
        "Don't forget to ask me",
        "Never add a row I haven't checked",
    ],
)
def test_a_wish_to_be_asked_is_kept(wish):
    words = f"Put the date and total of each receipt in the folder into Excel. {wish}"
    assert shape_from(words)[2] == ["extract", "approve", "table"]


@pytest.mark.parametrize("waiver", [", no need to ask me", " without asking me", ". Don't ask me first"])
def test_an_approval_can_be_waived(waiver):
    assert shape_from(f"Write a poem{waiver}")[2] == ["write"]


@pytest.mark.parametrize(
    ("words", "left"),
    [
        ("Summarise it and frobnicate it", "frobnicate it"),
        ("We get lots of complaints. Summarise each", "We get lots of complaints"),
        ("Every morning do the usual for Pat, then summarise my inbox", "Every morning do the usual for Pat"),
        ("Summarise it, never be rude", "never be rude"),
        ("Summarise what was said in the team chat", "the team chat"),
    ],
)
def test_words_that_gave_nothing_are_named(words, left):
    assert made(words).notes == [f"“{left}” has no step of its own, and went into the instructions."]


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        ("Summarise each email in my inbox", ["summarise"]),
        ("Translate the messages that arrive in my inbox into French", ["translate"]),
        ("Summarise the news and put it in my inbox", ["summarise", "send"]),
    ],
)
def test_what_lies_in_the_inbox_is_not_sent_there(words, steps):
    assert [task.do for task in reading_of(words).plan.tasks] == steps


def test_what_is_done_with_them_is_no_field():
    steps = made("Read the invoices in a folder and add them to my spreadsheet").steps
    assert steps[2] == "For each file: pick out Name, Date and Details."
    assert reading_of("Route tickets to HR, sales or IT").plan.tasks[0].names == ("HR", "Sales", "IT")


def test_words_that_only_name_the_source_get_no_note():
    assert made("For each line of a list, translate it to French").notes == []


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
    for piece in ("sort ", "a, ", "into ", "when ", "never ", "find to ", "x", "i ", "it. ", "a lawyer, "):
        made((piece * LONGEST)[:LONGEST])
    assert time.process_time() - start < 5
