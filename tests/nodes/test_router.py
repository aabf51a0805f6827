import pytest

from tests.support.teams import (
    events,
    in_turn,
    node,
    outcome,
    project,
    settled,
    start,
    system,
    team,
    template,
)

ROUTES = [
    {"name": "billing", "when": "'bill' in input", "description": "Money"},
    {"name": "tech", "when": "{{ 'bug' in input }}", "description": "Faults", "examples": ["It crashes"]},
]


def routed(server=None, **settings):
    ends = {name: template(f"{name}:{{{{ input }}}}") for name in ("billing", "tech", "default")}
    edges = [f"route.{name} > {name} > answer" for name in ends]
    return project(
        team({"route": node("router", routes=ROUTES, **settings)} | ends, "ask > route", *edges), server
    )


@pytest.mark.parametrize(
    ("text", "several", "output"),
    [
        ("bug", False, "tech:bug"),
        ("bill bug", False, "billing:bill bug"),
        ("bill bug", True, ["billing:bill bug", "tech:bill bug"]),
        ("hello", True, "default:hello"),
    ],
)
def test_rules_need_no_model(runtime, text, several, output):
    assert outcome(runtime, routed(several=several) | {"models": {}}, text)["output"] == output


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        ({"route": "tech"}, "tech:q"),
        ({"route": "default"}, "default:q"),
        ({"routes": ["tech", "default", "billing"]}, ["billing:q", "tech:q"]),
        ({"routes": []}, "default:q"),
    ],
)
def test_a_model_chooses(runtime, server, answer, output):
    server.script = in_turn(answer | {"reasoning": "So."})
    run = start(runtime, routed(server, by="model", several="routes" in answer))
    assert settled(run)["output"] == output
    assert events(run)[0][1].endswith(": So.")
    [body] = server.requests
    assert "- billing: Money\n- tech: Faults\n- default: anything else" in system(body)
    assert [message["content"] for message in body["messages"][1::2]] == ["It crashes", "q"]
