"""`studio triggers`: lists them, switches a project's on or off, and keeps them running."""

import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.consent import obtain_grants
from studio.cli.output import EXIT_OK, emit, harmless, print_json, say
from studio.cli.starting import runtime_for
from studio.cli.terminal import on_signals
from studio.errors import StudioError
from studio.project.file import load
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.runtime.triggers.board import Board, Standing, retry
from studio.runtime.triggers.register import ids_on, put_off, trigger_id
from studio.runtime.triggers.scheduler import Scheduler
from studio.runtime.triggers.switching import Proposal
from studio.runtime.triggers.times import in_words
from studio.values import Json

_CHANGES = {
    "edited": "The project has changed since. To run it as it is now, switch it on again.",
    "removed": "The project has this trigger no more, but the version that was switched on runs.",
    "gone": "The project's file is gone or unreadable, but the version that was switched on runs.",
}


def manage_triggers(options: Options) -> int:
    home = Home.find()
    if options.off:
        _switch_off(home, options.off.resolve(), options.name)
    if options.on:
        with runtime_for(options) as runtime:
            _switch_on(runtime, options.on, options)
    if options.retry:
        _retry(home, options.name)
    if options.json or not (options.on or options.off or options.retry or options.watch):
        _list([one for one in Board(home).standings() if options.name in (None, "", one.name)], options)
    if options.watch:
        _watch(home, options)
    elif options.on or options.retry:
        say("Triggers run while the window, 'studio tray' or 'studio triggers --watch' is running.")
    return EXIT_OK


def _switch_on(runtime: Runtime, file: Path, options: Options) -> None:
    project = load(file)
    if not (names := [options.name] if options.name else list(project.triggers)):
        raise StudioError("unknown_trigger", f"{file} has no trigger. Add one on the window's Triggers page.")
    # All are checked before any is switched on.
    proposals = [Proposal(runtime, project, file, name) for name in names]
    for proposal in proposals:
        obtain_grants(proposal.job, file, runtime.home, options)
    reviews = [proposal.review(proposal.job.wants) for proposal in proposals]
    for proposal, review in zip(proposals, reviews, strict=True):
        proposal.switch_on(proposal.job.wants)
        say(f"On: {proposal.version.name}. {proposal.version.settings.sentence()}.")
        for remark in review.remarks:
            say(f"  {remark}")
    waits = "".join(f"\n  - {one}" for one in reviews[0].approvals)
    say(f"A run would wait for you here:{waits}" if waits else "No step asks you first.")


def _switch_off(home: Home, file: Path, name: str | None) -> None:
    """The file may be gone. A trigger whose stored version is damaged is known only by its id."""
    standings = [one for one in Board(home).standings() if one.is_on]
    own = {trigger_id(file, one) for one in ([name] if name else _names_in(file))}
    chosen = [one for one in standings if one.id in own or (one.file == file and not name)]
    if not chosen and not (file.exists() and (not name or name in _names_in(file))):
        what = f"trigger '{name}'" if name else "trigger"
        raise StudioError(
            "unknown_trigger", f"{file} has no {what} that is on. 'studio triggers' lists them."
        )
    for one in chosen:
        put_off(home, one.id)
        say(f"Off: {one.name}. {one.sentence}.")
    if not chosen:
        say("Nothing of it was on.")


def _retry(home: Home, name: str | None) -> None:
    chosen = [one for one in Board(home).standings() if one.is_on and name in (None, "", one.name)]
    for one in (failing := [one for one in chosen if one.failures]):
        retry(home, one.id)
        say(f"{one.project}, {one.name}: what has failed will be retried.")
    if not failing:
        say("Nothing has failed in a trigger that is on.")


def _names_in(file: Path) -> list[str]:
    try:
        return list(load(file).triggers)
    except StudioError:
        return []


def _list(standings: list[Standing], options: Options) -> None:
    if options.json:
        print_json([_as_json(one) for one in standings])
    elif not standings:
        say("No trigger is on. Switch a project's on with: studio triggers --on FILE")
    else:
        emit(harmless("\n\n".join("\n  ".join(_lines(one)) for one in standings)))


def _lines(one: Standing) -> list[str]:
    lines = [
        f"{one.project}, {one.name}: {one.state}",
        str(one.file or ""),
        one.sentence,
        f"Last success: {in_words(one.last_success) if one.last_success else 'none yet'}",
        f"Next run: {in_words(one.next_run)}" if one.next_run else "",
        f"Spend: {one.spent}" * bool(one.spent),
        *(alarm.text for alarm in one.alarms if alarm.kind != "failed"),
        *(f"{item.label} failed. {item.error}" for item in one.failures[:10]),
        "To try again: studio triggers --retry" * bool(one.is_on and one.failures),
        _CHANGES.get(one.change, ""),
    ]
    return list(filter(None, lines))


def _as_json(one: Standing) -> Json:
    def moment(at: float | None) -> str | None:
        return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds") if at else None

    return {
        "id": one.id,
        "file": one.file and str(one.file),
        "project": one.project,
        "name": one.name,
        "kind": one.kind,
        "on": one.is_on,
        "when": one.sentence,
        "changed": bool(one.change),
        "last_success": moment(one.last_success),
        "last_run": one.last_run,
        "next_run": moment(one.next_run),
        "runs": one.spend.runs,
        "cost": None if one.spend.unpriced else one.spend.cost,
        "running": one.running,
        "waiting": one.waiting,
        "queued": one.queued,
        "failed": [
            {"what": item.label, "run_id": item.parent or None, "error": item.error} for item in one.failures
        ],
        "notices": [{"kind": alarm.kind, "message": alarm.text} for alarm in one.alarms],
    }


def _watch(home: Home, options: Options) -> None:
    stopped = threading.Event()
    say(("Watching." if ids_on(home) else "No trigger is on yet.") + " Press Ctrl-C to stop.")
    with on_signals(stopped.set), runtime_for(options) as runtime, Scheduler(runtime, say):
        # Not `wait`, which on Windows no signal interrupts.
        while not stopped.is_set():
            time.sleep(0.2)
