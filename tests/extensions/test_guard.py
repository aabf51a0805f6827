"""The guard as a pure function: nothing here is looked up or connected to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.extensions.kind import ToolError
from studio.extensions.reach.guard import Site, is_public, parsed, site_in, site_of
from studio.project.wants import Want
from tests.support.clerk import flaws_of, settings_of


def verdict(address, **settings):
    try:
        settings_of("web_page", **settings).guard().admit(site_of(parsed(address)))
    except ToolError as error:
        reasons = ("private or reserved", "plainly written", "http:// or", "before an @", "not among")
        return next(reason for reason in reasons if reason in str(error))
    return "admitted"


PRIVATE = """
127.0.0.1 127.255.255.254 127.0.0.1. 127。0。0。1 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.0 172.31.255.255
192.168.1.1 169.254.1.1 100.64.0.0 100.127.255.255 192.0.0.8 192.0.2.1 198.18.0.1 224.0.0.1 240.0.0.1
255.255.255.255 [::] [::1] [0:0:0:0:0:0:0:1] [fe80::1] [fc00::1] [fd12::1] [fec0::1] [ff02::1]
[2001:db8::1] [2001::1] [100::1] [::ffff:127.0.0.1] [::FFFF:a00:1] [::127.0.0.1] [::ffff:0:10.0.0.1]
[64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:7f00:1::] [2002:c0a8:101::1] localhost LOCALHOST. a.localhost
nas printer.local db.internal a.home.arpa
"""
ODD = """
2130706433 0x7f000001 0x7f.1 0177.0.0.1 017700000001 127.1 127.0.1 127.000.000.001 0 0x 1.2.3.4.5
127.0.0.1.. \uff11\uff12\uff17.0.0.1 %31%32%37.0.0.1 local%68ost [fe80::1%25eth0] [::1 a..com .com
a.com:0 a.com:65536 a.com:-1 a\\.com
"""
PUBLIC = """
example.com EXAMPLE.com. bücher.de a_b.example.com 1password.com localhost.example.com example.com:8443
11.0.0.1 172.32.0.0 100.128.0.0 223.255.255.255 [2a00::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1]
"""


@pytest.mark.parametrize(
    ("hosts", "expected"), [(PRIVATE, "private or reserved"), (ODD, "plainly written"), (PUBLIC, "admitted")]
)
def test_hosts(hosts, expected):
    assert {host: verdict(f"http://{host}/a") for host in hosts.split()} == dict.fromkeys(
        hosts.split(), expected
    )


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        *(
            (one, "http:// or")
            for one in ("file:///a", "ftp://a.com", "data:,a", "javascript:a", "ws://a.com")
        ),
        *((one, "before an @") for one in ("http://a.com@10.0.0.1", "http://a.com\\@10.0.0.1", "a.com@nas")),
        *(
            (one, "plainly written")
            for one in ("", "http://", "http:a.com", "http://a.com/\r\nb", "two words")
        ),
        *((one, "private or reserved") for one in ("http://10.0.0.1#@a.com", "localhost:80/a", "//10.0.0.1")),
    ],
)
def test_addresses(address, expected):
    assert verdict(address) == expected


def test_an_address_is_completed_as_a_browser_would():
    assert str(parsed(" <example.com/a b?c=é#top> ")) == "https://example.com/a%20b?c=%C3%A9"


@given(st.ip_addresses(v=4))
def test_no_wrapping_changes_a_verdict_and_python_agrees(number):
    high, low = divmod(int(number), 2**16)
    wrapped = (f"::ffff:{number}", f"64:ff9b::{number}", f"2002:{high:x}:{low:x}::1")
    assert {is_public(one) for one in wrapped} == {is_public(str(number))}
    assert not is_public(str(number)) or (number.is_global and not number.is_multicast)


def test_a_private_server_is_allowed_exactly():
    allowed = {"private_servers": ["http://LocalHost:8080/", "nas", "::1"]}
    admitted = ("localhost:8080", "localhost.:8080", "nas:5000", "[0::1]:3")
    assert {verdict(f"http://{host}", **allowed) for host in admitted} == {"admitted"}
    refused = ("localhost", "localhost:8081", "127.0.0.1:8080", "a.localhost:8080")
    assert {verdict(f"http://{host}", **allowed) for host in refused} == {"private or reserved"}


def test_sites_narrow_what_is_public():
    sites = {"sites": ["*.example.com", "bücher.de"]}
    admitted = ("example.com", "a.b.example.com.", "xn--bcher-kva.de")
    assert {verdict(host, **sites) for host in admitted} == {"admitted"}
    refused = ("notexample.com", "example.com.example.org", "example.org/example.com", "11.0.0.1")
    assert {verdict(host, **sites) for host in refused} == {"not among"}


def test_lines_of_the_settings():
    assert site_in(" https://Example.com:8443/ ") == Site("example.com", 8443)
    assert [site_in(line) for line in ("", "*", "a.com/docs", "10.0.0.0/8", "a b", "a:b", "u@a.com")] == [
        None
    ] * 7
    assert flaws_of("web_page") == []
    assert flaws_of("web_page", sites=["a.com/docs", "nas"]) == [
        "has no valid name for site no. 1. Enter one such as example.com, without a path, or remove the row.",
        "has nas among its sites, which is not public. Move it to 'Private servers'.",
    ]


def test_what_the_trust_prompt_lists():
    assert list(settings_of("web_page").wants()) == [Want("web", "")]
    narrowed = settings_of("web_page", sites=["A.com"], private_servers=["nas:80"])
    assert list(narrowed.wants()) == [Want("host", "a.com"), Want("private", "nas:80")]
