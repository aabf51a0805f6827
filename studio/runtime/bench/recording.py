"""A case's recording: all that one run got from models, tools and files, so that it can be replayed."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, FiniteFloat

from studio.errors import StudioError
from studio.project.file import MAX_DEPTH, is_deeper
from studio.project.format import Case
from studio.runtime.bench.exchanges import Exchange, exchanges_of
from studio.runtime.bench.packing import MAX_UNPACKED_MEGABYTES, packed, unpacked
from studio.runtime.bench.portable import Portable
from studio.runtime.home import Home
from studio.runtime.run import Run
from studio.runtime.working_time import interruptions, length
from studio.values import Json, encode

MAX_MEGABYTES = 2


class Ruling(BaseModel):
    """A model's, on one answer by one rubric."""

    passed: bool
    reason: str = ""
    by: str = ""


class Recording(BaseModel):
    by: str = ""
    """The models that answered."""
    rehearsal: bool = False
    seconds: FiniteFloat = 0
    files: dict[str, Any] = {}
    """What was read from each path in the case's input."""
    rulings: dict[str, Ruling] = {}
    effects: list[Exchange] = []

    @classmethod
    def of(cls, run: Run, case: Case, home: Home, rulings: Mapping[str, Ruling] | None = None) -> Self:
        portable, value, effects = Portable(run, home), run.input, exchanges_of(run)
        typed = case.input if isinstance(case.input, dict) and isinstance(value, dict) else {}
        files = {
            path: portable(value[name])
            for name, path in typed.items()
            if isinstance(path, str) and isinstance(value.get(name), dict | list) and _is_read(value[name])
        }
        names = dict.fromkeys(one.request["model"] for one in effects if one.handler == "model")
        models = (run.job.project.models[name] for name in names)
        return cls(
            by=", ".join(dict.fromkeys(model.model or model.provider for model in models)),
            rehearsal=run.job.project.rehearsal,
            seconds=seconds_of(run),
            files=files,
            rulings=dict(rulings or {}),
            effects=[Exchange.model_validate(portable(one.model_dump())) for one in effects],
        )

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        try:
            whole = dict(stored)
            shared = whole.pop("shared", [])
            files, *effects = unpacked([whole.get("files", {}), *whole.get("effects", ())], shared)
            return cls.model_validate(whole | {"files": files, "effects": effects})
        except (ValueError, TypeError, RecursionError):
            raise StudioError("bad_recording", "Its recording is damaged. Record the case again.") from None

    def stored(self) -> dict[str, Json]:
        """Raises a `StudioError` if it is too large to be kept in a project."""
        whole = self.model_dump(
            mode="json", exclude_defaults=True, exclude={"effects": {"__all__": {"took", "fell_back"}}}
        )
        if len(encode(whole)) <= MAX_UNPACKED_MEGABYTES << 19 and not is_deeper(whole, MAX_DEPTH - 8):
            (files, *effects), shared = packed([whole.pop("files", {}), *whole.pop("effects", ())])
            whole |= {key: part for key, part in {"files": files, "shared": shared}.items() if part}
            if len(encode(whole := whole | {"effects": effects})) <= MAX_MEGABYTES << 20:
                return whole
        message = (
            f"The run is too large for a recording, which holds up to {MAX_MEGABYTES} MB. "
            "The case can be run, but not replayed. For that, use a shorter input."
        )
        raise StudioError("recording_too_large", message)


def _is_read(value: Json) -> bool:
    return all(isinstance(one, dict) for one in (value if isinstance(value, list) else [value]))


def seconds_of(run: Run) -> float:
    """Without the time in which it waited for a person or lay interrupted."""
    summary = run.poll()
    idle = [*((one["asked"], one["at"]) for one in run.decisions()), *interruptions(run.filled_trace())]
    return max(0, summary["updated"] - summary["started"] - length(idle)) / 1000
