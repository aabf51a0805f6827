"""Who asks for something, and through which face."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import Scope

IN_SCOPE = "studio.caller"
REQUEST_ID = re.compile(r"[A-Za-z0-9._:=+/@-]{1,128}")
"""Nothing that means something to a log, a shell or a page."""
_TRACEPARENT = re.compile(
    r"(?!ff)([0-9a-f]{2})-((?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(-.*)?"
)


def new_request_id() -> str:
    return os.urandom(16).hex()


@dataclass(frozen=True)
class Caller:
    face: str
    address: str = ""
    request_id: str = field(default_factory=new_request_id)
    traceparent: str | None = None
    name: str = ""
    """That of its token. Empty without one."""

    @property
    def origin(self) -> dict[str, str]:
        """What a run keeps of it."""
        return {"request_id": self.request_id} | (
            {"traceparent": self.traceparent} if self.traceparent else {}
        )


def caller_of(scope: "Scope", face: str) -> Caller:
    """The request counts as that face's from here on."""
    caller: Caller = replace(scope[IN_SCOPE], face=face)
    scope[IN_SCOPE] = caller
    return caller


def traceparent_in(header: str) -> str | None:
    """As W3C Trace Context has it: a malformed one is ignored, and a later version is read as version 00."""
    found = _TRACEPARENT.fullmatch(header.strip())
    return f"00-{found[2]}" if found and not (found[1] == "00" and found[3]) else None
