"""Where a model is served, and the key that opens it."""

import re
from dataclasses import dataclass, field

import httpx

from studio.errors import StepError

_HOST = re.compile(rb"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F.]*:[0-9a-fA-F:.]+")


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    key: str | None = field(default=None, repr=False)
    timeout: float = 120
    """Seconds of silence after which a call is given up."""

    def url(self, route: str = "") -> httpx.URL:
        try:
            base = httpx.URL(self.base_url.strip())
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
        # People paste the whole address of the chat route as often as its base.
        return base.copy_with(path=base.path.rstrip("/").removesuffix("/chat/completions") + route)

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
        return {"Authorization": f"Bearer {key}"} if key else {}
