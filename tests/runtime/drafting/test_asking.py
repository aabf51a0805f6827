"""From a description to a draft, with a scripted model, with none, and with the built-in one."""

import json
import threading

import pytest

from benchmarks.drafting import cases, shape_of
from studio.errors import StudioError
from studio.project.check import check
from studio.project.file import dumps
from studio.project.format import Model
from studio.runtime.drafting.asking import draft, plan_from
from studio.runtime.drafting.cues import reading_of
from studio.runtime.drafting.draft import Gap
from studio.runtime.drafting.plan import SCHEMA, Plan, Task
from studio.runtime.drafting.weighing import weighed
from studio.runtime.kinds import CATALOGUE
from tests.support.model_server import Say, Status
from tests.support.real_model import small_model
from tests.support.teams import until

SUPPORT = "Sort support emails by urgency, answer from our handbook, and ask me before sending"
REHEARSAL = Model(provider="rehearsal")
NO_PLAN = "The model gave no usable plan, so the draft comes from English keywords alone."


def model_at(server):
    return Model(provider="openai-compatible", base_url=server.url, model="demo")


def drafted(runtime, words, model=REHEARSAL):
    return draft(runtime, words, model, lambda text: None).result()


def reply(*steps, reads="text", runs="by_hand", name="A name"):
    listed = [{"words": words, "do": do, "names": names} for words, do, *names in steps]
    return json.dumps({"reads": reads, "runs": runs, "steps": listed, "name": name})


def test_the_support_desk_from_its_words_alone(runtime):
    made = drafted(runtime, SUPPORT)
    assert made.steps == [
        "Read your unread mail.",
        "Leave out what an earlier run has handled.",
        "For each message: sort it as Urgent, Normal, Low or Other, and label the mail so.",
        "For each message: answer from your documents, with an agent for each category.",
        "For each message: send the reply. You see it first, and can edit or reject it.",
    ]
    assert made.gaps == [
        Gap("Connect your mail account, which “Read mail” uses.", "main", "read_mail", "mailbox"),
        Gap(
            "Add the documents that “Reply: Urgent” answers from.", "one_message", "reply_urgent", "documents"
        ),
    ]
    assert made.notes == [
        "No model was asked, since this is a rehearsal. The draft comes from English keywords alone."
    ]


def test_a_models_plan_stands_in_any_language(runtime, server):
    words = "Ordne Anfragen nach Lob und Tadel, poste Tadel im Chat und faxe sie"
    steps = (
        ("Ordne Anfragen", "sort", "Lob", "Tadel"),
        ("poste Tadel", "post", "tadel"),
        ("faxe sie", "other"),
    )
    server.script, stages = lambda body: f"Here it is:\n```json\n{reply(*steps)}\n```", []
    made = draft(runtime, words, model_at(server), stages.append).result()
    assert made.steps == [
        "Sort it as Lob, Tadel or Other.",
        "Post it to your chat, only if it is sorted as Tadel. You see it first, and can edit or reject it.",
    ]
    assert (made.notes, made.project.name) == (["No step was drafted for “faxe sie”."], "A name")
    assert made.project.models == {"default": model_at(server)}
    assert stages == ["Asking the model for a plan", "Building the team"]
    [request] = server.requests
    assert request["response_format"]["json_schema"] == {"name": "answer", "schema": SCHEMA, "strict": True}
    assert request["messages"][-1] == {"role": "user", "content": words}


def test_a_model_cannot_drop_an_approval_or_make_up_a_step(runtime, server):
    words = "Write a poem, then ask me for approval"
    meant = ["Write the text.", "Ask you to approve it. If you reject it, it goes no further."]
    for steps in ([("Write a poem", "write")], [("Write a poem", "write"), ("mail it to all", "send")]):
        server.script = lambda body, steps=steps: reply(*steps)
        assert drafted(runtime, words, model_at(server)).steps == meant


@pytest.mark.parametrize(
    ("chosen", "drawn"),
    [
        (("sort", "summarise", "write"), ["sort", "summarise", "write"]),
        (("sort", "answer", "write"), ["sort", "summarise", "translate"]),
    ],
)
def test_a_plan_stands_only_with_most_of_the_steps_that_the_keywords_name(chosen, drawn):
    clauses = "Sort it", "summarise it", "translate it"
    words, answer = ", ".join(clauses), Plan(tasks=tuple(map(Task, chosen, clauses)))
    assert [task.do for task in weighed(answer, reading_of(words), words, is_small=False)[0].tasks] == drawn


