"""`GET /metrics` in Prometheus format. No label identifies a learner, a course or a text."""

import shutil
import time
from collections.abc import Iterator
from typing import override

from flask import Flask, Response, g, request
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from saywell.application import Application
from saywell.operations.store_stats import collect_store_stats
from saywell_adapters.web.guards import require_api_key

_LATENCY_BUCKETS_SECONDS = (0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class _ApplicationCollector(Collector):
    """Queries the store on each scrape, so that the gauges include the work of a separate bot process."""

    def __init__(self, application: Application) -> None:
        self._application = application

    @override
    def collect(self) -> Iterator[GaugeMetricFamily]:
        store, queue = self._application.store, self._application.queue
        stats = collect_store_stats(store)
        attempts = GaugeMetricFamily("saywell_attempts", "Attempts in the store.", labels=["status"])
        for status, count in stats.attempt_counts.items():
            attempts.add_metric([status], count)
        yield attempts
        for name, description, value in (
            ("ready", "1 once the models have loaded.", queue.ready.is_set()),
            ("queue_waiting", "Recordings queued for a worker.", queue.waiting_count),
            ("oldest_pending_seconds", "Age of the oldest unscored attempt.", stats.oldest_pending_seconds),
            ("marks_waiting", "Grades not yet delivered to a gradebook.", stats.undelivered_grade_count),
            ("marks_failed", "Undelivered grades whose last delivery failed.", stats.failed_grade_count),
            ("oldest_mark_seconds", "Age of the oldest grade being delivered.", stats.oldest_grade_seconds),
            ("disk_free_bytes", "Free space for the data directory.", shutil.disk_usage(store.data_dir).free),
        ):
            yield GaugeMetricFamily(f"saywell_{name}", description, value)


def install_metrics(app: Flask, application: Application) -> None:
    """Call this before `install_guards`, so that rejected requests are timed too."""
    registry = CollectorRegistry()
    registry.register(_ApplicationCollector(application))
    ProcessCollector(registry=registry)
    request_counter = Counter(
        "saywell_http_requests", "Completed requests.", ["endpoint", "status"], registry=registry
    )
    latency_histogram = Histogram(
        "saywell_http_request_seconds",
        "Request latency.",
        ["endpoint"],
        registry=registry,
        buckets=_LATENCY_BUCKETS_SECONDS,
    )

    @app.before_request
    def start_timer() -> None:
        g.request_start_time = time.perf_counter()

    @app.after_request
    def record_request(response: Response) -> Response:
        # Labeled by endpoint name, because paths may contain tokens and have unbounded cardinality.
        endpoint = request.endpoint or "unknown"
        request_counter.labels(endpoint, response.status_code).inc()
        if "request_start_time" in g:
            latency_histogram.labels(endpoint).observe(time.perf_counter() - g.request_start_time)
        return response

    @app.get("/metrics", endpoint="metrics")
    def get_metrics() -> Response:
        require_api_key(application.settings)
        return Response(generate_latest(registry), content_type=_CONTENT_TYPE)
