"""Reads a response as server-sent events, or as one plain document if the server did not stream."""

import json
import re

_DONE = b"[DONE]"
_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b"error:", b":")
_OTHER_FIELD = re.compile(rb"[\w-]+(:|$)")
_KEEP_ALIVES = (b"ping", b"keepalive")


class EventReader:
    """Splits bytes, not text: Python would also end a line at U+2028, which JSON may hold unescaped."""

    def __init__(self) -> None:
        self.is_stream = False
        self._line = bytearray()
        self._ended_in_return = False
        self._document = bytearray()
        self._name = b""
        self._data = bytearray()
        self._has_one_line = False

    def feed(self, data: bytes) -> list[bytes]:
        """The data of each event that these bytes complete. A failure comes as {"error": …}."""
        if not data:
            return []
        # A CR and its LF may arrive apart.
        fresh = data.removeprefix(b"\n") if self._ended_in_return else data
        self._ended_in_return = data.endswith(b"\r")
        *ended, rest = fresh.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        if ended:
            ended[0] = bytes(self._line) + ended[0]
            self._line.clear()
        self._line += rest
        payloads: list[bytes] = []
        for line in ended:
            self._read(line.removeprefix(b"\xef\xbb\xbf").strip(), payloads)
        return payloads

    def finish(self) -> list[bytes]:
        """What remains: a last event with no ending, or the whole plain document."""
        payloads = self.feed(b"\n\n\n")
        return payloads if self.is_stream or not self._document else [bytes(self._document)]

    def _read(self, line: bytes, payloads: list[bytes]) -> None:
        if not self.is_stream:
            if self._document or not line.startswith(_FIELDS):
                if self._document or not _OTHER_FIELD.match(line):
                    self._document += line
                return
            self.is_stream = True
        field, _, value = line.partition(b":")
        value = value.strip()
        if field == b"data":
            # Some servers put no empty line between their events.
            if self._has_one_line and _is_json(self._data):
                self._end_event(payloads)
            self._has_one_line = bool(value and not self._data)
            self._data += b"\n" + value if self._data else value
            if self._data == _DONE:
                self._end_event(payloads)
        elif field == b"event":
            if self._name and self._data:
                self._end_event(payloads)
            self._name = value
        elif field == b"error":  # Older llama.cpp servers report a failure in a field of its own.
            self._end_event(payloads)
            payloads.append(_as_error(value))
        elif not line:
            self._end_event(payloads)

    def _end_event(self, payloads: list[bytes]) -> None:
        if self._data and self._name not in _KEEP_ALIVES:
            data = bytes(self._data)
            payloads.append(_as_error(data) if self._name == b"error" else data)
        self._name, self._has_one_line = b"", False
        self._data.clear()


def _is_json(data: bytes | bytearray) -> bool:
    try:
        json.loads(data.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _as_error(said: bytes) -> bytes:
    return b'{"error":%s}' % (said if _is_json(said) else json.dumps(said.decode(errors="replace")).encode())
