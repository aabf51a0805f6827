"""Which effects a test does not carry out, and what they give instead."""

from collections.abc import Sequence

from studio.nodes import only_new
from studio.project.format import Project
from studio.runtime.bench.exchanges import Exchange
from studio.values import Json

PASSED_OVER = {"passed_over": True}
"""In place of a result that nothing can stand in for. The whole step is then passed over."""
NOT_CARRIED_OUT = "did not carry this out, because tests and drills change nothing"
NOT_WORKED_OUT = f"{NOT_CARRIED_OUT}. It has no result for this very request"
_QUIET_CHANGES = {("mail", "label"), ("mail", "draft"), ("mail", "file_sent"), ("post", "service")}
"""These may be repeated, so they are not declared as changing the world. The last needs a webhook's key."""
_OF_THE_MOMENT = {
    ("mail", "read"),
    ("mail", "search_mail"),
    ("mail", "read_mail"),
    ("feeds", "gather"),
    ("table", "look_up"),
    ("memory", "recall"),
    ("clock", "current_time"),
    (only_new.HANDLER, "take"),
}
"""What these give is as much a part of a case as its input, so its recording answers them."""
_INSTEAD: dict[tuple[str, str], Json] = {
    ("mail", "label"): [],
    ("mail", "draft"): {"outcome": "added", "path": None},
    ("mail", "send"): {},
    ("mail", "file_sent"): None,
    ("post", "send"): None,
    ("table", "write"): {"path": "", "added": 0, "updated": 0, "unchanged": 0, "backup": ""},
}
_WORKING_OUT = ("python", "function", "remote_agent", "a2a_agent")
"""The kinds of node whose result comes of their request, where others give little more than a receipt."""
_WITHOUT_A_WORD = {("mail", "file_sent"), ("post", "service")}


def work_of(project: Project, handler: str, request: Json) -> tuple[str, str]:
    """The kind that does it, and its action or tool."""
    if handler in ("tool", "extension"):
        return project.extensions[request["extension"]].kind, request.get("tool") or request["action"] or ""
    if handler == "action":
        return request["kind"], request["action"]
    return handler, request["do"] if handler == only_new.HANDLER else ""


def changes_something(project: Project, wanted: Json) -> bool:
    effect = wanted["effect"]
    if (work := work_of(project, effect["handler"], effect["request"]))[0] == only_new.HANDLER:
        return False
    if work == ("assemble", "write"):
        return False
    if work[0] == "a2a" and effect["request"]["do"] == "follow":
        # The task is one of a real run, which giving up on it would cancel.
        return bool(effect["request"]["access"]["changes_world"])
    return bool(effect.get("changes_world") or wanted.get("changes") or effect["type"] == "defer") or (
        work in _QUIET_CHANGES
    )


def among_its_own_files(handler: str, request: Json) -> Json:
    """The request, with a copy that Assemble would save in a folder kept with the run instead."""
    if handler == "action" and (request["kind"], request["action"]) == ("assemble", "write"):
        return request | {"request": request["request"] | {"folder": ""}}
    return request


def is_of_the_moment(work: tuple[str, str]) -> bool:
    return work in _OF_THE_MOMENT


def is_worth_telling(work: tuple[str, str]) -> bool:
    return work not in _WITHOUT_A_WORD


def works_something_out(node_kind: str, work: tuple[str, str]) -> bool:
    return node_kind in _WORKING_OUT or (node_kind == "tool" and work[0] in ("function", "imported"))


def is_a_hook(work: tuple[str, str], handler: str) -> bool:
    """What it once made of another text must not take the place of this one."""
    return handler == "extension" and work[0] == "imported"


def reply_like(request: Json, recorded: Sequence[Exchange]) -> list[Json]:
    """A mail's reply in other words, if one was recorded. The mailbox may no longer have that mail."""
    wanted = request["request"]
    if "message" not in wanted or not isinstance(wanted["text"], str) or not wanted["text"].strip():
        return []
    from studio.extensions.mail.outgoing import text_in

    return [
        one.value | {"text": text_in(wanted["text"])}
        for one in recorded
        if isinstance(one.value, dict)
        and isinstance(was := one.request.get("request"), dict)
        and one.request | {"request": was | {"text": wanted["text"]}} == request
    ][:1]


def instead(work: tuple[str, str], handler: str, request: Json, recorded: list[Json]) -> Json:
    """`recorded` holds what the same step once got, if anything. Later steps can read its fields."""
    if work == ("post", "service"):
        return recorded[0] if recorded else request["request"]["service"].replace("auto", "slack")
    if work in _INSTEAD:
        return _INSTEAD[work]
    if is_a_hook(work, handler) and not recorded:
        return {"hooks": [], "said": None} if work[1] == "start" else None
    return recorded[0] if recorded else "Done." if handler == "tool" else PASSED_OVER


def all_new(request: Json) -> Json:
    """What Only new hears in a test, which neither asks nor tells its memory."""
    new = list(range(len(request["items"])))
    return {"new": new, "senders": [], "seen": 0, "held": 0, "held_by": [], "holds": False}
