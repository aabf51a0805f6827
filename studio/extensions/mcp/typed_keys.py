"""Finds keys that are written out in a server's variables, headers, arguments or address."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from studio.nodes.guards.secrets import has_key_shape

_SECRET_NAME = re.compile(
    r"(?i)(^|[-_.])(key|auth|sig|signature|pass|pw|pat|appid|bearer|credentials?)$|[-_]pwd$"
    r"|(api|access|auth|secret|private|account|license)key$"
    r"|(token|secret|password|passwd|passphrase|authorization|cookie)$"
)
_HARMLESS_NAME = re.compile(
    r"(?i)idempotency|(page|next|sort|project|issue|partition|public|primary).?(key|token)"
)
_ORDINARY_VARIABLE = re.compile(
    r"(?i)(^|_)(dir|folder|file|home|region|zone|host|lang|display|user|username|project|model|org)$"
)
_NAMES_AN_ID = re.compile(r"(?i)(id|ids|hash|sha\d*|digest|commit|rev|ref|version|model|address|account)$")
_NO_KEY = re.compile(
    r"(?i)true|false|yes|no|on|off|none|null|auto|oauth2?|basic|bearer|token|header|[01]"
    r"|(~|\.{1,2}|[a-z]:)[/\\].*|/[\w.-]+/[\w ./-]+|/\w+\.\w+|\S+\.(json|pem|key|txt)|https?://.*|.*\$\{.*|\$[a-z_]+",
    re.DOTALL,
)
_BLANK = re.compile(
    r"(?i)<.*>|\[.*\]|\{+[\w -]*\}+|[\w-]*(\.\.\.|…)|([a-z]+[-_])*[x*•]{3,}"
    r"|([a-z]+[-_ ])?(your|insert|paste|replace|enter)[-_ ][a-z_ -]*|[a-z_ -]*[-_ ]here"
)
_SCHEME = re.compile(r"(?i)(bearer|basic|token) +")
_NAMED = re.compile(r"""(?<![\w.-])([A-Za-z_-][\w.-]{0,80}+)\\?["']? ?(?:=|:(?!//)) ?""")
_SECRET_VALUE = re.compile(r"""\\?"([^"\\]+)|'([^']+)|((?i:bearer |basic |token )?[^\s&;"'#]+)""")
_OTHER_VALUE = re.compile(r"""\\?["']?([\w.+-]++=*+)(?![^\s&;"'#\\,])""")
_IN_ADDRESS = re.compile(r"://[^\s:/@]{0,200}+:(?P<it>[^\s/]{1,400})@(?=[\w\[])")
_WORD = re.compile(r"[\w.+=-]{16,}")
_REFERENCE = re.compile(r"\$\{[^{}]*\}")


class Found(NamedTuple):
    start: int
    end: int
    name: str
    """What stood before it, if anything did."""


def named_arguments(args: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each with the option before it, which may say that it is a key."""
    for before, argument in zip(("", *args), args, strict=False):
        follows_option = re.fullmatch(r"--?[\w-]+", before) and not re.match(r"--?[a-z]", argument)
        is_switch = before.startswith(("--no-", "--use-", "--skip-", "--disable-", "--enable-"))
        yield before.lstrip("-") if follows_option and not is_switch else "", argument


def is_blank(text: str) -> bool:
    """Such as <YOUR_KEY>, which a manual puts where the key belongs."""
    return bool(_BLANK.fullmatch(text[:200]))


def is_key_for_a_name(name: str) -> bool:
    return has_key_shape(name) or bool(re.search(r"[A-Za-z0-9]{28}", name))


def is_secret_variable(name: str) -> bool:
    """Of this computer. In doubt it is one, but to hide a folder or a region would garble every answer."""
    value = os.environ.get(name, "")
    if not value or os.path.exists(value) or name.upper() == "PATH":  # noqa: PTH110
        return False
    return not _ORDINARY_VARIABLE.search(name) or bool(keys_in(name, value, wary=True))


def keys_in(name: str, text: str, *, wary: bool = False) -> list[Found]:
    """In order, and none overlapping. `wary` adds blanks and what merely may be a key.

    That suits moving them to the keyring. Without it, a false alarm would keep a project from running.
    """
    # A reference holds a colon and a name, which must not be read as a pair.
    text = _REFERENCE.sub(lambda found: "${".ljust(len(found[0]) - 1, "$") + "}", text)
    found: list[Found] = []
    taken = bytearray(len(text))
    for one in _candidates(name.strip(), text, wary):
        if taken.find(1, one.start, one.end) < 0 and (wary or not is_blank(text[one.start : one.end])):
            taken[one.start : one.end] = b"\1" * (one.end - one.start)
            found.append(one)
    return sorted(found)


def _candidates(name: str, text: str, wary: bool) -> Iterator[Found]:
    yield from _judged(name, text, 0, len(text), wary)
    if "PRIVATE KEY" in text and has_key_shape(text):
        yield Found(0, len(text), name)
    for match in _IN_ADDRESS.finditer(text):
        if "${" not in match["it"]:
            yield Found(*match.span("it"), "password")
    yield from _in_pairs(text, wary)
    is_address = text.lstrip().startswith(("http://", "https://"))
    for match in _WORD.finditer(text):
        in_path = (
            wary and is_address and re.search(r"(?<!/)/$", text[max(0, match.start() - 2) : match.start()])
        )
        if has_key_shape(match[0]) or (in_path and _is_random(match[0], wary)):
            yield Found(*match.span(), "")
    if "hooks.slack.com" in text and "${" not in text and has_key_shape(text):
        yield Found(0, len(text), name)


def _in_pairs(text: str, wary: bool) -> Iterator[Found]:
    """Such as an address's query, a connection string, JSON, or a header as an argument."""
    at = 0
    while named := _NAMED.search(text, at):
        name, at = "password" if named[1].lower() == "pwd" else named[1].lstrip("-"), named.end()
        is_secret = _is_secret_name(name)
        if value := (_SECRET_VALUE if is_secret else _OTHER_VALUE).match(text, at):
            start, end = value.span(value.lastindex or 0)
            is_header = is_secret and named.start() == 0 and start == at and ":" in named[0]
            yield from _judged(name, text, start, len(text) if is_header else end, wary)
            at = end if is_secret else at


def _is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)


def _judged(name: str, text: str, start: int, end: int, wary: bool) -> Iterator[Found]:
    whole = text[start:end]
    start, end = start + len(whole) - len(whole.lstrip()), start + len(whole.rstrip())
    if scheme := _SCHEME.match(text, start, end):
        start = scheme.end()
    value = text[start:end]
    if not value or _NO_KEY.fullmatch(value):
        return
    if _is_secret_name(name):
        # Something called just "key" often picks an entry.
        is_count = value.isdigit() and not re.search(r"(?i)pass|pw", name)
        is_key = len(value) >= (12 if name.lower() == "key" or is_count else 4) or is_blank(value)
    else:
        is_key = not _NAMES_AN_ID.search(name) and _is_random(value, wary)
    if is_key:
        yield Found(start, end, name)


def _is_random(text: str, wary: bool) -> bool:
    if not re.fullmatch(r"[\w.+-]+=*|[A-Za-z0-9+/]+=+", text, re.ASCII):
        return False
    if wary and re.fullmatch(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text):
        return True
    return any(
        len(re.findall(r"\d+", run)) >= 3 and (wary or not (run.islower() or run.isupper()))
        for run in re.findall(r"[A-Za-z0-9]{16,}" if wary else r"[A-Za-z0-9]{24,}", text)
    )
