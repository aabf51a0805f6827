"""Input: where a team starts."""

from collections.abc import Iterable

from studio.nodes.kind import NodeKind
from studio.project.catalogue import Settings, setting
from studio.project.fields import InputField, field_flaws, names_of
from studio.project.format import Node


class InputSettings(Settings):
    fields: tuple[InputField, ...] = setting(
        (), "Fields", "With fields, a run starts from a form instead of a question.", row="field"
    )

    def result_fields(self) -> tuple[str, ...] | None:
        return names_of(self.fields)

    def flaws(self, node: Node) -> Iterable[str]:
        return field_flaws(self.fields)


KIND = NodeKind(
    name="input",
    title="Input",
    summary="Where the question enters the team.",
    tagline="Start",
    rank=0,
    role="entry",
    settings=InputSettings,
)
