"""Lists the team's runs as tasks, the most recently changed first."""

import asyncio
import contextlib
import re

from studio.errors import StudioError
from studio.runtime.digest import skimmed
from studio.runtime.history import RUN_ID
from studio.runtime.trace import ENDED
from studio.serve.a2a.requests import Listing
from studio.serve.a2a.shapes import state_of
from studio.serve.a2a.tasks import Tasks
from studio.serve.own_runs import LONGEST_PAGE
from studio.serve.site import Site
from studio.values import Json

MAX_LISTED = 5000
"""Of the runs that were started last."""
_TOKEN = re.compile(rf"([0-9]{{1,16}})_({RUN_ID.pattern})")

Place = tuple[int, str]
"""When a run last changed, and its id."""


class Lister:
    def __init__(self, site: Site, tasks: Tasks) -> None:
        self._service, self._home, self._tasks = site.service, site.runtime.home, tasks
        self._ended_at: dict[str, int] = {}

    async def page(self, listing: Listing) -> Json:
        token = _TOKEN.fullmatch(listing.page_token)
        if listing.page_token and not token:
            raise StudioError(
                "bad_request", "The pageToken is none of this server's. Begin again without one."
            )
        places = await asyncio.to_thread(self._places, await self._runs(), listing)
        left = [place for place in places if not token or place < (int(token[1]), token[2])]
        page, tasks = left[: listing.page_size], []
        for _, run_id in page:
            # It may have been deleted since.
            with contextlib.suppress(StudioError):
                shown = await self._tasks.look_at(run_id)
                task = await asyncio.to_thread(
                    shown.task, listing.history_length, artifacts=listing.include_artifacts
                )
                tasks.append({"artifacts": []} | task if listing.include_artifacts else task)
        return {
            "tasks": tasks,
            "nextPageToken": "{}_{}".format(*page[-1]) if len(left) > len(page) else "",
            "pageSize": listing.page_size,
            "totalSize": len(places),
        }

    async def _runs(self) -> list[Json]:
        runs = page = await self._service.history(LONGEST_PAGE)
        while len(page) == LONGEST_PAGE and len(runs) < MAX_LISTED:
            page = await self._service.history(LONGEST_PAGE, runs[-1]["run_id"])
            runs = runs + page
        return runs

    def _places(self, runs: list[Json], listing: Listing) -> list[Place]:
        listed = {run["run_id"] for run in runs}
        self._ended_at = {run_id: at for run_id, at in self._ended_at.copy().items() if run_id in listed}
        if listing.status != "TASK_STATE_UNSPECIFIED":
            runs = [run for run in runs if state_of(run["status"]) == listing.status]
        if context := listing.context_id:
            turns = {context, *(turn.run_id for turn in self._tasks.notes.of_context(context))}
            runs = [
                run
                for run in runs
                if run["run_id"] in turns and self._tasks.notes.of_task(run["run_id"]).context == context
            ]
        since = (
            round(listing.status_timestamp_after.timestamp() * 1000) if listing.status_timestamp_after else 0
        )
        places = ((self._changed_at(run), run["run_id"]) for run in runs)
        return sorted((place for place in places if place[0] >= since), reverse=True)

    def _changed_at(self, run: Json) -> int:
        if (at := self._ended_at.get(run["run_id"])) is None:
            at = skimmed(self._home, run["run_id"])[0]["updated"]
            if run["status"] in ENDED:
                self._ended_at[run["run_id"]] = at
        return at
