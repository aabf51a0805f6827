"""How an extension takes part in the step of an agent.

Hooks are deterministic, like a kind's `run`: they do I/O only through `act`, `step.do` and `use`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from studio.extensions.kind import Answer, Arguments, ExtensionSettings, Tool, ToolError
from studio.nodes.effects import ask, made, perform
from studio.providers.chat import Message
from studio.values import Json, as_text

if TYPE_CHECKING:
    from studio.nodes.kind import Step

_Settings = TypeVar("_Settings", bound=ExtensionSettings)
MOST_QUESTIONS = 20


class Briefing(NamedTuple):
    instructions: str = ""
    """Added to the agent's own."""
    earlier: Sequence[Message] = ()
    """Put between the instructions and what arrived."""


class Hooks(Generic[_Settings]):
    """One object for each step and extension. Override what you need."""

    def __init__(self, step: "Step", name: str, settings: _Settings, shared: dict[str, Any]) -> None:
        self.step = step
        self.name = name
        self.settings = settings
        self.shared = shared
        """Among all the extensions of this step."""
        self.must_succeed = False
        """No model hears of a tool's error. It is then a failure, which a retry does not reuse."""

    async def start(self) -> Briefing | None:
        return None

    async def before_message(self, text: str) -> str:
        """Returns what the agent reads in place of what arrived."""
        return text

    async def after_message(self, text: str) -> str:
        """Returns what goes on in place of the agent's answer. An answer in fields goes on unchanged."""
        return text

    async def on_error(self, code: str, message: str) -> None:
        """The step is about to fail."""

    async def stop(self) -> None:
        """The step has finished or failed. One that is cancelled just stops."""

    async def act(
        self, action: str, request: Json = None, *, label: str, changes_world: bool = False
    ) -> Json:
        """Has one of the kind's actions carried out. `label` completes the log's sentence about the node."""
        wanted = {"extension": self.name, "action": action, "request": request}
        return (await self.step.do(perform("extension", wanted, label=label, changes_world=changes_world)))[0]

    def further_arguments(self) -> Arguments:
        """What its tools get beside the model's arguments."""
        return {}

    async def use(self, tool: Tool, arguments: Arguments) -> Answer:
        """Runs a tool that has been approved, or raises `ToolError`."""
        whole = arguments | self.further_arguments()
        request: Json = {"extension": self.name, "tool": tool.name, "arguments": whole}
        request |= {"must_succeed": True} if self.must_succeed else {}
        label = f"uses {tool.name}: {', '.join(map(as_text, arguments.values()))[:200]}".removesuffix(": ")
        for _ in range(MOST_QUESTIONS + 1):
            [got] = await self.step.do(
                perform("tool", request, label=label, changes_world=tool.changes_world)
            )
            if isinstance(got, str):
                return Answer(got)
            if "error" in got:
                raise ToolError(got["error"])
            if "question" not in got:
                for path in got["files"]:
                    await self.step.do(made(path))
                return Answer(got["text"], got["data"], [Path(path) for path in got["files"]])
            [answer] = await self.step.do(ask(got["question"]))
            given = [got["asked"], answer.get("value", {}) if answer["approved"] else None]
            request = request | {"answers": [*request.get("answers", ()), given], "waiting": got["waiting"]}
            label = f"goes on with {tool.name}"
        raise ToolError(f"The tool asked more than {MOST_QUESTIONS} questions, and was given up.")
