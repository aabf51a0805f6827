"""Function: calls a Python function, or a class or an instance, that the project names as `module:name`."""

from collections.abc import Iterator

from studio.nodes.imported.target import (
    calling,
    folder_setting,
    name_in,
    request_for,
    target_flaws,
    target_setting,
    want_of,
)
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json


class FunctionNodeSettings(Settings):
    target: str = target_setting(
        "Function or class",
        "It gets what arrives, and what it returns is passed on. It can do whatever you can do.",
    )
    changes_world: bool = setting(
        True,
        "It may change something",
        "Such as a file. If so, you are asked before it is repeated after a crash.",
    )
    folder: str = folder_setting()

    def flaws(self, node: Node) -> Iterator[str]:
        return target_flaws(self.target)

    def wants(self) -> Iterator[Want]:
        yield want_of(self.target, self.folder)

    def caption(self) -> str:
        return name_in(self.target)


def call_of(node: Node, settings: FunctionNodeSettings, given: Json) -> Json:
    # The team's retries are for busy servers. Code is run again only if this node itself asks for that.
    again = {"retry": True} if node.policy.retries else {}
    request = request_for(settings.target, settings.folder, "step", given, **again)
    return calling(request, changes_world=settings.changes_world)


async def run(step: Step, settings: FunctionNodeSettings) -> Result:
    """`runtime/direct.py` relies on its being just this one effect."""
    [value] = await step.do(call_of(step.team.nodes[step.node], settings, step.input))
    return Result(value)


KIND = NodeKind(
    name="function",
    title="Function",
    summary="Calls a function in one of your Python files.",
    tagline="Calls your code",
    shelf="Steps without a model",
    rank=74,
    settings=FunctionNodeSettings,
    run=run,
)
