"""Supervisor Studio: load a team of agents or build one, and run it.

The names in `__all__` and the `studio` command are public. The modules of this package are internal.
"""

# Not from `typing`, and each name only at its first use, so that importing this costs nothing.
TYPE_CHECKING = False

_PLACES = {
    "api.building": (
        "Agent",
        "Approval",
        "Extension",
        "Function",
        "Group",
        "LoopAgent",
        "Node",
        "Parallel",
        "Pipeline",
        "Retriever",
        "Skill",
        "Supervisor",
        "Tool",
        "ToolError",
    ),
    "api.bus": ("Bus",),
    "api.chat": ("Chat",),
    "api.deliveries": ("Dispatched",),
    "api.events": ("Failure", "Log", "Step", "Text"),
    "api.loading": ("load", "open_run"),
    "api.messages": ("Message",),
    "api.requests": ("Decision", "Request"),
    "api.result": ("Event", "Result"),
    "api.runnable": ("Problem", "Runnable"),
    "errors": ("StudioError",),
}

__all__ = [
    "Agent",
    "Approval",
    "Bus",
    "Chat",
    "Decision",
    "Dispatched",
    "Event",
    "Extension",
    "Failure",
    "Function",
    "Group",
    "Log",
    "LoopAgent",
    "Message",
    "Node",
    "Parallel",
    "Pipeline",
    "Problem",
    "Request",
    "Result",
    "Retriever",
    "Runnable",
    "Skill",
    "Step",
    "StudioError",
    "Supervisor",
    "Text",
    "Tool",
    "ToolError",
    "load",
    "open_run",
]

if TYPE_CHECKING:
    from studio.api.building import (
        Agent,
        Approval,
        Extension,
        Function,
        Group,
        LoopAgent,
        Node,
        Parallel,
        Pipeline,
        Retriever,
        Skill,
        Supervisor,
        Tool,
        ToolError,
    )
    from studio.api.bus import Bus
    from studio.api.chat import Chat
    from studio.api.deliveries import Dispatched
    from studio.api.events import Failure, Log, Step, Text
    from studio.api.loading import load, open_run
    from studio.api.messages import Message
    from studio.api.requests import Decision, Request
    from studio.api.result import Event, Result
    from studio.api.runnable import Problem, Runnable
    from studio.errors import StudioError
else:

    def __getattr__(name: str) -> object:
        for module, names in _PLACES.items():
            if name in names:
                found = globals()[name] = getattr(__import__(f"studio.{module}", fromlist=names), name)
                return found
        raise AttributeError(f"module 'studio' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
