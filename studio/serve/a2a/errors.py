"""The protocol's errors, and which of them each of ours is."""

from studio.errors import StudioError
from studio.values import Json

_INVALID_PARAMS = (-32602, "INVALID_PARAMS")
_INTERNAL = (-32603, "INTERNAL_ERROR")
_ERRORS = {
    "bad_json": (-32700, "PARSE_ERROR"),
    "bad_call": (-32600, "INVALID_REQUEST"),
    "unknown_method": (-32601, "METHOD_NOT_FOUND"),
    "unknown_run": (-32001, "TASK_NOT_FOUND"),
    "already_ended": (-32002, "TASK_NOT_CANCELABLE"),
    "no_push": (-32003, "PUSH_NOTIFICATION_NOT_SUPPORTED"),
    "unsupported": (-32004, "UNSUPPORTED_OPERATION"),
    "nothing_waiting": (-32004, "UNSUPPORTED_OPERATION"),
    "bad_content_type": (-32005, "CONTENT_TYPE_NOT_SUPPORTED"),
    "bad_version": (-32009, "VERSION_NOT_SUPPORTED"),
    **dict.fromkeys(("bad_request", "bad_input", "bad_field", "key_reused"), _INVALID_PARAMS),
}


def is_callers(error: StudioError) -> bool:
    """Otherwise the server is full, stopping or at fault, which HTTP's status should say too."""
    return error.code in _ERRORS


def error_of(error: StudioError) -> Json:
    number, reason = _ERRORS.get(error.code, _INTERNAL)
    detail = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": reason,
        "domain": "a2a-protocol.org",
        "metadata": {"code": error.code},
    }
    return {"code": number, "message": error.message, "data": [detail]}
