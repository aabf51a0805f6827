"""Asks for what a run needs first: the project's grants, and the built-in model."""

import sys
from collections.abc import Iterable
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.models import typed_wants
from studio.cli.output import agrees, has_terminal, say
from studio.errors import StudioError
from studio.project.wants import Want
from studio.providers.builtin.catalogue import SMALL, Offer
from studio.providers.builtin.library import Library
from studio.runtime import grants
from studio.runtime.first_use import describe, missing_offers
from studio.runtime.home import Home
from studio.runtime.job import Job


def obtain_grants(
    job: Job, file: Path | None, home: Home, options: Options, kept: Iterable[Want] = ()
) -> list[Want]:
    """`kept` are those of the run that this one is forked from."""
    allowed = {*kept, *typed_wants(job.project, options), *(grants.granted(home, file) if file else ())}
    wanted = [want for want in job.wants if want not in allowed]
    if wanted and not options.trust:
        listed = "This project wants to:" + "".join(f"\n  - {job.in_words(want)}" for want in wanted)
        if not has_terminal():
            raise StudioError("not_trusted", f"{listed}\nIf you trust it, run it again with --trust.")
        say(listed)
        if not agrees("Allow this, now and later?"):
            raise StudioError(
                "not_trusted", "Nothing was run, because the project was not allowed what it wants."
            )
        if file:
            grants.remember(home, file, wanted)
    return job.wants


def obtain_models(job: Job, library: Library, options: Options) -> None:
    if options.model_from:
        with _Progress() as progress:
            say(f"The built-in model is now {library.adopt(options.model_from, progress).title}.")
    for name, offer in missing_offers(job, library):
        if library.locate(name or None):
            continue
        try:
            _fetch(offer, library, options)
        except StudioError as error:
            if name or offer == SMALL or error.code not in ("model_unavailable", "download_failed"):
                raise
            say(f"{error.message}\nA smaller, weaker model may be available instead.")
            _fetch(SMALL, library, options)


def _fetch(offer: Offer, library: Library, options: Options) -> None:
    what = f"The built-in model is not on this computer yet: {describe(offer)}."
    if not options.download_model and not has_terminal():
        remedy = (
            "Add --download-model to fetch it, --model-from PATH to use your own, or --rehearse to use none."
        )
        raise StudioError("model_missing", f"{what} {remedy}")
    say(what)
    if not options.download_model and not agrees("Fetch it now?"):
        raise StudioError("model_missing", "Nothing was run. Use --model-from PATH for a model of your own.")
    with _Progress() as progress:
        library.fetch(offer, progress, lambda: False)


class _Progress:
    """A bar that redraws itself on a terminal, and a line for every tenth elsewhere."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._shown: tuple[str, int] | None = None

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._live and self._shown:
            print(file=sys.stderr)

    def __call__(self, stage: str, done: int, total: int) -> None:
        percent = min(100, 100 * done // total) if total else 0
        state = (stage, percent if self._live else percent // 10)
        if state == self._shown:
            return
        self._shown = state
        if self._live:
            print(
                f"\r[{'#' * (percent // 4):<25}] {percent:3}%  {stage:<40}",
                end="",
                file=sys.stderr,
                flush=True,
            )
        else:
            say(f"{stage}: {percent}%")
