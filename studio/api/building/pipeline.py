"""Stages in turn, stages together, and a person's approval between them."""

from typing import TYPE_CHECKING, Literal, Unpack

from studio.api.building.mistakes import mistake
from studio.api.building.node import Node, as_part
from studio.api.building.part import Options, Part, Stage
from studio.api.building.shapes import fields_of
from studio.api.runnable import Runnable
from studio.project.format import Model
from studio.project.overrides import Choice

if TYPE_CHECKING:
    from studio.api.building.assembly import Drawing


class Pipeline(Part):
    """Each stage gets the result of the one before it.

    `model` is for the agents inside that name none. With `input`, a dataclass or a pydantic model, a run
    starts from a record of those fields, and the window and the server show a form.
    """

    def __init__(
        self,
        *stages: Stage,
        name: str = "pipeline",
        model: Choice | None = None,
        input: type | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(name, model, options)
        if not stages:
            raise mistake(f"{self!r} has no stages. Give it agents or functions, as in Pipeline(a, b).")
        if isinstance(stages[0], str):
            raise mistake(f"A Pipeline takes its stages first. Write Pipeline(a, b, name={stages[0]!r:.60}).")
        self._stages = [as_part(stage) for stage in stages]
        self._fields = [] if input is None else fields_of(input, is_input=True)

    def _inner(self) -> list[Runnable]:
        return self._stages

    def _draw(self, drawing: "Drawing", model: Model | None) -> None:
        drawing.take(self._fields)
        for stage in self._stages:
            drawing.then(stage, self._model or model)


class Parallel(Part):
    """Its branches get the same value and work together. The next stage gets the list of their results."""

    def __init__(self, *branches: Stage, name: str = "parallel", description: str = "") -> None:
        super().__init__(name, None, {"description": description})
        self._branches = [as_part(branch) for branch in branches]
        if len(branches) < 2:
            raise mistake(f"{self!r} needs at least two branches, as in Parallel(a, b).")

    def _inner(self) -> list[Runnable]:
        return self._branches

    def _draw(self, drawing: "Drawing", model: Model | None) -> None:
        drawing.then_together(self._branches, model)


class Approval(Node):
    """A person approves, edits or rejects what arrives. No later stage runs after a rejection.

    `rejected` then gets `{"value": …, "reason": …}`, and gives the pipeline's result.
    """

    def __init__(
        self,
        prompt: str = "",
        *,
        name: str = "approval",
        rejected: Stage | None = None,
        time_limit: float | None = None,
        default: Literal["reject", "approve"] = "reject",
    ) -> None:
        branches = {} if rejected is None else {"rejected": rejected}
        super().__init__(
            "approval", name=name, prompt=prompt, branches=branches, time_limit=time_limit, default=default
        )
