"""Detects keys by the shapes that their issuers give them, and passwords by what stands before them."""

import re

from studio.nodes.guards.detector import Detector, Redactor, detector

_KEY_SHAPES = (
    r"sk-[\w-]{20,}+",
    r"[sr]k_(?:live|test)_\w{16,}+",
    r"(?:gsk_|xai-|hf_|npm_|whsec_|pplx-|gh[pousr]_|shp(?:at|ss)_)[A-Za-z0-9]{24,}+",
    r"(?:github_pat_|glpat-|pypi-AgE|ya29\.|GOCSPX-)[\w-]{20,}+",
    r"xox[abeprs]-[\w-]{10,}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{35}",
    r"SG\.[\w-]{22}\.[\w-]{43}",
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+",
    r"hooks\.slack\.com/services/[\w/]{20,}+",
)
_PASSWORD = r"(?i:pass(?:word|wort|wd|phrase|code)|(?<![a-z])pwd|_pass)"
_KEY = r"(?i:(?:api|access|secret|private|account|subscription)[-_ ]?key|secret|token)"
_ASSIGNED = r"\\?[\"']?[ \t]{0,8}(?::=|=>|[:=])[ \t]{0,8}"
_QUOTED = r"\\?(?P<quote>[\"'])(?P<it>(?:(?!\\?(?P=quote))[^\n]|\\.(?![,}\s])){4,200}+)\\?(?P=quote)"
_BARE = r"(?P<it>[^\s\"'=][^\s\"']{3,}+)"
_STANDS_FOR_ONE = re.compile(
    r"(?i)[*x•.#_-]+|<.*>|\[.*|\{.*|\$\{.*|\$[a-z_]+|%\w+%|your[-_ ].*|[a-z_.]+[(\[].*"
    r"|none|null|true|false|string|required|optional|hidden|redacted"
)


def _is_real(text: str) -> bool:
    return not _STANDS_FOR_ONE.fullmatch(text)


def _is_no_word(text: str) -> bool:
    """After "password:" or "password is", a sentence may simply go on."""
    text = text.rstrip(".,;:!?)")
    is_word = re.fullmatch(r"[^\W\d_]+(?:[-./][^\W\d_]+)*", text) and (text[1:].islower() or text.isupper())
    return len(text) > 3 and _is_real(text) and not is_word and not text.startswith(("http:", "https:"))


def _is_random(text: str) -> bool:
    has_both = any(map(str.isdigit, text)) and any(map(str.isalpha, text))
    return len(text) >= 12 and has_both and " " not in text and _is_real(text)


def _is_key(text: str) -> bool:
    """Not a name such as sk-learn-compatible-estimators, nor sk-xxxxxxxx in a manual."""
    return len(set(text)) > 8 and not re.fullmatch(r"[a-z_-]+-[a-z]+", text)


def _to_the_end(found: re.Match[str]) -> int:
    """A key that lacks its last line takes the rest of the text with it."""
    last = re.compile(r"-----END [A-Z ]{0,40}-----").search(found.string, found.end())
    return (last.end() if last else len(found.string)) - found.start()


_UNMISTAKABLE = (
    Detector("private_key", re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"), _to_the_end),
    detector("api_key", rf"(?<![\w-])(?:{'|'.join(_KEY_SHAPES)})", _is_key),
    detector("password", r"://[^\s:/@]{0,100}+:(?P<it>[^\s/\"]{1,200})@(?=[\w\[])", _is_real),
)

DETECTORS = (
    *_UNMISTAKABLE,
    detector("api_key", r"\b(?:Bearer|bearer) (?P<it>[\w.~+/=-]{12,}+)", _is_random),
    detector("password", r"(?i:authorization)[\"': =]{1,5}Basic (?P<it>[A-Za-z0-9+/=]{8,}+)"),
    detector("api_key", rf"{_KEY}{_ASSIGNED}\\?[\"']?(?P<it>[\w.~+/=-]{{12,}}+)", _is_random),
    detector("password", rf"{_PASSWORD}(?:{_ASSIGNED}| is ){_QUOTED}", _is_real),
    detector("password", rf"{_PASSWORD}=(?P<it>[^\s\"'=&;][^\s\"'&;]{{3,}}+)", _is_real),
    detector(
        "password", rf"{_PASSWORD}(?:[ \t]{{0,8}}:|[ \t]{{1,8}}=| is:?)[ \t]{{0,8}}{_BARE}", _is_no_word
    ),
    detector("password", r"(?s)\A.+", _is_real, field=rf"{_PASSWORD}$"),
    detector("api_key", r"(?s)\A.+", _is_random, field=rf"{_KEY}$"),
)


def has_key_shape(*texts: str) -> bool:
    """For settings, where a false alarm would keep a project from running."""
    redactor = Redactor(_UNMISTAKABLE)
    redactor.value(list(texts))
    return bool(redactor.found)
