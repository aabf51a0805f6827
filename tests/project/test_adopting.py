import json

from studio.project import edits
from studio.project.adopting import adopted
from studio.project.check import check
from studio.project.file import dumps
from studio.project.layout import laid_out
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, parsed, project, team, template

ACCOUNT = {"kind": "mail", "settings": {"address": "me@gmail.com"}}
OLLAMA = {"provider": "ollama", "model": "small"}


def opened(data):
    return laid_out(parsed(data), CATALOGUE)


def alike(word):
    """Two of these clash in every name."""
    nodes = {
        "write": agent(word, extensions=["mail"], settings={"model": "fast"}),
        "each": {"kind": "team", "settings": {"team": "inner"}},
        "sum": template("{{ results.write }}"),
    }
    data = project(
        team(nodes, "ask > write > each > sum > answer"),
        inner=team({"t": template(word)}, "ask > t > answer"),
    )
    data["models"] = {"default": OLLAMA | {"model": word}, "fast": OLLAMA | {"model": f"fast {word}"}}
    trigger = {"kind": "mail", "settings": {"account": "mail"}}
    return opened(data | {"name": word, "extensions": {"mail": ACCOUNT}, "triggers": {"new": trigger}})


def test_all_that_the_project_had_is_kept_and_no_name_clashes():
    mine, other = alike("mine"), edits.changed(alike("other"), description="Theirs.")
    done = adopted(mine, other, CATALOGUE, taken_ids={"write"}, is_known_trigger="new_2".__eq__)
    whole = done.project

    assert (done.earlier, list(whole.teams)) == ("earlier_team", ["main", "earlier_team", "inner", "inner_2"])
    assert (whole.teams["earlier_team"], whole.teams["inner"]) == (mine.teams["main"], mine.teams["inner"])
    assert (whole.layout["earlier_team"], whole.layout["inner_2"]) == (
        mine.layout["main"],
        other.layout["inner"],
    )
    assert (whole.name, whole.description) == ("mine", "Theirs.")
    assert {name: one.model for name, one in whole.models.items()} == {
        "default": "mine",
        "fast": "fast mine",
        "fast_2": "fast other",
    }
    assert {name: one.settings["account"] for name, one in whole.triggers.items()} == {
        "new": "mail",
        "new_3": "mail_2",
    }
    nodes = json.loads(dumps(whole))["teams"]["main"]["nodes"]
    assert [nodes[one] for one in ("write_2", "each", "sum")] == [
        agent("other", extensions=["mail_2"], settings={"model": "fast_2"}),
        {"kind": "team", "settings": {"team": "inner_2"}},
        template("{{ results.write_2 }}"),
    ]
    assert [one.code for one in check(whole, CATALOGUE)] == 2 * [one.code for one in check(mine, CATALOGUE)]
    assert adopted(whole, other, CATALOGUE).earlier == "earlier_team_2"


def test_a_main_team_without_nodes_keeps_its_policy_and_its_notes_above_the_new_nodes():
    note = {"text": "Ideas", "at": [0, 100], "size": [200, 120]}
    mine = opened(project({"policy": {"retries": 1}}) | {"sticky_notes": {"main": {"note": note}}})
    other = opened(project(team({}, "ask > answer")) | {"name": "Theirs"})
    done = adopted(mine, other, CATALOGUE)
    whole = done.project
    assert (done.earlier, whole.name, list(whole.teams)) == ("", "Theirs", ["main"])
    assert (whole.teams["main"].policy.retries, whole.sticky_notes) == (1, mine.sticky_notes)
    assert [y for _, y in whole.layout["main"].values()] == [280, 280]
