"""Writes Markdown as HTML that loads nothing and runs nothing, whoever wrote the text."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from studio.values import well_formed

_DEEPEST = 60
"""markdown-it drops what is nested deeper than its limit."""
_WEB = re.compile(r"(?i)https?://|mailto:")
_BARE_ADDRESS = re.compile(r"""(?i)\b(https?://(?:[^\s<>"'()]|\([^\s<>"'()]*\))+(?<![.,;:!?*]))""")
_BREAK = re.compile(r"(?i)(<br ?/?>)")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """`_disarm` judges them, so that the words of a refused link still read well."""
        return True


def as_html(markdown: str) -> str:
    """A fragment. Raw HTML stays text, a picture is only named, and links lead only to the web or to mail."""
    return str(_PARSER.renderer.render(safe_tokens(markdown), _PARSER.options, {}))


def safe_tokens(markdown: str) -> list[Token]:
    """What `as_html` writes, for a view that lays it out by itself."""
    text = well_formed(markdown)
    tokens = _PARSER.parse(text)
    if any(token.level > _DEEPEST for token in tokens):
        return [Token("code_block", "code", 0, map=[0, text.count("\n") + 1], content=text, block=True)]
    return tokens


def _keep_extra_cells(state: StateCore) -> None:
    """A row's cells beyond those of the header would be dropped, so its last cell takes them."""
    lines: list[str] = []
    row: list[Token] = []
    for token in state.tokens:
        if token.type == "tr_open":
            row = []
        elif token.type == "inline":
            row.append(token)
        elif token.type == "tr_close" and row[-1].map:
            lines = lines or state.src.split("\n")
            line = lines[row[-1].map[0]].lstrip("> \t").removeprefix("|")
            cells = [cell.strip() for cell in escapedSplit(line)]
            if cells[0] == row[0].content and (extra := " | ".join(cells[len(row) :]).strip("| ")):
                row[-1].content += f" | {extra}"


def _disarm(state: StateCore) -> None:
    for before, token in zip(state.tokens, state.tokens[1:], strict=False):
        if token.type == "inline":
            token.children = _disarmed(token.children or (), in_cell=before.tag in ("td", "th"))


def _disarmed(tokens: Sequence[Token], *, in_cell: bool) -> list[Token]:
    safe: list[Token] = []
    address: str | None = None
    for token in tokens:
        match token.type:
            case "link_open":
                address = str(token.attrs["href"])
                safe += _link(address)[:1] * bool(_WEB.match(address))
            case "link_close":
                safe.append(token if _WEB.match(address or "") else _text(_spelt_out(address or "")))
                address = None
            case "image":
                source = str(token.attrs["src"])
                title = "".join(part.content for part in token.children or ())
                words = f"[Picture: {title}]" if title else "[Picture]"
                safe += _link(source, words) if address is None and _WEB.match(source) else [_text(words)]
            case "text":
                # Markdown has no other way to break a line in a table's cell.
                for at, part in enumerate(_BREAK.split(token.content) if in_cell else [token.content]):
                    safe += [Token("hardbreak", "br", 0)] if at % 2 else _words(part, address is None)
            case _:
                safe.append(token)
    return safe


def _words(text: str, may_link: bool) -> list[Token]:
    parts = _BARE_ADDRESS.split(text) if may_link else [text]
    return [one for at, part in enumerate(parts) for one in (_link(part, part) if at % 2 else [_text(part)])]


def _spelt_out(address: str) -> str:
    return f" ({unquote(address)})" if address[:1] not in "#" else ""


def _text(text: str) -> Token:
    return Token("text", "", 0, content=text)


def _link(address: str, text: str = "") -> list[Token]:
    """It has no title, which would hide where it leads."""
    return [Token("link_open", "a", 1, {"href": address}), _text(text), Token("link_close", "a", -1)]


# Without references, a line such as "[1]: handbook.pdf" stays in the text.
_PARSER = _Parser("js-default", {"breaks": True, "maxNesting": _DEEPEST + 4}).disable("reference")
_PARSER.core.ruler.after("block", "extra_cells", _keep_extra_cells)
_PARSER.core.ruler.push("disarm", _disarm)
