"""Hides secrets in text and values, however a server has spelt them."""

import base64
import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from studio.values import Json

HIDDEN = "[key]"


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = [secret for secret in secrets if secret]
        spellings = {
            spelling
            for secret in self._secrets
            for text in (secret, secret.rpartition(" ")[2])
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
            if spelling
        }
        longest_first = sorted(spellings, key=len, reverse=True)
        self._anywhere = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)

    def hidden_in(self, value: Json) -> Json:
        if not self._secrets or value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self._anywhere.sub(HIDDEN, value)
        if isinstance(value, list | tuple):
            return [self.hidden_in(item) for item in value]
        if isinstance(value, dict):
            return {self.hidden_in(name): self.hidden_in(item) for name, item in value.items()}
        return HIDDEN if any(secret in str(value) for secret in self._secrets) else value
