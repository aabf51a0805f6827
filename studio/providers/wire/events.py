"""Reads a response as server-sent events, or as one plain document if the server did not stream."""

_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b"error:", b":")


class EventReader:
    """Splits bytes, not text: Python would also end a line at U+2028, which JSON may hold unescaped."""

    def __init__(self) -> None:
        self.is_stream = False
        self._line = bytearray()
        self._document = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        """The payload of each data line that these bytes complete."""
        *ended, rest = data.replace(b"\r", b"\n").split(b"\n")
        if ended:
            ended[0] = bytes(self._line) + ended[0]
            self._line.clear()
        self._line += rest
        return [payload for line in ended if (payload := self._payload(line))]

    def finish(self) -> list[bytes]:
        """What remains: a last line with no ending, or the whole plain document."""
        payloads = self.feed(b"\n")
        return payloads if self.is_stream or not self._document else [bytes(self._document)]

    def _payload(self, line: bytes) -> bytes:
        line = line.removeprefix(b"\xef\xbb\xbf").strip()
        if self._document or not line.startswith(_FIELDS):
            if not self.is_stream:
                self._document += line
            return b""
        self.is_stream = True
        name, _, value = line.partition(b":")
        if name == b"error":  # Older llama.cpp servers report a failure in a field of its own.
            return b'{"error":%s}' % value
        return value.strip() if name == b"data" else b""
