"""Asks a model for a plan, and hands back the draft that is built from it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future

from studio.errors import StepError, StudioError
from studio.nodes.structured import objects_in
from studio.project.check_models import model_problems
from studio.project.format import DEFAULT_MODEL, FORMAT, Model, Project
from studio.project.presets import BUILT_IN, REHEARSAL
from studio.providers.builtin.library import Library
from studio.providers.chat import text_of
from studio.runtime.drafting.building import built
from studio.runtime.drafting.cues import reading_of
from studio.runtime.drafting.draft import Draft
from studio.runtime.drafting.plan import Plan, plan_in, without_keys
from studio.runtime.drafting.prompt import request_for
from studio.runtime.drafting.weighing import weighed
from studio.runtime.faults import record_fault
from studio.runtime.handlers import Handlers
from studio.runtime.runs import Runtime

LONGEST = 2000
_SUBJECT = "Drafting"
_SMALL_MODEL_BYTES = 2 * 10**9
"""SmolLM2 1.7B has 1.8 GB, and plans worse than the keywords do."""
_NO_MODEL = "No model was asked, since this is a rehearsal. The draft comes from English keywords alone."
_NO_PLAN = "The model gave no usable plan, so the draft comes from English keywords alone."
_KEY_REMOVED = "Your words seemed to hold a key or password, which was left out."


def draft(runtime: Runtime, description: str, model: Model, progress: Callable[[str], None]) -> Future[Draft]:
    """`progress` is called on another thread. The result fails with a `StudioError`, and can be cancelled."""

    async def work(handlers: Handlers) -> Draft:
        try:
            words = handlers.without_keys(usable(description))
            _require_sound(model)
            answer = (
                None if model.provider == REHEARSAL else await plan_from(handlers, model, words, progress)
            )
            progress("Building the team")
            made = await asyncio.to_thread(drafted, answer, words, model, is_small(model, runtime.library))
        except StepError as error:
            raise StudioError(error.code, handlers.without_keys(f"{_SUBJECT} {error.message}")) from None
        except StudioError:
            raise
        except Exception as error:
            raise StudioError("internal", record_fault(runtime.home, error)) from None
        notes = [_NO_MODEL if model.provider == REHEARSAL else _NO_PLAN] * (answer is None)
        notes += [_KEY_REMOVED] * (words.count(" removed]") > description.count(" removed]"))
        return made._replace(notes=[*made.notes, *notes])

    return runtime.performer.errand(work)


def usable(description: str) -> str:
    """Without keys, or anything that a terminal would obey."""
    if len(text := description.strip()) > LONGEST:
        raise StudioError(
            "description_too_long",
            f"The description has {len(text):,} characters, and may have {LONGEST:,}. "
            "Name only the steps, and give the agents the details afterwards.",
        )
    lines = ("".join(filter(str.isprintable, " ".join(line.split()))) for line in text.splitlines())
    if not any(map(str.isalpha, text := without_keys("\n".join(lines)))):
        example = "Summarise my unread mail every morning"
        raise StudioError(
            "no_description", f"There are no words to draft from. Say what to do, such as “{example}”."
        )
    return text


def _require_sound(model: Model) -> None:
    project = Project(format=FORMAT, models={DEFAULT_MODEL: model})
    for problem in model_problems(project, DEFAULT_MODEL, _SUBJECT):
        if problem.severity == "error":
            raise StudioError(problem.code, problem.words)


async def plan_from(
    handlers: Handlers, model: Model, words: str, progress: Callable[[str], None]
) -> Plan | None:
    progress("Asking the model for a plan")
    reply = await handlers.chat(model, request_for(words), _SUBJECT)
    return next(filter(None, map(plan_in, objects_in(text_of(reply["message"])))), None)


def is_small(model: Model, library: Library) -> bool:
    path = library.locate(model.model or None) if model.provider == BUILT_IN else None
    return bool(path and path.stat().st_size < _SMALL_MODEL_BYTES)


def drafted(answer: Plan | None, words: str, model: Model, small: bool) -> Draft:
    plan, notes = weighed(answer, reading_of(words), words, is_small=small)
    made = built(plan, words, model)
    return made._replace(notes=[*made.notes, *notes])
