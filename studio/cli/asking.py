"""Puts a run's questions to the person at the terminal."""

from collections.abc import Callable
from datetime import UTC, datetime

from studio.cli.output import say
from studio.errors import StudioError
from studio.project.fields import Field
from studio.project.forms import read
from studio.runtime.run import Run
from studio.runtime.trace import Ask, answer, approval, fields_of, is_editable, rejection, shown
from studio.values import Json

Prompt = Callable[[str], str | None]


def show(ask: Ask) -> None:
    say("\n\n".join(filter(None, (f"\n{ask['title']}: {ask['question']['prompt']}", shown(ask)))) + "\n")
    if ask["due"] is not None:
        due = datetime.fromtimestamp(ask["due"] / 1000, UTC).astimezone()
        say(f"After {due:%Y-%m-%d %H:%M:%S}, its default answer counts.")


def label_of(field: Field) -> str:
    hints = {"choice": " / ".join(field.choices), "yes_no": "yes / no", "text": ""}
    notes = (field.description, hints.get(field.type, field.type), "" if field.required else "may be empty")
    return f"{field.name} ({'; '.join(filter(None, notes))})".removesuffix(" ()")


def ask_inline(ask: Ask, prompt: Prompt) -> Json:
    """None leaves the request waiting."""
    show(ask)
    fields = fields_of(ask)
    choices = (
        "[a]pprove, [e]dit, [r]eject or [l]ater?" if is_editable(ask) else "[a]pprove, [r]eject or [l]ater?"
    )
    try:
        while (choice := prompt("[a]nswer, [r]efuse or [l]ater?" if fields else choices)) is not None:
            try:
                match choice.strip().lower():
                    case "a" | "answer" | "approve" | "y" | "yes":
                        return (
                            answer(ask, {one.name: _fill(one, prompt) for one in fields})
                            if fields
                            else approval(ask)
                        )
                    case "r" | "refuse" | "reject" | "n" | "no":
                        return rejection(prompt("Reason (may be empty):") or "")
                    case "e" | "edit" if (
                        not fields and (edited := prompt("Approve this instead:")) is not None
                    ):
                        return approval(ask, edited)
                    case "l" | "later":
                        break
            except StudioError as error:
                say(error.message)
    except (KeyboardInterrupt, EOFError):
        say("")
    return None


def _fill(field: Field, prompt: Prompt) -> str:
    while (typed := prompt(f"{label_of(field)}:")) is not None:
        try:
            read(field, typed)
        except StudioError as error:
            say(error.message)
        else:
            return typed
    raise EOFError


def steer_inline(prompt: Prompt) -> Callable[[Run], None] | None:
    """None leaves the run paused."""
    try:
        while (choice := prompt("[s]tep, [c]ontinue or [l]ater?")) is not None:
            match choice.strip().lower():
                case "s" | "step":
                    return Run.single_step
                case "c" | "continue":
                    return Run.proceed
                case "l" | "later":
                    break
    except KeyboardInterrupt:
        say("")
    return None
