"""The words by which an agent steers a loop or a group from inside an ordinary reply."""

import re

NEXT = r"next\s*:\s*(.+)"
_DECORATION = " \t*_`#>.!"
_LONGEST_SIGNAL = 200


def last_line(text: str, pattern: str) -> tuple[str, re.Match[str] | None]:
    """The text without its last line, if that is the signal, however a model has dressed it up."""
    rest, _, line = text.rstrip().rpartition("\n")
    bare = line.replace("*", "").strip(_DECORATION)
    found = re.fullmatch(pattern, bare, re.IGNORECASE) if len(bare) <= _LONGEST_SIGNAL else None
    return (rest.rstrip(), found) if found else (text, None)


def without_done(text: str) -> tuple[str, bool]:
    """DONE counts on a line of its own, or in capitals after the last sentence."""
    rest, found = last_line(text, "done")
    if found:
        return rest, True
    ending = text.rstrip().removesuffix(".")
    if ending.endswith((". DONE", "! DONE")):
        return ending.removesuffix(" DONE"), True
    return text, False
