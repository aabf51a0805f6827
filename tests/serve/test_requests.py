"""What one server takes and refuses."""

import base64
import hashlib
import http.client
import json
import re

import pytest

from tests.support.serving import TOKEN, answer_on, serving
from tests.support.teams import project, team

HELLO = {"input": "Hello"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def served(folder):
    data = project(team({}, "ask > answer")) | {"name": "Takeover plans"}
    home = {"STUDIO_HOME": str(folder / "home")}
    with serving(folder, data, "--allow-host", "Team.Example", env=home) as running:
        yield running
        assert running.stop() == ""


@pytest.fixture
def refused(served, folder):
    """The status and the code of a request that must start no run."""

    def ask(*request, **more):
        before = set((folder / "home" / "runs").iterdir())
        status, result = served.ask(*request, **more)
        assert (result["run_id"], result["status"], result["waiting"]) == (None, "failed", [])
        assert result["error"]["message"].count(". ") >= 1, "It needs a cause and a remedy."
        assert set((folder / "home" / "runs").iterdir()) == before
        return status, result["error"]["code"]

    return ask


def nested(levels):
    return json.loads("[" * levels + "1" + "]" * levels)


def test_any_json_value_comes_through_unchanged(served):
    values = ["", "é😀\0\n{{ 1 + 1 }}", None, False, 0, 0.1, 2**64 - 1, -(2**63), [], {"a": [{}]}, nested(32)]
    for value in [*values, "x" * 4_000_000, [0] * 99_999]:
        result = served.run(value)
        assert (result["status"], json.dumps(result["output"])) == ("completed", json.dumps(value))


def test_only_the_page_and_health_are_open(served, refused):
    assert served.ask(None, "GET", "/health", authorization=None) == (200, {"status": "ok"})
    for path in ("/nothing", "/health//", "/workflow/1", "//", "/health/../x", "/%ff"):
        assert refused(None, "GET", path, authorization=None) == (401, "unauthorized")
        assert refused(None, "GET", path) == (404, "not_found")
    for method in ("PUT", "DELETE", "OPTIONS"):
        assert refused(None, method, authorization=None) == (401, "unauthorized")
        assert refused(None, method) == (405, "bad_method")
    assert refused(HELLO, path=f"/?token={TOKEN}", authorization=None) == (401, "unauthorized")


def test_a_slash_at_the_end_changes_nothing(served, refused):
    assert served.ask(None, "GET", "/health/", authorization=None) == (200, {"status": "ok"})
    assert served.ask(HELLO, path="/workflow/start/")[0] == 202
    for path in ("/mcp/", "/a2a/", "/workflow/start/"):
        assert refused(HELLO, path=path, authorization=None) == (401, "unauthorized")
        assert refused(None, "PUT", path) == (405, "bad_method")


def test_a_near_miss_is_told_what_to_change(served):
    def told(*request, **more):
        return served.ask(*request, **more)[1]["error"]["message"]

    faces = "MCP is at /mcp, by streamable HTTP, and A2A at /a2a."
    assert told({"jsonrpc": "2.0", "method": "initialize"}) == f"This address takes no JSON-RPC. {faces}"
    assert told({"item": "Mug"}).endswith('for a team with fields, {"input": {"NAME": "VALUE"}}')
    assert faces in told(None, "GET", "/sse")
    assert told(None, "GET", "/workflow/start") == "This address does not take GET. Use POST."
    assert told(HELLO, "PUT") == "This address does not take PUT. Use GET or POST."
    assert told(HELLO, authorization=TOKEN) == (
        "The header lacks the word Bearer. Send the header 'Authorization: Bearer TOKEN'."
    )


def test_only_the_whole_token_counts(served, refused):
    for wrong in (
        "",
        "Bearer",
        TOKEN,
        f"Basic {TOKEN}",
        f"Bearer {TOKEN[:-1]}",
        f"Bearer {TOKEN}x",
        "Bearer é",
    ):
        assert refused(HELLO, authorization=wrong) == (401, "unauthorized")
    assert served.ask(HELLO, authorization=f"bearer  {TOKEN}")[0] == 200
    with served.send(HELLO, authorization=None, connection="close").getresponse() as response:
        assert response.headers["www-authenticate"] == 'Bearer realm="studio"'


def test_other_sites_are_turned_away(served, refused):
    for host in (
        "other.example",
        "localhost.other.example",
        "127.0.0.1.other.example",
        "a@localhost",
        "[",
        "",
    ):
        assert refused(HELLO, host=host) == (403, "bad_host")
    assert refused(None, "GET", host="other.example", authorization=None) == (403, "bad_host")
    for origin in ("https://other.example", "null", "http://127.0.0.1:1", f"ftp://{served.address}", ""):
        assert refused(HELLO, origin=origin) == (403, "bad_origin")
    for host in ("LOCALHOST:1", "[::1]:80", "team.example"):
        assert served.ask(HELLO, host=host, origin=f"http://{host}")[0] == 200
    assert served.ask(HELLO, origin="https://team.example")[0] == 200


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b"", (400, "bad_json")),
        (b'{"input": ', (400, "bad_json")),
        (b'{"input": "\xff"}', (400, "bad_json")),
        ('{"input": 1}'.encode("utf-16"), (400, "bad_json")),
        (b'{"input": NaN}', (400, "bad_json")),
        (b'{"input": [-Infinity]}', (400, "bad_json")),
        (b'{"input": %s}' % (b"9" * 5000), (400, "bad_json")),
        (b'{"input": ' + b"[" * 200_000, (400, "bad_json")),
        (b'"input"', (400, "bad_request")),
        ({}, (400, "bad_request")),
        ({"input": 1, "\ud800": 2}, (400, "bad_request")),
        (b'{"input": 1e999}', (422, "bad_input")),
        ({"input": 2**64}, (422, "bad_input")),
        ({"input": ["\ud83d"]}, (422, "bad_input")),
        ({"input": {"\udc00": 1}}, (422, "bad_input")),
        ({"input": nested(33)}, (422, "bad_input")),
        ({"input": [0] * 100_000}, (422, "bad_input")),
        ({"input": {"a": f"See ![it](picture:{'0' * 32}.png)"}}, (422, "bad_input")),
        ({"input": {"name": "a", "text": "", "id": f"original:{'0' * 32}"}}, (422, "bad_input")),
        ({"input": ["![it", f"](picture:{'0' * 32}.png)"]}, (422, "bad_input")),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_body_is_refused(refused, body, expected):
    assert refused(body) == expected


