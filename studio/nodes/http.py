"""Web request: sends one HTTP request to a server that the project names, and passes on its answer."""

from collections.abc import Iterator, Sequence
from typing import Literal

from studio.errors import StepError, StudioError
from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.web import filling
from studio.nodes.web.calling import Access, Pair, Target, call, handle, is_typed_key
from studio.project.catalogue import Known, setting
from studio.project.fields import PlainField
from studio.project.format import Node
from studio.project.forms import read
from studio.values import Json, as_text, encode

_WITH_A_BODY = ["POST", "PUT", "PATCH"]
_FORM = "application/x-www-form-urlencoded"
_BY_NAME = ["values", "form_values"]


class NamedValue(Pair):
    type: Literal["auto", "text", "number", "yes_no"] = setting(
        "auto", "Type", labels={"auto": "As it is", "text": "Text", "number": "Number", "yes_no": "Yes or no"}
    )

    def filled(self, step: Step) -> Json:
        value = step.render(self.value)
        if self.type in ("auto", "text"):
            return value if self.type == "auto" else filling.text_of(value)
        try:
            return read(PlainField(name=self.name, type=self.type), value)
        except StudioError as error:
            raise StepError("http_bad_value", f"cannot send its values. {error.message}") from None


class _Message(Target):
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] = setting(
        "GET",
        "Method",
        labels={
            "GET": "Fetch (GET)",
            "HEAD": "Check that it exists (HEAD)",
            "POST": "Send (POST)",
            "PUT": "Replace (PUT)",
            "PATCH": "Change (PATCH)",
            "DELETE": "Delete (DELETE)",
        },
    )
    query: tuple[Pair, ...] = setting((), "Query", "Added to the address, after a ?.", row="parameter")
    body_as: Literal["auto", "text", "form", "values", "form_values"] = setting(
        "auto",
        "Send it as",
        labels={
            "auto": "JSON, unless it is plain text",
            "text": "Plain text",
            "form": "A web form",
            "values": "Named values, as JSON",
            "form_values": "Named values, as a web form",
        },
        only_if={"method": _WITH_A_BODY},
    )
    body: str = setting(
        "{{ input }}",
        "What to send",
        "To send several values under names of their own, choose named values above.",
        editor="template",
        only_if={"method": _WITH_A_BODY, "body_as": ["auto", "text", "form"]},
    )
    values: tuple[NamedValue, ...] = setting(
        (), "Values to send", row="value", only_if={"method": _WITH_A_BODY, "body_as": _BY_NAME}
    )


class HttpSettings(Access, _Message):
    pass_refusals: bool = setting(
        False,
        "Pass on refusals, such as 'not found'",
        "The step then does not fail, and conditions can read its status.",
        advanced=True,
    )

    @property
    def has_body(self) -> bool:
        return self.method in _WITH_A_BODY and (self.body_as in _BY_NAME or bool(self.body.strip()))

    @property
    def body_is_json(self) -> bool:
        return self.body_as == "auto" and filling.is_written_as_json(self.body)

    def query_rows(self) -> Sequence[Pair]:
        return self.query

    def flaws(self, node: Node) -> Iterator[str]:
        yield from super().flaws(node)
        if not self.has_body:
            return
        if self.body_as in _BY_NAME:
            names = [row.name.strip() for row in self.values]
            if not all(names) or len(set(names)) < len(names):
                yield "has a value to send without a name of its own. Enter one, or remove the row."
        elif (self.body_is_json or self.body_as == "form") and filling.has_statements(self.body):
            yield "has {% %} in what it sends, where only {{ }} can stand. Work the value out in a Template."
        elif self.body_is_json and (place := filling.json_flaw(self.body)):
            yield f"would send JSON that is not valid at {place}. Correct it, or send it as plain text."

    def holds_key(self) -> bool:
        from studio.nodes.guards.secrets import has_key_shape

        typed = any(is_typed_key(row.name.strip(), row.value) for row in self.values)
        return super().holds_key() or typed or has_key_shape(self.body, *(row.value for row in self.values))

    def detail_types(self, node: Node) -> list[Known]:
        return [Known("status", "number")]


async def run(step: Step, settings: HttpSettings) -> Result:
    status, answer = await call(
        step,
        settings,
        settings.method,
        _body(step, settings) if settings.has_body else None,
        changes_world=settings.method not in ("GET", "HEAD"),
        pass_refusals=settings.pass_refusals,
    )
    return Result(answer, details={"status": status})


def _body(step: Step, settings: HttpSettings) -> tuple[str, str]:
    if settings.body_as in _BY_NAME:
        record = {row.name.strip(): row.filled(step) for row in settings.values}
        if settings.body_as == "values":
            return "application/json", encode(record).decode()
        return _FORM, filling.as_form(record)
    if settings.body_as == "form":
        return _FORM, filling.filled_form(settings.body, step.render)
    if settings.body_is_json:
        return "application/json", filling.filled_json(settings.body, step.render)
    value = step.render(settings.body)
    if settings.body_as == "auto" and not isinstance(value, str):
        return "application/json", encode(value).decode()
    return "text/plain; charset=utf-8", as_text(value)


KIND = NodeKind(
    name="http",
    title="Web request",
    summary="Fetches from a web service, or sends something to it (HTTP).",
    tagline="Calls a web service",
    shelf="Steps without a model",
    rank=70,
    settings=HttpSettings,
    details=("status",),
    run=run,
    handlers={"http": handle},
)
