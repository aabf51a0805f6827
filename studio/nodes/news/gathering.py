"""Reads all of a Feeds step's sources at once, and makes one list of their stories."""

import asyncio
import re
from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from studio.errors import StepError, StudioError
from studio.extensions.desk import Workplace
from studio.extensions.kind import ToolError
from studio.extensions.reach.fetching import Fetched, Outgoing, fetch
from studio.extensions.reach.guard import Site, is_plainly_private, parsed, site_of
from studio.extensions.reach.settings import ReachSettings
from studio.files import read_bytes, reason
from studio.nodes.news.stories import Reading, Story, advertised_feed, feed_in, page_in, shortened
from studio.providers.network import retry_after
from studio.providers.rehearsal import LABEL
from studio.values import Json, well_formed

MAX_MEGABYTES = 10
MAX_FILES = 1000
_AT_ONCE = 8
_NAMED = 5
_SAVED = (".xml", ".rss", ".atom", ".rdf", ".html", ".htm", ".xhtml")
_HEADERS = {
    "Accept": "application/rss+xml, application/atom+xml, application/xml;q=0.9, text/html;q=0.8, */*;q=0.5",
    "Accept-Encoding": "gzip",
}
_TROUBLES = (StepError, StudioError, ToolError)


async def gather(place: Workplace, request: Json) -> Json:
    sources, stand_ins = request["sources"], []
    # With neither sources nor paths, it is still to be connected.
    if (sources or not request["paths"]) and place.project.rehearsal:
        place.warnings.append(f"{place.name} fetched nothing, because this is a rehearsal.")
        sources, stand_ins = [], [Story("rehearsal", f"{LABEL} A stand-in story", "", "", "", place.name)]
    turns = asyncio.Semaphore(_AT_ONCE)

    async def attempt(name: str, work: Awaitable[Reading]) -> tuple[str, Reading | Exception]:
        async with turns:
            try:
                return name, await work
            except _TROUBLES as error:
                return name, error

    files = await asyncio.to_thread(_files, place, request["paths"])
    outcomes = await asyncio.gather(
        *(attempt(_named(address), _fetched(address, request)) for address in sources),
        *(attempt(name, asyncio.to_thread(_saved, path)) for name, path in files),
    )
    stories, dead = {story.id: story for story in stand_ins}, []
    for name, outcome in outcomes:
        if isinstance(outcome, Exception):
            dead.append({"source": name, "reason": _in_words(outcome)})
            continue
        place.warnings.extend(f"{place.name} read {name}, but {flaw}" for flaw in outcome.flaws)
        recent = _recent(outcome.stories, request["days"])
        if len(recent) > (most := request["max_stories"]):
            place.warnings.append(
                f"{place.name} took the newest {most:,} of the {len(recent):,} stories of {name}. "
                "Limit the days, or allow more (max_stories)."
            )
        for story in recent[:most]:
            stories.setdefault(story.id, story)
    if dead and len(dead) == len(outcomes) and not stand_ins:
        listed = " ".join(f"{one['source']}: {one['reason']}" for one in dead[:_NAMED])
        # A computer that has just woken up has no network yet.
        passing = [one for _, one in outcomes if isinstance(one, StepError) and one.retryable]
        wait = max((one.retry_after for one in passing if one.retry_after is not None), default=None)
        message = f"could read none of its sources. {listed}"
        raise StepError("feeds_dead", message, retryable=bool(passing), retry_after=wait)
    # First, because only so many warnings are shown.
    place.warnings[:0] = [f"{place.name} could not read {one['source']}. {one['reason']}" for one in dead]
    records = [
        story._asdict() | {"summary": shortened(story.summary, request["summary_length"])}
        for story in _recent(list(stories.values()), None)
    ]
    return {"stories": records, "dead": dead}


