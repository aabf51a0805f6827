"""Reads the names and addresses in a mail's header, such as From or To.

The standard library takes the name in `boss@example.com <other@example.org>` for the address, and its later
versions drop every address of a header that has such a flaw.
"""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r'\\.|"(?:\\.|[^"\\])*"|<[^<>]*>|[^\s\\"<(),;:]+|.', re.DOTALL)


def people_in(header: str) -> Iterator[tuple[str, str]]:
    """Each name with its address. What stands in angle brackets is the address, whatever the name is like."""
    words, comment, depth = [""], "", 0
    for token in (*_TOKEN.findall(header), None):
        if token == "(" or (depth and token):
            depth += (token == "(") - (token == ")")
            comment += token
        elif token is None or token in ",;:":
            # Outlook sets people apart with semicolons, and a colon ends the name of a group.
            yield from ((comment[1:-1], word) for word in words if token != ":" and _is_address(word))
            words, comment = [""], ""
        elif token.startswith("<") and len(token) > 1:
            if _is_address(address := token[1:-1].rpartition(":")[2].strip()):
                yield _unquoted(" ".join(words).strip()), address
            words, comment = [""], ""
        elif token.isspace() or token == "<":
            words.append("")
        else:
            words[-1] += token


def _is_address(word: str) -> bool:
    local, _, domain = word.rpartition("@")
    return bool(local and domain) and '"' not in domain


def _unquoted(name: str) -> str:
    return re.sub(r'\\(.)|"', r"\1", name)
