"""The trigger of a draft. Like every trigger, it is off until somebody switches it on."""

import re
from typing import Any

from studio.project.format import MAIN, Trigger
from studio.project.triggers import DAYS, ScheduleSettings, trigger_settings
from studio.runtime.drafting.draft import Gap
from studio.runtime.drafting.sketch import Whole

_EVERY = {"hourly": "hour", "daily": "day", "weekdays": "weekday", "weekly": "week", "monthly": "month"}
_CLOCK = r"\bat (\d{1,2}(?:[:.]\d\d)?(?: ?[ap]\.?m\b)?)|\b(\d{1,2}:\d\d(?: ?[ap]\.?m\b)?|\d{1,2} ?[ap]\.?m\b)"
_TIMES_OF_DAY = {
    "afternoon": "15:00",
    "noon": "12:00",
    "evening": "18:00",
    "midnight": "00:00",
    "night": "22:00",
    "lunch": "12:00",
    "end of (?:the |each |every )?(?:work ?)?day": "17:00",
}
_NEED_NO_INPUT = ("write", "search", "specialists")


def triggers_for(whole: Whole, description: str) -> dict[str, Trigger]:
    plan = whole.plan
    if plan.runs == "by_hand":
        return {}
    first = "Switch"
    if plan.runs != "on_arrival":
        name, trigger = (
            "schedule",
            Trigger(kind="schedule", settings=_schedule(plan.runs, description.lower())),
        )
        if plan.reads == "text" and plan.tasks[0].do in _NEED_NO_INPUT:
            trigger.settings["input"] = plan.tasks[0].words or plan.name
        elif plan.reads not in ("mail", "feeds"):
            first = f"Give it the {'folder' if plan.reads == 'files' else plan.reads} to work on, and switch"
    elif plan.reads == "mail":
        name, trigger = "new_mail", Trigger(kind="mail", settings={"account": "mailbox", "overlap": True})
    else:
        name, trigger, first = "new_file", Trigger(kind="folder"), "Choose the folder to watch, and switch"
    settings = trigger_settings(trigger)
    assert settings is not None
    when = settings.sentence()
    whole.steps.insert(0, f"Start {when[0].lower()}{when[1:]}.")
    whole.gaps.append(Gap(f"The trigger is off. {first} it on under Triggers.", MAIN, "", ""))
    return {name: trigger}


def _schedule(runs: str, words: str) -> dict[str, Any]:
    """The time is read by rule, since a model's would be free text."""
    if runs == "hourly":
        found = re.search(r"\bevery (\d{1,4}) (min|hour)", words)
        minutes = int(found[1]) * (60 if found[2] == "hour" else 1) if found else 0
        return {"every": "minutes", "minutes": minutes} if 1 <= minutes <= 1440 else {"every": "hour"}
    settings: dict[str, Any] = {"every": _EVERY[runs]}
    times = [found[1] or found[2] for found in re.finditer(_CLOCK, words)]
    times += [at for word, at in _TIMES_OF_DAY.items() if re.search(rf"\b{word}", words)]
    if time := next(filter(None, (ScheduleSettings(at=one).time for one in times)), None):
        is_late = time[0] in range(1, 12) and re.search(r"\b(afternoon|evening)", words)
        settings["at"] = f"{time[0] + 12 * bool(is_late):02}:{time[1]:02}"
    if runs == "weekly" and (days := [day for day in DAYS if day in words]):
        settings["days"] = days
    if runs == "monthly" and (
        found := re.search(r"\b([1-9]|[12]\d|3[01])(?:st|nd|rd|th)\b|\b(last day|end) of", words)
    ):
        settings["day"] = int(found[1] or 31)
    return settings