def test_a_loose_cue_does_not_count_against_a_strong_model():
    words = "Boil it down, then put it in Dutch"
    answer = Plan(tasks=(Task("write", "Boil it down"),))
    assert [task.do for task in reading_of(words).plan.tasks] == ["summarise", "translate"]
    assert weighed(answer, reading_of(words), words, is_small=False) == (answer, [])


def test_a_small_model_only_fills_in_what_the_keywords_leave():
    words = "Summarise the letter. Traduis en espagnol. Be brief"
    tasks = Task("sort", "Summarise the letter"), Task("translate", "Traduis", ("Espagnol", "Dutch"))
    answer = Plan("mail", "daily", (*tasks, Task("send", "Be brief")), "Wedding speech")
    summarise = Task("summarise", "Summarise the letter. Be brief")
    assert weighed(answer, reading_of(words), words, is_small=True) == (
        Plan(tasks=(summarise, Task("translate", "Traduis en espagnol. Be brief", ("Espagnol",)))),
        ["“Be brief” has no step of its own, and went into the instructions."],
    )


def test_a_reply_that_is_no_plan_leaves_the_keywords(runtime, server):
    whole = reply(("Summarise", "translate"))
    odd = {"steps": [None, {"do": ["sort"]}, {"do": "fly", "words": 7, "names": "x"}], "reads": {}}
    for answer in ("", "No.", "[]", "{}", '{"steps": 7}', json.dumps(odd), Say(whole[:70], finish="length")):
        server.script = lambda body, answer=answer: answer
        made = drafted(runtime, "Summarise a text", model_at(server))
        assert (made.steps, made.notes) == (["Summarise it."], [NO_PLAN])


@pytest.mark.parametrize("words", ["What is the capital of France?", "猫についての詩", "asdf {{ qwer"])
def test_words_that_name_no_step_become_one_agent(runtime, words):
    made = drafted(runtime, words)
    asked = words.replace("{", "(").rstrip("?")
    assert (made.steps, check(made.project, CATALOGUE)) == ([f"Have an agent do this: “{asked}”."], [])
    assert made.notes[0].startswith("No particular step was recognised in your words")
    instructions = made.project.teams["main"].nodes["assistant"].settings["instructions"]
    assert instructions.endswith(asked)


def test_a_key_in_the_words_reaches_neither_the_model_nor_the_project(runtime, server):
    key = "sk-" + "a1B2c3D4e5F6g7H8i9J0k1L2"
    made = drafted(runtime, f"Summarise a text with the key {key}", model_at(server))
    assert key not in json.dumps(server.requests) + dumps(made.project)
    assert made.notes[-1] == "Your words seemed to hold a key or password, which was left out."


def test_failures_name_cause_and_remedy(runtime, server):
    server.script = lambda body: Status(401, {"error": {"message": "No."}})
    for words, model, code, start in (
        (" \n?! 12", REHEARSAL, "no_description", "There are no words to draft from. Say what to do"),
        ("a" * 2001, REHEARSAL, "description_too_long", "The description has 2,001 characters, and may"),
        ("Write", Model(provider="builtin"), "model_missing", "Drafting needs the built-in model"),
        ("Write", Model(provider="nobody"), "bad_model", "Drafting uses"),
        ("Write", model_at(server), "model_key_missing", "Drafting needs"),
    ):
        with pytest.raises(StudioError) as failure:
            drafted(runtime, words, model)
        assert (failure.value.code, failure.value.message[: len(start)]) == (code, start)


def test_cancelling_hangs_up_on_the_model(runtime, server):
    server.script = lambda body: Say("{ never ends", hold=threading.Event())
    future = draft(runtime, "Write", model_at(server), lambda text: None)
    until(lambda: server.requests)
    assert future.cancel()
    server.hung_up.wait()


def test_the_held_out_descriptions_pass_check_whatever_the_model_makes_of_them(runtime):
    for words in (SUPPORT, *cases("held")):
        project = drafted(runtime, words).project
        problems = check(project, CATALOGUE)
        others = [(one.severity, one.code) for one in problems if one.code != "not_connected"]
        # A draft never holds the folder that is to be watched.
        assert others == [("warning", "bad_trigger")] * ("new_file" in project.triggers)


@pytest.mark.inference
@pytest.mark.timeout(1800)
def test_the_built_in_model_drafts(runtime):
    model = Model(provider="builtin", model=str(small_model()))
    made = drafted(runtime, SUPPORT, model)
    assert (made.steps, made.notes) == (drafted(runtime, SUPPORT).steps, [])
    assert {one.code for one in check(made.project, CATALOGUE)} == {"not_connected"}
    words = "Summarise a long article in three sentences"
    alone = runtime.performer.errand(lambda handlers: plan_from(handlers, model, words, print)).result()
    assert shape_of(alone) == ("text", "by_hand", ["summarise"])
