"""Who may call: the tokens, and the names under which the server may be reached."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
from collections.abc import Iterable, Mapping

from studio.errors import StudioError

VARIABLE = "STUDIO_TOKEN"
WEBHOOK_VARIABLE = "STUDIO_WEBHOOK_SECRET"
OWNER, SIGNER = "owner", "webhook"
"""What the audit log calls the holder of the server's own token, and of the webhook's secret."""
SAFE_LENGTH = 16
_SHORTEST_SOUGHT = 8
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


def take_webhook_secret() -> str | None:
    return os.environ.pop(WEBHOOK_VARIABLE, "").strip() or None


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
    def __init__(
        self,
        token: str | None,
        host: str,
        public_names: Iterable[str] = (),
        *,
        named: Mapping[str, str] | None = None,
        webhook_secret: str | None = None,
    ) -> None:
        """`host` is where the server listens. `public_names` also lead here, perhaps through a proxy.

        `named` has further tokens, each with the name of its holder.
        """
        holders = {**({token: OWNER} if token else {}), **(named or {})}
        self.secrets = [*holders, *filter(None, [webhook_secret])]
        self.takes_signatures = bool(webhook_secret)
        self._webhook_secret = os.fsencode(webhook_secret or "")
        self._holders = {_digest(one): name for one, name in holders.items()}
        self._public_names = frozenset(public_names)
        self._names = {"localhost", host.lower(), *self._public_names} - {""}

    def check_token(self, authorization: str) -> str:
        """Gives the name of its holder."""
        scheme, _, given = authorization.partition(" ")
        if scheme.lower() != "bearer":
            cause = "The header lacks the word Bearer" if scheme else "The request has no token"
            raise StudioError("unauthorized", f"{cause}. Send the header 'Authorization: Bearer TOKEN'.")
        # Only digests are compared, so the time taken tells nothing of a token, not even its length.
        if (name := self._holders.get(_digest(given.strip()))) is None:
            message = (
                f"The token is wrong. Use the one that the server printed, or that is in its {VARIABLE}."
            )
            raise StudioError("unauthorized", message)
        return name

    def check_signature(self, signature: str, body: bytes) -> str:
        expected = "sha256=" + hmac.new(self._webhook_secret, body, hashlib.sha256).hexdigest()
        if not (self.takes_signatures and hmac.compare_digest(signature.encode(), expected.encode())):
            message = f"The signature is wrong. Give the sender the secret that is in {WEBHOOK_VARIABLE}."
            raise StudioError("unauthorized", message)
        return SIGNER

    def is_secret(self, text: str) -> bool:
        """A short token may well be a common word, and is only looked for as the whole text."""
        return any(one == text or (len(one) >= _SHORTEST_SOUGHT and one in text) for one in self.secrets)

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
