"""A supervisor's routing rule: a function that decides in place of its model."""

from studio.errors import StepError
from studio.nodes.imported.target import calling, name_in, request_for
from studio.nodes.kind import Step
from studio.nodes.members import member_named, members_of
from studio.project.edits import fresh_id
from studio.values import Json, as_text


async def ruled(step: Step, rule: str, folder: str, done: list[Json], room: int) -> Json:
    """A decision as a model would give it. A task that the rule gives is also the delegation's `input`."""
    results = {_name_of(step, one["member"]): one["result"] for one in done}
    [chosen] = await step.do(calling(request_for(rule, folder, "rule", step.input, results)))
    if isinstance(chosen, dict):
        tasks = list(chosen.items())
    else:
        tasks = [(one, None) for one in (chosen if isinstance(chosen, list) else [chosen]) if one is not None]
    if len(tasks) > room:
        raise StepError(
            "bad_route",
            f"was given {len(tasks):,} delegations by its rule {name_in(rule)}, and has room for {room}. "
            "Raise its maximum delegations (max_delegations).",
        )
    delegations = [
        {"member": _member(step, name, rule), "task": as_text(step.input if task is None else task)}
        | ({} if task is None else {"input": task})
        for name, task in tasks
    ]
    return {"delegations": delegations, "together": True, "reasoning": f"Its rule {name_in(rule)} says so."}


def _name_of(step: Step, member: str) -> str:
    """What a builder called it. Its id has a number added if the team holds that name twice."""
    name = fresh_id(step.team.title_of(member), (), member)
    return name if member.removeprefix(f"{name}_").isdigit() and name not in members_of(step) else member


def _member(step: Step, name: Json, rule: str) -> str:
    known = {_name_of(step, one): one for one in members_of(step)}
    if isinstance(name, str) and (found := known.get(fresh_id(name, (), name)) or member_named(step, name)):
        return found
    raise StepError(
        "bad_route",
        f"got {as_text([name])[1:-1][:80]} from its rule {name_in(rule)}, which is none of its members. "
        f"Have it return one or a list of these, or None: {', '.join(known)}.",
    )
