"""Makes the answer to a run's request from what a caller sent."""

from studio.errors import StudioError
from studio.runtime.trace import ENDED, Ask, Summary, answer, approval, fields_of, is_editable
from studio.serve.inputs import check_value
from studio.values import Json, as_text

UNSET: Json = object()
"""Null is a value."""


def ask_in(summary: Summary, ask_id: str | None) -> Ask:
    """The oldest, if none is named."""
    asks = [] if summary["status"] in ENDED else summary["asks"]
    if found := next((ask for ask in asks if ask_id in (None, ask["id"])), None):
        return found
    what = "no waiting request" if ask_id is None else "no waiting request of that id"
    state = (
        f"Waiting: {', '.join(ask['id'] for ask in asks[:20])}." if asks else f"It is {summary['status']}."
    )
    raise StudioError("nothing_waiting", f"The run has {what}. {state}")


def consent_to(ask: Ask, value: Json) -> Json:
    """`value` is an approval's edit, or else fills a question's fields as an input fills a team's."""
    if fields := fields_of(ask):
        check_value(given := {} if value is UNSET else value)
        return answer(ask, given if isinstance(given, dict) else {fields[0].name: given})
    if value is UNSET:
        return approval(ask)
    shown = ask["question"]["value"]
    check_value(value, shown=as_text(shown))
    if isinstance(shown, str) != isinstance(value, str) and is_editable(ask):
        shape = "text" if isinstance(shown, str) else "no text"
        raise StudioError("bad_edit", f"What is to be approved is {shape}. Send the edit in the same shape.")
    return approval(ask, as_text(value, indent=2))
