"""Draws a workflow definition as a team of remote agents."""

import re
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from studio.project.edits import changed, fresh_id
from studio.project.format import FORMAT, MAIN, Project, StickyNote
from studio.project.importing.conditions import NotRewritableError, rewritten
from studio.project.importing.definition import Agent, Definition, Step
from studio.project.importing.files import refuse
from studio.project.layout import laid_out
from studio.values import Json

_MOST_RETRIES = 20
_BREAKER_FAILURES = 5
_NOTE_WIDTH, _NOTE_LETTERS, _NOTE_LINE = 560, 70, 20


class _Ordering(NamedTuple):
    conditions: dict[str, str]
    after: dict[str, list[str]]
    """For each step, in an order in which they can run, those that must end first."""


def project_for(definition: Definition, notes: list[str]) -> Project:
    ids: dict[str, str] = {}
    for name in definition.steps:
        ids[name] = fresh_id(name, ids.values(), "step")
    if renamed := [f"'{name}' is {ids[name]}" for name in ids if name != ids[name]]:
        notes.append(f"In the results that an endpoint is sent, {', '.join(renamed)}.")
    conditions, after = _ordering(definition, ids, notes)
    nodes: dict[str, Json] = {}
    edges: list[Json] = []

    def add(wish: str, kind: str, title: str, **settings: str) -> str:
        node = fresh_id(wish, {*nodes, *ids.values()})
        nodes[node] = {"kind": kind, "title": title, "settings": settings}
        return node

    def wire(names: list[str], to: str) -> None:
        # A node runs if any edge brings a value, and the request's always does.
        is_sure = any(definition.steps[name].required and name not in conditions for name in names)
        edges.extend(
            {"from": source, "to": to} for source in [*([] if is_sure else [request]), *map(ids.get, names)]
        )

    request = add("request", "input", "Request")
    for name, earlier in after.items():
        step, first = definition.steps[name], ids[name]
        if name in conditions:
            first = add(f"before_{ids[name]}", "template", f"Before {name}", text="{{ request }}")
            edges.append({"from": first, "to": ids[name], "when": conditions[name]})
        wire(earlier, first)
        nodes[ids[name]] = _node_for(step, definition.agents[step.agent], definition, notes)
    fields = ", ".join(f'"{ids[name]}": results.{ids[name]}|default(none)' for name in definition.steps)
    gather = add("gather", "template", "Gather the answers", text=f"{{{{ {{{fields}}} }}}}")
    awaited = {name for earlier in after.values() for name in earlier}
    wire([name for name in after if name not in awaited], gather)
    edges.append({"from": gather, "to": add("answer", "output", "Answer")})
    notes += _about_failures(definition)
    notes[:] = dict.fromkeys(notes)
    whole = {
        "format": FORMAT,
        "name": definition.name,
        "description": definition.description,
        "limits": {"timeout": definition.timeout_ms / 1000 or None},
        "teams": {MAIN: {"nodes": nodes, "edges": edges}},
    }
    return _with_notes(laid_out(Project.model_validate(whole)), notes)


def _ordering(definition: Definition, ids: dict[str, str], notes: list[str]) -> _Ordering:
    conditions, needs = {}, {name: list(step.depends_on) for name, step in definition.steps.items()}
    for name, step in definition.steps.items():
        if written := str(step.condition):
            try:
                conditions[name], named = rewritten(written, ids)
                needs[name] += named
            except NotRewritableError as why:
                # As it stands it might run, and mean something else. This way `check` refuses it.
                conditions[name] = f"TO REWRITE: {written[:2000]}"
                notes.append(
                    f"The condition of '{name}' could not be rewritten, since {why}. Rewrite it on its edge."
                )
    if any(re.search(r"(?<![\w.\"])request[.\[]", one) for one in conditions.values()):
        notes.append(
            "A condition reads a field of the request, so give the request as a JSON record. "
            "To run it in the window, give Request those fields."
        )
    order = _in_order(needs)
    if definition.supervisor_strategy == "map_reduce":
        needs[order[-1]] += order[:-1]
        notes.append(f"For map_reduce, the steps run side by side, and '{order[-1]}' gets all their results.")
    elif definition.supervisor_strategy != "parallel":
        needs = {name: order[at - 1 : at] for at, name in enumerate(order)}
    return _Ordering(conditions, {name: list(dict.fromkeys(needs[name])) for name in order})


