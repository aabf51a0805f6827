"""Finds where two runs of one case part."""

import re
from collections.abc import Iterator

from studio.runtime.bench.exchanges import ANSWER, DRILL
from studio.runtime.bench.observed import Observed
from studio.runtime.bench.replay import Change, does
from studio.runtime.bench.requests import comparable, difference, excerpts
from studio.runtime.telling.counterparts import counterparts
from studio.runtime.trace import EffectDetail, StepDetail, StepView
from studio.values import Json


def parting(first: Observed, second: Observed) -> Change | None:
    """The earliest difference that no other explains. None if they went alike."""
    ids = {old[1]: new[1] for old, new in counterparts(first.project, second.project).items() if old != new}
    earlier = {
        re.sub(r"(?:^|(?<=/))\w+", lambda name: ids.get(name[0], name[0]), step["step"]): step
        for step in first.steps
    } | {step["step"]: step for step in first.steps}
    found: list[tuple[int, Change]] = []
    matched = set()
    for step in second.steps:
        other = earlier.get(step["step"])
        matched.add(other and other["step"])
        found += _differences(first, other, second, step)
    if found:
        when, change = min(found, key=lambda one: one[0])
        # A step that calls others ends in the same millisecond as the last of them, which is the cause.
        for at, inner in found:
            if at == when and inner.step.startswith(f"{change.step}#") and change.step in earlier:
                change = inner
        return change
    missed = next((step for step in first.steps if step["step"] not in matched), None)
    return missed and _at(missed, f"{missed['title']} no longer runs.")


def _at(step: StepView, text: str, before: str = "", after: str = "") -> Change:
    return Change((step["team"], step["node"]), step["step"], text, before, after)


def _differences(
    first: Observed, other: StepView | None, second: Observed, step: StepView
) -> Iterator[tuple[int, Change]]:
    """At most one, with its time."""
    title, ended = step["title"], step["ended"] or step["started"]
    if other is None:
        yield step["started"], _at(step, f"{title} runs, and did not before.")
        return
    old, new = first.run.detail(other["step"]), second.run.detail(step["step"])
    if not (old and new):
        return
    for was, now in zip(_work(old), _work(new), strict=False):
        handler = now["effect"]["handler"]
        before, after = _request(first, was), _request(second, now)
        if was["effect"]["handler"] == handler and before != after:
            where, *texts = difference(handler, before, after)
            text = f"{title} {does(handler, after)} differently, with a change in {where}."
            yield now["requested"], _at(step, text, *texts)
            return
        if (got := (first.portable(_got(was)), second.portable(_got(now))))[0] != got[1]:
            what = "reply from its model" if handler == "model" else "result of its work"
            yield now["ended"] or ended, _at(step, f"{title} gets another {what}.", *excerpts(*got))
            return
    if (gave := (first.portable(_gave(old)), second.portable(_gave(new))))[0] != gave[1]:
        yield ended, _at(step, f"{title} gives another result.", *excerpts(*gave))
    elif (ports := [one["gave"]["port"] if one["gave"] else "" for one in (old, new)])[0] != ports[1]:
        yield ended, _at(step, f"{title} takes another route.", *ports)


def _work(detail: StepDetail) -> list[EffectDetail]:
    asked = (one for one in detail["effects"] if one["effect"]["type"] == "perform")
    return [
        one
        for one in asked
        if one["effect"]["handler"] not in (ANSWER, DRILL)
        and one["effect"]["request"].get("do", "take") == "take"
    ]


def _request(seen: Observed, effect: EffectDetail) -> Json:
    return seen.portable(comparable(seen.project, effect["effect"]["handler"], effect["effect"]["request"]))


def _got(effect: EffectDetail) -> Json:
    outcome = effect["outcome"] or {}
    if "error" in outcome:
        return outcome["error"]["message"]
    if effect["effect"]["handler"] != "model" or not outcome:
        return outcome.get("value")
    # The ids of tool calls, and the thoughts, differ between any two replies.
    parts = outcome["value"]["message"]["parts"]
    said = (
        part.get("text") or f"{part.get('name')}({part.get('arguments')})"
        for part in parts
        if part["type"] != "thought"
    )
    return " ".join(said)


def _gave(detail: StepDetail) -> Json:
    return detail["gave"]["value"] if detail["gave"] else detail["error"] and detail["error"]["message"]
