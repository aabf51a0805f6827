"""Downloads an offer's files from the hub: resumed where they stopped, and checked."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import httpx

from studio.errors import StudioError
from studio.providers.builtin.catalogue import HubFile, Offer
from studio.providers.network import is_certificate_failure, proxy_for, trust

_BLOCK = 2**20
_TIMEOUT = httpx.Timeout(60, connect=15)


def download(offer: Offer, folder: Path, progress: Callable[[str, int, int], None]) -> None:
    """Leaves every file in `folder`, whole and verified. `progress` may raise to stop."""
    finished = 0
    for file in offer.files:
        path = folder / file.name
        path.touch()
        try:
            _complete(offer, file, path, finished, progress)
        except (httpx.RequestError, httpx.InvalidURL) as error:
            if is_certificate_failure(error):
                raise _untrusted(offer) from None
            raise _failed(offer, "the connection failed") from None
        finished += file.size

    finished = 0
    for file in offer.files:
        digest = hashlib.sha256()
        with (folder / file.name).open("rb") as source:
            while block := source.read(_BLOCK):
                digest.update(block)
                finished += len(block)
                progress("Checking", finished, offer.size)
        if digest.hexdigest() != file.sha256:
            raise _discard(offer, folder / file.name)


def _complete(
    offer: Offer, file: HubFile, path: Path, before: int, progress: Callable[[str, int, int], None]
) -> None:
    have = path.stat().st_size
    if have > file.size:
        have = 0
    progress("Downloading", before + have, offer.size)
    if have == file.size:
        return

    url = httpx.URL(offer.url_of(file))
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    with _client(offer, url) as client, client.stream("GET", url, headers=headers) as response:
        if response.status_code in (401, 403, 404, 410, 451):
            raise StudioError(
                "model_unavailable",
                f"{offer.host} does not give out {offer.title} to this computer "
                f"(error {response.status_code}). Choose another model.",
            )
        resumed = response.headers.get("content-range", "").startswith(f"bytes {have}-")
        if response.status_code == 200:
            # A Wi-Fi sign-in page must not replace gigabytes that have already arrived.
            if "text/html" in response.headers.get("content-type", ""):
                raise _failed(offer, "a web page came instead")
            have = 0
        elif response.status_code == 416 or (response.status_code == 206 and not resumed):
            raise _discard(offer, path)
        elif response.status_code != 206:
            raise _failed(offer, f"error {response.status_code}")

        with path.open("ab" if have else "wb") as target:
            reported = have
            for data in response.iter_bytes():
                have += target.write(data)
                if have > file.size:
                    break
                if have - reported >= _BLOCK or have == file.size:
                    reported = have
                    progress("Downloading", before + have, offer.size)
    if have > file.size:
        raise _discard(offer, path)
    if have < file.size:
        raise _failed(offer, "it ended early")


def _client(offer: Offer, url: httpx.URL) -> httpx.Client:
    try:
        trusted = trust()
    except OSError:
        raise _untrusted(offer) from None
    try:
        transport = httpx.HTTPTransport(verify=trusted, proxy=proxy_for(url))
    except (ImportError, ValueError):
        raise _failed(offer, "this computer's proxy setting cannot be used") from None
    return httpx.Client(transport=transport, follow_redirects=True, timeout=_TIMEOUT)


def _failed(offer: Offer, reason: str) -> StudioError:
    return StudioError(
        "download_failed",
        f"{offer.title} could not be downloaded from {offer.host}: {reason}. "
        "Check your internet connection and try again; the download continues where it stopped.",
    )


def _untrusted(offer: Offer) -> StudioError:
    return StudioError(
        "download_failed",
        f"The security certificate of {offer.host} could not be trusted. If your organisation has its own "
        "certificates, name their file in the SSL_CERT_FILE environment variable.",
    )


def _discard(offer: Offer, path: Path) -> StudioError:
    path.unlink()
    return StudioError(
        "checksum_mismatch",
        f"What arrived from {offer.host} is not the published {offer.title}, so it was deleted. "
        "Try again, or choose another model.",
    )
