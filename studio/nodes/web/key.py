"""Finds a request's key, and keeps it out of whatever the server sends back."""

import os

from studio.errors import StepError
from studio.nodes.kind import Facilities
from studio.nodes.web.calling import Request
from studio.redaction import Redactor


class Key(Redactor):
    def __init__(self, secret: str = "") -> None:
        super().__init__([secret])
        self._secret = secret

    def __bool__(self) -> bool:
        return bool(self._secret)

    def header_value(self, header: str, prefix: str) -> str:
        is_bare = header.lower() == "authorization" and " " not in self._secret
        return f"{prefix or 'Bearer' * is_bare} {self._secret}".lstrip()


async def key_for(request: Request, facilities: Facilities, host: str) -> Key:
    name, variable = request["key"], request["key_env"]
    if not (name or variable):
        return Key()
    stored = await facilities.secret(name) if name else None
    secret = (stored or (os.environ.get(variable, "") if variable else "")).strip()
    if not secret:
        remedy = f", or set the environment variable {variable}" if variable else ""
        raise StepError(
            "key_missing", f"has no key for {host} on this computer. Enter it in the node's settings{remedy}."
        )
    facilities.conceal(secret)
    return sendable(secret, host)


def sendable(secret: str, host: str) -> Key:
    if not (secret.isascii() and secret.isprintable()):
        raise StepError(
            "key_unusable",
            f"has a key for {host} with a line break or another character that cannot be sent. "
            "Copy the key again, and enter it anew.",
        )
    return Key(secret)
