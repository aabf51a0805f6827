"""Map: runs a team once for each item of a list, or each row of a table."""

from typing import Literal

from studio.errors import StepError
from studio.nodes.effects import call, note, why_nothing
from studio.nodes.items import ReadAs, items_of, read_as_setting
from studio.nodes.kind import EffectFailed, NodeKind, Result, Skipped, Step
from studio.nodes.only_new import items_failed
from studio.project.catalogue import Known, Settings, setting
from studio.project.format import Node
from studio.values import encode

MAX_SHARED_MEGABYTES = 64
ITEMS_FAILED = "items_failed"


class MapSettings(Settings):
    team: str = setting(
        "", "Team to run", "It gets one item, and its answer is that item's result.", editor="team"
    )
    items: str = setting(
        "{{ input }}", "Items", "The list, table or text to go through.", editor="template", short=True
    )
    read_as: ReadAs = read_as_setting()
    shared: str = setting(
        "",
        "Give each item this too",
        "The team then gets a record with 'item' and 'shared'.",
        editor="template",
        short=True,
        advanced=True,
    )
    max_items: int = setting(100, "Maximum items", "With more, it fails before any is run.", ge=1, le=100_000)
    concurrency: int = setting(
        8,
        "Items at once",
        "More is quicker, but asks more of the model's server.",
        advanced=True,
        ge=1,
        le=10_000,
    )
    on_error: Literal["keep", "fail_if_all", "fail"] = setting(
        "keep",
        "If an item fails",
        labels={
            "keep": "Its error takes its place",
            "fail_if_all": "The step fails only if all do",
            "fail": "The whole step fails",
        },
    )
    on_skip: Literal["keep", "drop"] = setting(
        "keep",
        "If an item gives no result",
        "As when it is not new, or is rejected. With none left, the steps that follow are skipped.",
        labels={"keep": "An empty value takes its place", "drop": "Leave it out"},
    )

    def most_runs(self) -> int:
        return self.max_items

    def detail_types(self, node: Node) -> list[Known]:
        return [Known("count", "number"), Known("failed", "records")]


async def run(step: Step, settings: MapSettings) -> Result:
    items = items_of(step.render(settings.items), settings.read_as)
    if len(items) > settings.max_items:
        raise StepError(
            "too_many_items",
            f"got {len(items):,} items, and may take {settings.max_items:,}. "
            "Raise its maximum (max_items), or put a List step before it.",
        )
    shared = step.render(settings.shared)
    if len(encode(shared)) * len(items) > MAX_SHARED_MEGABYTES << 20:
        raise StepError(
            "value_too_large",
            f"would give its items more than {MAX_SHARED_MEGABYTES} MB between them. "
            "Keep what they share with Set state instead.",
        )
    calls = [
        call(settings.team, {"item": item, "shared": shared} if settings.shared else item) for item in items
    ]
    outcomes = await step.exchange(
        calls, at_once=settings.concurrency, all_or_nothing=settings.on_error == "fail"
    )
    kept = [one for one in outcomes if one["type"] != "skipped" or settings.on_skip == "keep"]
    if not kept and settings.on_skip == "drop":
        why = f"No item of {step.title} gave a result. {outcomes[0]['why']}" if items else ""
        await step.do(why_nothing(why or f"{step.title} got no items."))
        raise Skipped
    results = [{"error": one["error"]} if one["type"] == "failed" else one.get("value") for one in kept]
    failed = [
        {"index": at, "item": items[at], "error": one["error"]}
        for at, one in enumerate(outcomes)
        if one["type"] == "failed"
    ]
    if failed:
        warning = (
            f"{len(failed)} of the {len(items)} items of {step.title} failed. "
            f"Item {failed[0]['index'] + 1}: {failed[0]['error']['message']}"
        )
        staying_new = items_failed(step.project, [one["item"] for one in failed])
        await step.do(note(ITEMS_FAILED, warning, warning=True), *staying_new)
        if settings.on_error == "fail_if_all" and len(failed) == len(items):
            raise EffectFailed(failed[0]["error"])
    return Result(results, details={"count": len(items), "failed": failed})


KIND = NodeKind(
    name="map",
    title="Map",
    summary="Runs a team for each item of a list or row of a table.",
    shelf="Teamwork",
    rank=52,
    settings=MapSettings,
    details=("count", "failed"),
    run=run,
)
