"""Reads the file of named tokens. No message quotes it, since any word of it may be a token."""

import re
from pathlib import Path

from studio.errors import StudioError
from studio.files import read_text
from studio.serve.access import OWNER, SAFE_LENGTH, SIGNER

_LINE = re.compile(r"""(\w[\w.@+-]{0,63})(?:\s*[=:]\s*|\s+)(["']?)([!#-&(-~]+)\2(?:\s+#.*)?""")


def named_tokens(path: Path) -> dict[str, str]:
    """From each token to its holder, who may have several while one replaces another."""
    holders: dict[str, str] = {}
    for number, written in enumerate(read_text(path, max_megabytes=1).split("\n"), 1):
        if not (line := written.strip()) or line.startswith("#"):
            continue
        if not (found := _LINE.fullmatch(line)):
            why = "is not NAME=TOKEN. Write one on each line, with no space or quote inside either."
        elif found[1] in (OWNER, SIGNER):
            why = f"has the name '{found[1]}', which the server uses itself. Choose another."
        elif len(found[3]) < SAFE_LENGTH:
            why = f"has a token that is short enough to guess. Use {SAFE_LENGTH} characters or more."
        elif holders.setdefault(found[3], found[1]) != found[1]:
            why = "has the token of another name. Give each its own."
        else:
            continue
        raise StudioError("bad_token", f"Line {number} of {path} {why}")
    if not holders:
        raise StudioError("bad_token", f"{path} has no token. Write one NAME=TOKEN on each line.")
    return holders
