"""Ask a person: for free text, a choice or a form."""

from collections.abc import Iterator, Sequence
from typing import Literal

from studio.errors import StudioError
from studio.nodes.approval import NO_ANSWER, answer_schema, time_limit_setting
from studio.nodes.effects import ask
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Known, Settings, setting
from studio.project.fields import PlainField, field_flaws, names_of, schema_of, types_of
from studio.project.format import Node
from studio.project.forms import read
from studio.values import Json, as_text


class AskSettings(Settings):
    prompt: str = setting("", "Question", editor="template", placeholder="Which day suits you?")
    answer: Literal["text", "choice", "form"] = setting(
        "text", "The answer is", labels={"text": "Free text", "choice": "A choice", "form": "A form"}
    )
    choices: tuple[str, ...] = setting((), "Choices", row="choice", only_if={"answer": ["choice"]})
    fields: tuple[PlainField, ...] = setting((), "Fields", row="field", only_if={"answer": ["form"]})
    time_limit: float | None = time_limit_setting()
    default: str = setting(
        "",
        "Answer when the time is up",
        placeholder="None: it counts as declined",
        only_if={"answer": ["text", "choice"]},
    )

    @property
    def asked(self) -> Sequence[PlainField]:
        """Free text and a choice are forms of one field."""
        if self.answer == "form":
            return self.fields
        return [PlainField(name="answer", type=self.answer, choices=self.choices, required=True)]

    def question(self, prompt: str, value: Json) -> Json:
        schema = schema_of(self.asked)
        return {
            "kind": self.answer,
            "prompt": prompt,
            "value": value,
            "fields": [field.model_dump(mode="json") for field in self.asked],
            "schema": answer_schema(schema if self.answer == "form" else schema["properties"]["answer"]),
        }

    def result_fields(self) -> tuple[str, ...] | None:
        return names_of(self.fields) if self.answer == "form" else None

    def flaws(self, node: Node) -> Iterator[str]:
        yield from field_flaws(self.asked)
        if not self.asked:
            yield "has a form with no fields. Add one."
        elif self.answer == "choice" and self.default.strip():
            try:
                read(self.asked[0], self.default)
            except StudioError:
                yield "has an answer for when the time is up that is none of its choices. Correct it."

    def field_types(self) -> list[Known]:
        return types_of(self.fields) if self.answer == "form" else []

    def detail_types(self, node: Node) -> list[Known]:
        return [Known("timed_out", "yes_no")]

    def port_fields(self, port: str) -> list[Known]:
        return [Known("value", "any"), Known("reason")] if port == "declined" else []


async def run(step: Step, settings: AskSettings) -> Result:
    question = settings.question(as_text(step.render(settings.prompt)) or "What is your answer?", step.input)
    otherwise = {"approved": False, "reason": NO_ANSWER, "timed_out": True}
    if settings.answer != "form" and settings.default.strip():
        otherwise = {"approved": True, "value": read(settings.asked[0], settings.default), "timed_out": True}
    [answer] = await step.do(ask(question, seconds=settings.time_limit, otherwise=otherwise))
    details = {"timed_out": answer.get("timed_out", False)}
    if answer["approved"]:
        return Result(answer.get("value"), "answered", details)
    return Result({"value": step.input, "reason": answer.get("reason", "")}, "declined", details)


KIND = NodeKind(
    name="ask",
    title="Ask a person",
    summary="Waits for you to answer a question or fill in a form.",
    tagline="Asks you",
    shelf="People and checks",
    rank=61,
    settings=AskSettings,
    ports=("answered", "declined"),
    details=("timed_out",),
    run=run,
)
