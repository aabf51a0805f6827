"""The commands that get a run going, follow it, and report how it stands."""

from functools import partial

from studio.cli.arguments import Options
from studio.cli.asking import ask_inline, steer_inline
from studio.cli.consent import obtain_models
from studio.cli.following import Follower
from studio.cli.forking import fork
from studio.cli.output import has_terminal, prompt, say
from studio.cli.report import report
from studio.cli.starting import pairs, runtime_for, start
from studio.errors import StudioError
from studio.runtime.readiness import require_keys
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED, STANDING_STILL, Ask, Summary, answer, approval, fields_of, rejection
from studio.values import Json


def drive(options: Options) -> int:
    with runtime_for(options) as runtime:
        if options.command in ("run", "fork", "retry"):
            follower = Follower((start if options.command == "run" else fork)(runtime, options))
        else:
            run = runtime.open(options.run)
            follower = Follower(run, run.poll()["log_lines"])
            {"resume": _resume, "pause": _pause}.get(options.command, _decide)(follower, runtime, options)
        summary = follower.follow()
        while summary["status"] in STANDING_STILL and has_terminal() and options.command != "pause":
            if (later := _attend(follower, summary)) is None:
                break
            summary = later
        return report(follower.run, summary, options)


def _attend(follower: Follower, summary: Summary) -> Summary | None:
    """Asks the person at the terminal. None if they leave the run as it stands."""
    dues = [ask["due"] / 1000 for ask in summary["asks"] if ask["due"] is not None]
    asking = partial(prompt, until=min(dues, default=None))
    try:
        if summary["asks"] and (given := ask_inline(summary["asks"][0], asking, follower.run)) is not None:
            return follower.decide(summary["asks"][0], given)
        if summary["status"] == "paused" and (action := steer_inline(asking)):
            return follower.steer(action)
    except TimeoutError:
        say("")
        return follower.steer(Run.wake)
    return None


def _resume(follower: Follower, runtime: Runtime, options: Options) -> None:
    run = follower.run
    status = run.poll()["status"]
    if status in ENDED:
        return
    _make_ready(run, runtime, options)
    if status not in STANDING_STILL and run.has_owner:
        raise StudioError("run_busy", f"Run {run.id} is still running in another process. Wait for that one.")
    if options.one_step:
        run.single_step()
    elif status == "paused":
        run.proceed()
    elif status == "waiting":
        run.wake()
    else:
        run.resume()


def _pause(follower: Follower, runtime: Runtime, options: Options) -> None:
    run = follower.run
    if (status := run.poll()["status"]) == "running":
        run.pause()
    elif status != "paused":
        raise StudioError("not_running", f"Run {run.id} is {status}, so there is nothing to pause.")


def _decide(follower: Follower, runtime: Runtime, options: Options) -> None:
    run = follower.run
    summary = run.poll()
    asks = [ask for ask in summary["asks"] if options.id in (None, ask["id"])]
    if not asks:
        what = f"no waiting request '{options.id}'" if options.id else "no waiting request"
        open_ids = ", ".join(ask["id"] for ask in summary["asks"])
        state = f"Waiting: {open_ids}." if open_ids else f"It is {summary['status']}."
        raise StudioError("nothing_waiting", f"Run {run.id} has {what}. {state}")
    _answer_to(asks[0], run, options)
    _make_ready(run, runtime, options)
    # If another process takes the oldest request in the same instant, the next one is now the oldest.
    for ask in asks:
        follower.decide(ask, _answer_to(ask, run, options))
        meant_for_this_one = options.edit is not None or options.command == "answer"
        if not run.was_overtaken(ask["id"]) or run.was_too_late(ask["id"]) or meant_for_this_one:
            break


def _answer_to(ask: Ask, run: Run, options: Options) -> Json:
    fields = fields_of(ask)
    if options.command == "reject":
        return rejection(options.reason)
    if bool(fields) != (options.command == "answer"):
        wants, command = ("an answer", "answer") if fields else ("an approval", "approve")
        raise StudioError("usage", f"{ask['title']} wants {wants}. Use: studio {command} {run.id}")
    if not fields:
        return approval(ask, options.edit)
    first = {} if options.text is None else {fields[0].name: options.text}
    return answer(ask, first | pairs(options.fields, "--field"))


def _make_ready(run: Run, runtime: Runtime, options: Options) -> None:
    """A run that has an owner goes on there, with that process's keys."""
    if not run.has_owner:
        require_keys(run.job, runtime.secrets)
        obtain_models(run.job, runtime.library, options)
