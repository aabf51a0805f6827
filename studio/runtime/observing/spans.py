"""Sends spans to an OpenTelemetry collector. Each is made from the journal, once its step has ended."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import Decision

from studio.errors import StudioError
from studio.project.check_models import origin_of
from studio.runtime.observing import genai, ids
from studio.runtime.observing.observer import Sink, error_code_of, kind_of
from studio.runtime.secrets import Secrets
from studio.runtime.trace import ENDED, StepView, Summary

if TYPE_CHECKING:
    from studio.runtime.run import Run

_MOST_UNSENT = 100_000
_SECONDS_TO_SEND = 3
"""With its retries. A command that ends waits so long for a collector that is down."""


class _Given(IdGenerator):
    trace = span = 0

    def generate_trace_id(self) -> int:
        return self.trace

    def generate_span_id(self) -> int:
        return self.span


class _Exporter(OTLPSpanExporter):
    def __init__(self, address: str, warn: Callable[[str], None]) -> None:
        super().__init__(address, timeout=_SECONDS_TO_SEND)
        self.is_closing = False
        self._is_down = False
        self._warn: Callable[[], object] = lambda: warn(
            f"The collector at {urlsplit(address).hostname} does not take spans, so some are lost. "
            "Check that it runs, and that the address is its OTLP port for HTTP, usually 4318."
        )

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        if self._is_down and self.is_closing:
            return SpanExportResult.FAILURE
        result = super().export(spans)
        if result is SpanExportResult.FAILURE and not self._is_down:
            self._warn()
        self._is_down = result is SpanExportResult.FAILURE
        return result


class Spans(Sink):
    def __init__(self, address: str, secrets: Secrets, warn: Callable[[str], None], *, content: bool) -> None:
        if origin_of(address) is None:
            message = "The collector's address is not one for HTTP. Write it like http://localhost:4318."
            raise StudioError("usage", message)
        if not urlsplit(address).path.strip("/"):
            address = f"{address.rstrip('/')}/v1/traces"
        # Without a handler, each failed try would be printed with its traceback.
        logging.getLogger("opentelemetry").addHandler(logging.NullHandler())
        self._content, self._secrets = content, secrets
        self._ids, self._exporter = _Given(), _Exporter(address, warn)
        is_named = OTELResourceDetector().detect().attributes.get("service.name")
        service = {} if is_named else {"service.name": "supervisor-studio"}
        self._provider = TracerProvider(
            resource=Resource.create(service), id_generator=self._ids, shutdown_on_exit=False
        )
        batch = 32 if content else 512
        self._provider.add_span_processor(BatchSpanProcessor(self._exporter, _MOST_UNSENT, 1000, batch))
        self._tracer = self._provider.get_tracer("studio")

    def step_ended(self, run: "Run", summary: Summary, step: StepView) -> None:
        key, trace_id = step["step"], ids.trace_of(run.id, summary["about"])
        caller = ids.parent_in(summary["about"].get("traceparent"))
        # The sampler is asked about the run, so that its spans are all kept or all dropped.
        context = self._context(caller)
        if self._provider.sampler.should_sample(context, trace_id, "").decision != Decision.RECORD_AND_SAMPLE:
            return
        span, own = (
            genai.of_step(step, kind_of(run, step), error_code_of(run, step)),
            ids.span_id(run.id, key),
        )
        self._send(span, trace_id, own, ids.Parent(trace_id, ids.span_id(run.id, ids.caller_of(key)), True))
        for at, effect in enumerate(detail["effects"] if (detail := run.detail(key)) else ()):
            if call := genai.of_effect(effect, run.job.project, span.ended, content=self._content):
                self._send(
                    call, trace_id, ids.span_id(run.id, f"{key} {at}"), ids.Parent(trace_id, own, True)
                )

    def run_settled(self, run: "Run", summary: Summary) -> None:
        if summary["status"] in ENDED:
            given = summary["about"].get("traceparent")
            span = genai.of_run(run.id, summary)
            self._send(
                span, ids.trace_of(run.id, summary["about"]), ids.span_id(run.id), ids.parent_in(given)
            )

    def close(self) -> None:
        self._exporter.is_closing = True
        self._provider.shutdown()

    def _context(self, parent: ids.Parent | None) -> Context:
        if parent is None:
            return Context()
        known = trace.SpanContext(parent.trace, parent.span, True, trace.TraceFlags(parent.is_sampled))
        return trace.set_span_in_context(trace.NonRecordingSpan(known), Context())

    def _send(self, span: genai.Span, trace_id: int, span_id: int, parent: ids.Parent | None) -> None:
        self._ids.trace, self._ids.span = trace_id, span_id
        attributes = self._secrets.redactor.hidden_in(
            {name: value for name, value in span.attributes.items() if value is not None}
        )
        kind = trace.SpanKind.CLIENT if span.is_client else trace.SpanKind.INTERNAL
        made = self._tracer.start_span(
            span.name, self._context(parent), kind, attributes, start_time=span.started * 10**6
        )
        if "error.type" in attributes:
            made.set_status(trace.StatusCode.ERROR)
        made.end(span.ended * 10**6)
