"""Finds a request's key, and keeps it out of whatever the server sends back."""

import base64
import html
import json
import os
import re
from urllib.parse import quote, quote_plus

from studio.errors import StepError
from studio.nodes.kind import Facilities
from studio.nodes.web.calling import Request
from studio.values import Json

_HIDDEN = "[key]"


class Key:
    def __init__(self, secret: str = "") -> None:
        self._secret = secret
        token = secret.rpartition(" ")[2]
        spellings = {
            spelling
            for text in (secret, token)
            for spelling in (
                text,
                quote(text),
                quote(text, safe=""),
                quote_plus(text),
                html.escape(text),
                json.dumps(text)[1:-1],
                json.dumps(text)[1:-1].replace("/", "\\/"),
                base64.b64encode(text.encode()).decode().rstrip("="),
            )
        }
        longest_first = sorted(spellings, key=len, reverse=True)
        self._anywhere = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)

    def __bool__(self) -> bool:
        return bool(self._secret)

    def header_value(self, request: Request) -> str:
        is_bare = request["key_header"].lower() == "authorization" and " " not in self._secret
        return f"{request['key_prefix'] or 'Bearer' * is_bare} {self._secret}".lstrip()

    def hidden_in(self, value: Json) -> Json:
        if not self or value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self._anywhere.sub(_HIDDEN, value)
        if isinstance(value, list):
            return [self.hidden_in(item) for item in value]
        if isinstance(value, dict):
            return {self.hidden_in(name): self.hidden_in(item) for name, item in value.items()}
        return _HIDDEN if self._secret in str(value) else value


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
    if not (secret.isascii() and secret.isprintable()):
        raise StepError(
            "key_unusable",
            f"has a key for {host} with a line break or another character that cannot be sent. "
            "Copy the key again, and enter it anew.",
        )
    return Key(secret)
