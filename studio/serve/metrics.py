"""`GET /metrics` for Prometheus, and a line of the JSON log for each request."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.exposition import choose_encoder
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from studio.runtime.observing.ids import trace_id
from studio.runtime.observing.observer import Sink, error_code_of, kind_of, milliseconds_of
from studio.runtime.trace import ENDED, StepView, Summary
from studio.serve.site import Finished, Site

if TYPE_CHECKING:
    from studio.runtime.run import Run

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600)


class _Figures(Sink):
    """No label has a value that a caller or a model can choose, so their number is bounded."""

    def __init__(self, site: Site) -> None:
        self.registry = CollectorRegistry()
        self._file = site.service.file and str(site.service.file)
        self._going: set[str] = set()

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"studio_{name}", about, labels, registry=self.registry)

        def seconds(name: str, about: str, *labels: str) -> Histogram:
            return Histogram(
                f"studio_{name}_seconds", about, labels, registry=self.registry, buckets=_SECONDS
            )

        node = ("team", "node", "kind")
        self._runs = counter("runs", "Runs that have ended.", "team", "status")
        self._run_time = seconds("run_duration", "From a run's start to its end.", "team", "status")
        self._step_time = seconds("step_duration", "From a step's start to its end.", *node)
        self._errors = counter("step_errors", "Steps that have failed.", *node, "code")
        self._retries = counter("retries", "Failed attempts that another followed.", *node)
        self._tokens = counter("tokens", "Tokens, as models' servers counted them.", *node, "type")
        self._cost = counter("cost_dollars", "What model calls cost, where the price is known.", *node)
        self._requests = counter("http_requests", "Requests that were answered.", "method", "route", "status")
        self._request_time = seconds("http_request_duration", "Until the answer was complete.", "route")
        Gauge("studio_runs_in_progress", "Runs at work.", registry=self.registry).set_function(
            self._going.__len__
        )
        # A rate needs the zero before the first count.
        for service in site.services:
            for status in ENDED:
                self._runs.labels(service.job.team, status)

    def _is_ours(self, summary: Summary) -> bool:
        return summary["about"]["file"] == self._file

    def run_began(self, run: "Run", summary: Summary, *, again: bool) -> None:
        if self._is_ours(summary):
            self._going.add(run.id)

    def step_ended(self, run: "Run", summary: Summary, step: StepView) -> None:
        if not self._is_ours(summary):
            return
        node = (step["team"], step["node"], kind_of(run, step))
        self._step_time.labels(*node).observe(milliseconds_of(step) / 1000)
        if code := error_code_of(run, step):
            self._errors.labels(*node, code).inc()
        if step["retries"]:
            self._retries.labels(*node).inc(step["retries"])
        if usage := step["usage"]:
            self._tokens.labels(*node, "input").inc(usage["input_tokens"])
            self._tokens.labels(*node, "output").inc(usage["output_tokens"])
            self._cost.labels(*node).inc(step["cost"] or 0)

    def run_settled(self, run: "Run", summary: Summary) -> None:
        self._going.discard(run.id)
        if self._is_ours(summary) and summary["status"] in ENDED:
            labels = (summary["team"], summary["status"])
            self._runs.labels(*labels).inc()
            self._run_time.labels(*labels).observe(max(summary["updated"] - summary["started"], 0) / 1000)

    def answered(self, request: Finished) -> None:
        self._requests.labels(request.method, request.route, request.status).inc()
        self._request_time.labels(request.route).observe(request.milliseconds / 1000)


def mount(site: Site) -> None:
    figures = _Figures(site)

    @contextlib.asynccontextmanager
    async def counting() -> AsyncIterator[None]:
        with site.runtime.observer().telling(figures):
            yield

    async def metrics(request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        await asyncio.to_thread(site.runtime.observer().look)
        return Response(
            await asyncio.to_thread(encode, figures.registry), headers={"content-type": media_type}
        )

    def log(request: Finished) -> None:
        if site.runtime.log and request.route != "/health":
            site.runtime.log.write(
                "request",
                "error" if request.status >= 500 else "info",
                trace_id=f"{trace_id(request.caller.request_id, request.caller.traceparent):032x}",
                request_id=request.caller.request_id,
                run_id=request.run_id,
                method=request.method,
                route=request.route,
                status=request.status,
                caller=request.caller.name or None,
                duration_ms=round(request.milliseconds, 1),
            )

    site.routes.append(Route("/metrics", metrics))
    site.lifespans.append(counting)
    site.onlookers += [figures.answered, log]
