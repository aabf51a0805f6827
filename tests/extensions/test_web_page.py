import gzip
import ssl
import tracemalloc
import zlib

import pytest
import trustme

from tests.support import samples
from tests.support.clerk import Clerk
from tests.support.own_network import OwnNetwork
from tests.support.web_server import Answer, WebServer

# These count as public. The stand-in connector never dials them.
PUBLIC, OTHER = "11.0.0.1", "11.0.0.2"
PRIVATE = "is on this computer, or on a private or reserved network, so it was not contacted."


@pytest.fixture
def network(monkeypatch, server):
    return OwnNetwork(monkeypatch, int(server.address.rpartition(":")[2]))


@pytest.fixture
def web(network):
    with WebServer() as serving:
        network.place(serving, PUBLIC, 80, "site.example")
        yield serving


@pytest.fixture
def clerk(runtime, server, network):
    return Clerk(runtime, server, "web_page")


@pytest.fixture
def read(clerk):
    return lambda address="http://site.example/", **more: clerk("read_web_page", address=address, **more)


def moved(location):
    return Answer("", 302, {"Location": location})


def test_a_page_is_read_as_text_from_the_number_that_was_judged(read, web, network):
    page = "<html><script>x()</script><h1>Café</h1><p>Open <a href='/hours'>daily</a>.</p>".encode("cp1252")
    web.answers = [Answer(page, headers={"Content-Type": "text/html; charset=windows-1252"})]
    answers = [[PUBLIC], ["127.0.0.1"]]
    network.names["site.example"] = lambda: answers.pop(0)
    assert read("http://site.example/a?b#c") == "# Café\n\nOpen [daily](http://site.example/hours)."
    assert (network.looked_up, network.dialled) == (["site.example"], [(PUBLIC, 80)])
    assert (web.seen[0].target, web.seen[0].headers.get_all("Host")) == ("/a?b", ["site.example"])


def test_a_pdf_by_its_pages(read, web, tmp_path):
    pdf = samples.pdf(tmp_path / "a.pdf", "One.", "Two.").read_bytes()
    web.answers = [Answer(pdf, headers={"Content-Type": "application/octet-stream"})]
    assert read(page=2) == "Two."


def test_a_picture_reaches_the_model(clerk, web, server, tmp_path):
    web.answers = [
        Answer(samples.picture(tmp_path / "a.png").read_bytes(), headers={"Content-Type": "image/png"})
    ]
    clerk.start([("read_web_page", {"address": "http://site.example/a.png"})])
    assert "data:image/png;base64," in str(server.requests[-1])


def test_parts_come_from_one_download_and_another_run_fetches_anew(clerk, read, web):
    clerk.settings["part_length"] = 500
    web.answers = [Answer(f"{'a' * 400}\n\n{letter * 400}") for letter in "bc"]
    calls = ([("read_web_page", {"address": "http://site.example/", "part": part})] for part in (1, 2))
    assert clerk.results(*calls)[1] == f"{'b' * 400}\n\n[Part 2 of 2. This is the end.]"
    assert read(part=2).startswith("c" * 400)
    assert len(web.seen) == 2


def test_this_computer_is_out_of_reach_until_it_is_listed(clerk, read, web, network):
    network.place(web, "127.0.0.1", web.port)
    assert read(web.origin).startswith(f"Error: {web.host} {PRIVATE}")
    assert (network.looked_up, network.dialled) == ([], [])
    clerk.settings["private_servers"] = [web.host]
    assert read(web.origin) == "ok"


@pytest.mark.parametrize("numbers", [["10.0.0.1"], [PUBLIC, "127.0.0.1"], [PUBLIC, "::ffff:192.168.0.1"]])
def test_a_name_is_judged_by_all_its_numbers(clerk, read, web, network, numbers):
    clerk.settings["sites"] = ["site.example"]
    network.names["site.example"] = numbers
    assert read().startswith(f"Error: site.example:80 {PRIVATE}")
    assert network.dialled == []


def test_the_next_number_is_tried(read, web, network):
    network.names["site.example"] = ["2a00::1", "2a00::2", PUBLIC]
    assert read() == "ok"
    assert network.dialled == [("2a00::1", 80), (PUBLIC, 80)]


def test_redirects_are_followed_and_named(read, web, network):
    network.place(web, OTHER, 80, "other.example")
    web.answers = [moved("/b"), moved("//other.example/c"), Answer("here")]
    assert read() == "here\n\n[This is http://other.example/c, to which the address led.]"
    assert [seen.headers["Host"] + seen.target for seen in web.seen] == [
        "site.example/",
        "site.example/b",
        "other.example/c",
    ]


