"""Feeds: gathers the stories of RSS and Atom feeds and of plain web pages."""

from collections.abc import Iterator

from studio.extensions.desk import Workplace
from studio.extensions.reach.guard import site_in
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Known, Settings, later_setting, setting
from studio.project.check_models import origin_of
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json

MAX_SOURCES = 200


class Source(Settings):
    address: str = setting("", "Address", placeholder="https://example.com/feed", max_length=8000)

    @property
    def whole(self) -> str:
        """People leave out https://, and a browser's subscribe link begins with feed:."""
        text = self.address.strip().removeprefix("feed://").removeprefix("feed:")
        return text if "://" in text else f"https://{text}"


class FeedsSettings(Settings):
    sources: tuple[Source, ...] = setting(
        (), "Feeds and pages", "A page that offers a feed is read through that feed.", row="address"
    )
    paths: tuple[str, ...] = setting(
        (), "Saved feeds and pages", "Files, or folders of them.", editor="paths", row="file"
    )
    days: int | None = setting(
        None,
        "Only the last days",
        "A story without a date is always taken.",
        ge=0,
        le=36_500,
        placeholder="Any age",
    )
    max_stories: int = setting(
        100, "Most stories from one source", "The newest are taken.", ge=1, le=5000, advanced=True
    )
    summary_length: int = setting(600, "Longest summary, in characters", ge=50, le=20_000, advanced=True)
    timeout: float = setting(30.0, "Seconds to wait for a source", gt=0, le=600, advanced=True)
    private_servers: tuple[str, ...] = setting(
        (),
        "Private servers",
        "Those of your own network whose names look public, such as intranet.example.com.",
        row="server",
        advanced=True,
    )
    later: bool = later_setting()

    @property
    def is_empty(self) -> bool:
        return not self.sources and not any(map(str.strip, self.paths))

    def gap(self) -> str:
        return "Add the addresses of your feeds or pages." * (self.later and self.is_empty)

    def flaws(self, node: Node) -> Iterator[str]:
        if self.is_empty and not self.later:
            yield "has nothing to read. Add the address of a feed or a page."
        if len(self.sources) > MAX_SOURCES:
            yield f"has more than {MAX_SOURCES} addresses. Share them among several Feeds steps."
        for number, source in enumerate(self.sources, 1):
            if "{{" in source.address:
                yield f"has {{{{ }}}} in the address in row {number}. Write the address out."
            elif origin_of(source.whole) is None:
                yield f"has no valid address in row {number}. Enter one such as https://example.com/feed."
        for number, line in enumerate(self.private_servers, 1):
            if site_in(line) is None:
                yield f"has no valid name for private server no. {number}. Enter one without a path."

    def wants(self) -> Iterator[Want]:
        yield from (Want("host", origin) for one in self.sources if (origin := origin_of(one.whole)))
        yield from (Want("private", str(site)) for site in map(site_in, self.private_servers) if site)
        yield from (Want("read", path.strip()) for path in self.paths if path.strip())

    def holds_key(self) -> bool:
        from studio.nodes.web.calling import Access

        return any(Access(address=source.whole[:8000]).holds_key() for source in self.sources)

    def detail_types(self, node: Node) -> list[Known]:
        return [Known("count", "number"), Known("dead", "records", inner=("source", "reason"))]


async def run(step: Step, settings: FeedsSettings) -> Result:
    request = settings.model_dump(mode="json", exclude={"later"}) | {
        "sources": list(dict.fromkeys(source.whole for source in settings.sources)),
        "paths": [path.strip() for path in settings.paths if path.strip()],
    }
    found = await step.act("gather", request, label="reads its feeds and pages")
    return Result(found["stories"], details={"count": len(found["stories"]), "dead": found["dead"]})


async def _gather(place: Workplace, request: Json) -> Json:
    from studio.nodes.news.gathering import gather

    return await gather(place, request)


KIND = NodeKind(
    name="feeds",
    title="Feeds",
    summary="Gathers the stories of RSS and Atom feeds and of web pages.",
    tagline="Gathers stories",
    shelf="Mail and files",
    rank=65,
    settings=FeedsSettings,
    details=("count", "dead"),
    run=run,
    actions={"gather": _gather},
)
