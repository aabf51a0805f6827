"""LangGraph's graph API, with or without its SQLite checkpointer, at its default durability."""

import operator
import uuid
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph

PACKAGES = ("langgraph", "langgraph-checkpoint-sqlite")
checkpointer = None


class State(TypedDict):
    number: int
    ends: Annotated[list, operator.add]


def _step(body):
    async def step(state):
        return {"number": await body(state["number"])}

    return step


def _running(graph):
    compiled = graph.compile(checkpointer=checkpointer)

    async def run(number):
        config = {"recursion_limit": 1_000_000}
        if checkpointer:
            config["configurable"] = {"thread_id": str(uuid.uuid4())}
        return (await compiled.ainvoke({"number": number}, config))["number"]

    return run


async def chain(bodies):
    graph = StateGraph(State).add_sequence([(f"n{at}", _step(body)) for at, body in enumerate(bodies)])
    return _running(graph.add_edge(START, "n0"))


async def loop(body, rounds):
    graph = StateGraph(State).add_node("body", _step(body)).add_edge(START, "body")
    graph.add_conditional_edges("body", lambda state: "body" if state["number"] < rounds else END)
    return _running(graph)


def _arm_step(body, is_last):
    """Two nodes of one round may not both write `number`, so an arm's last one adds to `ends`."""

    async def step(state):
        return {"ends": [await body(state["number"])]}

    return step if is_last else _step(body)


async def fork(arms, join):
    async def joining(state):
        return {"number": await join(state["ends"])}

    graph, ends = StateGraph(State).add_node("join", joining), []
    for which, arm in enumerate(arms):
        names = [f"n{which}_{at}" for at in range(len(arm))]
        steps = [(name, _arm_step(body, name == names[-1])) for name, body in zip(names, arm, strict=True)]
        graph.add_sequence(steps).add_edge(START, names[0])
        ends.append(names[-1])
    return _running(graph.add_edge(ends, "join"))
