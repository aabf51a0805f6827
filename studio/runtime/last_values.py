"""The values that a template or a condition had in a run, on which the inspector tries it out."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from studio import _core
from studio.errors import StudioError
from studio.project.catalogue import ERROR_PORT, EXHAUSTED_PORT
from studio.project.expressions import read_path, tags_in, write_text
from studio.project.format import MAIN, Edge, Project, Team
from studio.project.in_words import path_in_words
from studio.project.plan import as_template, port_of, upstream_of
from studio.project.readable import MISSING, MOST_NODES, Reader, nodes_before, value_at
from studio.runtime.kinds import CATALOGUE, NODES
from studio.runtime.run import Run
from studio.runtime.telling.counterparts import counterparts
from studio.runtime.trace import Gave, StepView
from studio.values import Json, as_text, encode


@dataclass(frozen=True, eq=False)
class Values:
    names: Mapping[str, Json] = field(default_factory=dict)
    """Those of `input`, `request`, `results` and `details` that have a value."""
    source: Literal["", "run", "pins", "sample"] = ""
    round: int = 0
    """Of the innermost loop around the reader."""
    has_pins: bool = False

    @property
    def origin(self) -> str:
        """Follows "on"."""
        if self.source != "run":
            return "the pinned results" if self.source == "pins" else "the sample question"
        return "the last run" + f", round {self.round}" * bool(self.round) + ", with pins" * self.has_pins

    def render(self, template: str) -> Json:
        """Raises ValueError with the core's words."""
        known = {name: self.names.get(name, "") if name in template else "" for name in ("input", "request")}
        tables: dict[str, Json] = {
            name: self.names.get(name, {}) if name in template else {} for name in ("results", "details")
        }
        return json.loads(_core.Template(template).render(encode(known | tables)))

    def preview(self, template: str, team: Team) -> str:
        """Filled in. A placeholder that has no value here is named, where a run would leave it out."""
        _core.Template(template)
        parts, at = [], 0
        for tag in tags_in(template):
            path = read_path(tag.inner) if tag.opener == "{{" else None
            if path and value_at(self.names, path) is MISSING:
                mark = write_text(f"«{path_in_words(path, team)}: no value»")
                parts += [template[at : tag.start], f"{{{{ {mark} }}}}"]
                at = tag.end
        return as_text(self.render("".join(parts) + template[at:]))

    def holds(self, condition: str) -> bool:
        return bool(self.render(as_template(condition)))


def values_for(
    reader: Reader, project: Project, run: Run | None, pins: Mapping[tuple[str, str], Gave]
) -> Values:
    """As the reader's latest step saw them. It reads the run's journal, so it may take a while."""
    team = project.teams.get(reader.team)
    if team is None or reader.node not in team.nodes:
        return Values()
    entry = next((one for one, node in team.nodes.items() if node.kind == "input"), "")
    before = list(dict.fromkeys([*nodes_before(team, reader)[:MOST_NODES], entry]))
    seen = Seen(run, project, reader, before, entry) if run else None
    gave = seen.results() if seen else {}
    source: Literal["", "run", "pins", "sample"] = "run" if gave else ""
    if not gave and reader.team == MAIN and project.sample_input:
        gave[entry], source = {"port": "out", "value": project.sample_input}, "sample"
    pinned = {one: pins[reader.team, one] for one in before if (reader.team, one) in pins}
    gave |= pinned
    names: dict[str, Json] = {
        "results": {one: given["value"] for one, given in gave.items()},
        "details": {one: given["details"] for one, given in gave.items() if given.get("details") is not None},
    }
    if entry in gave:
        names["request"] = gave[entry]["value"]
    inbound = [reader.edge] if reader.edge else [edge for edge in team.edges if edge.to == reader.node]
    arrived = seen.arrived() if seen and not any(edge.source in pinned for edge in inbound) else MISSING
    if arrived is MISSING and not _reads_messages(team, reader):
        carried = [gave[edge.source]["value"] for edge in inbound if takes(gave.get(edge.source), edge, team)]
        arrived = carried if len(carried) > 1 else next(iter(carried), MISSING)
    if arrived is not MISSING:
        names["input"] = arrived
    source = "pins" if pinned and source != "run" else source
    return Values(names, source, seen.round if seen else 0, bool(pinned))


