"""Date and time: tells an agent the time in any zone, and counts with dates."""

import calendar
import difflib
import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any

from studio.documents.dates import date_in
from studio.extensions.desk import Desk
from studio.extensions.kind import Answer, Arguments, ExtensionKind, ExtensionSettings, Tool, ToolError
from studio.project.catalogue import Settings, setting
from studio.project.format import Node

Zone = tzinfo | None
"""None is this computer's."""

# `strftime` would follow the system's language, which Qt sets.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NO_HOLIDAYS = "Monday to Friday; holidays are not known"


class _Place(Settings):
    time_zone: str = setting(
        "", "Time zone", "Such as Europe/Paris or New York.", placeholder="This computer's", max_length=100
    )


class ClockSettings(ExtensionSettings, _Place):
    def flaws(self, node: Node) -> Iterator[str]:
        try:
            zone_named(self.time_zone)
        except ToolError as error:
            yield f"cannot use its time zone. {error}"

    def caption(self) -> str:
        return self.time_zone.strip().rpartition("/")[2].replace("_", " ")


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def zone_named(written: str) -> Zone:
    name = "_".join(written[:100].lower().replace("−", "-").split())
    if name in ("", "local"):
        return None
    if name in ("utc", "gmt", "z"):
        return UTC
    if offset := re.fullmatch(r"(?:utc|gmt)?_?([-+])_?(0?\d|1[0-4])(?::?([0-5]\d))?", name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    from zoneinfo import ZoneInfo

    if name in _zones():
        return ZoneInfo(_zones()[name])
    usual = "Name a region and a large city, such as America/New_York, or an offset, such as UTC+2."
    close = difflib.get_close_matches(name, _zones(), n=1, cutoff=0.8) if len(name) > 4 else []
    remedy = f"Did you mean '{_zones()[close[0]]}'?" if close else usual
    raise ToolError(f"There is no time zone '{written[:100]}'. {remedy}")


@cache
def _zones() -> dict[str, str]:
    """By name and by city. Not EST and the like: whoever says that in July means summer time."""
    from zoneinfo import available_timezones

    names = sorted(name for name in available_timezones() if not re.fullmatch("[A-Z]{3}|localtime", name))
    places = [name for name in names if not name.startswith(("Etc/", "US/", "Canada/", "Brazil/", "Mexico/"))]
    cities = {
        name.rpartition("/")[2].lower(): name
        for name in places
        if not re.search("/(West|North|South)$", name)
    }
    return cities | {name.lower(): name for name in names}


def _on_the_wall(reading: datetime, zone: Zone) -> datetime:
    """A time that the clocks skip moves on with them, and one that they repeat is its first."""
    return (reading.replace(tzinfo=zone) if zone else reading).astimezone(UTC).astimezone(zone)


def _moment(written: str, zone: Zone) -> date:
    """A `datetime` if it has a time. One that names an offset keeps it."""
    text = written.strip()
    if text.lower() == "now":
        return now().astimezone(zone)
    if text.lower() in _NEAR_DAYS:
        return now().astimezone(zone).date() + timedelta(_NEAR_DAYS[text.lower()])
    if re.fullmatch(r"\d\d?:\d\d(:\d\d)? ?([ap]m)?", text, re.IGNORECASE):
        text = f"{now().astimezone(zone).date()} {text}"
    found = date_in(re.sub(rf"(?i)^({'|'.join(_WEEKDAYS)}),? ", "", text))
    if found is None:
        raise ToolError(f"'{text[:60]}' is not a date. Write it like 2030-01-31 or 2030-01-31 14:30.")
    if found.day_first and found.month_first and found.day_first != found.month_first:
        one, other = found.day_first.date(), found.month_first.date()
        raise ToolError(f"'{text}' could mean two days. Write {one} or {other}.")
    moment = found.under("auto")
    if not found.has_time:
        return moment.date()
    return moment if found.has_zone else _on_the_wall(moment.replace(tzinfo=None), zone)


def _told(moment: date, remark: str = "") -> Answer:
    day = _day_of(moment)
    weekday, week = _WEEKDAYS[day.weekday()], day.isocalendar().week
    data = {"date": day.isoformat(), "weekday": weekday, "week": week}
    text = f"{weekday} {day}"
    if isinstance(moment, datetime):
        whole = moment.isoformat(timespec="seconds")
        data |= {"time": whole[11:19], "offset": whole[19:], "iso": whole}
        place = getattr(moment.tzinfo, "key", "")
        text += f" {whole[11:19]} UTC{whole[19:]}{f' ({place})' * bool(place)}"
    return Answer(f"{text}, week {week}{remark}", data)


def current_time(arguments: Arguments, zone: Zone) -> Answer:
    return _told(now().astimezone(zone))


def describe_date(arguments: Arguments, zone: Zone) -> Answer:
    moment = _moment(arguments["date"], zone)
    if not arguments.get("to_time_zone", "").strip():
        return _told(moment)
    if not isinstance(moment, datetime):
        raise ToolError("Only a date with a time can be put into another time zone. Add the time.")
    return _told(moment.astimezone(zone_named(arguments["to_time_zone"])))


def add_to_date(arguments: Arguments, zone: Zone) -> Answer:
    """Days keep the time on the clock, also across a change to summer time. Hours are time that passes."""
    start = _moment(arguments.get("date") or "today", zone)
    count = {unit: int(arguments.get(unit, 0)) for unit in _UNITS}
    passing = timedelta(hours=count["hours"], minutes=count["minutes"])
    if passing and not arguments.get("date"):
        start = now().astimezone(zone)
    elif passing and not isinstance(start, datetime):
        raise ToolError("Hours and minutes can be added only to a date with a time, or to 'now'.")
    day = _months_later(_day_of(start), count["years"] * 12 + count["months"])
    day = _working_days_later(
        day + timedelta(weeks=count["weeks"], days=count["days"]), count["working_days"]
    )
    remark = f". Working days are {_NO_HOLIDAYS}." * bool(count["working_days"])
    if not isinstance(start, datetime):
        return _told(day, remark)
    if start.utcoffset() != start.astimezone(zone).utcoffset():
        zone = start.tzinfo
    moved = start if day == start.date() else _on_the_wall(datetime.combine(day, start.time()), zone)
    return _told((moved.astimezone(UTC) + passing).astimezone(zone), remark)


def _day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _months_later(day: date, months: int) -> date:
    """The 31st becomes the last day of a shorter month."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    first = date(year, month + 1, 1)
    return first.replace(day=min(day.day, calendar.monthrange(year, month + 1)[1]))


def _working_days_later(day: date, count: int) -> date:
    if not count:
        return day
    weeks, rest = divmod(abs(count) - 1, 5)
    step = timedelta(1 if count > 0 else -1)
    day += step * 7 * weeks
    for _ in range(rest + 1):
        day += step
        while day.weekday() > 4:
            day += step
    return day


def time_between(arguments: Arguments, zone: Zone) -> Answer:
    start, end = _moment(arguments["start"], zone), _moment(arguments["end"], zone)
    if isinstance(start, datetime) and isinstance(end, datetime):
        # Python subtracts two times of one zone as the clock shows them, which may be an hour out.
        seconds = round((end.astimezone(UTC) - start.astimezone(UTC)).total_seconds())
        hours, rest = divmod(abs(seconds), 3600)
        text = _amounts(hour=hours, minute=rest // 60, second=rest % 60)
        if hours >= 24:
            text += f" ({_amounts(day=hours // 24, hour=hours % 24, minute=rest // 60, second=rest % 60)})"
        return Answer(text + ". The end is before the start." * (seconds < 0), {"seconds": seconds})
    sign = -1 if _day_of(end) < _day_of(start) else 1
    first, last = sorted((_day_of(start), _day_of(end)))
    days, months = (last - first).days, (last.year - first.year) * 12 + last.month - first.month
    months -= _months_later(first, months) > last
    working = days // 7 * 5 + sum((first.weekday() + ahead) % 7 < 5 for ahead in range(1, days % 7 + 1))
    text = _amounts(day=days)
    if months:
        rest = (last - _months_later(first, months)).days
        text += f" ({_amounts(year=months // 12, month=months % 12, day=rest)})"
    text += f". Working days after {first}, up to and including {last}: {working:,} ({_NO_HOLIDAYS})."
    data = {"days": sign * days, "working_days": sign * working, "months": sign * months}
    return Answer(text + " The end is before the start." * (sign < 0), data)


def _amounts(**counts: int) -> str:
    words = [f"{count:,} {unit}{'s' * (count != 1)}" for unit, count in counts.items() if count]
    return ", ".join(words) or f"0 {next(iter(counts))}s"


def _tool(
    work: Callable[[Arguments, Zone], Answer], description: str, *required: str, **parameters: dict[str, Any]
) -> Tool:
    def run(desk: Desk[ClockSettings], arguments: Arguments) -> Answer:
        zone = zone_named(arguments.get("time_zone", "").strip() or desk.settings.time_zone)
        try:
            return work(arguments, zone)
        except OSError:
            # As on Windows, which has no local time before 1970 or after 3000.
            raise ToolError(
                "This computer does not know its own time zone for that year. "
                "Name the time zone, such as Europe/Paris."
            ) from None
        except (OverflowError, ValueError):
            raise ToolError("That date is out of range. Stay within the years 1 to 9999.") from None

    parameters["time_zone"] = {"type": "string", "description": "Such as Asia/Tokyo. The user's by default."}
    return Tool(
        name=work.__name__,
        description=description,
        parameters={"type": "object", "properties": parameters, "required": list(required)},
        run=run,
        changes_world=False,
    )


_UNITS = ("years", "months", "weeks", "days", "working_days", "hours", "minutes")
_DATE = {"type": "string", "description": "Such as 2030-01-31, 2030-01-31 14:30, today or now"}
_TOOLS = [
    _tool(current_time, "Tells today's date, the weekday and the time."),
    _tool(
        describe_date,
        "Tells the weekday of a date, or converts a time to another time zone.",
        "date",
        date=_DATE,
        to_time_zone={"type": "string"},
    ),
    _tool(
        add_to_date,
        "Adds time to a date, or to today. Negative numbers go back.",
        date=_DATE,
        **{unit: {"type": "integer"} for unit in _UNITS},
    ),
    _tool(
        time_between,
        "Counts the days and working days between two dates, or the hours between two times.",
        *("start", "end"),
        start=_DATE,
        end=_DATE,
    ),
]

KIND = ExtensionKind(
    name="clock",
    title="Date and time",
    summary="Tells an agent the date and time anywhere, and counts days for it.",
    rank=31,
    settings=ClockSettings,
    tools=lambda settings: _TOOLS,
)
