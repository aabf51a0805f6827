"""Loop agent: works on a task again and again, until it says that it is done."""

from studio.nodes.abilities import Abilities, abilities_of
from studio.nodes.conversation import TalkSettings, converse
from studio.nodes.effects import note
from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.signals import without_done
from studio.nodes.structured import said
from studio.project.catalogue import Known, setting
from studio.project.format import Node
from studio.providers import rehearsal
from studio.values import as_text

_HOW = (
    "Work on the task in several passes if it needs them. In each reply, give your whole result so far. "
    "When the result is complete, end your reply with a last line that says only DONE."
)
_GO_ON = "Go on. Give the whole result again, improved, and end with the line DONE when it is complete."


class LoopAgentSettings(TalkSettings):
    max_iterations: int = setting(
        10,
        "Maximum iterations",
        "After these, its latest result goes on, marked as unfinished.",
        ge=1,
        le=1000,
    )

    def most_calls(self, node: Node) -> int:
        return self.max_iterations * self.turns(node)

    def detail_types(self, node: Node) -> list[Known]:
        return [Known("done", "yes_no"), Known("iterations", "number")]


async def run(step: Step, settings: LoopAgentSettings) -> Result:
    async with abilities_of(step) as abilities:
        result = await _iterate(step, abilities, settings)
        return result._replace(value=await abilities.closing(result.value))


async def _iterate(step: Step, abilities: Abilities, settings: LoopAgentSettings) -> Result:
    messages = await abilities.opening(as_text(step.render(settings.instructions)), _HOW)
    rehearsed = f"{rehearsal.answer_to(step.arrived[:1000])}\nDONE"
    result = ""
    for iteration in range(1, settings.max_iterations + 1):
        text, done = without_done(await converse(abilities, settings, messages, rehearsed))
        # A reply of only DONE stands by the result before it.
        result = text if text.strip() else result
        if done:
            return Result(result, details={"done": True, "iterations": iteration})
        await step.do(note("iteration", f"has not finished after iteration {iteration}"))
        messages.append(said("user", _GO_ON))
    warning = (
        f"{step.title} had not finished after {settings.max_iterations} iterations, so its latest result "
        "went on. Raise its maximum iterations (max_iterations) if it needs more."
    )
    await step.do(note("unfinished", warning, warning=True))
    return Result(result, details={"done": False, "iterations": settings.max_iterations})


KIND = NodeKind(
    name="loop_agent",
    title="Loop agent",
    summary="Keeps working until it says it is done.",
    shelf="Teamwork",
    rank=54,
    settings=LoopAgentSettings,
    details=("done", "iterations"),
    takes_extensions=True,
    run=run,
)