def _recent(stories: list[Story], days: int | None) -> list[Story]:
    """Newest first, then those without a date."""
    since = (datetime.now(UTC) - timedelta(days=days)).isoformat() if days else ""
    kept = (story for story in stories if not story.date or story.date >= since)
    return sorted(kept, key=lambda story: story.date, reverse=True)


def _named(address: str) -> str:
    """A name and password may stand before the host."""
    scheme, _, rest = address.partition("://")
    host, slash, path = rest.partition("/")
    return shortened(f"{scheme}://{host.rpartition('@')[2]}{slash}{path}", 200)


def _in_words(error: Exception) -> str:
    if isinstance(error, StepError):
        return f"It {error.message}"
    return well_formed(str(error)).replace("The user can", "You can").replace("extension's", "step's")


async def _fetched(address: str, request: Json) -> Reading:
    url = parsed(address)
    # What the person wrote out may be private. Where a server or a page then points may not.
    host = site_of(url).host
    ports = (url.port,) if url.port else (80, 443)
    own = [str(Site(host, port)) for port in ports] if is_plainly_private(host) else []
    reach = ReachSettings(
        private_servers=(*own, *request["private_servers"]),
        timeout=request["timeout"],
        max_megabytes=MAX_MEGABYTES,
    )
    content, final, kind = _body(await fetch(Outgoing(url, headers=_HEADERS), reach))
    if reading := await asyncio.to_thread(feed_in, content, final, kind):
        return reading
    if offered := await asyncio.to_thread(advertised_feed, content, final):
        # Reading the page instead would bring its stories again, under another id.
        try:
            answer = _body(await fetch(Outgoing(parsed(offered), headers=_HEADERS), reach))
        except (StepError, ToolError) as error:
            raise ToolError(f"The feed that the page offers cannot be read. {_in_words(error)}") from None
        if reading := await asyncio.to_thread(feed_in, *answer):
            return reading
    # A feed that has gone often leaves a page behind, which would pass for a story.
    if re.search(r"(?i)(\.(xml|rss|atom|rdf)|/(feed|rss|atom))/?$", url.path):
        raise ToolError("It gives something other than a feed. Find its new address, or remove it.")
    return await asyncio.to_thread(page_in, content, final, kind, address)


def _body(fetched: Fetched) -> tuple[bytes, str, str]:
    url, response, content, _ = fetched
    if response.is_success:
        return content, str(url), response.headers.get("content-type", "")
    status, advice = response.status_code, "Try again later."
    if status in (404, 410):
        advice = "Find its new address, or remove it."
    elif status in (401, 402, 403, 451):
        advice = "It needs a login, or keeps programs out."
    may_pass, wait = status in (408, 429) or status >= 500, retry_after(response.headers)
    raise StepError(
        "feed_dead", f"answered with error {status}. {advice}", retryable=may_pass, retry_after=wait
    )


def _files(place: Workplace, paths: list[str]) -> list[tuple[str, Path]]:
    files = []
    for written in paths:
        if not (path := place.path(written)).is_dir():
            files.append((written, path))
            continue
        try:
            inside = [
                one
                for one in sorted(path.iterdir())
                if one.suffix.lower() in _SAVED and not one.name.startswith(".")
                if one.is_file() and not one.is_symlink()
            ]
        except OSError as error:
            raise StudioError("file_unreadable", f"{path} cannot be read: {reason(error)}.") from None
        if not inside:
            place.warnings.append(f"{place.name} found no saved feed or page in {written}.")
        files += [(well_formed(f"{written.rstrip('/')}/{one.name}"), one) for one in inside]
    if len(files) > MAX_FILES:
        raise StepError("too_many_items", f"has more than {MAX_FILES:,} files to read. Choose fewer.")
    return files


def _saved(path: Path) -> Reading:
    content, name = read_bytes(path, max_megabytes=MAX_MEGABYTES), well_formed(path.name)
    return feed_in(content, "", "") or page_in(content, "", "", name)
