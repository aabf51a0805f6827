import pytest

from studio.project.wants import Want
from tests.support.clerk import Clerk, flaws_of, settings_of
from tests.support.one_step import one_step, output
from tests.support.own_network import OwnNetwork
from tests.support.teams import decided, outcome
from tests.support.web_server import Answer, WebServer

KEY = "s3cret/key+42"
API = "http://api.example"


@pytest.fixture
def network(monkeypatch, server):
    return OwnNetwork(monkeypatch, int(server.address.rpartition(":")[2]))


@pytest.fixture
def web(network):
    with WebServer() as serving:
        network.place(serving, "11.0.0.1", 80, "api.example", "other.example", "sub.api.example")
        network.place(serving, "11.0.0.1", 8080)
        yield serving


@pytest.fixture
def clerk(runtime, server, web):
    return Clerk(runtime, server, "web_request")


@pytest.fixture
def keyed(clerk, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    clerk.settings |= {"address": f"{API}/v1/", "key_env": "SHOP_KEY"}
    return clerk


def test_fetching_needs_no_approval_and_sending_does(clerk, web):
    clerk.settings["approval"] = "changes"
    web.answers = [Answer({"n": 1}), Answer("", 201, {"Location": "/orders/7"})]
    sent = {"address": f"{API}/orders", "method": "PUT", "headers": {"X-Count": 2}, "body": {"é": [1]}}
    waiting = clerk.start([("fetch_from_web", {"address": f"{API}/a?b=1"})], [("send_to_web", sent)])
    assert (len(waiting["asks"]), len(web.seen)) == (1, 1)
    assert decided(clerk.run, {"approved": True})["output"].split(" | ") == [
        'Status 200\ncontent-type: application/json\n\n{"n": 1}',
        "Status 201\ncontent-type: text/plain\nlocation: /orders/7",
    ]
    seen = web.seen[1]
    assert (seen.method, seen.target, seen.body) == ("PUT", "/orders", '{"é": [1]}')
    assert (seen.headers["X-Count"], seen.headers["Content-Type"]) == ("2", "application/json")


def test_a_tool_node_gets_the_answer_as_a_value(runtime, web):
    web.answers = [Answer({"n": 1})]
    data = one_step("tool", extensions=["it"], tool="fetch_from_web")
    data["extensions"] = {"it": {"kind": "web_request"}}
    expected = {"status": 200, "headers": {"content-type": "application/json"}, "body": {"n": 1}}
    assert output(outcome(runtime, data, API)) == expected


def test_what_is_refused_before_it_is_sent(clerk, network):
    cases = [
        ("fetch_from_web", {"method": "DELETE"}, "must be one of GET, HEAD"),
        ("fetch_from_web", {"headers": {"X-HTTP-Method-Override": "DELETE"}}, "cannot be chosen"),
        ("fetch_from_web", {"headers": {"Host": "nas"}}, "cannot be chosen"),
        ("fetch_from_web", {"headers": {"A": "b\r\nC: d"}}, "must be one line"),
        ("fetch_from_web", {"headers": {"A b": "c"}}, "cannot be a header's name"),
        ("send_to_web", {"body": "{'a': 1}"}, "is not valid JSON"),
        ("send_to_web", {"address": "http://10.0.0.1/"}, "private or reserved"),
    ]
    results = clerk.results([(tool, {"address": API} | more) for tool, more, _ in cases])
    assert [result for result, (*_, why) in zip(results, cases, strict=True) if why not in result] == []
    assert network.dialled == []
    clerk.settings["may_send"] = False
    assert list(clerk.offered()) == ["fetch_from_web"]


def test_a_refusal_is_shown_to_the_model(clerk, web):
    web.answers = [Answer("Name is missing", 422)]
    told = clerk("send_to_web", address=API, body="{x", headers={"content-type": "text/x"})
    assert told == "Error: Status 422\ncontent-type: text/plain\n\nName is missing"


@pytest.mark.parametrize(
    ("answer", "code"), [(Answer(trouble="cut"), "http_cut_off"), (Answer("", 502), "http_server_error")]
)
def test_what_may_have_arrived_is_not_sent_again(clerk, web, answer, code):
    web.answers = [answer]
    failed, message = clerk.failure("send_to_web", address=API)
    assert (failed, len(web.seen)) == (code, 1)
    assert "The request may have taken effect, so check that before you repeat it." in message


def test_what_surely_did_not_arrive_goes_back_to_the_model(clerk, web):
    assert clerk("send_to_web", address=f"{API}:81").startswith(
        "Error: The tool could not reach api.example:81."
    )
    web.answers = [Answer("", 503)]
    assert clerk("send_to_web", address=API).startswith("Error: The tool got error 503")


def test_a_proxy_that_gives_no_tunnel_has_passed_nothing_on(clerk, web, network, monkeypatch):
    network.place(web, "127.0.0.1", web.port)
    monkeypatch.setenv("https_proxy", web.origin)
    web.answers = [Answer("", 403)]
    assert clerk("send_to_web", address="https://api.example/a", body="b") == (
        "Error: The tool could not reach api.example. Check the address and this computer's proxy."
    )
    assert [(seen.method, seen.target, seen.body) for seen in web.seen] == [
        ("CONNECT", "api.example:443", "")
    ]


def test_what_was_approved_for_one_address_goes_to_no_other(clerk, web):
    web.answers = [Answer("", status, {"Location": "http://other.example/"}) for status in (307, 303)]
    assert clerk("send_to_web", address=API).endswith("not followed. Ask for that location if you need it.")
    assert clerk("send_to_web", address=API).startswith("Status 303\n")
    assert [seen.headers["Host"] for seen in web.seen] == ["api.example"] * 2


def test_the_models_own_headers_stay_with_their_server(clerk, web):
    web.answers = [Answer("", 302, {"Location": place}) for place in ("/b", "http://other.example/")] + [
        Answer()
    ]
    told = clerk("fetch_from_web", address=API, headers={"X-Token": "t", "Accept": "text/csv"})
    assert told.startswith("Status 200 from http://other.example/\n")
    assert [(seen.headers["X-Token"], seen.headers["Accept"]) for seen in web.seen] == [
        *[("t", "text/csv")] * 2,
        (None, "text/csv"),
    ]


def test_paths_go_after_the_servers_own(keyed, web):
    given = (
        "orders?a=1",
        "/orders",
        "/v1/orders",
        "/v10",
        "",
        "//other.example/a",
        "@other.example",
        f"{API}/b",
    )
    keyed.results(*([("fetch_from_web", {"address": address})] for address in given))
    assert [seen.target for seen in web.seen] == [
        *("/v1/orders?a=1", "/v1/orders", "/v1/orders", "/v1/v10", "/v1"),
        *("/v1/other.example/a", "/v1/@other.example", "/b"),
    ]
    assert {(seen.headers["Host"], seen.headers["Authorization"]) for seen in web.seen} == {
        ("api.example", f"Bearer {KEY}")
    }


def test_the_key_goes_to_its_origin_alone(keyed, web):
    others = ("http://other.example/", "http://sub.api.example/", f"{API}:8080/")
    calls = [("fetch_from_web", {"address": address}) for address in others]
    assert ["is not among the sites" in result for result in keyed.results(calls)] == [True] * 3
    keyed.settings["sites"] = ["other.example", "api.example"]
    keyed.results(calls)
    assert [seen.headers["Authorization"] for seen in web.seen] == [None] * 3


def test_a_request_with_the_key_follows_no_redirect(keyed, web):
    keyed.settings |= {"sites": ["other.example"], "key_header": "X-Api-Key"}
    web.answers = [Answer("", 302, {"Location": "http://other.example/file"})]
    assert "location: http://other.example/file" in keyed(
        "fetch_from_web", address="/a", headers={"X-API-KEY": "x"}
    )
    assert [seen.headers.get_all("X-Api-Key") for seen in web.seen] == [[KEY]]


def test_an_echoed_key_is_stored_nowhere_even_where_the_text_is_cut(keyed, web, home, server):
    keyed.settings["part_length"] = 500
    web.answers = [Answer("x" * 455 + KEY + "y" * 600)]
    assert "Do not send it again" in keyed("send_to_web", address="/a")
    [whole] = keyed.run.files()
    assert whole.read_text().endswith(f"x[key]{'y' * 600}")
    stored = b"".join(path.read_bytes() for path in home.folder.rglob("*") if path.is_file())
    assert KEY[:5].encode() not in stored and KEY[:5] not in str(server.requests)


def test_a_long_answer_is_fetched_once(clerk, web):
    clerk.settings["part_length"] = 500
    web.answers = [Answer("x" * 600)]
    _, second = clerk.results(*([("fetch_from_web", {"address": API, "part": part})] for part in (1, 2)))
    assert (second, len(web.seen)) == (f"{'x' * 137}\n\n[Part 2 of 2. This is the end.]", 1)


@pytest.mark.parametrize("depth", [80, 5000])
def test_json_that_is_nested_deeply_is_still_an_answer(clerk, web, depth):
    web.answers = [Answer(nested := "[" * depth + "]" * depth)]
    assert clerk("fetch_from_web", address=API).endswith(nested)


def test_json_with_very_many_items_is_still_an_answer(clerk, web):
    web.answers = [Answer([0] * 600_000)]
    assert clerk("fetch_from_web", address=API).endswith("For more, ask again with part 2.]")


def test_a_missing_key_fails_the_step(keyed, monkeypatch, network):
    monkeypatch.delenv("SHOP_KEY")
    assert keyed.failure("fetch_from_web", address="/a")[0] == "key_missing"
    assert network.dialled == []


def test_the_server_is_private_only_if_its_name_shows_it(clerk, web, network):
    network.place(web, "127.0.0.1", web.port)
    clerk.settings["address"] = web.origin
    assert clerk("fetch_from_web", address="/a").endswith("ok")
    network.names["api.example"] = ["127.0.0.1"]
    clerk.settings["address"] = f"{API}:{web.port}"
    assert "private or reserved" in clerk("fetch_from_web", address="/a")


def test_settings():
    assert flaws_of("web_request") == []
    assert flaws_of("web_request", key="k") == [
        "has a key, but no server to which it may go. Enter the server, or remove the key."
    ]
    assert flaws_of("web_request", address="api.example")[0].startswith("has no valid server.")
    assert settings_of("web_request", address="https://me:pw@api.example").holds_key()
    assert list(settings_of("web_request", address="http://nas/v1", key="k").wants()) == [
        Want("host", "http://nas"),
        Want("key", "k", "http://nas"),
        Want("private", "nas:80"),
    ]