def test_the_body_must_be_plain_json(served, refused):
    assert refused(HELLO, content_type="text/plain") == (415, "bad_content_type")
    assert refused(HELLO, content_encoding="gzip") == (415, "bad_content_type")
    for content_type in ("Application/JSON; charset=utf-8", None):
        assert served.ask(b'\xef\xbb\xbf{"input": 1}', content_type=content_type)[1]["output"] == 1


def test_a_client_that_sends_too_much_still_hears_why(refused):
    megabyte = b" " * 2**20
    assert refused(megabyte * 20, connection="close") == (413, "too_large")
    assert refused(iter([megabyte] * 20), connection="close") == (413, "too_large")
    assert refused(megabyte * 20, connection="close", authorization=None) == (401, "unauthorized")
    assert refused(None, content_length=str(2**40)) == (413, "too_large")


def test_a_client_that_leaves_in_mid_request_harms_nothing(served):
    served.send(b'{"inp', content_length="100").close()
    assert served.run("next")["output"] == "next"


def test_a_connection_can_be_used_again_after_a_refusal(served):
    connection = served.send(HELLO, authorization=None)
    connection.getresponse().read()
    connection.request("GET", "/health")
    assert answer_on(connection)[0] == 200


def test_the_page_stands_alone_and_tells_nothing(served):
    connection = http.client.HTTPConnection(served.address)
    connection.request("GET", "/")
    response = connection.getresponse()
    page, policy = response.read().decode(), response.headers["content-security-policy"]
    connection.close()
    assert (response.status, response.headers["x-content-type-options"]) == (200, "nosniff")
    assert not re.search(f"Takeover|{TOKEN}|https?:|innerHTML", page)
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy
    for tag in ("style", "script"):
        [inline] = re.findall(f"(?s)<{tag}>(.*?)</{tag}>", page)
        assert (
            f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}';"
            in policy
        )
