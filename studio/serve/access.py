"""Who may call: the token, and the names under which the server may be reached."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
from collections.abc import Iterable

from studio.errors import StudioError

VARIABLE = "STUDIO_TOKEN"
SAFE_LENGTH = 16
_NAME = r"[a-z0-9_.-]+"
_AUTHORITY = re.compile(rf"(?:\[([0-9a-f:.]+)\]|({_NAME}))(?::[0-9]{{1,5}})?")


def take_token() -> str | None:
    """Takes it out of the environment, so that no program started from here on inherits it."""
    token = os.environ.pop(VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise StudioError(
            "bad_token",
            f"{VARIABLE} has a space or a character that HTTP cannot carry. Use only a to z, digits and "
            "punctuation, or unset it to have a token made.",
        )
    return token or None


def new_token() -> str:
    # Hexadecimal, so that a double click selects all of it.
    return secrets.token_hex(24)


def host_name(typed: str) -> str:
    if not re.fullmatch(_NAME, name := typed.lower().removesuffix(".")):
        raise StudioError(
            "usage",
            f"'{typed[:80]}' is not a host's name. Give it without a scheme, port or path: team.example.org",
        )
    return name


class Access:
    def __init__(self, token: str, host: str, public_names: Iterable[str] = ()) -> None:
        """`host` is where the server listens. `public_names` also lead here, perhaps through a proxy."""
        self._digest = _digest(token)
        self._public_names = frozenset(public_names)
        self._names = {"localhost", host.lower(), *self._public_names} - {""}

    def check_token(self, authorization: str) -> None:
        scheme, _, given = authorization.partition(" ")
        if scheme.lower() != "bearer":
            message = "The request has no token. Send the header 'Authorization: Bearer TOKEN'."
            raise StudioError("unauthorized", message)
        # Digests are equally long, so the time taken does not even tell the token's length.
        if not hmac.compare_digest(_digest(given.strip()), self._digest):
            message = (
                f"The token is wrong. Use the one that the server printed, or that is in its {VARIABLE}."
            )
            raise StudioError("unauthorized", message)

    def check_host(self, host: str) -> None:
        """A web site can point its own name at this computer, but it cannot pose as a numeric address."""
        name = _name_in(host)
        if name not in self._names and not _is_numeric(name):
            raise StudioError(
                "bad_host",
                "The server does not answer to the name in the Host header. Use the address that it "
                "printed, or start it with --allow-host NAME.",
            )

    def check_origin(self, origin: str | None, host: str) -> None:
        """Only browsers send one. Behind a proxy, it may name the proxy while `host` does not."""
        if origin is None:
            return
        scheme, _, authority = origin.lower().partition("://")
        is_own = authority == host.lower() or _name_in(authority) in self._public_names
        if scheme not in ("http", "https") or not is_own:
            raise StudioError(
                "bad_origin",
                "A page of another site may not call this server. Use the server's own page, or call it "
                "from a program.",
            )


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _name_in(authority: str) -> str:
    found = _AUTHORITY.fullmatch(authority.lower())
    return (found[1] or found[2]).removesuffix(".") if found else ""


def _is_numeric(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
