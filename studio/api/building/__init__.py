"""Builds a team in code. Every builder compiles to an ordinary project."""

from studio.api.building.agents import Agent, Group, LoopAgent, Supervisor
from studio.api.building.extensions import Extension, Retriever, Skill, Tool
from studio.api.building.node import Function, Node
from studio.api.building.pipeline import Approval, Parallel, Pipeline
from studio.extensions.kind import ToolError

__all__ = [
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
]
