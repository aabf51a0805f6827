"""Whatever calls a server waits for as long as that asks, and gives up if it asks for too long."""

import pytest

from tests.support.mcp_projects import tool_project
from tests.support.one_step import failure, one_step
from tests.support.teams import outcome
from tests.support.web_server import Answer, WebServer

CALLERS = {
    "http_rate_limited": (403, lambda url: one_step("http", address=url, retries=1)),
    "feeds_dead": (429, lambda url: one_step("feeds", sources=[{"address": url}], retries=1)),
    "mcp_server_error": (429, lambda url: tool_project({"url": url}, "any", retries=1)),
}


@pytest.mark.parametrize("code", CALLERS)
def test_a_short_wait_is_followed_by_a_retry_and_a_long_one_is_not(runtime, code):
    status, project = CALLERS[code]

    def requests(seconds):
        with WebServer() as web:
            web.answers = [Answer("", status, {"Retry-After": seconds})]
            assert failure(outcome(runtime, project(web.origin)))[0] == code
        return len(web.seen)

    assert requests("0") == 2 * requests("3600")
