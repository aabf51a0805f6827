"""A user's program for mypy. Strict mode reports an ignore that is not needed, so those are checks too."""

from dataclasses import dataclass
from typing import assert_type

import studio
from studio import (
    Agent,
    Approval,
    Extension,
    Function,
    Group,
    LoopAgent,
    Node,
    Parallel,
    Pipeline,
    Supervisor,
)


@dataclass
class Ticket:
    urgent: bool


async def search(query: str) -> list[str]:
    return [query]


def pay(amount: int) -> None: ...


writer = Agent("writer", model="rehearsal", output=Ticket, retries=1, use=[pay])
assert_type(writer.use(studio.Retriever(search), Extension("calculator")).remove(pay), Agent)
lead = Supervisor("lead", [writer, search], rule=lambda request: writer, strategy="parallel")
panel = Group("panel", [lead, LoopAgent("poet").use(studio.Tool(pay, approval=True))])
team = Pipeline(
    Parallel(panel, Function(len, timeout=2)), Node("template", text="x"), Approval(rejected=repr)
)
assert_type(team.run("q"), studio.Result)


def mistakes() -> None:
    Agent("writer", retrys=1)  # type: ignore[call-arg]
    Agent("writer", timeout="soon")  # type: ignore[arg-type]
    Supervisor("lead", [writer], strategy="fast")  # type: ignore[arg-type]
    Pipeline("writer")  # type: ignore[arg-type]
    team.use(pay)  # type: ignore[attr-defined]
