"""Fills values into an address or a body, so that they stay data whatever they hold."""

import json
import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from studio.errors import StepError
from studio.project.check_models import origin_of
from studio.values import Json, as_text, encode

Render = Callable[[str], Json]

MAX_ADDRESS = 16_000

_AS_WRITTEN = "/?&=%:@!$'()*+,;~[]"


def pieces_of(template: str) -> list[str]:
    """Fixed text at the even places, and one `{{ expression }}` at each odd one."""
    return re.split(r"(?s)(\{\{.*?\}\})", template)


def has_statements(template: str) -> bool:
    """These span several values, which can then not be escaped one by one."""
    return any("{%" in fixed for fixed in pieces_of(template)[::2])


def fixed_origin(address: str) -> str | None:
    """None if the address is not valid, or a value could change its scheme, host or port."""
    start = _start_of(address)
    return None if re.search(r"[{}%]", start) or start.endswith(":") else origin_of(start)


def _start_of(address: str) -> str:
    found = re.match(r"[^/]*//[^/?#]*", address.strip())
    return found[0] if found else ""


def filled_address(address: str, query: list[tuple[str, str]], render: Render) -> str:
    """The address must have a `fixed_origin`."""
    rest, value_starts = "", []
    for at, piece in enumerate(pieces_of(address.strip().removeprefix(_start_of(address)))):
        if at % 2:
            value_starts.append(len(rest))
            rest += _escaped(render(piece))
            continue
        rest += quote(piece.partition("#")[0], safe=_AS_WRITTEN)
        if "#" in piece:
            break
    path, _, written_query = rest.partition("?")
    for start in (start for start in value_starts if start <= len(path)):
        _require_plain_segment(path[:start].rpartition("/")[2] + path[start:].partition("/")[0])
    pairs = [written_query, *(f"{_escaped(name)}={_escaped(value)}" for name, value in query)]
    whole = f"{fixed_origin(address)}{path or '/'}?{'&'.join(filter(None, pairs))}".removesuffix("?")
    if len(whole) > MAX_ADDRESS:
        raise _too_long()
    return whole


def _require_plain_segment(segment: str) -> None:
    if not segment:
        raise StepError(
            "http_bad_value",
            "got an empty value for its address, which would then lead somewhere else. "
            "Check the names between {{ }}, and what arrives.",
        )
    # Some servers decode a path, even twice, before they resolve its dots.
    if any(part.partition(";")[0] in (".", "..") for part in re.split(r"[/\\]", unquote(unquote(segment)))):
        raise StepError(
            "http_bad_value",
            "got a value with '.' or '..' as a folder for its address, which would then lead somewhere else. "
            "Check what arrives, or send the value in the query.",
        )


def _escaped(value: Json) -> str:
    text = text_of(value)
    if len(text) > MAX_ADDRESS:
        raise _too_long()
    return quote(text, safe="")


def _too_long() -> StepError:
    return StepError(
        "http_bad_value",
        f"would need an address of more than {MAX_ADDRESS:,} characters. Send long values in the body.",
    )


def text_of(value: Json) -> str:
    return "" if value is None else as_text(value)


def is_written_as_json(template: str) -> bool:
    return re.match(r'\s*(\{\s*["}]|\[\s*(["{\[\]]|[-\d.]+\s*[,\]]))', template) is not None


def filled_json(template: str, render: Render) -> str:
    """A value within quotes becomes part of that text, and one outside them keeps its type."""
    written, in_quotes = [], False
    for at, piece in enumerate(pieces_of(template)):
        if at % 2 == 0:
            in_quotes ^= re.sub(r"\\.", "", piece).count('"') % 2 == 1
            written.append(piece)
        elif in_quotes:
            written.append(encode(text_of(render(piece))).decode()[1:-1])
        elif re.search(r"\|\s*tojson\s*\}\}$", piece):
            written.append(as_text(render(piece)))
        else:
            written.append(encode(render(piece)).decode())
    return "".join(written)


def json_flaw(template: str) -> str | None:
    """Where a body that is written as JSON would not be valid, whatever is filled in."""
    try:
        json.loads(filled_json(template, lambda _: 0))
    except json.JSONDecodeError as error:
        return f"line {error.lineno}"
    except (ValueError, RecursionError):
        return "its deepest or longest part"
    return None


def as_form(record: dict[str, Json]) -> str:
    return "&".join(f"{quote(name, safe='')}={quote(text_of(record[name]), safe='')}" for name in record)


def filled_form(template: str, render: Render) -> str:
    """From `name={{ value }}` pairs between & or on lines of their own, or from one record."""
    pieces = pieces_of(template.strip())
    if len(pieces) == 3 and not pieces[0] and not pieces[2]:
        record = render(pieces[1])
        if not isinstance(record, dict):
            raise StepError(
                "http_bad_value",
                "needs a record to send as a form. Name the form's field in the body: text={{ input }}",
            )
        return as_form(record)
    return "".join(
        quote(text_of(render(piece)), safe="") if at % 2 else quote(re.sub(r"[\r\n]+", "&", piece), "&=%+")
        for at, piece in enumerate(pieces)
    )
