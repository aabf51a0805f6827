"""Web search: lets an agent search through a SearXNG server or Brave Search."""

import html
import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import urlencode

from studio.errors import StepError
from studio.extensions.desk import Desk
from studio.extensions.kind import Answer, Arguments, ExtensionKind, ExtensionSettings, Tool, ToolError
from studio.extensions.reach.settings import rehearsed
from studio.nodes.web.calling import Access, Request
from studio.project.catalogue import Settings, later_setting, setting
from studio.project.check_models import host_of, origin_of
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json, as_text, well_formed

BRAVE = "https://api.search.brave.com/res/v1/web/search"
# Brave's limits, kept for both so that a team works with either.
_MOST_CHARACTERS = 400
_MOST_WORDS = 50
_LONGEST_SNIPPET = 600
_SECONDS = 30
_FOR_BRAVE = {"service": ["brave"]}


class _Service(Settings):
    service: Literal["searxng", "brave"] = setting(
        "searxng",
        "Search with",
        labels={"searxng": "A SearXNG server", "brave": "Brave Search (needs a key)"},
    )
    address: str = setting(
        "",
        "Its address",
        "The server must have its JSON format switched on.",
        placeholder="http://localhost:8080",
        max_length=2000,
        only_if={"service": ["searxng"]},
    )
    key: str = setting(
        "",
        "Key",
        "From Brave's Search API. Kept in the keyring, never in the project.",
        editor="secret",
        only_if=_FOR_BRAVE,
    )
    max_results: int = setting(8, "Results for each search", ge=1, le=20)


class SearchSettings(ExtensionSettings, _Service):
    key_env: str = setting(
        "",
        "Environment variable with the key",
        "Used if the keyring has no such key.",
        advanced=True,
        only_if=_FOR_BRAVE,
    )
    later: bool = later_setting()

    def gap(self) -> str:
        is_open = self.later and self.service == "searxng" and not self.address.strip()
        return "Enter the address of a SearXNG server, or choose Brave Search." * is_open

    def flaws(self, node: Node) -> Iterator[str]:
        if self.gap():
            return
        if self.service == "brave":
            if not (self.key or self.key_env):
                yield "has no key for Brave Search. Enter one, which you get at brave.com/search/api."
        elif not self.address.strip():
            yield "has nothing to search with. Enter the address of a SearXNG server, or choose Brave Search."
        elif origin_of(self.address) is None:
            yield "has no valid address. Enter one such as http://localhost:8080."

    def wants(self) -> Iterator[Want]:
        if self.service == "brave":
            yield from Access(address=BRAVE, key=self.key, key_env=self.key_env).wants()
        elif origin := origin_of(self.address):
            yield Want("host", origin)

    def holds_key(self) -> bool:
        # Brave's keys hold dashes, so their length alone does not give them away.
        is_pasted = any(
            re.fullmatch(r"BS[\w-]{25,}", name) and not name.isupper() for name in (self.key, self.key_env)
        )
        return is_pasted or Access(address=self.address, key=self.key, key_env=self.key_env).holds_key()

    def caption(self) -> str:
        return "Brave" if self.service == "brave" else "SearXNG"


async def search_web(desk: Desk[SearchSettings], arguments: Arguments) -> Answer:
    words = well_formed(arguments["query"]).split()
    if not words:
        raise ToolError("The query is empty. Say what to search for.")
    if len(words) > _MOST_WORDS or len(query := " ".join(words)) > _MOST_CHARACTERS:
        raise ToolError(
            f"A query has at most {_MOST_WORDS} words and {_MOST_CHARACTERS} characters. Shorten it."
        )
    if desk.project.rehearsal:
        return Answer(rehearsed(desk))
    search = _brave if desk.settings.service == "brave" else _searxng
    found = {one["address"]: one for one in await search(desk, query, arguments.get("within_last"))}
    results = list(found.values())[: desk.settings.max_results]
    entries = (
        "\n".join(filter(None, (f"{number}. {one['title']}", one["address"], one["date"], one["snippet"])))
        for number, one in enumerate(results, 1)
    )
    return Answer("\n\n".join(entries) or "Nothing was found. Try other words.", results)


