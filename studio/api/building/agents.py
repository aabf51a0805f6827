"""The builders that talk to a model: an agent, a loop agent, a supervisor and a group of peers."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, Unpack

from studio.api.building.mistakes import mistake, require_callable
from studio.api.building.naming import name_of
from studio.api.building.node import Node
from studio.api.building.part import Options, Stage
from studio.api.building.shapes import fields_of
from studio.project.overrides import Choice


def _given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


class Agent(Node):
    """Follows its instructions with a model, and runs the tools that the model asks for.

    `model` is `PROVIDER:MODEL`, `rehearsal`, or a dict of a model's settings; without one it has that of the
    builder around it. With `output`, a dataclass or a pydantic model, it answers with a dict of those fields.
    """

    def __init__(
        self,
        name: str,
        instructions: str = "",
        *,
        model: Choice | None = None,
        use: Iterable[object] = (),
        output: type | None = None,
        max_turns: int | None = None,
        max_tokens: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        fields = None if output is None else fields_of(output)
        settings = _given(fields=fields, max_turns=max_turns, max_tokens=max_tokens) | dict(options)
        super().__init__("agent", name=name, instructions=instructions, model=model, use=use, **settings)


class LoopAgent(Node):
    """Improves its result until it says that it is done, or has had `max_iterations`."""

    def __init__(
        self,
        name: str,
        instructions: str = "",
        *,
        model: Choice | None = None,
        use: Iterable[object] = (),
        max_iterations: int | None = None,
        max_turns: int | None = None,
        max_tokens: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        settings = _given(max_iterations=max_iterations, max_turns=max_turns, max_tokens=max_tokens) | dict(
            options
        )
        super().__init__("loop_agent", name=name, instructions=instructions, model=model, use=use, **settings)


class Supervisor(Node):
    """Shares the work among its members, as its model or its `rule` decides.

    `rule(request)` or `rule(request, results)` returns a member or its name, a list of those, a dict of
    their tasks, or None. With a rule and no instructions, it passes the results on and needs no model.
    """

    def __init__(
        self,
        name: str,
        members: Iterable[Stage],
        instructions: str = "",
        *,
        model: Choice | None = None,
        rule: Callable[..., object] | None = None,
        strategy: Literal["auto", "sequential", "parallel", "adaptive"] = "auto",
        synthesise: bool | None = None,
        max_delegations: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        if rule is not None:
            counts = [2] if strategy == "adaptive" else [1, 2]
            require_callable(rule, name_of(rule), counts, f"rule(request{', results' * (counts == [2])})")
        if synthesise is None:
            synthesise = rule is None or bool(instructions)
        settings = _given(
            rule=rule, strategy=strategy, synthesise=synthesise, max_delegations=max_delegations
        )
        settings |= options
        super().__init__(
            "supervisor", name=name, members=members, instructions=instructions, model=model, **settings
        )


class Group(Node):
    """Peers that talk a task through: in turns, as a moderator picks them, or by handing off.

    `instructions` are the moderator's. `stop_when` is a condition on a message: `'agreed' in input.text`.
    """

    def __init__(
        self,
        name: str,
        members: Iterable[Stage],
        instructions: str = "",
        *,
        model: Choice | None = None,
        mode: Literal["turns", "moderator", "handoff"] | None = None,
        max_rounds: int | None = None,
        stop_when: str | None = None,
        result: Literal["last", "transcript"] = "last",
        **options: Unpack[Options],
    ) -> None:
        mode = mode or ("moderator" if instructions else "turns")
        if instructions and mode != "moderator":
            raise mistake(f'Group({name!r}) has instructions, but no moderator. Give it mode="moderator".')
        settings = _given(mode=mode, max_rounds=max_rounds, stop_when=stop_when, result=result) | dict(
            options
        )
        super().__init__(
            "group", name=name, members=members, instructions=instructions, model=model, **settings
        )
