"""Web request: sends one HTTP request to a server that the project names, and passes on its answer."""

from collections.abc import Iterator, Sequence
from typing import Literal

from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.web import filling
from studio.nodes.web.calling import Access, Pair, Target, call, handle
from studio.project.catalogue import setting
from studio.project.format import Node
from studio.values import as_text, encode

_WITH_A_BODY = ["POST", "PUT", "PATCH"]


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
    body: str = setting(
        "{{ input }}",
        "What to send",
        'Values are filled in safely, also within JSON such as {"text": "{{ input }}"}.',
        editor="template",
        only_if={"method": _WITH_A_BODY},
    )
    body_as: Literal["auto", "text", "form"] = setting(
        "auto",
        "Send it as",
        labels={"auto": "JSON, unless it is plain text", "text": "Plain text", "form": "A web form"},
        only_if={"method": _WITH_A_BODY},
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
        return self.method in _WITH_A_BODY and bool(self.body.strip())

    @property
    def body_is_json(self) -> bool:
        return self.body_as == "auto" and filling.is_written_as_json(self.body)

    def query_rows(self) -> Sequence[Pair]:
        return self.query

    def flaws(self, node: Node) -> Iterator[str]:
        yield from super().flaws(node)
        if not self.has_body:
            return
        if (self.body_is_json or self.body_as == "form") and filling.has_statements(self.body):
            yield "has {% %} in what it sends, where only {{ }} can stand. Work the value out in a Template."
        elif self.body_is_json and (place := filling.json_flaw(self.body)):
            yield f"would send JSON that is not valid at {place}. Correct it, or send it as plain text."

    def holds_key(self) -> bool:
        from studio.nodes.guards.secrets import has_key_shape

        return super().holds_key() or has_key_shape(self.body)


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
    if settings.body_as == "form":
        return "application/x-www-form-urlencoded", filling.filled_form(settings.body, step.render)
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
