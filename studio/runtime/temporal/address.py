"""Where a Temporal server is. This module does without the optional package."""

import importlib.util
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from studio.errors import StudioError

FORM = "temporal://HOST:PORT[/NAMESPACE][?queue=NAME]"


class Address(NamedTuple):
    server: str
    """HOST:PORT"""
    namespace: str = "default"
    queue: str = "studio"

    @classmethod
    def of(cls, written: str) -> Self:
        try:
            parts = urlsplit(written.strip())
            asked = dict(parse_qsl(parts.query, keep_blank_values=True))
            namespace = unquote(parts.path.strip("/"))
            queue = asked.pop("queue", "studio").strip()
            is_plain = not (asked or parts.fragment or "@" in parts.netloc or "/" in namespace)
            if parts.scheme == "temporal" and parts.hostname and parts.port != 0 and queue and is_plain:
                server = parts.netloc if parts.port else f"{parts.netloc.rstrip(':')}:7233"
                return cls(server, namespace or "default", queue)
        except ValueError:
            pass
        # It is not quoted, because it may hold a password.
        raise StudioError("bad_address", f"That is no address of a Temporal server. Write {FORM}.")


def require_temporal() -> None:
    if importlib.util.find_spec("temporalio") is None:
        raise StudioError(
            "temporal_missing",
            "Temporal is an optional extra, which is not installed. "
            "Install it with: pip install 'supervisor-studio[temporal]'",
        )
