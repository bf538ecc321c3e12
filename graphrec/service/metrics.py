"""Prometheus metrics and the access log. Both know a request's route, and never its ids."""

import collections
import logging
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphrec.service.backend import Backend
from graphrec.service.lists import Grade
from graphrec.service.replies import DEGRADED

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

log = logging.getLogger("graphrec")


class _State:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def collect(self) -> Iterator[Metric]:
        backend, report = self.backend, self.backend.model.report
        about = {"id": report.id, "kind": report.model}
        age = time.time() - datetime.fromisoformat(report.trained_at).timestamp()
        yield InfoMetricFamily("graphrec_model", "The model that is served.", about)
        for name, meaning, value in (
            ("database_up", "Whether Neo4j answers.", backend.database.graph is not None),
            ("degraded", "Whether the model serves its own histories.", backend.degraded),
            ("model_stale", "Whether a newer model could not be loaded.", backend.stale),
            ("model_age_seconds", "Time since the served model was trained.", age),
        ):
            yield GaugeMetricFamily(f"graphrec_{name}", meaning, float(value))


class Metrics:
    def __init__(self, backend: Backend, has_workers: bool) -> None:
        """Workers count in shared files, so that any of them can report the sums."""
        self.registry = CollectorRegistry()
        self.registry.register(_State(backend))
        own = CollectorRegistry() if has_workers else self.registry
        if has_workers:
            MultiProcessCollector(self.registry)  # type: ignore[no-untyped-call]
        else:
            ProcessCollector(registry=self.registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"graphrec_{name}", meaning, labels, registry=own)

        self.degraded = counter("degraded_answers", "Answers from the model's histories.")
        self.cached_lists = counter("cached_lists", "Lists that were served from the cache.")
        # Finding a label's series costs more than counting in it.
        self.requests = cache(counter("requests", "Requests answered.", "route", "status").labels)
        self._lists = cache(counter("lists", "Lists served.", "source", "length").labels)
        seconds = Histogram(
            "graphrec_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS, registry=own
        )
        self.seconds = cache(seconds.labels)

    def count_lists(self, grades: Iterable[Grade]) -> None:
        for grade, lists in collections.Counter(grades).items():
            self._lists(*grade).inc(lists)


class Measure:
    """Middleware that counts and times each request."""

    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self.app, self.metrics, self.access_log = app, metrics, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        metrics, started, status = self.metrics, time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if DEGRADED[True] in message["headers"]:
                    metrics.degraded.inc()
            await send(message)

        try:
            return await self.app(scope, receive, noting)
        finally:
            seconds = time.perf_counter() - started
            route = getattr(scope.get("route"), "path", "other")
            metrics.requests(route, status).inc()
            metrics.seconds(route).observe(seconds)
            if self.access_log:
                log.info("%s %s %d %.1f ms", scope["method"], route, status, 1000 * seconds)
