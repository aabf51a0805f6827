"""Puts what a run waits for to the client's user as a form (an elicitation), and reads the reply."""

import mcp_types as types

from studio.errors import StudioError
from studio.serve.wording import fields_in, form_schema, request_in_words
from studio.values import Json


def can_ask(capabilities: types.ClientCapabilities | None) -> bool:
    """Before there were two modes, an empty declaration meant forms."""
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def form_for(request: Json, mistake: str = "") -> types.ElicitRequestFormParams:
    message = "\n\n".join(filter(None, (mistake, request_in_words(request))))
    if fields := fields_in(request):
        return types.ElicitRequestFormParams(message=message, requested_schema=form_schema(fields))
    # It has no default, so that a client which accepts forms by itself approves nothing.
    properties: Json = {"decision": {"type": "string", "title": "Decision", "enum": ["approve", "reject"]}}
    if _is_editable(request):
        properties["edit"] = {
            "type": "string",
            "title": "Edit",
            "description": "To approve other text instead",
        }
    properties["reason"] = {"type": "string", "title": "Reason", "description": "If you reject it"}
    schema = {"type": "object", "properties": properties, "required": ["decision"]}
    return types.ElicitRequestFormParams(message=message, requested_schema=schema)


def _is_editable(request: Json) -> bool:
    return request["kind"] == "approval" and isinstance(request["value"], str)


def decision_in(request: Json, reply: types.ElicitResult) -> dict[str, Json] | None:
    """The keywords for `Service.decide`. None if the form was only closed."""
    if reply.action != "accept":
        return {"approved": False} if reply.action == "decline" else None
    content = reply.content or {}
    if fields_in(request):
        return {"approved": True, "value": content}
    if content.get("decision") == "reject":
        return {"approved": False, "reason": str(content.get("reason") or "")}
    if content.get("decision") != "approve":
        raise StudioError("bad_field", "Nothing was decided. Choose approve or reject.")
    edit = content.get("edit")
    return {"approved": True} | ({"value": edit} if isinstance(edit, str) and edit.strip() else {})
