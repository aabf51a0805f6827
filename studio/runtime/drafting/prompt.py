"""What a model is asked. Only the last message ever differs, so a server can keep the rest in its cache."""

import json

from studio.nodes.structured import said
from studio.providers.chat import ChatRequest
from studio.runtime.drafting.plan import SCHEMA

_RULES = """\
Turn the user's description of a job into a plan. Answer with only a JSON object like those before.

"reads": text (a question or a text), list (each item of a list), mail (a mailbox), feeds (news feeds), \
files (each file of a folder).
"runs": by_hand, on_arrival, hourly, daily, weekdays, weekly or monthly.
"steps": only what is asked for, in order. "words" copies the words that ask for the step. "do" is one of:
guard: block attacks, remove personal data
sort: sort into categories ("names")
answer: answer from the user's documents
extract: pick out fields ("names")
summarise
translate: into languages ("names")
write: write or rewrite anything else
review: check the draft and have it improved
views: several points of view ("names")
specialists: a supervisor with specialists ("names")
calculate: exact arithmetic
search: search the web
read_page: read a given web page
combine: join the results for all items into one
approve: ask the user first
table: add a row to a spreadsheet
save_draft: save a reply to the mail as a draft
reply: send a reply to the mail
send: send a new mail
post: post to a chat
other: an action that none of these can do
If table, save_draft, reply, send or post is only for some categories, "names" lists them.
"name": a short title."""

_Step = tuple[str, str, list[str]]
_EXAMPLES: tuple[tuple[str, str, str, list[_Step], str], ...] = (
    (
        "Shorten a contract and translate it into Dutch",
        "text",
        "by_hand",
        [("Shorten a contract", "summarise", []), ("translate it into Dutch", "translate", ["Dutch"])],
        "Contracts in short",
    ),
    (
        "When mail arrives, file it under booking or cancellation, and post cancellations to Google Chat",
        "mail",
        "on_arrival",
        [
            ("file it under booking or cancellation", "sort", ["Booking", "Cancellation"]),
            ("post cancellations to Google Chat", "post", ["Cancellation"]),
        ],
        "Sort bookings",
    ),
    (
        "Answer tenants from the house rules",
        "text",
        "by_hand",
        [("Answer tenants from the house rules", "answer", [])],
        "House rules",
    ),
    (
        "Read the meter and reading from each photo in a folder. Ask me, then enter them in a workbook",
        "files",
        "by_hand",
        [
            ("Read the meter and reading", "extract", ["Meter", "Reading"]),
            ("Ask me", "approve", []),
            ("enter them in a workbook", "table", []),
        ],
        "Meter readings",
    ),
    (
        "Once a week sum up my gardening feeds, mail that to me and print it",
        "feeds",
        "weekly",
        [
            ("sum up my gardening feeds", "summarise", []),
            ("mail that to me", "send", []),
            ("print it", "other", []),
        ],
        "Gardening news",
    ),
    (
        "Compose a wedding speech and let a critic improve it",
        "text",
        "by_hand",
        [("Compose a wedding speech", "write", []), ("let a critic improve it", "review", [])],
        "Wedding speech",
    ),
)
_LONGEST_REPLY = 1500
"""A plan needs a tenth of it, but a model that thinks first spends tokens on that."""


def request_for(description: str) -> ChatRequest:
    messages = [said("system", _RULES)]
    for asked, reads, runs, steps, name in _EXAMPLES:
        listed = [{"words": words, "do": do, "names": names} for words, do, names in steps]
        plan = {"reads": reads, "runs": runs, "steps": listed, "name": name}
        messages += [said("user", asked), said("assistant", json.dumps(plan))]
    return {
        "messages": [*messages, said("user", description)],
        "schema": SCHEMA,
        "max_tokens": _LONGEST_REPLY,
    }
