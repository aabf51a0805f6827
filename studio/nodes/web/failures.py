"""Turns what went wrong with a request into an error, and decides whether trying again is safe."""

from dataclasses import dataclass
from typing import TypedDict

import httpx

from studio.errors import StepError
from studio.nodes.web.key import Key
from studio.providers.network import is_certificate_failure, retry_after
from studio.values import Json, as_text, quotation, well_formed

_LONGEST_QUOTE = 300


class Terms(TypedDict):
    """The part of a request that bears on its failures."""

    seconds: float
    max_megabytes: int
    changes_world: bool


@dataclass
class Failures:
    """No error repeats the text of a library's exception, which can hold a header, and so the key."""

    request: Terms
    host: str
    key: Key
    took_effect: bool = False
    """The server has dealt with the request, and has sent us on to fetch the outcome."""

    def of_transport(self, error: Exception) -> StepError:
        if is_certificate_failure(error):
            return StepError(
                "http_certificate",
                f"could not trust the security certificate of {self.host}. Check the address. If your "
                "organisation has its own certificates, name their file in the SSL_CERT_FILE variable.",
            )
        match error:
            case httpx.ConnectError() | httpx.ConnectTimeout() | httpx.PoolTimeout() | httpx.ProxyError():
                way = "this computer's proxy" if isinstance(error, httpx.ProxyError) else "your connection"
                cause = f"could not reach {self.host}."
                return self._passing("http_unreachable", cause, f"Check the address and {way}.", unsent=True)
            case TimeoutError() | httpx.TimeoutException():
                cause = f"got no whole answer from {self.host} in {self.request['seconds']:g} s."
                return self._passing("http_timeout", cause, "Try again, or let it wait longer (timeout).")
            case httpx.DecodingError():
                return self.not_text()
        cause = f"lost the connection to {self.host} before the answer was complete."
        return self._passing("http_cut_off", cause, "Try again later.")

    def of_status(self, response: httpx.Response, body: Json) -> StepError:
        status, wait = response.status_code, retry_after(response.headers)
        # GitHub, for one, tells of a rate limit with 403.
        if status == 403 and wait is not None:
            status = 429
        # Here the server's own words are left out, because they often quote a part of the key.
        if status in (401, 403) and self.key:
            return self._lasting(
                "http_not_allowed",
                f"had its key refused by {self.host} (error {status}).",
                "Check that the key is complete and still valid, and which header should carry it.",
            )
        said = self._said(body)
        if status in (401, 403):
            cause = f"was not let in by {self.host} (error {status}).{said}"
            return self._lasting("http_not_allowed", cause, "Add a key in the node's settings.")
        if status == 429:
            cause = f"was told by {self.host} to slow down.{said}"
            remedy = "Wait a while, or send fewer requests at once."
            return self._passing("http_rate_limited", cause, remedy, unsent=True, wait=wait)
        if status == 408 or status >= 500:
            cause = f"got error {status} from {self.host}.{said}"
            return self._passing(
                "http_server_error", cause, "Try again later.", unsent=status == 503, wait=wait
            )
        if status in (404, 410):
            cause = f"found nothing at that address of {self.host} (error {status}).{said}"
            return self._lasting("http_not_found", cause, "Check the address, and the values filled into it.")
        cause = f"had its request refused by {self.host} (error {status}).{said}"
        return self._lasting("http_refused", cause, "Check the method, and what is sent.")

    def moved(self, location: str) -> StepError:
        target = self._quotable(location).partition("?")[0] or "another address"
        cause = f"was sent on by {self.host} to {target}, and follows only within the same server."
        return self._after("http_moved", cause, "If you trust that address, enter it instead.")

    def renamed(self, location: str) -> StepError:
        target = self._quotable(location).partition("?")[0]
        cause = f"was told by {self.host} that the address has moved to {target}."
        return self._lasting("http_moved", cause, "Enter that address instead.")

    def going_in_circles(self) -> StepError:
        return self._after("http_moved", f"was sent on by {self.host} again and again.", "Check the address.")

    def too_large(self) -> StepError:
        cause = (
            f"stopped reading the answer of {self.host}, which is over {self.request['max_megabytes']} MB."
        )
        return self._after("http_too_large", cause, "Ask for less, or allow more (max_megabytes).")

    def not_text(self) -> StepError:
        cause = f"got an answer from {self.host} that is not text, such as a picture or an archive."
        return self._after("http_not_text", cause, "Use an address that gives text or JSON.")

    def _passing(
        self, code: str, cause: str, remedy: str, *, unsent: bool = False, wait: float | None = None
    ) -> StepError:
        """For trouble that may be gone later. `unsent`: the server surely did nothing."""
        if self.request["changes_world"] and (self.took_effect or not unsent):
            return self._after(code, cause, remedy)
        return StepError(code, f"{cause} {remedy}", retryable=True, retry_after=wait)

    def _lasting(self, code: str, cause: str, remedy: str) -> StepError:
        return self._after(code, cause, remedy) if self.took_effect else StepError(code, f"{cause} {remedy}")

    def _after(self, code: str, cause: str, remedy: str) -> StepError:
        """For trouble after the server has had the request."""
        doubt = " The request may have taken effect, so check that before you repeat it."
        return StepError(code, f"{cause}{doubt * self.request['changes_world']} {remedy}", in_doubt=True)

    def _said(self, body: Json) -> str:
        while isinstance(body, dict) and (
            inner := next(filter(None, map(body.get, ("error", "message", "detail"))), None)
        ):
            body = inner if isinstance(inner, str | dict) else as_text(body)
        text = self._quotable(as_text(body)) if body else ""
        return "" if text.startswith("<") else quotation(text)

    def _quotable(self, text: str) -> str:
        text = " ".join(well_formed(self.key.hidden_in(text)[: 4 * _LONGEST_QUOTE]).split())
        text = self.key.hidden_in("".join(filter(str.isprintable, text)))
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
