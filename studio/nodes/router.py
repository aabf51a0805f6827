"""Router: sends what arrives down one or several named routes, chosen by rules or by a model."""

from collections.abc import Iterator
from typing import Literal

from studio.nodes import structured
from studio.nodes.effects import note
from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.structured import decide, said
from studio.project.catalogue import ERROR_PORT, EXHAUSTED_PORT, Known, Settings, setting
from studio.project.fields import name_flaws, record
from studio.project.format import DEFAULT_MODEL, Node
from studio.providers import rehearsal
from studio.values import as_text

DEFAULT = "default"
RESERVED = (DEFAULT, ERROR_PORT, EXHAUSTED_PORT, "out", "members", "undo")


class Route(Settings):
    name: str = setting("", "Name", placeholder="billing", is_name=True)
    when: str = setting(
        "", "Rule", editor="condition", placeholder="'invoice' in input", only_if={"by": ["rules"]}
    )
    description: str = setting("", "What belongs here", lines=True, only_if={"by": ["model"]})
    examples: tuple[str, ...] = setting((), "Examples", row="example", only_if={"by": ["model"]})


class RouterSettings(Settings):
    by: Literal["rules", "model"] = setting(
        "rules", "Choose by", labels={"rules": "Rules", "model": "A model"}
    )
    routes: tuple[Route, ...] = setting((), "Routes", "What fits none of them takes 'default'.", row="route")
    several: bool = setting(False, "Take every route that fits", "Otherwise only the first, or the best.")
    instructions: str = setting(
        "",
        "Instructions",
        "What the model should weigh, beyond what the routes say.",
        editor="template",
        only_if={"by": ["model"]},
    )
    model: str = setting(DEFAULT_MODEL, "Model", editor="model", only_if={"by": ["model"]})

    def own_ports(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one.name for one in self.routes if one.name not in ("", *RESERVED)))

    def flaws(self, node: Node) -> Iterator[str]:
        yield from name_flaws([route.name for route in self.routes], "route")
        for route in self.routes:
            if route.name in RESERVED:
                yield f"has a route called '{route.name}', which is the name of a port. Rename it."
            elif self.by == "rules" and route.name and not route.when.strip():
                yield f"has no rule for the route '{route.name}'. Give it one, or let a model choose."
        if not self.routes:
            yield "has no routes. Add one."

    def most_calls(self, node: Node) -> int:
        return structured.MOST_CALLS * (self.by == "model")

    def detail_types(self, node: Node) -> list[Known]:
        routes = (*self.own_ports(), DEFAULT)
        return [Known("route", "choice", routes), Known("routes", "list", routes)]


async def run(step: Step, settings: RouterSettings) -> Result:
    if settings.by == "model":
        routes, reasoning = await _ask(step, settings)
    else:
        routes, reasoning = [], ""
        for route in settings.routes:
            if (settings.several or not routes) and step.holds(route.when, step.input):
                routes.append(route.name)
    routes = routes or [DEFAULT]
    details = {"route": routes[0], "routes": routes, "reasoning": reasoning}
    await step.do(note("routing", f"takes {', '.join(routes)}{': ' * bool(reasoning)}{reasoning}", details))
    return Result(step.input, routes[0], details, tuple(routes[1:]))


async def _ask(step: Step, settings: RouterSettings) -> tuple[list[str], str]:
    names = [route.name for route in settings.routes]
    name = {"type": "string", "enum": [*names, DEFAULT]}
    key = "routes" if settings.several else "route"

    def answer(route: str, reasoning: str) -> dict[str, object]:
        return {key: [route] if settings.several else route, "reasoning": reasoning}

    listed = [f"- {route.name}: {route.description or route.name}" for route in settings.routes]
    what = "the list of every route that fits" if settings.several else "the one route that fits best"
    messages = [
        said(
            "system",
            as_text(step.render(settings.instructions)),
            "\n".join(["Sort the user's message. The routes:", *listed, f"- {DEFAULT}: anything else"]),
            f'Answer with only a JSON object: "{key}" is {what}, and "reasoning" says why, in one sentence.',
        )
    ]
    for route in settings.routes:
        for example in filter(None, route.examples):
            shown = answer(route.name, f"It belongs to {route.name}.")
            messages += [said("user", example), said("assistant", as_text(shown))]
    choice = {"type": "array", "items": name, "maxItems": len(names) + 1} if settings.several else name
    decision = await decide(
        step,
        settings.model,
        [*messages, said("user", step.arrived)],
        record(**{key: choice}, reasoning={"type": "string"}),
        what="route",
        rehearsed=answer(names[0], f"{rehearsal.LABEL} The first route."),
    )
    chosen = decision[key] if settings.several else [decision[key]]
    return [name for name in names if name in chosen], decision["reasoning"]


KIND = NodeKind(
    name="router",
    title="Router",
    summary="Picks a route, by rules or with a model.",
    tagline="Picks by rules",
    shelf="Teamwork",
    rank=51,
    settings=RouterSettings,
    ports=(DEFAULT,),
    details=("route", "routes", "reasoning"),
    run=run,
)
