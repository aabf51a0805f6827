"""Whatever a model plans, the team is sound, asks before it sends, and holds the model's words as text."""

import json
import random
import re

import pytest
from jsonschema import validate

from studio.project.check import check
from studio.project.edits import rehearsed
from studio.project.file import dumps, loads
from studio.project.format import Model
from studio.project.plan import settings_of
from studio.runtime.drafting.building import built
from studio.runtime.drafting.plan import ACTIONS, SCHEMA, SOURCES, STARTS, Plan, plan_in
from studio.runtime.grants import wanted_by
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import settled

TEXTS = (
    *(
        "Urgent",
        "urgent",
        "billing",
        "Other",
        "default",
        "error",
        "Answer",
        "in",
        "none",
        "items",
        "Text",
        "7",
    ),
    *("", " ", "срочно", "请求", "हिन्दी", "ß" * 30, "\ud83d", "a\x00\x1b[2J\nb", "it's", "total", "due date"),
    *("{{ 6 * 7 }}", "{% if", "{#", "}}", "' or true or '", "../up/x.csv", "me@example.com", "example.com/a"),
)
INPUTS = {"text": "A text.", "list": "one\ntwo", "files": {"files": [{"name": "a.txt", "text": "A text."}]}}


def any_reply(dice):
    def step():
        names = dice.choices(TEXTS, k=dice.randint(0, 6))
        return {"words": dice.choice(TEXTS), "do": dice.choice([*ACTIONS, "sort", "other"]), "names": names}

    steps = [step() for _ in range(dice.randint(0, 7))]
    reply = {"reads": dice.choice(SOURCES), "runs": dice.choice(STARTS), "steps": steps}
    return reply | {"name": dice.choice(TEXTS)}


def drafts(seed, count):
    dice = random.Random(seed)
    for _ in range(count):
        plan = plan_in(reply := any_reply(dice)) or Plan()
        yield reply, plan, built(plan, "Do it at 25:61.", Model(provider="builtin"))


def nodes_of(project):
    return [node for team in project.teams.values() for node in team.nodes.values()]


def test_every_plan_gives_a_sound_project_that_lists_its_gaps():
    for reply, plan, (project, steps, gaps, _) in drafts(1, 400):
        problems = check(project, CATALOGUE)
        unwatched = ["bad_trigger"] * ((plan.reads, plan.runs) == ("files", "on_arrival"))
        assert [one.code for one in problems if one.code != "not_connected"] == unwatched, (reply, problems)
        found = [one.extension or (one.team, one.node) for one in problems if one.code == "not_connected"]
        listed = [gap.extension or (gap.team, gap.node) for gap in gaps if gap.node]
        assert sorted(found, key=str) == sorted(listed, key=str), reply
        assert len(gaps) - len(listed) == len(project.triggers)
        assert {name: set(team.nodes) for name, team in project.teams.items()} == {
            name: set(places) for name, places in project.layout.items()
        }
        assert steps
        assert dumps(loads(dumps(project))) == dumps(project)
        # Reading web pages is all that a draft can want, and the first run asks for it.
        assert {want.kind for want in wanted_by(project)} <= {"web"}
        assert all(getattr(settings_of(node, CATALOGUE), "ask", True) for node in nodes_of(project))
        if listed:
            with pytest.raises(InvalidProjectError, match="is still to be connected"):
                Job.checked(project)


def test_a_models_words_stay_text():
    condition = r"details\.sort\.route == '[a-z][a-z0-9_]*'"
    for reply, _, (project, *_) in drafts(2, 200):
        validate(reply, SCHEMA)
        for edge in (edge for team in project.teams.values() for edge in team.edges):
            assert re.fullmatch(f"|{condition}( or {condition})*", edge.when)
        for node in nodes_of(project):
            assert "{" not in node.title + node.description + node.settings.get("instructions", "")
            assert not node.settings.keys() & {"to", "cc", "file", "folder", "sources", "paths", "key"}
            subject = re.sub(r'^\{\{ request\.\w+ or "(.*)" }}$', r"\1", node.settings.get("subject", ""))
            assert re.fullmatch(r'[^/\\.@{"]*', node.settings.get("label", "") + subject)
            for tag in re.findall(r"\{[{%].*?[%}]\}", json.dumps(node.settings)):
                assert not re.search(r"6 \* 7| or true|\.\./|@", tag)
        for extension in project.extensions.values():
            assert extension.settings.keys() <= {"later", "cite", "may_send"}


@pytest.mark.parametrize("seed", [3, 4])
def test_every_plan_can_be_rehearsed_to_an_answer(runtime, seed):
    for number, (reply, plan, made) in enumerate(drafts(seed, 60)):
        job = Job.checked(rehearsed(made.project))
        run = runtime.start(job, INPUTS.get(plan.reads, ""), grants=job.wants)
        decided = set()
        while (summary := settled(run))["status"] == "waiting":
            for ask in {one["id"] for one in summary["asks"]} - decided:
                run.decide(ask, {"approved": number % 3 > 0})
                decided.add(ask)
        assert (summary["status"], summary["error"]) == ("completed", None), reply
        assert summary["output"], reply
        assert [step["step"] for step in run.steps() if step["state"] == "failed"] == [], reply
