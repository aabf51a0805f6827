"""Version 0.3, as a translation of what comes in and of what goes out."""

from studio.values import Json

METHODS = {
    "message/send": "SendMessage",
    "message/stream": "SendStreamingMessage",
    "tasks/get": "GetTask",
    "tasks/cancel": "CancelTask",
    "tasks/resubscribe": "SubscribeToTask",
    "tasks/pushNotificationConfig/set": "CreateTaskPushNotificationConfig",
    "tasks/pushNotificationConfig/get": "GetTaskPushNotificationConfig",
    "tasks/pushNotificationConfig/list": "ListTaskPushNotificationConfigs",
    "tasks/pushNotificationConfig/delete": "DeleteTaskPushNotificationConfig",
    "agent/getAuthenticatedExtendedCard": "GetExtendedAgentCard",
}
_KINDS = {"task": "task", "statusUpdate": "status-update", "artifactUpdate": "artifact-update"}


def parameters_from(sent: Json) -> Json:
    """What has the wrong shape passes as it is, to be refused like any other."""
    match sent:
        case {"message": {"parts": list(parts)} as message}:
            role = "ROLE_USER" if message.get("role") == "user" else message.get("role")
            sent = sent | {"message": message | {"role": role, "parts": list(map(_part_from, parts))}}
    match sent:
        case {"configuration": dict(manner)}:
            renamed = {
                "returnImmediately": manner.get("blocking") is False,
                "taskPushNotificationConfig": manner.get("pushNotificationConfig"),
            }
            sent = sent | {"configuration": manner | renamed}
    return sent


def _part_from(part: Json) -> Json:
    match part:
        case {"file": dict(file)}:
            names = {"raw": "bytes", "url": "uri", "filename": "name", "mediaType": "mimeType"}
            return {new: file.get(old) for new, old in names.items()}
    return part


def result_for(result: Json, *, is_last: bool = False) -> Json:
    """Of a task, or of an event that holds one thing under its kind's name."""
    kind, thing = next(iter(result.items())) if len(result) == 1 else ("task", result)
    thing = thing | {"kind": _KINDS[kind]} | ({"final": is_last} if kind == "statusUpdate" else {})
    if status := thing.get("status"):
        state = status["state"].removeprefix("TASK_STATE_").lower().replace("_", "-")
        said = {"message": _message(status["message"])} if "message" in status else {}
        thing["status"] = status | {"state": state} | said
    if "artifact" in thing:
        thing["artifact"] = _with_parts(thing["artifact"])
    for key, translate in (("artifacts", _with_parts), ("history", _message)):
        if key in thing:
            thing[key] = list(map(translate, thing[key]))
    return thing


def _message(message: Json) -> Json:
    return _with_parts(message) | {"kind": "message", "role": message["role"].removeprefix("ROLE_").lower()}


def _with_parts(holder: Json) -> Json:
    return holder | {"parts": list(map(_part, holder["parts"]))}


def _part(part: Json) -> Json:
    if "text" in part:
        return {"kind": "text"} | part
    if isinstance(part["data"], dict):
        return {"kind": "data"} | part
    # Here data is always a record. The official SDK unwraps one that is marked so.
    return {"kind": "data", "data": {"value": part["data"]}, "metadata": {"data_part_compat": True}}


def card_for(card: Json) -> Json:
    """One that clients of both versions can read."""
    scheme = card["securitySchemes"]["bearer"]
    return card | {
        "protocolVersion": "0.3.0",
        "url": card["supportedInterfaces"][0]["url"],
        "preferredTransport": "JSONRPC",
        "securitySchemes": {"bearer": {"type": "http"} | scheme["httpAuthSecurityScheme"] | scheme},
        "security": [{"bearer": []}],
    }
