"""Prometheus metrics and the access log. Both know a request's route, and never its ids."""

import logging
import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily, Metric
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphrec.service.backend import Backend
from graphrec.service.replies import DEGRADED_HEADER

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_DEGRADED = (DEGRADED_HEADER.lower().encode(), b"true")

log = logging.getLogger("graphrec")


class _State:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def collect(self) -> Iterator[Metric]:
        backend, model = self.backend, self.backend.model
        about = {"id": model.id, "kind": model.report.model}
        yield InfoMetricFamily("graphrec_model", "The model that is served.", about)
        for name, meaning, value in (
            ("database_up", "Whether Neo4j answers.", backend.database.graph is not None),
            ("degraded", "Whether the model serves its own histories.", backend.degraded),
            ("model_stale", "Whether a newer model could not be loaded.", backend.stale),
        ):
            yield GaugeMetricFamily(f"graphrec_{name}", meaning, float(value))


def new_registry(backend: Backend) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_State(backend))
    ProcessCollector(registry=registry)
    return registry


class Measure:
    """Middleware that counts and times each request."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry, access_log: bool) -> None:
        self.app, self.access_log = app, access_log
        self.requests = Counter(
            "graphrec_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.degraded = Counter(
            "graphrec_degraded_answers", "Answers from the model's histories.", registry=registry
        )
        self.seconds = Histogram(
            "graphrec_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=_BUCKETS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                self.degraded.inc(_DEGRADED in message["headers"])
            await send(message)

        try:
            return await self.app(scope, receive, noting)
        finally:
            seconds = time.perf_counter() - started
            route = getattr(scope.get("route"), "path", "other")
            self.requests.labels(route, status).inc()
            self.seconds.labels(route).observe(seconds)
            if self.access_log:
                log.info("%s %s %d %.1f ms", scope["method"], route, status, 1000 * seconds)