def takes(gave: Gave | None, edge: Edge, team: Team) -> bool:
    ports = (gave["port"], *gave.get("also", ()), EXHAUSTED_PORT) if gave else ()
    return port_of(edge, team, CATALOGUE) in ports


def _reads_messages(team: Team, reader: Reader) -> bool:
    kind = NODES.get(team.nodes[reader.node].kind)
    return reader.is_condition and kind is not None and not kind.conditions_read_input


def _scope(key: str) -> str:
    return key[: key.rfind("/") + 1]


def _rounds(key: str) -> list[int]:
    """Outermost first."""
    return [int(number) for number in key.rpartition("/")[2].split("@")[1:]]


def steps_as_named_now(run: Run, project: Project) -> list[StepView]:
    """An id follows its title, so a node may have another than it had in the run."""
    steps = run.steps()
    with contextlib.suppress(StudioError):
        now = counterparts(run.job.project, project)
        for step in steps:
            step["team"], step["node"] = now.get(place := (step["team"], step["node"]), place)
    return steps


class Seen:
    """One execution of the team, up to the reader's latest step, or to its end if there is none."""

    def __init__(self, run: Run, project: Project, reader: Reader, before: list[str], entry: str) -> None:
        self._run, self._reader, self._before = run, reader, before
        self._team = project.teams[reader.team]
        steps = [step for step in steps_as_named_now(run, project) if step["team"] == reader.team]
        own = [step for step in steps if step["node"] == reader.node and step["state"] != "skipped"]
        self.own = self._latest(own)
        self.round = next(reversed(_rounds(self.own["step"])), 0) if self.own else 0
        if self.own:
            steps = steps[: steps.index(self.own) + bool(reader.edge)]
        # A member runs in a scope of its own, inside that of its team's Input.
        scopes = [_scope(step["step"]) for step in steps if step["node"] == entry]
        around = [one for one in scopes if self.own and self.own["step"].startswith(one)]
        scope = max(around, key=len, default=scopes[-1] if scopes else "")
        self._steps = {step["node"]: step for step in steps if _scope(step["step"]) == scope}

    def _latest(self, steps: list[StepView]) -> StepView | None:
        """A loop edge is asked in the rounds that take its port, which the last one seldom does."""
        edge = self._reader.edge
        for step in reversed(steps[-20:]) if edge else ():
            if edge and takes(self._gave(step), edge, self._team):
                return step
        return steps[-1] if steps else None

    def _gave(self, step: StepView) -> Gave | None:
        detail = self._run.detail(step["step"])
        if detail and detail["error"] and (edge := self._reader.edge) and edge.port == ERROR_PORT:
            return {"port": ERROR_PORT, "value": detail["error"]} if step["node"] == edge.source else None
        return detail["gave"] if detail else None

    def results(self) -> dict[str, Gave]:
        ahead = {self._reader.node} if self._reader.edge else set()
        ahead.update(upstream_of(self._team, self._reader.node, by_loops=False))
        steps = (self._steps[one] for one in self._before if one in self._steps)
        current = (step for step in steps if step["node"] in ahead or not self._is_forgotten(step))
        return {step["node"]: gave for step in current if (gave := self._gave(step))}

    def _is_forgotten(self, step: StepView) -> bool:
        """An inner loop starts afresh in each outer round."""
        if self.own is None or len(own := _rounds(self.own["step"])) < 2:
            return False
        team, both = self._team, {step["node"], self._reader.node}

        def up_to(node: str) -> set[str]:
            return {node, *upstream_of(team, node, by_loops=False)}

        heads = set.intersection(*map(up_to, both))
        loops = {(edge.to, edge.source) for edge in team.edges if edge.max_rounds and edge.to in heads}
        outer = max(0, sum(both <= up_to(source) for _, source in loops) - 1)
        return _rounds(step["step"])[:outer] != own[:outer]

    def arrived(self) -> Json:
        detail = self._run.detail(self.own["step"]) if self.own and not self._reader.edge else None
        if detail and _reads_messages(self._team, self._reader):
            messages = (detail["gave"].get("details") or {}).get("messages") if detail["gave"] else None
            return messages[-1] if messages else MISSING
        return detail["input"] if detail else MISSING
