"""How requests leave this computer: through the system's proxy, unless they stay on it."""

import ipaddress
import math
import os
import ssl
import sys
import time
import urllib.request
from collections.abc import Callable, Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx

from studio.providers.plain_http import PlainTransport


def trust() -> ssl.SSLContext:
    """Trusts the system's certificates, or those in SSL_CERT_FILE or SSL_CERT_DIR instead.

    Raises OSError if a named file cannot be read.
    """
    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    if file or folder:
        return ssl.create_default_context(cafile=file or None, capath=folder or None)
    # On Linux truststore uses this same file, but reads it anew for every connection.
    if sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        return ssl.create_default_context()
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def proxy_for(url: httpx.URL) -> str | None:
    """The proxy that the system names for this address. A loopback address never has one."""
    if _is_loopback(url.host):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def is_certificate_failure(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait."""
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) / unit
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(0.0, seconds)
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
        # The oldest of HTTP's three forms names no zone.
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def open_route(url: httpx.URL, proxy_of: Callable[[httpx.URL], str | None]) -> httpx.AsyncHTTPTransport:
    try:
        # Plain HTTP gets a context that trusts nobody, which saves reading the certificates.
        trusted = trust() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    except OSError as error:
        raise httpx.ConnectError("unreadable certificates") from ssl.SSLCertVerificationError(error)
    try:
        return httpx.AsyncHTTPTransport(
            verify=trusted, proxy=proxy_of(url), limits=httpx.Limits(max_connections=None)
        )
    except (ImportError, ValueError, httpx.InvalidURL) as error:
        raise httpx.ProxyError("unusable proxy setting") from error


class _Routes(httpx.AsyncBaseTransport):
    """Opens each route on first use, so that an unusable proxy setting cannot break a local model."""

    def __init__(self) -> None:
        self._routes: dict[tuple[str, bytes], httpx.AsyncBaseTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        origin = (request.url.scheme, request.url.netloc)
        if origin not in self._routes:
            is_plain = request.url.scheme == "http" and not proxy_for(request.url)
            self._routes[origin] = PlainTransport() if is_plain else open_route(request.url, proxy_for)
        return await self._routes[origin].handle_async_request(request)

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """One client serves all projects, and must carry nothing from one to the next."""


def new_client() -> httpx.AsyncClient:
    """A client for any number of calls at once. It follows no redirect, so a key stays with its host."""
    # llama.cpp's server breaks about one stream in ten on a reused connection, and a new one costs
    # little beside a model call.
    client = httpx.AsyncClient(transport=_Routes(), follow_redirects=False, headers={"Connection": "close"})
    # The setter would copy it into an ordinary jar.
    client._cookies = _NoCookies()
    return client
