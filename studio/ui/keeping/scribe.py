"""Does the work on drafts and versions away from the window's thread, one thing after another."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from PySide6.QtCore import QObject

from studio.errors import StepError, StudioError
from studio.ui.dialogs import in_background

_Result = TypeVar("_Result")


class Scribe:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "scribe")
        self._last: Future[Any] | None = None

    @property
    def is_busy(self) -> bool:
        return self._last is not None and not self._last.done()

    def do(
        self,
        owner: QObject,
        work: Callable[[], _Result],
        done: Callable[[_Result], object] = lambda _: None,
        failed: Callable[[StudioError | StepError], object] = lambda _: None,
    ) -> None:
        """The work is done even if the owner has gone by then."""
        self._last = self._thread.submit(work)
        in_background(owner, self._last.result, done, failed)

    def finish(self) -> None:
        if self._last:
            wait([self._last])
