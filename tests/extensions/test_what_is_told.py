"""Each kind of refusal by a web or MCP server has its own advice, and says whether to try again."""

from types import SimpleNamespace

import httpx
import httpx2
import pytest

from studio.errors import StepError
from studio.extensions import web_page
from studio.extensions.mcp import failures
from studio.extensions.tables import chart
from studio.nodes.news import gathering


@pytest.mark.parametrize(
    ("status", "of_a_page", "of_a_feed", "retryable"),
    [
        (404, "There is no such page", "Find its new address", False),
        (403, "needs a login", "needs a login", False),
        (503, "Try again later", "Try again later", True),
    ],
)
def test_a_page_or_a_feed_that_is_not_given(status, of_a_page, of_a_feed, retryable):
    assert of_a_page in web_page._advice(status)
    with pytest.raises(StepError, match=of_a_feed) as caught:
        gathering._body(("https://a.example/", httpx.Response(status), b"", None))
    assert caught.value.retryable == retryable


@pytest.mark.parametrize(
    ("status", "error", "verdict"),
    [
        (429, ValueError(), ("mcp_server_error", True, False)),
        (502, ValueError(), ("mcp_server_error", True, True)),
        (307, ValueError(), ("mcp_moved", False, False)),
        (200, httpx2.ReadError(""), ("mcp_cut_off", True, True)),
        (200, ValueError(), ("mcp_bad_answer", False, True)),
    ],
)
def test_whether_an_mcp_call_may_be_retried_and_may_have_arrived(status, error, verdict):
    call = SimpleNamespace(
        status=status, was_flooded=False, desk=SimpleNamespace(settings=SimpleNamespace(place="the shop"))
    )
    code, _, *rest = failures._verdict(error, call, "")
    assert (code, *rest) == verdict


def test_a_chart_spaces_numbers_and_dates_by_their_distance():
    from matplotlib.figure import Figure

    def places(*labels):
        return chart._places(Figure().subplots(), labels)

    assert places(10, 1) == {1: 1, 10: 10}
    assert [moment.month for moment in places("2024-05", "2024-01", "2024-02-15").values()] == [1, 2, 5]
    assert places("Tea", "2024-01") == {"Tea": 0, "2024-01": 1}
    assert chart._figures([2e20, 1]) == ["2e+20", "1"]
