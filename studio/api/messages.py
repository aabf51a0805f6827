"""A message between agents, and the inboxes in which messages wait."""

import heapq
import json
import os
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any

from studio.api.inputs import as_json
from studio.errors import StudioError
from studio.values import encode

MAX_MEGABYTES = 4
"""Of one message. One dispatch takes twice that, so that its steps' values stay within the engine's limit."""
MAX_AT_ONCE = 10_000
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Message:
    """What one agent sends to another on a `Bus`. Its content and metadata are copies, as JSON holds them.

    `reply` and `send` pass its metadata on, unless they are given other.
    """

    sender: str
    recipient: str
    content: Any
    metadata: dict[str, Any] = field(default_factory=dict)
    id: str = field(default="", repr=False)
    reply_to: str | None = field(default=None, repr=False)
    """The id of the message that it answers."""
    error: BaseException | None = field(default=None, repr=False, compare=False)
    """What its handler raised at the last try."""
    _outbox: "Outbox | None" = field(default=None, repr=False, compare=False)

    def reply(self, content: object, metadata: Mapping[str, object] | None = None) -> "Message":
        """In a handler: answers the sender, once the handler has succeeded."""
        kept = self.metadata if metadata is None else metadata
        return self._post(Letter(self.recipient, self.sender, content, kept, self.id))

    def send(
        self, recipient: str, content: object, metadata: Mapping[str, object] | None = None
    ) -> "Message":
        """In a handler: writes to another agent, once the handler has succeeded."""
        return self._post(
            Letter(self.recipient, recipient, content, self.metadata if metadata is None else metadata)
        )

    def _post(self, letter: "Letter") -> "Message":
        if self._outbox is None or not self._outbox.is_open:
            raise StudioError(
                "usage", "Only a handler that is at work on a message can do this. Use Bus.send."
            )
        self._outbox.letters.append(letter)
        return letter.opened()


@dataclass
class Outbox:
    """What a handler has written so far."""

    letters: "list[Letter]" = field(default_factory=list)
    is_open: bool = True


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip() or len(name) > _LONGEST_NAME:
        message = f"An agent's name is text of 1 to {_LONGEST_NAME} characters, not {repr(name)[:60]}."
        raise StudioError("bad_name", message)
    return name


class Letter:
    """A message as it is kept: nobody is given these values, so nobody can change them."""

    def __init__(
        self, sender: str, recipient: str, content: object, metadata: object, reply_to: str | None = None
    ) -> None:
        if not isinstance(metadata, Mapping):
            raise StudioError("bad_input", f"Metadata is a dictionary, not {type(metadata).__name__}.")
        self.recipient, self.id = checked_name(recipient), os.urandom(8).hex()
        self.record = {
            "sender": checked_name(sender),
            "recipient": recipient,
            "content": as_json(content, "The content"),
            "metadata": as_json(metadata, "The metadata"),
            "id": self.id,
            "reply_to": reply_to,
        }
        self._data = encode(self.record)
        self.size = len(self._data)
        if self.size > MAX_MEGABYTES << 20:
            raise StudioError("bad_input", f"The message is larger than {MAX_MEGABYTES} MB. Split it up.")
        self.number = 0
        self.error: BaseException | None = None
        self.run_id: str | None = None
        """Of the team that has had it, if that run did not complete."""

    def opened(self, outbox: Outbox | None = None) -> Message:
        return Message(**json.loads(self._data), error=self.error, _outbox=outbox)


class Inboxes:
    """A letter stays first in its inbox until it has been handled. Hold `lock` for every call."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._letters: dict[str, deque[Letter]] = {}
        self._numbers = count()

    def add(self, letter: Letter) -> None:
        letter.number = next(self._numbers)
        self._letters.setdefault(letter.recipient, deque()).append(letter)

    def recipients(self) -> list[str]:
        return list(self._letters)

    def first(self, recipient: str) -> Letter | None:
        return self._letters[recipient][0] if recipient in self._letters else None

    def waiting(self, recipient: str | None) -> list[Letter]:
        if recipient is not None:
            return list(self._letters.get(recipient, ()))
        return sorted((one for inbox in self._letters.values() for one in inbox), key=lambda one: one.number)

    def remove(self, recipient: str, most: int | None) -> list[Letter]:
        inbox = self._letters.get(recipient, deque())
        taken = [inbox.popleft() for _ in range(len(inbox) if most is None else min(most, len(inbox)))]
        if not inbox:
            self._letters.pop(recipient, None)
        return taken

    def batch(self, recipients: list[str]) -> dict[str, list[Letter]]:
        """The oldest of theirs, as many as one run can take."""
        batch: dict[str, list[Letter]] = {}
        room = 2 * MAX_MEGABYTES << 20
        oldest = heapq.merge(*(self._letters[name] for name in recipients), key=lambda one: one.number)
        for letter in islice(oldest, MAX_AT_ONCE):
            if (room := room - letter.size) < 0:
                break
            batch.setdefault(letter.recipient, []).append(letter)
        return batch
