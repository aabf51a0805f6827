"""The commands that get a run going, follow it, and report how it stands."""

from functools import partial

from studio.cli.arguments import Options
from studio.cli.asking import ask_inline, steer_inline
from studio.cli.consent import obtain_models
from studio.cli.following import Follower, view_of
from studio.cli.forking import fork
from studio.cli.inputs import pairs
from studio.cli.output import EXIT_FAILED, EXIT_OK, emit, has_terminal, print_json, prompt, say
from studio.cli.report import report
from studio.cli.starting import run_named, runtime_for, start
from studio.cli.terminal import discard_typed
from studio.errors import StudioError
from studio.runtime.readiness import require_keys
from studio.runtime.result import result_of
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED, STANDING_STILL, Ask, Summary, answer, approval, fields_of, rejection
from studio.values import Json

_SECONDS_FOR_A_CANCEL = 20


def drive(options: Options) -> int:
    with runtime_for(options) as runtime:
        if options.detach:
            return _detached(runtime, options)
        if options.command in ("run", "fork", "retry"):
            run, lines_seen = (start if options.command == "run" else fork)(runtime, options), 0
        else:
            run = run_named(runtime, options.run)
            lines_seen = run.poll()["log_lines"]
        follower = Follower(run, lines_seen, view_of(run, options))
        try:
            return _see_through(follower, runtime, options)
        except KeyboardInterrupt:
            if not run.is_owned and run.poll()["status"] == "running":
                say("")
                _say_it_goes_on(run)
            return EXIT_FAILED


def _detached(runtime: Runtime, options: Options) -> int:
    if not (runtime.on or (options.command != "run" and run_named(runtime, options.run).on)):
        message = "--detach needs a Temporal server to carry the run on. Add --on temporal://HOST:PORT."
        raise StudioError("usage", message)
    run = (start if options.command == "run" else fork)(runtime, options)
    summary = run.poll()
    if options.json:
        print_json(result_of(run, summary))
    else:
        emit(run.id)
    _say_it_goes_on(run)
    return EXIT_OK


def _say_it_goes_on(run: Run) -> None:
    say(f"The run goes on {f'at {run.on}' if run.on else 'elsewhere'}.")
    say(f"To watch it: studio trace {run.id} --follow\nTo stop it: studio cancel {run.id}")


def _see_through(follower: Follower, runtime: Runtime, options: Options) -> int:
    if options.command == "cancel":
        return _cancel(follower, options)
    if options.command not in ("run", "fork", "retry"):
        {"resume": _resume, "pause": _pause}.get(options.command, _decide)(follower, runtime, options)
    summary = follower.follow()
    return report(follower.run, summary if options.command == "pause" else attend(follower, summary), options)


def _cancel(follower: Follower, options: Options) -> int:
    """A cancelled run is what this command is for, so that is no failure here."""
    run = follower.run
    if (status := run.poll()["status"]) in ("completed", "failed"):
        raise StudioError("not_running", f"Run {run.id} has {status}, so there is nothing to cancel.")
    if status == "cancelled":
        say(f"Run {run.id} was cancelled before.")
    else:
        run.cancel()
    summary = follower.follow(_SECONDS_FOR_A_CANCEL)
    if summary["status"] == "running":
        say("The cancel is on its way. It counts once the run's process or worker reads it.")
    report(run, summary, options)
    return EXIT_OK if summary["status"] in ("cancelled", "running") else EXIT_FAILED


def attend(follower: Follower, summary: Summary, *, afresh: bool = False) -> Summary:
    """Puts each of a run's questions to the person at the terminal, if there is one.

    `afresh` is for a chat, where a "yes" that was typed ahead is a message and must approve nothing.
    """
    while summary["status"] in STANDING_STILL and has_terminal():
        if afresh:
            discard_typed()
        if (later := _ask(follower, summary)) is None:
            break
        summary = later
    return summary


def _ask(follower: Follower, summary: Summary) -> Summary | None:
    """None if they leave the run as it stands."""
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
    make_ready(run, runtime, options)
    if status not in STANDING_STILL and run.has_owner and run.on is None:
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
    make_ready(run, runtime, options)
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


def make_ready(run: Run, runtime: Runtime, options: Options) -> None:
    """A run that has an owner goes on there, with that process's keys."""
    if not run.has_owner:
        require_keys(run.job, runtime.secrets)
        obtain_models(run.job, runtime.library, options)
