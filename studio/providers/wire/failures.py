"""Turns whatever goes wrong with a model server into an error with a cause and a remedy."""

import json
import re
import urllib.parse
from typing import Any

import httpx

from studio.errors import StepError
from studio.providers.network import is_certificate_failure, retry_after
from studio.providers.wire.endpoint import Endpoint
from studio.values import one_line, quotation, well_formed

_LONGEST_QUOTE = 300
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|input token count.*exceeds|input is too long"
    r"|maximum (model|prompt) length|input tokens exceed|too large to process",
    re.I,
)
_NO_CREDIT = re.compile(r"insufficient[_ ](quota|balance|credits)|credit balance is too low", re.I)
_BAD_KEY = re.compile(r"api[ _]key[ _](not valid|invalid)|(invalid|incorrect)[ _]api[ _]key", re.I)
_NO_MODEL = re.compile(r"model_not_found|(invalid|unknown)[ _]model|not a valid model", re.I)
_FILTERED = re.compile(r'"(content_filter|invalid_prompt|bio_policy|\w*policy_violation)"')
_FLAGGED = re.compile(r"requires moderation|input was flagged", re.I)
_NOT_HERE = re.compile(r"unsupported_country|not (available|supported) in your (region|country)", re.I)
_WAIT = re.compile(
    r'(?:"retryDelay":\s*"|(?:try again|retry) (?:in|after) )'
    r"(?:(\d{1,4})h)?(?:(\d{1,4})m)?(\d{1,9}(?:\.\d+)?) ?(ms|s|seconds?)\b",
    re.I,
)
_OUR_FAULT = re.compile(r'"(invalid_request_error|\w*image\w*|data_residency_mismatch)"')


class Refusal(StepError):
    """A failure that the server itself reported, perhaps about something that a request can do without."""

    def __init__(self, error: StepError, endpoint: Endpoint, text: str) -> None:
        super().__init__(error.code, error.message, retryable=error.retryable, retry_after=error.retry_after)
        self.text = _without_key(endpoint, text)
        self.quote = _said(endpoint, _parsed(text))
        """A sentence to append to a message, or nothing."""

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self.text, re.I) is not None

    def objects_to(self, pattern: str) -> bool:
        return self.code == "model_request_refused" and self.mentions(pattern)


def of_transport(endpoint: Endpoint, error: httpx.RequestError) -> StepError:
    place = endpoint.place
    if is_certificate_failure(error):
        return StepError(
            "model_certificate",
            f"could not trust the security certificate of {place}. Check the address. If your organisation "
            "has its own certificates, name their file in the SSL_CERT_FILE environment variable.",
        )
    match error:
        case httpx.ProxyError():
            return _stopped_by_proxy(endpoint)
        case httpx.ConnectError() | httpx.ConnectTimeout() if endpoint.preset.self_hosted:
            title = endpoint.preset.title
            return StepError(
                "model_unreachable",
                f"could not reach {title} at {place}. Start {title}, or choose another model.",
                retryable=True,
            )
        case httpx.ConnectError() | httpx.ConnectTimeout() if endpoint.base_url == endpoint.preset.address:
            return StepError(
                "model_unreachable",
                f"could not reach {endpoint.preset.title} at {place}. Check your connection to the internet.",
                retryable=True,
            )
        case httpx.ConnectError() | httpx.ConnectTimeout():
            return StepError(
                "model_unreachable",
                f"could not reach the model server at {place}. "
                "Start it, check its address and your connection, or choose another model.",
                retryable=True,
            )
        case httpx.TimeoutException():
            return StepError(
                "model_timeout",
                f"heard nothing from the model server at {place} for {endpoint.timeout:g} seconds. "
                "Try again, or choose a faster model.",
                retryable=True,
            )
        case httpx.DecodingError():
            return not_a_model_server(endpoint)
    return cut_off(endpoint)


def of_status(endpoint: Endpoint, response: httpx.Response, content: bytes) -> Refusal:
    text = content.decode(errors="replace")
    return Refusal(_of_status(endpoint, response, text), endpoint, text)


def _of_status(endpoint: Endpoint, response: httpx.Response, text: str) -> StepError:
    status, place = response.status_code, endpoint.place
    if 300 <= status < 400:
        target = _quotable(endpoint, response.headers.get("location", "").partition("?")[0])
        return StepError(
            "model_moved",
            f"was sent on by {place} to {target or 'another address'}. "
            "If you trust that address, put it in the model's settings.",
        )
    if status == 402 or _NO_CREDIT.search(text):
        return _no_credit(endpoint)
    if status == 407:
        return _stopped_by_proxy(endpoint)
    if status == 403 and _FLAGGED.search(text):
        return filtered(endpoint)
    if status == 403 and _NOT_HERE.search(text):
        message = f"was refused by {place}, which does not offer this in your region. Choose another model."
        return StepError("model_request_refused", message)
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(text)):
        return _key_refused(endpoint)
    if status == 413 or (status != 429 and _TOO_LONG.search(text)):
        return _too_long(endpoint)
    if status == 400 and _FILTERED.search(text):
        return filtered(endpoint)

    said, wait = _said(endpoint, _parsed(text)), retry_after(response.headers)
    if status == 429:
        wait = _wait_in(text) if wait is None else wait
        pause = f"{wait / 60:.0f} minutes" if wait and wait > 120 else "a little"
        message = f"was told by {place} to slow down.{said} Wait {pause}, or run fewer agents at once."
        return StepError("model_rate_limited", message, retryable=True, retry_after=wait)
    if status in (408, 409) or status >= 500:
        return _server_error(f"got error {status} from the model server at {place}.{said}", wait)
    if status == 404 or _NO_MODEL.search(text):
        wanted = f'the model "{endpoint.model}"' if response.request.method == "POST" else "a list of models"
        return StepError(
            "model_not_found",
            f"could not find {wanted} at {place}.{said} "
            "Check the model's name and the server's address, which usually ends in /v1.",
        )
    if status == 405 or text.lstrip().startswith("<"):
        return not_a_model_server(endpoint)
    return _request_refused(f"had its request refused by {place} (error {status}).{said}")


