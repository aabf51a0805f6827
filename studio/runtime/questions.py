"""Lets a running tool put a question to a person, though only a step can wait for one.

The tool is left waiting while its effect ends with the question. The step asks it, and requests the
tool again with the answer. If the tool is gone by then, it is run anew and given the answers in turn.
"""

import asyncio
import hashlib
import os
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any

from studio.nodes.approval import answer_schema
from studio.project.fields import PlainField, schema_of
from studio.values import Json, encode

Ask = Callable[[str, Sequence[PlainField]], Awaitable[dict[str, Json] | None]]


class Inquiry:
    """One use of a tool. `answers` pairs the digest of each question with what the person gave."""

    def __init__(self, work: Callable[[Ask], Coroutine[Any, Any, Json]], answers: Sequence[Json]) -> None:
        self.id = os.urandom(8).hex()
        self._answers = list(answers)
        self._questions: asyncio.Queue[tuple[Json, asyncio.Future[Json]]] = asyncio.Queue()
        self._open: asyncio.Future[Json] | None = None
        self._task = asyncio.create_task(work(self._ask))
        self._task.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def _ask(self, prompt: str, fields: Sequence[PlainField]) -> Json:
        question = {
            "kind": "form" if fields else "confirmation",
            "prompt": prompt,
            "value": "",
            "schema": answer_schema(schema_of(fields)),
        } | ({"fields": [field.model_dump(mode="json") for field in fields]} if fields else {})
        asked = hashlib.sha256(encode(question)).hexdigest()[:16]
        for at, (known, answer) in enumerate(self._answers):
            if known == asked:
                del self._answers[at]
                return answer
        reply = asyncio.get_running_loop().create_future()
        self._questions.put_nowait(({"question": question, "asked": asked, "waiting": self.id}, reply))
        return await reply

    def take(self, answer: Json) -> bool:
        """False if the tool has stopped waiting for it."""
        if self._open is None or self._open.done() or self._task.done():
            self.stop()
            return False
        self._open.set_result(answer)
        return True

    async def proceed(self) -> tuple[Json, bool]:
        """The tool's result or its next question, and whether it is a question."""
        asking = asyncio.ensure_future(self._questions.get())
        try:
            await asyncio.wait([self._task, asking], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self.stop()
            await asyncio.wait([self._task])
            raise
        finally:
            asking.cancel()
        if self._task.done():
            return self._task.result(), False
        question, self._open = asking.result()
        return question, True

    def stop(self) -> None:
        self._task.cancel()
