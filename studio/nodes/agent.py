"""Agent: talks to a model, and runs the tools it asks for, a bounded number of times."""

from collections.abc import Iterable

from studio.nodes import structured
from studio.nodes.abilities import abilities_of
from studio.nodes.conversation import TalkSettings, converse
from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.structured import decide, said
from studio.project.catalogue import Known, setting
from studio.project.fields import AnswerField, field_flaws, in_words, names_of, schema_of, types_of
from studio.project.format import Node
from studio.values import as_text


class AgentSettings(TalkSettings):
    fields: tuple[AnswerField, ...] = setting(
        (), "Answer in fields", "Later conditions and templates can read each field.", row="field"
    )

    def result_fields(self) -> tuple[str, ...] | None:
        return names_of(self.fields)

    def flaws(self, node: Node) -> Iterable[str]:
        return field_flaws(self.fields)

    def most_calls(self, node: Node) -> int:
        if not self.fields:
            return self.turns(node)
        return self.max_turns * bool(node.extensions) + structured.MOST_CALLS

    def field_types(self) -> list[Known]:
        return types_of(self.fields)


async def run(step: Step, settings: AgentSettings) -> Result:
    instructions = as_text(step.render(settings.instructions))
    async with abilities_of(step) as abilities:
        if not settings.fields:
            answer = await converse(abilities, settings, await abilities.opening(instructions))
            return Result(await abilities.closing(answer))

        shape = f"Answer with only a JSON object with these fields:\n{in_words(settings.fields)}"
        if abilities.offered:
            # A server that is held to a schema can no longer ask for a tool, so the fields come afterwards.
            messages = await abilities.opening(instructions)
            await converse(abilities, settings, messages)
            messages.append(said("user", shape))
        else:
            messages = await abilities.opening(instructions, shape)
        schema, longest = schema_of(settings.fields), settings.max_tokens
        record = await decide(step, settings.model, messages, schema, what="answer", max_tokens=longest)
        await abilities.closing(as_text(record))
        return Result(record)


KIND = NodeKind(
    name="agent",
    title="Agent",
    summary="Follows your instructions, using a model.",
    rank=10,
    settings=AgentSettings,
    takes_extensions=True,
    run=run,
)
