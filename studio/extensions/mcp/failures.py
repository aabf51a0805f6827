"""Says in a user's words why a request to a server failed, and whether it may have had an effect."""

import httpx2
from mcp.client import oauth
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import CONNECTION_CLOSED, PARSE_ERROR

from studio.errors import StepError
from studio.extensions.mcp.calls import Call
from studio.extensions.mcp.signing_in import REDIRECT
from studio.extensions.mcp.web import LARGEST_EVENT
from studio.providers.network import is_certificate_failure
from studio.values import one_line

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_SIGN_IN = {
    "access_denied": "The sign-in was declined. Try again, and allow it in the browser.",
    "expired": "Nobody finished the sign-in within five minutes. Try again.",
    "port_unavailable": f"Another program is using {REDIRECT}. Close it, and try again.",
    "insecure_server_url": "Its address does not begin with https://, so that would not be safe. Change it.",
    "resource_mismatch": "It asked for a sign-in to another server. Check its address.",
    "scope_not_granted": "Your account is not allowed what it needs. Ask whoever runs the service.",
}


def cause_of(error: BaseException) -> BaseException:
    """Out of the groups in which the SDK's tasks wrap it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def is_forgotten_session(error: BaseException, call: Call, has_session: bool) -> bool:
    """The protocol says 404, but the reference server and its many copies say 400."""
    # Their message lacks an id, so the SDK may have put words of its own in its place.
    is_about_it = "session" in str(error).lower() or str(error) == "Server returned an error response"
    is_refused = has_session and call.status == 400 and is_about_it
    return not call.accepted and (is_refused or isinstance(error, SessionNotFoundError))


def is_servers_answer(error: BaseException, call: Call) -> bool:
    """As opposed to an error that the SDK made up for an answer that never came."""
    if not isinstance(error, MCPError) or isinstance(error, ConnectionClosedError | SessionNotFoundError):
        return False
    is_cut = error.code == CONNECTION_CLOSED and error.message.startswith(("SSE stream", "HTTP request"))
    return (
        not (is_cut or call.was_flooded)
        and error.code != PARSE_ERROR
        and call.status in (None, 200, 202, 400)
    )


def explained(error: BaseException, call: Call, last_words: str = "") -> StepError:
    """A call that may have changed something is in doubt, and is not tried again."""
    if isinstance(error, StepError):
        return error
    code, message, passes, may_have_arrived = _verdict(error, call, last_words)
    if call.changes_world and (may_have_arrived or call.accepted):
        caution = "The tool may have done its work all the same, so check that before you run it again."
        return StepError(code, f"{message.removesuffix(' Try again.')} {caution}", in_doubt=True)
    return StepError(code, message, retryable=passes, retry_after=call.retry_after)


def _verdict(error: BaseException, call: Call, last_words: str) -> tuple[str, str, bool, bool]:
    """The code, the message, whether trying again can help, and whether the request may have arrived."""
    place, status = call.desk.settings.place, call.status or 200
    if call.was_flooded:
        message = f"stopped reading after {place} had sent {LARGEST_EVENT >> 20} MB for one message."
        return "mcp_answer_too_large", f"{message} Ask it for less.", False, True
    if is_certificate_failure(error):
        remedy = "Check its address, or have its certificate installed on this computer."
        return "mcp_certificate", f"does not trust the certificate of {place}. {remedy}", False, False
    if isinstance(error, oauth.OAuthError):
        passes = isinstance(error, oauth.OAuthUnavailableError)
        return "mcp_sign_in", f"could not sign in to {place}. {_about_sign_in(error)}", passes, False
    if isinstance(error, TimeoutError):
        seconds = f"{call.desk.settings.timeout:g} s"
        message = f"got no answer from {place} within {seconds}.{last_words} Allow it more time (timeout)."
        return "mcp_timeout", message, False, True
    if isinstance(network := error.__cause__ or error, _NEVER_SENT) or isinstance(error, _NEVER_SENT):
        what = (
            "the proxy settings"
            if isinstance(network, httpx2.ProxyError)
            else "its address, and that it runs"
        )
        return "mcp_unreachable", f"could not reach {place}. Check {what}.", True, False
    if status in (401, 403):
        remedy = "Check its key, under Headers in the extension's settings."
        return "mcp_refused", f"was not let in by {place} (HTTP {status}). {remedy}", False, False
    if status == 429 or status >= 500:
        message = f"found {place} busy or out of order (HTTP {status}). Try again later."
        return "mcp_server_error", message, True, status != 429
    if 300 <= status < 400:
        message = f"was sent on to another address by {place}. If you trust that, enter it. {_quoted(error)}"
        return "mcp_moved", message, False, False
    if status >= 400:
        message = f"was turned away by {place} (HTTP {status}). Check its address, which often ends in /mcp."
        return "mcp_bad_address", message, False, False
    if isinstance(error, ConnectionClosedError | SessionNotFoundError | httpx2.RequestError):
        return "mcp_cut_off", f"lost its connection to {place}.{last_words} Try again.", True, True
    remedy = "Check that it is an MCP server, and up to date."
    return (
        "mcp_bad_answer",
        f"got an answer from {place} that it cannot use. {_quoted(error)}{remedy}",
        False,
        True,
    )


def _quoted(error: BaseException) -> str:
    """Pydantic shortens what it quotes, and a shortened key would no longer be hidden."""
    is_plain = isinstance(error, MCPError | RuntimeError) and "validation error" not in str(error)
    words = one_line(" ".join(str(error).split()[:60]))
    return f'The error: "{words}" ' if is_plain and len(words) < 2000 else ""


def _about_sign_in(error: oauth.OAuthError) -> str:
    if isinstance(error, oauth.PreRegistrationRequiredError):
        return (
            "If the service gave you a key, enter it under Headers, with the name Authorization. Otherwise "
            f"register an app there with the redirect address {REDIRECT}, and enter its ID (client_id)."
        )
    remedy = "If the service gave you a key, enter it under Headers, with the name Authorization."
    return _SIGN_IN.get(error.reason, f"{str(error).partition('. ')[0]}. {remedy}")
