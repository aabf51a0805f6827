"""`studio plan`: what a supervisor decides for a request, which is then not carried out."""

import sys

from studio.cli.arguments import Options
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.following import Follower, view_of
from studio.cli.inputs import input_for
from studio.cli.output import EXIT_FAILED, EXIT_OK, emit, print_json, say
from studio.cli.report import tell_cost
from studio.cli.running import attend
from studio.cli.screen import Row, painted
from studio.cli.starting import job_from, runtime_for
from studio.errors import StudioError
from studio.project.format import Team
from studio.project.presets import REHEARSAL
from studio.runtime.amounts import counted
from studio.runtime.planning import Planning, planning
from studio.runtime.result import result_of
from studio.runtime.run import Run
from studio.runtime.trace import STANDING_STILL, Summary
from studio.values import Json

_MOST_NAMED = 6


def print_plan(options: Options) -> int:
    assert options.file is not None
    whole = job_from(options.file, options.team, options)
    plan = planning(whole, whole.project.name or options.file.stem)
    if (value := input_for(plan.job, options)) is None:
        raise StudioError("usage", "A plan is made for a request. Give one with --input TEXT.")
    with runtime_for(options) as runtime:
        grants = obtain_grants(plan.job, options.file, runtime.home, options)
        obtain_models(plan.job, runtime.library, options)
        run = runtime.start(plan.job, value, file=options.file, grants=grants)
        summary = _finished(Follower(run, view=view_of(run, options, only_troubles=True)))
        result, team = result_of(run, summary), whole.project.teams[whole.team]
        decisions = [_decision(team, line["step"], line["data"]) for line in _routings(run, plan)]
        notes = _notes(run, plan, team, has_decided=bool(decisions)) if not result["error"] else []
    is_stand_in = any(model.provider == REHEARSAL for model in plan.job.models)
    if options.json:
        shared = {key: result[key] for key in ("run_id", "status", "error", "warnings", "usage", "cost")}
        print_json(shared | {"rehearsal": is_stand_in, "decisions": decisions, "notes": notes})
    else:
        for number, decision in enumerate(decisions):
            emit("\n" * bool(number) + "\n".join(painted(row, sys.stdout) for row in _in_words(decision)))
    for note in notes:
        say(note)
    tell_cost(summary, is_rehearsal=is_stand_in)
    return EXIT_OK if result["status"] == "completed" else EXIT_FAILED


def _finished(follower: Follower) -> Summary:
    summary = attend(follower, follower.follow())
    if summary["status"] not in STANDING_STILL:
        return summary
    follower.steer(Run.cancel)
    who = summary["asks"][0]["title"] if summary["asks"] else "A step"
    message = (
        f"{who} waits for a person before the supervisor decides. Answer it on a terminal, to see the plan."
    )
    raise StudioError("needs_person", message)


def _routings(run: Run, plan: Planning) -> list[Json]:
    lines = (line for line in run.log() if line.get("event") == "routing")
    return [line for line in lines if (line["step"] or "").partition("@")[0] in plan.supervisors]


def _decision(team: Team, step: str, chosen: Json) -> Json:
    node = step.partition("@")[0]
    decides_again = team.nodes[node].settings.get("strategy") == "adaptive" and bool(chosen["delegations"])
    delegations = chosen["delegations"][: 1 if decides_again and not chosen["together"] else None]
    return {
        "supervisor": node,
        "title": team.title_of(node),
        "delegations": [one | {"title": team.title_of(one["member"])} for one in delegations],
        "together": chosen["together"],
        "reasoning": chosen["reasoning"],
        "decides_again": decides_again,
    }


def _in_words(decision: Json) -> list[Row]:
    delegations = decision["delegations"]
    manner = (", at the same time" if decision["together"] else ", in turn") * (len(delegations) > 1)
    rows: list[Row] = [
        [("bold", decision["title"]), ("", f" would ask{manner}:" if delegations else " would ask nobody.")]
    ]
    for number, one in enumerate(delegations, 1):
        task = (one["task"].strip() or "(the request as it is)").replace("\n", "\n     ")
        rows.append(
            [
                ("", "  -  " if decision["together"] else f"{number:3}. "),
                ("cyan", one["title"]),
                ("", f": {task}"),
            ]
        )
    if decision["decides_again"]:
        rows.append([("", "Then it would decide again.")])
    return [*rows, [("dim", "Why: "), ("", decision["reasoning"])]]


def _notes(run: Run, plan: Planning, team: Team, *, has_decided: bool) -> list[str]:
    stand_ins = {line["step"] for line in run.log() if line.get("event") == "rehearsed"}
    before = [
        step
        for step in run.steps()
        if "/" not in step["step"] and step["state"] == "done" and step["node"] not in plan.supervisors
        if team.nodes[step["node"]].kind not in ("input", "output")
    ]
    notes = []
    if ran := [step["node"] for step in before if step["step"] not in stand_ins]:
        notes.append(f"Ran first, and changed nothing: {_named(team, ran)}.")
    if passed := [step["node"] for step in before if step["step"] in stand_ins]:
        notes.append(f"Passed over, so a run may decide otherwise: {_named(team, passed)}.")
    if not has_decided and run.poll()["status"] == "completed":
        notes.append(f"This request does not reach {_named(team, plan.supervisors)}: studio trace {run.id}")
    if plan.later:
        notes.append(f"Not planned, since it depends on the work of members: {_named(team, plan.later)}.")
    return notes


def _named(team: Team, nodes: list[str]) -> str:
    titles = [team.title_of(node) for node in dict.fromkeys(nodes)]
    more = [counted(len(titles) - _MOST_NAMED, "other")] * (len(titles) > _MOST_NAMED)
    return ", ".join([*titles[:_MOST_NAMED], *more])
