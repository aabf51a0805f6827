"""What feeds, web servers and remote agents may send that is not what was hoped for."""

import asyncio
import gzip
import zlib

import httpx
import pytest

from studio.errors import StepError, StudioError
from studio.nodes.a2a import wire
from studio.nodes.guards.shape import BadSchema, misfit, read_schema
from studio.nodes.news import stories
from studio.nodes.web import body, filling

PLACE = "https://a.example/"


def unpacked(data, packing):
    response = httpx.Response(200, headers={"content-encoding": packing}, stream=httpx.ByteStream(data))
    return asyncio.run(body.read_at_most(response, 10_000))


def test_a_body_in_several_gzip_streams_or_in_bare_deflate_is_unpacked():
    assert unpacked(gzip.compress(b"a") + gzip.compress(b"b"), "gzip") == b"ab"
    assert unpacked(zlib.compress(b"ab", wbits=-15), "deflate") == b"ab"


@pytest.mark.parametrize(
    ("data", "packing"),
    [(b"x", "br"), (gzip.compress(b"abc")[:-9], "gzip"), (gzip.compress(b"a") * 101, "gzip")],
    ids=["unknown", "cut short", "too many streams"],
)
def test_a_body_that_cannot_be_unpacked_whole_is_no_body(data, packing):
    with pytest.raises(httpx.DecodingError):
        unpacked(data, packing)


def test_a_picture_is_no_text_unless_it_is_xml():
    def text(kind):
        return body.text_of(httpx.Response(200, headers={"content-type": kind}), b"<svg/>")

    assert (text("image/png"), text("image/svg+xml")) == (None, "<svg/>")


def test_an_address_too_long_and_a_form_of_no_record_are_refused():
    with pytest.raises(StepError, match="characters"):
        filling.filled_address(PLACE + "x" * filling.MAX_ADDRESS, [], str)
    with pytest.raises(StepError, match="needs a record to send as a form"):
        filling.filled_form("{{ input }}", lambda _: "text")


def test_a_feed_keeps_what_stands_in_cdata_and_tells_of_unclear_dates():
    item = "<item><title><![CDATA[R&D; more]]></title><guid>1</guid><pubDate>soon</pubDate></item>"
    reading = stories.feed_in(f"<rss><channel>{item}</channel></rss>".encode(), PLACE, "")
    assert [(story.title, story.date) for story in reading.stories] == [("R&D; more", "")]
    assert reading.flaws == ("the dates of 1 of its stories are unclear, so those have none.",)


def test_a_page_s_feed_of_comments_is_not_its_news():
    links = [
        f'<link rel="alternate" type="application/rss+xml" href="{to}">' for to in ("comments/rss", "rss")
    ]
    assert stories.advertised_feed("".join(links).encode(), PLACE) == f"{PLACE}rss"
    assert stories.advertised_feed(b"", PLACE) == ""


@pytest.mark.parametrize(
    ("content", "address", "message"),
    [
        (b" ", PLACE, "It is empty. Try again later."),
        (
            b'{"version": "https://jsonfeed.org/1"}',
            PLACE,
            "It is a JSON Feed. Use the site's RSS or Atom feed.",
        ),
        (b"Words", "", "It is neither an RSS or Atom feed nor a web page."),
    ],
)
def test_what_is_neither_feed_nor_page_is_no_story(content, address, message):
    with pytest.raises(StudioError) as caught:
        stories.page_in(content, address, "", "news.xml")
    assert caught.value.message == message


def test_an_agent_that_speaks_only_grpc_or_answers_with_an_error():
    card = {"supportedInterfaces": [{"url": PLACE, "protocolBinding": "GRPC"}]}
    with pytest.raises(StepError, match="offers neither JSON-RPC nor HTTP"):
        wire.interface_in(card, PLACE, "")
    with pytest.raises(StepError, match=r"was refused by Travel\..*Closed") as caught:
        wire.standing_in({"error": {"message": "Closed"}}, {"name": "Travel", "rest": False})
    assert caught.value.code == "a2a_refused"


@pytest.mark.parametrize(
    ("value", "schema", "why"),
    [
        ("yes", '{"enum": ["yes"]}', None),
        ("AB", '{"pattern": "^[A-Z]+$", "uniqueItems": true}', None),
        ({"a": 1}, '{"properties": {"a": false}}', "it holds something that is not allowed"),
    ],
)
def test_a_guard_s_schema_judges_plain_text_and_fields_that_it_forbids(value, schema, why):
    assert misfit(value, schema) == why


def test_a_schema_is_an_object():
    with pytest.raises(BadSchema, match="is not a JSON object"):
        read_schema("[]")
