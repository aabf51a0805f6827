from studio.project import edits
from studio.project.layout import laid_out
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, parsed, project, team, template, two_views


def test_renaming_updates_references_but_not_prose_or_longer_names():
    text = (
        "results.a {{ results.a.x }} {{ results.a_2 }} {% if results['a'] %}{{ input.results.a }}{% endif %}"
    )
    data = project(
        team({"a": agent(), "t": template(text)}, ("ask > a.error > t", {"when": "results.a != 1"}))
    )
    renamed = edits.rename_node(laid_out(parsed(data)), "main", "a", "b", CATALOGUE)
    main = renamed.teams["main"]
    assert list(main.nodes) == ["ask", "b", "t", "answer"]
    assert set(renamed.layout["main"]) == set(main.nodes)
    assert [(edge.origin, edge.to, edge.when) for edge in main.edges] == [
        ("ask", "b", "results.b != 1"),
        ("b.error", "t", "results.b != 1"),
    ]
    assert main.nodes["t"].settings["text"] == (
        "results.a {{ results.b.x }} {{ results.a_2 }} {% if results['b'] %}{{ input.results.a }}{% endif %}"
    )


def test_an_edge_that_leads_back_gets_a_cap():
    before = parsed(two_views())
    caps = [
        edits.connect(before, "main", *ends).teams["main"].edges[-1].max_rounds
        for ends in (("check.rejected", "pro"), ("pro", "con"), ("pro", "pro"))
    ]
    assert caps == [3, None, 3]


def test_an_extension_is_shared_and_goes_with_its_last_user():
    both = edits.attach(
        edits.attach(parsed(two_views()), "main", "pro", "calculator"), "main", "con", "calculator"
    )
    assert list(both.extensions) == ["calc"]
    one = edits.remove(both, "main", {"pro"}, ())
    assert (list(one.extensions), len(one.teams["main"].edges)) == (["calc"], 4)
    assert edits.detach(one, "main", "con", "calc").extensions == {}


def test_any_title_gives_a_valid_unused_id():
    assert [edits.fresh_id(wish, {"agent"}) for wish in ("Agent", "2nd Opinion!", "翻訳")] == [
        "agent_2",
        "nd_opinion",
        "item",
    ]
