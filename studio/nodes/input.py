"""Input: where a team starts."""

import contextlib
from collections.abc import Iterable, Sequence

from pydantic import ValidationError

from studio.nodes.kind import NodeKind
from studio.project.catalogue import Known, Settings, setting
from studio.project.fields import Field, InputField, field_flaws, names_of, types_of
from studio.project.format import Node, Team


class InputSettings(Settings):
    fields: tuple[InputField, ...] = setting(
        (), "Fields", "With fields, a run starts from a form instead of a question.", row="field"
    )

    def result_fields(self) -> tuple[str, ...] | None:
        return names_of(self.fields)

    def flaws(self, node: Node) -> Iterable[str]:
        return field_flaws(self.fields)

    def field_types(self) -> list[Known]:
        return types_of(self.fields)


def input_fields(team: Team) -> Sequence[Field]:
    """Empty if the team takes plain text, or its Input's settings are wrong."""
    for node in team.nodes.values():
        if node.kind == KIND.name:
            with contextlib.suppress(ValidationError):
                return InputSettings.model_validate(node.settings).fields
    return ()


KIND = NodeKind(
    name="input",
    title="Input",
    summary="Where the question enters the team.",
    tagline="Start",
    rank=0,
    role="entry",
    settings=InputSettings,
)