@pytest.mark.parametrize(
    ("location", "why"),
    [
        ("http://127.0.0.1/", PRIVATE),
        ("http://inner.site.example/", PRIVATE),
        ("http://0x7f.1/", "not a plainly written"),
        ("file:///a", "Only addresses that begin with http"),
        ("http://other.example/", "not among the sites"),
        ("http://a.example:b/", "not a web address"),
    ],
)
def test_each_redirect_is_judged_anew(clerk, read, web, network, location, why):
    clerk.settings["sites"] = ["site.example"]
    network.names |= {"inner.site.example": ["10.0.0.1"], "other.example": [OTHER]}
    web.answers = [moved(location)]
    assert why in read()
    assert network.dialled == [(PUBLIC, 80)]
    assert "other.example" not in network.looked_up


def test_a_name_that_changes_its_number_between_hops(read, web, network):
    answers = [[PUBLIC], ["127.0.0.1"]]
    network.names["site.example"] = lambda: answers.pop(0)
    web.answers = [moved("/again")]
    assert PRIVATE in read()
    assert network.dialled == [(PUBLIC, 80)]


def test_the_certificate_must_be_for_the_name(read, network, tmp_path, monkeypatch):
    authority, context, names = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert("site.example", PUBLIC).configure_cert(context)
    context.sni_callback = lambda _, name, __: names.append(name)
    with WebServer(context) as web:
        network.place(web, PUBLIC, 443, "site.example", "other.example")
        assert "could not trust the security certificate of site.example" in read("site.example")
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert read("site.example.") == "ok"
        assert "could not trust the security certificate of other.example" in read("other.example")
    assert (names, len(web.seen)) == (["site.example", "site.example", "other.example"], 1)


def test_behind_a_proxy(read, web, network, monkeypatch):
    network.place(web, "127.0.0.1", web.port)
    monkeypatch.setenv("http_proxy", web.origin)
    network.names["inner.example"] = ["10.0.0.1"]
    assert [PRIVATE in read(f"http://{host}/") for host in ("inner.example", "10.0.0.1", "nas")] == [True] * 3
    assert read("http://only-the-proxy-knows.example/a") == "ok"
    assert [seen.target for seen in web.seen] == ["http://only-the-proxy-knows.example/a"]
    assert network.dialled == [("127.0.0.1", web.port)]


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (
            Answer("gone", 404),
            "site.example answered with error 404. There is no such page. Check the address.",
        ),
        (moved("/"), "The tool was sent on by site.example again and again. Check the address."),
        (
            Answer(trouble="cut"),
            "The tool lost the connection to site.example before the answer was complete.",
        ),
        (
            Answer(trouble="endless"),
            "The tool stopped reading the answer of site.example, which is over 10 MB.",
        ),
        (Answer(b"\0\1\2"), "http://site.example/ cannot be read, because"),
        (Answer(gzip.compress(b"half")[:-9], headers={"Content-Encoding": "gzip"}), "The tool got an answer"),
        (
            Answer(gzip.compress(gzip.compress(b"a")), headers={"Content-Encoding": "gzip, gzip"}),
            "The tool got",
        ),
    ],
)
def test_trouble_goes_back_to_the_model(read, web, answer, told):
    web.answers = [answer]
    assert read().startswith(f"Error: {told}")


def test_a_server_that_is_not_there(read, network):
    assert read().startswith("Error: No server called site.example was found.")
    network.names["site.example"] = [PUBLIC]
    assert read() == "Error: The tool could not reach site.example. Check the address and your connection."


def test_a_slow_drip_runs_out_of_time(clerk, read, web):
    clerk.settings["timeout"] = 1
    web.answers = [Answer(trouble="drip")]
    assert read().startswith("Error: The tool got no whole answer from site.example in 1 s.")
    web.hung_up.wait()


@pytest.mark.parametrize(
    ("packing", "body"),
    [
        ("gzip", gzip.compress(b"one ") + gzip.compress(b"two")),
        ("deflate", zlib.compress(b"one two")),
        ("deflate", zlib.compress(b"one two", wbits=-15)),
        ("utf-8", b"one two"),
    ],
    ids=["gzip", "deflate", "bare", "mislabelled"],
)
def test_compressed_pages(read, web, packing, body):
    web.answers = [Answer(body, headers={"Content-Encoding": packing})]
    assert read() == "one two"


def test_a_page_that_unpacks_to_too_much_is_not_unpacked(clerk, read, web):
    clerk.settings["max_megabytes"] = 1
    web.answers = [Answer(), Answer(gzip.compress(bytes(40 * 2**20)), headers={"Content-Encoding": "gzip"})]
    read()
    tracemalloc.start()
    try:
        assert "which is over 1 MB" in read()
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()