async def _searxng(desk: Desk[SearchSettings], query: str, period: str | None) -> list[dict[str, str]]:
    if re.search(r"(^| )!!", query):
        raise ToolError("A word that begins with !! leads to another site instead of results. Leave it out.")
    # People paste the address of a page of results.
    start = re.split(r"[?#]", desk.settings.address.strip())[0].rstrip("/")
    start, host = re.sub(r"(?<!/)/search$", "", start), host_of(start)
    asked = {"q": query, "format": "json"} | ({"time_range": period} if period else {})
    try:
        status, body = await _get(desk, f"{start}/search?{urlencode(asked)}")
    except StepError as error:
        if error.code == "http_rate_limited":
            error.message += (
                " SearXNG's limiter also keeps programs out: on a server of your own, turn it off."
            )
        raise
    if status == 403:
        raise StepError(
            "search_json_off",
            f"was refused by SearXNG at {host}, which usually means that its JSON format is switched off. "
            "In its settings.yml, add json to the formats under search, and restart it. "
            "Most public servers do not allow this.",
        )
    if status != 200 or not isinstance(body, dict) or not isinstance(body.get("results"), list):
        raise StepError(
            "search_bad_answer",
            f"got no search results from {host} (status {status}). Check that the settings of '{desk.name}' "
            "name a SearXNG server, and that it needs no login.",
        )
    results = _results(body["results"], "content", "publishedDate", is_html=False)
    # It answers 200 even when every engine behind it has failed.
    if not results and (failed := body.get("unresponsive_engines")):
        which = _line(as_text(failed).translate(dict.fromkeys(map(ord, '[]"'))), is_html=False)
        desk.warnings.append(f"SearXNG at {host} found nothing, and some of its engines failed: {which}.")
        raise ToolError(
            f"Nothing was found, perhaps because search engines failed: {which}. Try again later."
        )
    return results


async def _brave(desk: Desk[SearchSettings], query: str, period: str | None) -> list[dict[str, str]]:
    settings = desk.settings
    await desk.key(settings.key, settings.key_env, what="Brave Search")
    asked = {"q": query, "count": settings.max_results, "text_decorations": "false"}
    asked |= {"freshness": f"p{period[0]}"} if period else {}
    status, body = await _get(desk, f"{BRAVE}?{urlencode(asked)}", settings.key, settings.key_env)
    match body:
        case {"web": {"results": list(results)}} if status == 200:
            return _results(results, "description", "page_age", is_html=True)
        case {"type": "search"} if status == 200:
            return []
        case {"error": {"code": str(code)}}:
            code = re.sub(r"\W", "", code)[:60]
        case _:
            code = ""
    # A wrong key gets 422, like a wrong query.
    if status in (401, 403) or code == "SUBSCRIPTION_TOKEN_INVALID":
        message = f"had its key refused by Brave Search. Enter a valid one in the settings of '{desk.name}'."
        raise StepError("search_key_refused", message)
    raise StepError(
        "search_bad_answer",
        f"got no search results from Brave Search (status {status}{f', {code}' * bool(code)}). "
        "Check that your plan there includes web search, and is not used up.",
    )


async def _get(desk: Desk[SearchSettings], url: str, key: str = "", key_env: str = "") -> tuple[int, Json]:
    """The settings name this server, not the model, so it is called as a Web request step calls one."""
    from studio.nodes.web.sending import attempt

    request = Request(
        method="GET",
        url=url,
        headers=[("Accept", "application/json"), ("Accept-Encoding", "gzip")],
        body=None,
        key=key,
        key_env=key_env,
        key_header="X-Subscription-Token",
        key_prefix="",
        seconds=_SECONDS,
        max_megabytes=5,
        changes_world=False,
        pass_refusals=True,
    )
    answer, _ = await attempt(request, desk.services)
    return answer["status"], answer["body"]


def _results(items: list[Json], snippet: str, date: str, *, is_html: bool) -> list[dict[str, str]]:
    return [
        {
            "title": _line(item.get("title"), is_html=is_html) or item["url"],
            "address": item["url"],
            "date": _line(item.get(date), is_html=False)[:10],
            "snippet": _line(item.get(snippet), is_html=is_html),
        }
        for item in items
        if isinstance(item, dict) and re.fullmatch(r"https?://\S{1,2000}", str(item.get("url")))
    ]


def _line(value: Json, *, is_html: bool) -> str:
    text = value if isinstance(value, str) else ""
    text = " ".join((html.unescape(re.sub(r"</?strong>", "", text)) if is_html else text).split())
    return text if len(text) <= _LONGEST_SNIPPET else f"{text[:_LONGEST_SNIPPET]}…"


_TOOL = Tool(
    name="search_web",
    description="Searches the web, and gives the title, address and a few lines of each page found.",
    parameters={
        "type": "object",
        "properties": {
            "query": {"type": "string"},
            "within_last": {
                "type": "string",
                "enum": ["day", "week", "month", "year"],
                "description": "Only for recent pages.",
            },
        },
        "required": ["query"],
    },
    run=search_web,
    changes_world=False,
)

KIND = ExtensionKind(
    name="web_search",
    title="Web search",
    summary="Lets an agent search the web, through SearXNG or Brave Search.",
    rank=40,
    settings=SearchSettings,
    tools=lambda settings: [_TOOL],
)
