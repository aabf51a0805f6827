"""Where a model is served, and the key that opens it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import httpx

from studio.errors import StepError
from studio.project.presets import OPENAI_COMPATIBLE, PRESETS, Preset

_HOST = re.compile(rb"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F.]*:[0-9a-fA-F:.]+")
_ROUTE = re.compile(r"(/chat/completions|/responses|/messages|/embeddings)?/*$")
_ANTHROPIC_VERSION = "2026-10-21"


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    key: str | None = field(default=None, repr=False)
    timeout: float = 120
    """Seconds of silence after which a call is given up."""
    provider: str = OPENAI_COMPATIBLE

    @property
    def preset(self) -> Preset:
        return PRESETS[self.provider]

    def url(self, route: str = "") -> httpx.URL:
        return _url(self.base_url, self.provider, route)

    @property
    def place(self) -> str:
        """Host and port, for messages: the rest of an address may hold a password."""
        return self.url().netloc.decode()

    def headers(self) -> dict[str, str]:
        key = (self.key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise StepError(
                "model_key_refused",
                f"has a key for {self.place} with characters that no key contains. Copy the key again.",
            )
        headers = {"anthropic-version": _ANTHROPIC_VERSION} if self.preset.api == "messages" else {}
        if key:
            name = self.preset.key_header
            headers[name] = f"Bearer {key}" if name == "Authorization" else key
        return headers


@lru_cache(64)
def _url(base_url: str, provider: str, route: str) -> httpx.URL:
    preset = PRESETS[provider]
    try:
        base = httpx.URL(base_url.strip())
        usable = (
            base.scheme in ("http", "https")
            and _HOST.fullmatch(base.raw_host) is not None
            and 0 <= (base.port or 0) < 2**16
        )
    except (httpx.InvalidURL, UnicodeError):
        usable = False
    if not usable:
        raise StepError(
            "model_address_invalid",
            "has a model whose address is not a web address. "
            "Write it like http://localhost:11434/v1 in the model's settings.",
        )
    # People paste the whole address of a route, or the host alone, as often as the base.
    path = _ROUTE.sub("", base.path, 1) or httpx.URL(preset.address).path.rstrip("/")
    if provider == "azure" and re.match(r"/openai(/|$)|$", path):
        # Its portal shows the older routes, which have a version in the query.
        base, path = base.copy_with(query=None), "/openai/v1"
    elif preset.api == "messages" and not path.endswith("/v1"):
        path += "/v1"
    return base.copy_with(path=path + route)