def of_error_event(endpoint: Endpoint, error: Any) -> Refusal:
    """For a failure that the server reports after it has answered 200."""
    text, said, place = json.dumps(error), _said(endpoint, error), endpoint.place
    if _NO_CREDIT.search(text):
        failure = _no_credit(endpoint)
    elif "rate_limit" in text or '"code": 429' in text:
        message = f"was told by {place} to slow down.{said} Wait a little, or run fewer agents at once."
        failure = StepError("model_rate_limited", message, retryable=True, retry_after=_wait_in(text))
    elif _TOO_LONG.search(text):
        failure = _too_long(endpoint)
    elif _FILTERED.search(text):
        failure = filtered(endpoint)
    elif _OUR_FAULT.search(text):
        failure = _request_refused(f"had its request refused by {place}.{said}")
    else:
        failure = _server_error(f"got an error from the model server at {place} in mid-answer.{said}")
    return Refusal(failure, endpoint, text)


def cut_off(endpoint: Endpoint) -> StepError:
    return StepError(
        "model_cut_off",
        f"lost the connection to the model server at {endpoint.place} before the answer was complete. "
        "Check that the server is still running, and try again.",
        retryable=True,
    )


def not_a_model_server(endpoint: Endpoint) -> StepError:
    return StepError(
        "not_a_model_server",
        f"got something other than a model's answer from {endpoint.place}, such as a web page. "
        "Check the server's address, which usually ends in /v1.",
    )


def flooded(endpoint: Endpoint, limit: int) -> StepError:
    return StepError(
        "model_answer_too_large",
        f"stopped reading after {endpoint.place} had sent {limit // 2**20} MB for one answer. "
        "Limit the answer's length, or choose another model.",
    )


def filtered(endpoint: Endpoint) -> StepError:
    return StepError(
        "model_filtered",
        f"had its answer withheld by the content filter of {endpoint.place}. "
        "Reword the request, or choose another model.",
    )


def declined(endpoint: Endpoint, reason: str) -> StepError:
    return StepError(
        "model_declined",
        f'got no answer, because the model "{endpoint.model}" declined to give one.{_said(endpoint, reason)} '
        "Reword the request, or choose another model.",
    )


def shortened_by_ollama(endpoint: Endpoint, tokens: int) -> StepError:
    return StepError(
        "context_too_long",
        f"sent more text than Ollama at {endpoint.place} is set to read: it kept only {tokens} tokens. "
        "Raise the context length in Ollama's settings (OLLAMA_CONTEXT_LENGTH), or send less text.",
    )


def _wait_in(text: str) -> float | None:
    """Gemini sends no Retry-After, and an error in mid-stream cannot have one."""
    if not (found := _WAIT.search(text)):
        return None
    hours, minutes, rest = (float(number or 0) for number in found.groups()[:3])
    return 3600 * hours + 60 * minutes + rest / (1000 if found[4].lower() == "ms" else 1)


def _stopped_by_proxy(endpoint: Endpoint) -> StepError:
    message = f"could not reach {endpoint.place} through this computer's proxy. Check the proxy settings."
    return StepError("model_unreachable", message, retryable=True)


def _request_refused(cause: str) -> StepError:
    return StepError(
        "model_request_refused", f"{cause} Change the agent's settings, or choose another model."
    )


def _server_error(cause: str, wait: float | None = None) -> StepError:
    message = f"{cause} Try again later, or choose another model."
    return StepError("model_server_error", message, retryable=True, retry_after=wait)


def _key_refused(endpoint: Endpoint) -> StepError:
    # The server's own words are left out, because they often quote part of the key.
    if (endpoint.key or "").strip():
        return StepError(
            "model_key_refused",
            f"had its key refused by {endpoint.place}. "
            "Check that the key is complete, still valid and allowed to use this model.",
        )
    return StepError(
        "model_key_missing", f"needs a key for {endpoint.place}. Add one in the model's settings."
    )


def _no_credit(endpoint: Endpoint) -> StepError:
    return StepError(
        "model_quota_exhausted",
        f"was told by {endpoint.place} that the account has no credit left. "
        "Add credit there, or choose another model.",
    )


def _too_long(endpoint: Endpoint) -> StepError:
    return StepError(
        "context_too_long",
        f'sent more text than the model "{endpoint.model}" can read at once. '
        "Send less text, or choose a model that can read more.",
    )


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None if text.lstrip().startswith("<") else text


def _said(endpoint: Endpoint, error: Any) -> str:
    """The server's explanation, wherever it nests it, as a sentence to append."""
    while error and isinstance(error, dict | list):
        if isinstance(error, list):
            error = error[0]
        else:
            error = error.get("error") or error.get("message") or error.get("detail") or error.get("msg")
    quote = _quotable(endpoint, error) if isinstance(error, str) else ""
    return quotation(quote)


def _without_key(endpoint: Endpoint, text: str) -> str:
    if key := (endpoint.key or "").strip():
        for spelling in (key, urllib.parse.quote(key, safe=""), json.dumps(key)[1:-1]):
            text = text.replace(spelling, "[key]")
    return text


def _quotable(endpoint: Endpoint, text: str) -> str:
    text = one_line(well_formed(_without_key(endpoint, text)))
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
