import zoneinfo
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.extensions import clock
from tests.support.clerk import Clerk, flaws_of

HOLIDAYS = "Monday to Friday; holidays are not known"


@pytest.fixture
def clerk(runtime, server, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime(2024, 3, 30, 23, 30, tzinfo=UTC))
    return Clerk(runtime, server, "clock", time_zone="Paris")


def answers(clerk, tool, cases):
    assert clerk.results([(tool, arguments) for arguments, _ in cases]) == [told for _, told in cases]


def test_by_default_it_tells_this_computers_time():
    before = datetime.now().astimezone().replace(microsecond=0)
    told = datetime.fromisoformat(clock.current_time({}, clock.zone_named("")).data["iso"])
    assert before <= told <= datetime.now(UTC) and told.utcoffset() == before.utcoffset()


def test_the_time_in_any_zone(clerk):
    remedy = "Name a region and a large city, such as America/New_York, or an offset, such as UTC+2."
    cases = {
        "": "Sunday 2024-03-31 00:30:00 UTC+01:00 (Europe/Paris), week 13",
        "new york": "Saturday 2024-03-30 19:30:00 UTC-04:00 (America/New_York), week 13",
        "UTC+5:45": "Sunday 2024-03-31 05:15:00 UTC+05:45, week 13",
        "GMT-3": "Saturday 2024-03-30 20:30:00 UTC-03:00, week 13",
        "EST": f"Error: There is no time zone 'EST'. {remedy}",
        "../../x": f"Error: There is no time zone '../../x'. {remedy}",
        "Asia/Tokio": "Error: There is no time zone 'Asia/Tokio'. Did you mean 'Asia/Tokyo'?",
    }
    answers(clerk, "current_time", [({"time_zone": zone}, told) for zone, told in cases.items()])


def test_zones_need_no_database_of_the_system():
    zoneinfo.reset_tzpath([])
    zoneinfo.ZoneInfo.clear_cache()
    clock._zones.cache_clear()
    try:
        assert clock.zone_named("tokyo").utcoffset(datetime(2024, 1, 1)) == timedelta(hours=9)
    finally:
        zoneinfo.reset_tzpath()


def test_a_wrong_zone_is_found_before_the_run():
    assert flaws_of("clock") == []
    assert flaws_of("clock", time_zone="Berln") == [
        "cannot use its time zone. There is no time zone 'Berln'. Did you mean 'Europe/Berlin'?"
    ]


def test_weekdays_and_conversions(clerk):
    cases = [
        ({"date": "Thursday, 29 February 2024"}, "Thursday 2024-02-29, week 9"),
        ({"date": "tomorrow"}, "Monday 2024-04-01, week 14"),
        (
            {"date": "2024-07-01 9:00 pm", "to_time_zone": "Tokyo"},
            "Tuesday 2024-07-02 04:00:00 UTC+09:00 (Asia/Tokyo), week 27",
        ),
        (
            {"date": "2024-07-01T09:00:00Z", "to_time_zone": "+02"},
            "Monday 2024-07-01 11:00:00 UTC+02:00, week 27",
        ),
        ({"date": "03/04/2024"}, "Error: '03/04/2024' could mean two days. Write 2024-04-03 or 2024-03-04."),
        (
            {"date": "2023-02-29"},
            "Error: '2023-02-29' is not a date. Write it like 2030-01-31 or 2030-01-31 14:30.",
        ),
    ]
    answers(clerk, "describe_date", cases)


def test_adding(clerk):
    noon, paris = "2024-03-30 12:00", "UTC+02:00 (Europe/Paris), week 13"
    cases = [
        ({"weeks": 2, "days": "1"}, "Monday 2024-04-15, week 16"),
        ({"date": "2024-01-31", "months": 1}, "Thursday 2024-02-29, week 9"),
        ({"date": "2024-02-29", "years": -1}, "Tuesday 2023-02-28, week 9"),
        (
            {"date": "2024-03-30", "working_days": 1},
            f"Monday 2024-04-01, week 14. Working days are {HOLIDAYS}.",
        ),
        ({"date": noon, "days": 1}, f"Sunday 2024-03-31 12:00:00 {paris}"),
        ({"date": noon, "hours": 24}, f"Sunday 2024-03-31 13:00:00 {paris}"),
        ({"minutes": 120}, f"Sunday 2024-03-31 03:30:00 {paris}"),
        ({"date": "2024-03-30T12:00+09:00", "days": 1}, "Sunday 2024-03-31 12:00:00 UTC+09:00, week 13"),
        ({"years": 10**30}, "Error: That date is out of range. Stay within the years 1 to 9999."),
        ({"working_days": 10**9}, "Error: That date is out of range. Stay within the years 1 to 9999."),
    ]
    answers(clerk, "add_to_date", cases)


def test_differences(clerk):
    working = f"Working days after 2023-01-31, up to and including 2024-03-02: 283 ({HOLIDAYS})."
    told = f"396 days (1 year, 1 month, 2 days). {working}"
    cases = [
        ({"start": "2023-01-31", "end": "2024-03-02"}, told),
        ({"start": "2024-03-02", "end": "2023-01-31"}, f"{told} The end is before the start."),
        ({"start": "2024-03-30 12:00", "end": "2024-03-31 12:30"}, "23 hours, 30 minutes"),
        ({"start": "2024-01-01 00:00", "end": "2024-01-03 01:00"}, "49 hours (2 days, 1 hour)"),
    ]
    answers(clerk, "time_between", cases)


@given(st.dates(date(2000, 1, 1), date(2040, 1, 1)), st.integers(-60, 60))
def test_working_days_agree_with_counting_them_one_by_one(start, count):
    day, left = start, abs(count)
    while left:
        day += timedelta(1 if count > 0 else -1)
        left -= day.weekday() < 5
    assert clock.add_to_date({"date": str(start), "working_days": count}, UTC).data["date"] == str(day)
    if count > 0:
        assert clock.time_between({"start": str(start), "end": str(day)}, UTC).data["working_days"] == count
