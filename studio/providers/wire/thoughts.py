"""Parts a model's thoughts from its answer when both arrive as text, marked by think tags."""

import re

from studio.providers.chat import Channel, OnFragment

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile(f"{_OPEN}|{_CLOSE}")


class ThinkTags:
    """Sorts streamed text into `thought` and `text`.

    Either tag may be missing. Some chat templates put the opening tag in the prompt, so all before a
    lone closing tag was thought, although it has streamed as text. A lone opening tag at the start of a
    line means that the model never stopped thinking. A tag after a backtick is being talked about.
    """

    def __init__(self, on_fragment: OnFragment) -> None:
        self._on_fragment = on_fragment
        self._pieces: dict[Channel, list[str]] = {"text": [], "thought": []}
        self._channel: Channel = "text"
        self._held = ""
        self._tagged = False
        self._opened_in_a_sentence_at: int | None = None

    def feed(self, fragment: str) -> None:
        rest = self._held + fragment
        while tag := _TAG.search(rest):
            self._emit(rest[: tag.start()])
            self._meet(tag.group())
            rest = rest[tag.end() :]
        start = rest.rfind("<")
        may_be_tag = start >= 0 and (_OPEN.startswith(rest[start:]) or _CLOSE.startswith(rest[start:]))
        self._held = rest[start:] if may_be_tag else ""
        self._emit(rest[:start] if may_be_tag else rest)

    def finish(self) -> tuple[str, str]:
        """The thought and the answer."""
        self._emit(self._held)
        thought, text = self._pieces["thought"], self._pieces["text"]
        if self._channel == "thought" and (start := self._opened_in_a_sentence_at) is not None:
            thought, text = thought[:start], [*text, _OPEN, *thought[start:]]
        return "".join(thought).strip(), "".join(text)

    def _meet(self, tag: str) -> None:
        text, thought = self._pieces["text"], self._pieces["thought"]
        before = text[-1][-1] if text else "\n"
        if self._channel == "thought":
            if tag == _CLOSE:
                self._channel = "text"
                thought.append("\n")
        elif before == "`" or (tag == _CLOSE and self._tagged):
            self._emit(tag)
        elif tag == _CLOSE:
            thought.extend([*text, "\n"])
            text.clear()
            self._tagged = True
        else:
            if not any(piece.strip() for piece in text):
                text.clear()
            self._opened_in_a_sentence_at = len(thought) if text and before != "\n" else None
            self._channel = "thought"
            self._tagged = True

    def _emit(self, piece: str) -> None:
        pieces = self._pieces[self._channel]
        if self._tagged and not pieces and self._opened_in_a_sentence_at is None:
            piece = piece.lstrip()
        if piece:
            pieces.append(piece)
            self._on_fragment(self._channel, piece)