def _in_order(needs: dict[str, list[str]]) -> list[str]:
    """As written, except that a step comes after those that it needs."""
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        circle = " → ".join(f"'{name}'" for name in error.args[1])
        refuse(f"These steps wait for each other: {circle}. Remove one of the dependencies or conditions.")
    order: dict[str, None] = {}
    while len(order) < len(needs):
        order[next(name for name in needs if name not in order and order.keys() >= set(needs[name]))] = None
    return list(order)


def _node_for(step: Step, agent: Agent, definition: Definition, notes: list[str]) -> Json:
    retries = definition.max_retries if agent.retries is None else agent.retries
    if retries > _MOST_RETRIES:
        notes.append(
            f"The agent '{agent.name}' is tried again {_MOST_RETRIES} times, the most that is allowed."
        )
    settings: Json = {
        "address": _address_of(agent, notes),
        "task": re.sub(r"\{[{%#]", r"{{ '\g<0>' }}", step.description or step.name),
        "all_results": True,
        "repeatable": retries > 0,
    }
    return {
        "kind": "remote_agent",
        "title": step.name,
        "description": ": ".join(filter(None, (agent.name, agent.description))),
        "settings": settings | ({"timeout": agent.timeout / 1000} if agent.timeout else {}),
        "policy": {
            "retries": min(retries, _MOST_RETRIES),
            "timeout": step.timeout / 1000 or None,
            "optional": not step.required,
        },
    }


def _address_of(agent: Agent, notes: list[str]) -> str:
    if not re.match(r"(?i)https?://", agent.endpoint) or re.search(r"\{[{%]|\$\{", agent.endpoint):
        notes.append(f"The agent '{agent.name}' has no written-out http address. Enter one in its steps.")
        return ""
    place, _, query = re.sub(r"(?<=://)[^/?#]*@", "", agent.endpoint, count=1).partition("?")
    pairs = [
        one
        for one in query.split("&")
        if not re.match(r"(?i)[^=]*(key|token|secret|pass|pwd|sig|auth|code)", one)
    ]
    address = f"{place}?{'&'.join(pairs)}".removesuffix("?")
    if address != agent.endpoint.removesuffix("?"):
        notes.append(
            f"The address of '{agent.name}' held what may be a password or key, which is left out. "
            "Enter it as the Key of its steps."
        )
    return address


def _about_failures(definition: Definition) -> list[str]:
    notes = []
    if definition.error_handling == "compensate":
        notes.append("The definition does not say how a step is compensated. Give it a node that undoes it.")
    if definition.error_handling == "retry_with_fallback":
        notes.append(
            "The definition names no fallback, so a step is only retried. For one, wire its error port."
        )
    if definition.failure_threshold != _BREAKER_FAILURES:
        notes.append(
            f"A server is given a rest after {_BREAKER_FAILURES} failures in a row, "
            f"not {definition.failure_threshold}."
        )
    return notes


def _with_notes(project: Project, notes: list[str]) -> Project:
    if not notes:
        return project
    text = "\n\n".join(["From the import:", *notes])
    height = _NOTE_LINE * (2 + sum(len(line) // _NOTE_LETTERS + 1 for line in text.split("\n")))
    left, top = (min(axis) for axis in zip(*project.layout[MAIN].values(), strict=True))
    note = StickyNote(text=text, at=(left, top - height - 2 * _NOTE_LINE), size=(_NOTE_WIDTH, height))
    return changed(project, sticky_notes={MAIN: {"import": note}})
