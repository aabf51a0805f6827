"""The fault drill: what can be made to go wrong with a node, and a run in which it does."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from studio.errors import StudioError
from studio.project import edits
from studio.project.cases import Place, has_node, place_of, title_at
from studio.project.format import Fault, Project
from studio.project.plan import settings_of
from studio.project.problem import suggest
from studio.project.wants import Want
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE, NODES
from studio.runtime.trace import Harnessed
from studio.values import Json

if TYPE_CHECKING:
    from studio.runtime.run import Breakpoints, Pins, Run
    from studio.runtime.runs import Runtime

WAYS = {"fail": "fails", "time_out": "times out", "outage": "cannot reach its server"}
"""Each completes a sentence about the node."""
SECONDS = 1
"""The time limit of a node that is to time out."""
WITH_A_SERVER = ("http", "remote_agent", "a2a_agent", "mail", "post", "feeds", "tool")
"""Any other node's server is its model's."""


def ways_for(project: Project, place: Place) -> list[str]:
    """None for an Input or an Output, which do no work."""
    node = project.teams[place[0]].nodes[place[1]]
    if node.kind not in NODES or NODES[node.kind].role != "task":
        return []
    has_server = node.kind in WITH_A_SERVER or settings_of(node, CATALOGUE).most_calls(node) > 0
    return [way for way in WAYS if has_server or way != "outage"]


def in_words(project: Project, fault: Fault) -> str:
    return f"{title_at(project, place_of(fault.node))} {WAYS.get(fault.how, fault.how)}"


def prepared(project: Project, faults: Sequence[Fault]) -> Project:
    """The project as the drill runs it. Raises a `StudioError` for a fault that cannot happen."""
    for fault in faults:
        if not has_node(project, place := place_of(fault.node)):
            raise StudioError("unknown_node", f"There is no node '{fault.node}' to drill. Choose another.")
        if fault.how not in (ways := ways_for(project, place)):
            remedy = f"It can: {', '.join(ways)}." if ways else "Choose a node that does some work."
            message = f"{title_at(project, place)} has no fault '{fault.how}'."
            raise StudioError("bad_fault", f"{message} {suggest(fault.how, ways, remedy)}")
        if fault.how == "time_out":
            policy = project.teams[place[0]].nodes[place[1]].policy
            project = edits.change_node(project, *place, policy=edits.changed(policy, timeout=SECONDS))
    return project


def start_drill(
    runtime: "Runtime",
    job: Job,
    value: Json,
    faults: Sequence[Fault],
    *,
    file: Path | None = None,
    grants: Collection[Want] = (),
    allow_changes: bool = False,
    breakpoints: "Breakpoints" = (),
    pinned: "Pins | None" = None,
) -> "Run":
    """`job` is of the `prepared` project. People are asked as in any run."""
    about = Harnessed(changes=allow_changes, faults=[one.model_dump() for one in faults])
    return runtime.start(
        job, value, file=file, grants=grants, breakpoints=breakpoints, pinned=pinned, origin={"test": about}
    )
