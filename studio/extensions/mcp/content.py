"""Turns what a server sends back into text for a model, pictures, and files of the run."""

import base64
import mimetypes
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import mcp_types as types

from studio import pictures
from studio.extensions.desk import Desk
from studio.extensions.kind import Answer
from studio.files import reason
from studio.values import Json, as_text

_TEXT_TYPES = re.compile(r"text/.*|application/(.*\+)?(json|xml|yaml|javascript)")


def answer_from(desk: Desk[Any], title: str, parts: Iterable[Any], data: Json = None) -> Answer:
    """It blocks. A part is a content block, a resource's contents, or text."""
    files: list[Path] = []
    text = "\n\n".join(filter(None, (_text_of(desk, title, part, files) for part in parts)))
    return Answer(text or ("" if data is None else as_text(data)), data, files)


def _text_of(desk: Desk[Any], title: str, part: Any, files: list[Path]) -> str:
    match part:
        case str():
            return part
        case types.TextContent() | types.TextResourceContents():
            return part.text
        case types.EmbeddedResource():
            return _text_of(desk, title, part.resource, files)
        case types.ResourceLink():
            return line_about(part.uri, part)
        case types.BlobResourceContents():
            name = unquote(re.split(r"[?#]", part.uri)[0].rstrip("/").rpartition("/")[2])
            return _kept(desk, name or title, part.blob, part.mime_type or "", files)
    return _kept(desk, title, part.data, part.mime_type, files)


def line_about(address: str, resource: Any) -> str:
    about = ". ".join(" ".join(text.split()) for text in (resource.name, resource.description) if text)
    return f"- {address}: {about}"


def _kept(desk: Desk[Any], name: str, encoded: str, media_type: str, files: list[Path]) -> str:
    media_type = media_type.partition(";")[0].strip().lower()
    try:
        data = base64.b64decode(re.sub(r"^data:[^,]{0,100},|\s", "", encoded) + "==", altchars=b"-_")
    except ValueError:
        return _left_out(desk, f"{name} from '{desk.name}' was left out, because it arrived damaged.")
    try:
        try:
            if media_type.startswith("image/"):
                return pictures.keep(desk.pictures, data, name)
            if _TEXT_TYPES.fullmatch(media_type):
                return data.decode("utf-8-sig")
        except ValueError:
            pass  # It is not what it claims to be, or of a rare kind, so it is kept as it came.
        path = desk.new_file(
            name if Path(name).suffix else name + (mimetypes.guess_extension(media_type) or "")
        )
        path.write_bytes(data)
    except OSError as error:
        return _left_out(desk, f"{name} from '{desk.name}' could not be saved: {reason(error)}.")
    files.append(path)
    return f"[The file {path.name} ({media_type or 'of unknown type'}, {len(data):,} bytes) was saved.]"


def _left_out(desk: Desk[Any], why: str) -> str:
    desk.warnings.append(why)
    return f"[{why}]"
