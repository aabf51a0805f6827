"""The functions that a program wants called at the moments of a run."""

import logging
from collections.abc import Callable
from typing import Any

from studio.api.courses import Call, Course
from studio.errors import StudioError
from studio.project.problem import suggest

OF_STEPS = ("step_start", "step_end", "error", "text", "log")
"""Those for which the trace must be read as it grows."""
MOMENTS = ("run_start", "run_end", "waiting", *OF_STEPS)

Hook = Callable[[Any], object]


class Hooks:
    def __init__(self) -> None:
        self._hooks: dict[str, list[Hook]] = {moment: [] for moment in MOMENTS}

    def _of(self, moment: str) -> list[Hook]:
        if moment not in self._hooks:
            remedy = suggest(str(moment), MOMENTS, f"Choose one of: {', '.join(MOMENTS)}.")
            raise StudioError("usage", f"There is no hook '{moment}'. {remedy}")
        return self._hooks[moment]

    def add(self, moment: str, hook: Hook) -> Hook:
        if not callable(hook):
            raise StudioError("usage", f"A hook is a function, not {type(hook).__name__}.")
        self._of(moment).append(hook)
        return hook

    def remove(self, moment: str, hook: Hook) -> None:
        if hook not in self._of(moment):
            raise StudioError(
                "usage", f"That function is no hook for '{moment}'. Give the one that was added."
            )
        self._hooks[moment].remove(hook)

    def has(self, *moments: str) -> bool:
        return any(map(self._hooks.get, moments))

    def fire(self, moment: str, news: object, warnings: list[str]) -> Course[None]:
        for hook in tuple(self._hooks.get(moment, ())):
            try:
                yield Call(hook, news)
            except Exception as error:
                name = getattr(hook, "__name__", type(hook).__name__)
                warning = f"The hook {name} for '{moment}' raised {type(error).__name__}. The run went on."
                logging.getLogger("studio").exception(warning)
                if warning not in warnings:
                    warnings.append(warning)
