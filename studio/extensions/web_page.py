"""Web page: lets an agent read a page, or a document on the web, as text."""

import asyncio
from typing import TYPE_CHECKING

from studio import pictures
from studio.documents.document import Document
from studio.extensions.desk import Desk
from studio.extensions.kind import Arguments, ExtensionKind, Tool, ToolError
from studio.extensions.parts import PAGE, PART, Recent, chosen_part
from studio.extensions.reach.guard import parsed
from studio.extensions.reach.settings import ReachSettings, rehearsed

if TYPE_CHECKING:
    from studio.extensions.reach.fetching import Fetched

_HEADERS = {"Accept": "text/html, text/*;q=0.9, */*;q=0.8", "Accept-Encoding": "gzip"}
_RECENT = Recent()


async def read_web_page(desk: Desk[ReachSettings], arguments: Arguments) -> str:
    from studio.extensions.reach.fetching import Outgoing, fetch, told_to_the_model

    url = parsed(arguments["address"])
    if desk.project.rehearsal:
        return rehearsed(desk)
    # Later parts come from the same download, or a page that changes would lose or repeat lines.
    reading = (desk.made, desk.name, url)
    goes_on = arguments.get("part", 1) > 1 or arguments.get("page", 1) > 1
    if not (document := goes_on and _RECENT.get(reading)):
        with told_to_the_model():
            fetched = await fetch(Outgoing(url, headers=_HEADERS), desk.settings)
        document = await asyncio.to_thread(_document_in, fetched, desk)
        desk.warnings.extend(document.warnings)
        moved = (f"This is {fetched.url}, to which the address led.",) * (fetched.url != url)
        document = _RECENT.keep(reading, Document(document.text, document.blocks, moved + document.warnings))
    return chosen_part(document, arguments, desk.settings.part_length)


def _document_in(fetched: "Fetched", desk: Desk[ReachSettings]) -> Document:
    from studio.documents.reader import read_download

    url, response, content, _ = fetched
    if not response.is_success:
        status = response.status_code
        raise ToolError(f"{url.netloc.decode()} answered with error {status}. {_advice(status)}")
    kind = response.headers.get("content-type", "")
    if not kind.lower().startswith("image/") or "xml" in kind:
        return read_download(content, str(url), kind)
    try:
        return Document(pictures.keep(desk.pictures, content, url.path.rpartition("/")[2]), ())
    except ValueError as error:
        raise ToolError(f"The picture cannot be read: {error}.") from None


def _advice(status: int) -> str:
    if status in (404, 410):
        return "There is no such page. Check the address."
    if status in (401, 402, 403, 451):
        return "The page needs a login, or keeps programs out. Try another source."
    return "Try again later, or try another source."


_TOOL = Tool(
    name="read_web_page",
    description="Reads a web page, or a PDF or another document on the web, as text.",
    parameters={
        "type": "object",
        "properties": {
            "address": {"type": "string", "description": "Such as https://example.com/page"},
            "part": PART,
            "page": PAGE,
        },
        "required": ["address"],
    },
    run=read_web_page,
    changes_world=False,
)

KIND = ExtensionKind(
    name="web_page",
    title="Web pages",
    summary="Lets an agent read pages and documents on the web.",
    rank=41,
    settings=ReachSettings,
    tools=lambda settings: [_TOOL],
)
