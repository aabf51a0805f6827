from urllib.parse import parse_qsl, urlsplit

import pytest

from studio.extensions import web_search
from studio.project.wants import Want
from tests.support.clerk import Clerk, flaws_of, settings_of
from tests.support.one_step import one_step, output
from tests.support.own_network import OwnNetwork
from tests.support.teams import outcome
from tests.support.web_server import Answer, WebServer

KEY = "planted-brave-key"


@pytest.fixture
def web(monkeypatch, server):
    network = OwnNetwork(monkeypatch, int(server.address.rpartition(":")[2]))
    with WebServer() as serving:
        network.place(serving, "127.0.0.1", serving.port)
        yield serving


@pytest.fixture
def searxng(runtime, server, web):
    return Clerk(runtime, server, "web_search", address=f"{web.origin}/searx/search?q=old", max_results=2)


@pytest.fixture
def brave(runtime, server, web, monkeypatch):
    monkeypatch.setattr(web_search, "BRAVE", web.origin + urlsplit(web_search.BRAVE).path)
    monkeypatch.setenv("SEARCH_KEY", KEY)
    return Clerk(runtime, server, "web_search", service="brave", key_env="SEARCH_KEY")


def asked(seen):
    parts = urlsplit(seen.target)
    return parts.path, dict(parse_qsl(parts.query))


def test_searxng(searxng, web):
    tea = {
        "url": "https://a.example/",
        "title": "Tea",
        "content": "1 <\n2",
        "publishedDate": "2024-05-01T00:00:00",
    }
    others = [
        {"url": "magnet:?x"},
        None,
        {"url": "https://b.example/", "content": None},
        {"url": "https://c.example/"},
    ]
    web.answers = [Answer({"results": [tea, tea, *others], "unresponsive_engines": [["bing", "timeout"]]})]
    assert searxng("search_web", query="thé & co", within_last="week") == (
        "1. Tea\nhttps://a.example/\n2024-05-01\n1 < 2\n\n2. https://b.example/\nhttps://b.example/"
    )
    assert asked(web.seen[0]) == ("/searx/search", {"q": "thé & co", "format": "json", "time_range": "week"})


def test_searxng_with_json_switched_off(searxng, web):
    web.answers = [Answer("<h1>Forbidden</h1>", 403)]
    code, message = searxng.failure("search_web", query="tea")
    assert code == "search_json_off"
    assert "In its settings.yml, add json to the formats under search, and restart it." in message


def test_a_server_that_is_no_searxng(searxng, web):
    web.answers = [Answer("<h1>Welcome</h1>")]
    assert searxng.failure("search_web", query="tea")[0] == "search_bad_answer"


def test_failed_engines_do_not_pass_for_nothing_found(searxng, web):
    web.answers = [
        Answer({"results": [], "unresponsive_engines": failed}) for failed in ([], [["bing", "CAPTCHA"]])
    ]
    assert searxng("search_web", query="tea") == "Nothing was found. Try other words."
    assert searxng("search_web", query="tea") == (
        "Error: Nothing was found, perhaps because search engines failed: bing, CAPTCHA. Try again later."
    )


def test_queries_that_are_not_sent(searxng, web):
    results = searxng.results(
        [("search_web", {"query": query}) for query in (" ", "a " * 51, "a" * 401, "!!g a")]
    )
    assert ([result[:6] for result in results], web.seen) == (["Error:"] * 4, [])


def test_brave(brave, web):
    found = {
        "url": "https://a.example/",
        "title": "T &amp; C",
        "description": f"<strong>Tea</strong>&#x27;s {KEY}",
    }
    busy = Answer({"type": "ErrorResponse", "error": {"code": "RATE_LIMITED"}}, 429, {"Retry-After": "0"})
    web.answers = [busy, Answer({"type": "search", "web": {"results": [found]}}), Answer({"type": "search"})]
    assert brave("search_web", query="tea", within_last="day") == "1. T & C\nhttps://a.example/\nTea's [key]"
    assert asked(web.seen[1]) == (
        "/res/v1/web/search",
        {"q": "tea", "count": "8", "text_decorations": "false", "freshness": "pd"},
    )
    assert (web.seen[1].headers["X-Subscription-Token"], web.seen[1].headers["Accept"]) == (
        KEY,
        "application/json",
    )
    assert brave("search_web", query="tea") == "Nothing was found. Try other words."


@pytest.mark.parametrize(
    ("status", "said", "code"),
    [
        (422, "SUBSCRIPTION_TOKEN_INVALID", "search_key_refused"),
        (402, "USAGE_LIMIT_EXCEEDED", "search_bad_answer"),
    ],
)
def test_braves_refusals(brave, web, status, said, code):
    web.answers = [Answer({"type": "ErrorResponse", "error": {"code": said, "detail": KEY}}, status)]
    failed, message = brave.failure("search_web", query="tea")
    assert (failed, KEY in message, len(web.seen)) == (code, False, 1)


def test_brave_without_its_key(brave, web, monkeypatch):
    monkeypatch.delenv("SEARCH_KEY")
    assert brave.failure("search_web", query="tea") == (
        "key_missing",
        "Clerk has no key for Brave Search on this computer. Enter it in the settings of 'it', "
        "or set the environment variable SEARCH_KEY.",
    )


@pytest.mark.parametrize(
    ("kind", "tool"), [("web_search", "search_web"), ("web_page", ""), ("web_request", "fetch_from_web")]
)
def test_a_rehearsal_fetches_nothing(runtime, web, kind, tool):
    settings = {"private_servers": [web.host]} if kind == "web_page" else {"address": web.origin}
    data = one_step("tool", extensions=["it"], tool=tool) | {"rehearsal": True}
    data["extensions"] = {"it": {"kind": kind, "settings": settings}}
    assert output(outcome(runtime, data, web.origin)) == "(A rehearsal fetches nothing from the web.)"
    assert web.seen == []


def test_settings():
    assert flaws_of("web_search") == [
        "has nothing to search with. Enter the address of a SearXNG server, or choose Brave Search."
    ]
    assert flaws_of("web_search", service="brave")[0].startswith("has no key for Brave Search.")
    assert settings_of("web_search", key="BSA" + "a1-B" * 7).holds_key()
    origin = "https://api.search.brave.com"
    left_over = {"address": "http://nas:8080/", "key": "k"}
    assert list(settings_of("web_search", **left_over).wants()) == [Want("host", "http://nas:8080")]
    assert list(settings_of("web_search", service="brave", **left_over).wants()) == [
        Want("host", origin),
        Want("key", "k", origin),
    ]
