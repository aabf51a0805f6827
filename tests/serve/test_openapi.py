"""The OpenAPI file, held to the routes and to what they answer."""

import json
import subprocess
import sys

import jsonschema
import pytest

from studio.runtime.home import Home
from tests.support.hosted import hosted
from tests.support.serving import TOKEN
from tests.support.teams import agent, node, project, team

OTHER_PROTOCOLS = ("/mcp", "/a2a", "/.well-known/")
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
    "response_schema_conformance,ignored_auth"
)
FIELDS = [
    {"name": "topic", "description": "What it is about", "required": True},
    {"name": "tone", "type": "choice", "choices": ["dry", "warm"]},
    {"name": "letter", "type": "file"},
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    nodes = {"a": agent(), "check": node("approval", time_limit=3600), "day": node("ask")}
    data = project(team(nodes, "ask > a > check.approved > day > answer"))
    data["teams"]["main"]["nodes"]["ask"] = node("input", fields=FIELDS)
    folder = tmp_path_factory.mktemp("described")
    with hosted(folder, data, home=Home(folder / "home")) as running:
        running.document = running.get("/openapi.json").json()
        yield running


def fits(client, value, schema):
    whole = schema | {"components": client.document["components"]}
    return [error.message for error in jsonschema.Draft202012Validator(whole).iter_errors(value)] == []


def test_it_is_valid_and_has_every_route_and_no_other(client):
    import schemathesis

    schemathesis.openapi.from_dict(client.document).validate()
    described = {(method.upper(), path) for path, own in client.document["paths"].items() for method in own}
    routes = [route for route in client.hosting.site.routes if not route.path.startswith(OTHER_PROTOCOLS)]
    assert described == {(method, route.path) for route in routes for method in route.methods - {"HEAD"}}
    for method, path in described:
        is_open = client.document["paths"][path][method.lower()].get("security") == []
        assert client.request(method, path, headers={"authorization": ""}).status_code == (
            200 if is_open else 401
        )


def test_it_has_the_teams_fields(client):
    for value, is_taken in (
        ({"topic": "a", "tone": None, "letter": {"name": "a", "text": "b"}}, True),
        ({"topic": " "}, False),
        ({"tone": "dry"}, False),
        ({"topic": "a", "tone": "loud"}, False),
        ({"topic": "a", "letter": "/etc/hosts"}, False),
        ({"topic": "a", "other": 1}, False),
    ):
        assert fits(client, value, {"$ref": "#/components/schemas/Input"}) == is_taken
        assert client.post("/", json={"input": value}).status_code == (200 if is_taken else 422)


def test_a_whole_run_is_as_described(client):
    def described(method, path, **request):
        response = client.request(method, path.format(run_id=run_id), **request).raise_for_status()
        answers = client.document["paths"][path][method]["responses"]
        assert fits(
            client,
            response.json(),
            answers[str(response.status_code)]["content"]["application/json"]["schema"],
        )
        return response.json()

    run_id = client.run("a")["run_id"]
    assert described("get", "/workflow/approvals") and described("get", "/workflow/history")
    assert described("post", "/workflow/approve/{run_id}")["waiting"][0]["fields"]
    assert described("post", "/workflow/answer/{run_id}", json={"value": "Monday"})["output"] == "Monday"
    with client.events(run_id) as events:
        assert {fits(client, event, {"$ref": "#/components/schemas/Event"}) for event in events} == {True}


def test_schemathesis_finds_nothing(client, tmp_path):
    (file := tmp_path / "openapi.json").write_text(json.dumps(client.document))
    flags = (
        f"--seed 1 --max-examples 8 --phases fuzzing,stateful --generation-database none --checks {CHECKS}"
    )
    target = [file, "--url", client.hosting.url, "--header", f"Authorization: Bearer {TOKEN}"]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            *target,
            *flags.split(),
            "--suppress-health-check=all",
        ],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    operations = sum(map(len, client.document["paths"].values()))
    assert f"Tested: {operations}" in done.stdout
