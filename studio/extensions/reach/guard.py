"""Judges where a model may go. It looks nothing up and connects to nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from studio.extensions.kind import ToolError

if TYPE_CHECKING:
    import httpx

LONGEST_ADDRESS = 8000
# Python's own `is_global` differs between its patch releases, and lets multicast and NAT64 through.
_NOT_PUBLIC_4 = [
    IPv4Network(block)
    for block in (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"),  # private, and carriers'
        *("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16"),  # this computer and its link
        *("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "198.18.0.0/15"),  # examples and tests
        *("192.0.0.0/24", "192.88.99.0/24", "224.0.0.0/3"),  # protocols' own, multicast and reserved
        "168.63.129.16/32",  # on Azure, the machine's own host
    )
]
_GLOBAL_6 = IPv6Network("2000::/3")
_NOT_PUBLIC_6 = [IPv6Network(block) for block in ("2001::/23", "2001:db8::/32", "3fff::/20")]
_NAT64 = IPv6Network("64:ff9b::/96")
_LOCAL_NAME = r"^[^.]*$|(^|\.)(localhost|localdomain|local|internal|intranet|lan|home|corp|home\.arpa)$"
_NAME = r"(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*"


def is_public(number: str) -> bool:
    """For an IP address. One that wraps an IPv4 address is judged by that."""
    address = ip_address(number)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if (inner := address.ipv4_mapped or address.sixtofour or translated) is None:
            return address in _GLOBAL_6 and not any(address in block for block in _NOT_PUBLIC_6)
        address = inner
    return not any(address in block for block in _NOT_PUBLIC_4)


def is_number(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def is_plainly_private(host: str) -> bool:
    """Whether that shows without a look-up."""
    return not is_public(host) if is_number(host) else re.search(_LOCAL_NAME, host) is not None


def _plain_host(host: str) -> str | None:
    """The one spelling in which hosts are compared. None unless it is a name or a plainly written number."""
    if "%" in host:
        return None
    host = host.lower().removesuffix(".")
    if is_number(host):
        return str(ip_address(host))
    # Systems disagree on what 2130706433, 0x7f.1 and 0177.0.0.1 mean, and nobody needs to write them.
    if not re.fullmatch(_NAME, host) or re.fullmatch(r"\d+|0x[0-9a-f]*", host.rpartition(".")[2]):
        return None
    return host


class Site(NamedTuple):
    host: str
    port: int | None
    """None for any."""

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host

    def covers(self, other: "Site", *, subdomains: bool = False) -> bool:
        below = subdomains and other.host.endswith(f".{self.host}")
        return (below or other.host == self.host) and self.port in (None, other.port)


def site_in(written: str) -> Site | None:
    """For a line of the settings. A path is refused, since it would seem to narrow what is allowed."""
    text = re.sub(r"(?i)^(https?://)?(\*\.)?", "", written.strip()).removesuffix("/")
    if re.search(r"[\s/\\?#@]", text):
        return None
    try:
        parts = urlsplit(f"//[{text}]" if ":" in text and is_number(text) else f"//{text}")
        name, port = parts.hostname or "", parts.port
        if not name.isascii():
            import httpx

            try:
                name = httpx.URL(scheme="https", host=name).raw_host.decode()
            except httpx.InvalidURL:
                return None
    except ValueError:
        return None
    return Site(host, port) if port != 0 and (host := _plain_host(name)) else None


def parsed(address: str) -> "httpx.URL":
    """By the library that will send it, so that what is judged is what is fetched."""
    import httpx

    text = address.strip().removeprefix("<").removesuffix(">")
    if len(text) > LONGEST_ADDRESS:
        raise ToolError(f"An address can have at most {LONGEST_ADDRESS:,} characters. Use a shorter one.")
    has_scheme = re.match(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+($|[/?#]))", text)
    try:
        url = httpx.URL(text if has_scheme else f"https://{text.removeprefix('//')}")
    except (httpx.InvalidURL, ValueError):
        raise _no_address(text) from None
    if url.scheme not in ("http", "https"):
        raise ToolError("Only addresses that begin with http:// or https:// can be used.")
    if url.userinfo:
        raise ToolError("An address cannot hold a name or password before an @. Leave that part out.")
    site_of(url)
    return url.copy_with(fragment=None)


def site_of(url: "httpx.URL") -> Site:
    try:
        # Asking for `host` decodes an international name, and fails on a malformed one.
        host = url.host and _plain_host(url.raw_host.decode())
    except ValueError:
        host = None
    port = {"http": 80, "https": 443}[url.scheme] if url.port is None else url.port
    if not host or not 0 < port < 2**16:
        raise _no_address(str(url))
    return Site(host, port)


def _no_address(text: str) -> ToolError:
    shown = "".join(filter(str.isprintable, text[:100]))
    return ToolError(
        f"'{shown}' is not a plainly written web address. Write one like https://example.com/page."
    )


@dataclass(frozen=True)
class Guard:
    sites: tuple[Site, ...] | None = None
    """The public ones that may be reached, with their subdomains. None for all."""
    private: tuple[Site, ...] = ()
    """These may be reached wherever they are."""
    server: Site | None = None
    """One more public one, without its subdomains."""

    def admit(self, site: Site) -> None:
        """Raises `ToolError` for what is refused by its name, which then is not even looked up."""
        if self._is_granted(site):
            return
        if is_plainly_private(site.host):
            raise _private(site)
        if self.sites is None or site == self.server:
            return
        if not any(one.covers(site, subdomains=True) for one in self.sites):
            allowed = ", ".join(str(one) for one in (self.server, *self.sites, *self.private) if one)
            raise ToolError(f"{site} is not among the sites that may be reached. Those are: {allowed}.")

    def admit_numbers(self, site: Site, numbers: Iterable[str]) -> None:
        """For what its name was found to stand for. One bad number among good ones refuses them all."""
        if not self._is_granted(site) and not all(map(is_public, numbers)):
            raise _private(site)

    def _is_granted(self, site: Site) -> bool:
        return any(one.covers(site) for one in self.private)


def _private(site: Site) -> ToolError:
    return ToolError(
        f"{site} is on this computer, or on a private or reserved network, so it was not contacted. "
        "The user can allow it under 'Private servers' in this extension's settings."
    )
