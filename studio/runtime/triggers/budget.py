"""A trigger's budget over a day or a month. Each run gets its share first, and the engine keeps to it."""

import contextlib
import json
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from studio.project.triggers import TriggerSettings
from studio.runtime.amounts import counted
from studio.runtime.triggers.ledger import Ledger
from studio.runtime.triggers.times import zone_of

_TOO_LITTLE = "too little"
_KEPT_SECONDS = 63 * 86_400
_FURTHEST_AHEAD = 2 * 86_400
"""A run that ended later still had a wrong clock, and would use up every period until its date."""


class Spend(NamedTuple):
    """In the present day or month."""

    runs: int = 0
    cost: float = 0
    held: float = 0
    """What unfinished runs may still spend."""
    unpriced: bool = False


def period_start(settings: TriggerSettings, now: float) -> float:
    today = datetime.fromtimestamp(now, zone_of()).replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    return (today if settings.per == "day" else today.replace(day=1)).timestamp()


def spend_of(ledger: Ledger, settings: TriggerSettings, now: float) -> Spend:
    """A run's money counts where it ended, and until then in every period, since it may be spent in any."""
    [(runs, cost, held, unpriced)] = ledger.do(
        "SELECT total(started >= ?1), total(cost), total((ended IS NULL) * max(0, held - cost)), "
        "total(cost IS NULL) FROM runs WHERE ended IS NULL OR ended BETWEEN ?1 AND ?2",
        period_start(settings, now),
        now + _FURTHEST_AHEAD,
    )
    return Spend(int(runs), round(cost, 9), round(held, 9), bool(unpriced))


def left(settings: TriggerSettings, spend: Spend) -> float:
    return max(0, round((settings.max_cost or 0) - spend.cost - spend.held, 9))


def why_spent(ledger: Ledger, settings: TriggerSettings, now: float, *, is_paid: bool) -> str:
    """Empty if another run may start."""
    if settings.max_runs is None and settings.max_cost is None:
        return ""
    spend = spend_of(ledger, settings, now)
    until = "tomorrow" if settings.per == "day" else "next month"
    remedy = f"It goes on {until}, or when you raise the budget."
    if settings.max_runs is not None and spend.runs >= settings.max_runs:
        return f"Its budget of {counted(settings.max_runs, 'run')} a {settings.per} is used up. {remedy}"
    period, too_little = ledger.fact(_TOO_LITTLE) or (None, 0)
    least = too_little if period == period_start(settings, now) else 0
    if settings.max_cost is None or not is_paid or left(settings, spend) > least:
        return ""
    budget = f"budget of {dollars(settings.max_cost)} a {settings.per}"
    if spend.held:
        return (
            f"The rest of its {budget} is held for a run that waits for you. Answer it in the inbox, "
            "or give the project a highest cost, so that each run holds only that."
        )
    return f"Its {budget} is spent. {remedy}"


def note_too_little(ledger: Ledger, settings: TriggerSettings, now: float) -> None:
    """What is left did not pay for a run's next call, so no run starts until there is more."""
    ledger.note(_TOO_LITTLE, [period_start(settings, now), left(settings, spend_of(ledger, settings, now))])


def hold(ledger: Ledger, run_id: str, amount: float, now: float) -> None:
    ledger.do("DELETE FROM runs WHERE ended < ? AND ended > ?", now - _KEPT_SECONDS, now - 2 * _KEPT_SECONDS)
    ledger.do("INSERT INTO runs VALUES (?, ?, NULL, ?, 0)", run_id, now, amount)


def held_for(ledger: Ledger, run_id: str) -> float:
    return next((float(row[0]) for row in ledger.do("SELECT held FROM runs WHERE run_id = ?", run_id)), 0)


def charge(ledger: Ledger, run_id: str, cost: float | None, ended: float | None) -> None:
    ledger.do("UPDATE runs SET cost = ?, ended = ? WHERE run_id = ?", cost, ended, run_id)


def write_off(ledger: Ledger, run_id: str, now: float, *, was_at_work: bool) -> None:
    """For a run that was deleted before its end was seen. At work, it may have spent all that it held."""
    statement = (
        "UPDATE runs SET cost = CASE WHEN ? THEN nullif(held, 0) ELSE cost END, ended = ? WHERE run_id = ?"
    )
    ledger.do(statement, was_at_work, now, run_id)


def release(ledger: Ledger, run_id: str) -> None:
    """For a run that never began."""
    ledger.do("DELETE FROM runs WHERE run_id = ?", run_id)


def counted_by_engine(run_folder: Path) -> float:
    """Unlike a run's cost, it includes the calls whose bill never came, such as those cut off by a crash."""
    total, reserved = 0, {}
    with contextlib.suppress(OSError, ValueError), (run_folder / "journal").open("rb") as journal:
        for line in journal:
            is_about_money = b'"reserved"' in line or b'"charged"' in line
            for record in json.loads(line.partition(b" ")[2]).get("records", ()) if is_about_money else ():
                place = record.get("step"), record.get("position")
                if record["type"] == "attempt_started" and record.get("reserved"):
                    reserved[place] = record["reserved"]["cost"]
                    total += reserved[place]
                elif record["type"] == "charged":
                    total += record["spend"]["cost"] - reserved.pop(place, 0)
    return total / 1e9


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if round(amount, 2) == amount or amount >= 0.1 else f"${amount:.4f}"
