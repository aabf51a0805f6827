"""Messages between agents: those of a team that share it find, write to and ask each other."""

from typing import Any

from studio.extensions.hooks import Briefing, Hooks
from studio.extensions.kind import Answer, Arguments, ExtensionKind, ExtensionSettings, Tool, ToolError
from studio.nodes.effects import call_member, note, recall, remember
from studio.nodes.members import named_among, roster_of
from studio.project.catalogue import setting
from studio.project.fields import record
from studio.project.plan import peers_of
from studio.values import Json, as_text

_TO = {"type": "string", "description": "The other agent's name."}
_TEXT = {"type": "string"}


class MessagesSettings(ExtensionSettings):
    max_requests: int = setting(
        5,
        "Most questions an agent may ask",
        "In one step. Each has the other agent work out a reply.",
        ge=0,
        le=1000,
    )

    def most_runs(self) -> int:
        return self.max_requests


def _tool(name: str, description: str, **parameters: Json) -> Tool:
    return Tool(name=name, description=description, parameters=record(**parameters), changes_world=False)


_TOOLS = (
    _tool("ask_agent", "Asks another agent, and waits for its reply.", to=_TO, text=_TEXT),
    _tool("send_message", "Leaves a message that another agent reads at its next turn.", to=_TO, text=_TEXT),
    _tool("broadcast", "Leaves a message for all the other agents.", text=_TEXT),
    _tool("read_messages", "Reads the messages that have come since you began."),
    _tool("list_agents", "Lists the other agents, and what each is good for."),
)


class Messages(Hooks[MessagesSettings]):
    """Mailboxes are run state, so they survive a restart, and each execution of the team has its own."""

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self._peers = peers_of(self.step.team, self.step.node, self.name)
        self._read = 0
        self._asked = 0

    async def start(self) -> Briefing:
        return Briefing(f"You are {self.step.node}. {self._roster()}")

    async def before_message(self, text: str) -> str:
        messages = await self._unread()
        return f"{text}\n\n# Messages for you\n\n{messages}" if messages else text

    async def use(self, tool: Tool, arguments: Arguments) -> Answer:
        match tool.name:
            case "list_agents":
                return Answer(self._roster())
            case "read_messages":
                return Answer(await self._unread() or "There are no new messages.")
            case "ask_agent":
                return Answer(await self._ask(self._peer(arguments["to"]), arguments["text"]))
        if not (readers := [self._peer(arguments["to"])] if "to" in arguments else self._peers):
            raise ToolError(self._roster())
        message = {"sender": self.step.node, "to": readers[0] if "to" in arguments else None}
        message["text"] = arguments["text"]
        await self.step.do(
            self._noted("writes to", message),
            *(remember(self._box(one), message, "append") for one in readers),
        )
        return Answer(f"The message was left for {', '.join(readers)}.")

    async def _ask(self, peer: str, text: str) -> str:
        self._asked += 1
        if self._asked > self.settings.max_requests:
            raise ToolError(
                f"You may ask at most {self.settings.max_requests} times. Go on with what you have."
            )
        message = {"sender": self.step.node, "to": peer, "text": text}
        asking = call_member(peer, f"{self.step.title} asks you:\n\n{text}")
        _, outcome = await self.step.exchange([self._noted("asks", message), asking])
        if outcome["type"] == "value":
            return as_text(outcome["value"])
        # The engine lets no agent that is being asked ask in its turn, which is what ends every exchange.
        if outcome["type"] == "failed" and outcome["error"]["code"] == "unknown_member":
            raise ToolError("You are answering a question yourself, so you cannot ask one. Just reply.")
        why = outcome["error"]["message"] if outcome["type"] == "failed" else "It gave none."
        warning = f"{self.step.title} got no reply from {self.step.team.title_of(peer)}. {why}"
        await self.step.do(note("unanswered", warning, warning=True))
        raise ToolError(f"There is no reply. {why}")

    async def _unread(self) -> str:
        [box] = await self.step.do(recall(self._box(self.step.node)))
        fresh, self._read = (box or [])[self._read :], len(box or [])
        return "\n\n".join(
            f"## From {one['sender']}{'' if one['to'] else ', to everybody'}\n{one['text']}" for one in fresh
        )

    def _roster(self) -> str:
        if not self._peers:
            return "No other agent shares this extension."
        return f"The other agents are:\n{roster_of(self.step.team, self._peers)}"

    def _peer(self, name: str) -> str:
        if peer := named_among(self.step.team, self._peers, name):
            return peer
        raise ToolError(f"There is no other agent called '{name}'. {self._roster()}")

    def _box(self, node: str) -> str:
        return f"mail {self.name} {self.step.execution}{node}"

    def _noted(self, doing: str, message: Json) -> Json:
        to = self.step.team.title_of(message["to"]) if message["to"] else "everybody"
        return note("message", f"{doing} {to}: {message['text'][:200]}", message)


KIND = ExtensionKind(
    name="a2a",
    title="Messages (A2A)",
    summary="Lets the agents that share it write to and ask each other.",
    rank=71,
    settings=MessagesSettings,
    tools=lambda settings: _TOOLS if settings.max_requests else _TOOLS[1:],
    hooks=Messages,
    links_peers=True,
)
