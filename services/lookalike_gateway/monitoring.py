"""Request logs and Prometheus metrics."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from flask import Flask, Response, g, request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from lookalike.errors import Unavailable
from lookalike.library.collections import describe_collection
from lookalike.schemas.service import Role
from lookalike_gateway.access import caller
from lookalike_gateway.context import store

log = logging.getLogger(__name__)

_EVENTS = {
    "withdrawn": ("questions_withdrawn", "Questions dropped because their caller had left"),
    "extracted": ("images_extracted", "Images made searchable"),
    "failed": ("images_failed", "Images that could not be read"),
    "jobs_done": ("jobs_done", "Collection jobs that ended well"),
    "jobs_failed": ("jobs_failed", "Collection jobs that failed"),
}


def install(app: Flask) -> None:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_StoreMetrics())
    latency = Histogram(
        "lookalike_request_seconds", "Time to answer", ["endpoint", "status"], registry=registry
    )

    @app.before_request
    def begin() -> None:
        g.began = time.perf_counter()

    @app.after_request
    def record(response: Response) -> Response:
        seconds, status = time.perf_counter() - g.began, response.status_code
        latency.labels(request.endpoint or "unknown", status).observe(seconds)
        if status == 202 or status >= 400:
            # The endpoint, never the URL: a sign-in link has its token in the query string.
            fields = {"endpoint": request.endpoint, "status": status, "task": g.get("task")}
            log.info("request", extra=fields | {"seconds": round(seconds, 3)})
        return response

    @app.get("/metrics")
    def metrics() -> Response:
        caller().require_all_collections()
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _StoreMetrics(Collector):
    def collect(self) -> Iterator[Metric]:
        reachable = 0
        with suppress(Unavailable):
            yield from [*_queues(), *_collections()]
            reachable = 1
        yield GaugeMetricFamily("lookalike_redis_up", "Both Redis servers answer", reachable)


def _queues() -> Iterator[Metric]:
    depth = GaugeMetricFamily("lookalike_queue_depth", "Waiting or in work", labels=["queue"])
    depth.add_metric(["images"], store().extraction.depth())
    depth.add_metric(["jobs"], store().jobs.depth())
    live = GaugeMetricFamily("lookalike_workers", "Live workers", labels=["role"])
    for role in get_args(Role):
        live.add_metric([role], len(store().broker.workers(role)))
    yield from (depth, live)
    counters = store().broker.counters()
    for event, (name, meaning) in _EVENTS.items():
        yield CounterMetricFamily(f"lookalike_{name}", meaning, counters.get(event, 0))


def _collections() -> Iterator[Metric]:
    labels = ["collection"]
    images = GaugeMetricFamily("lookalike_images", "Searchable images", labels=labels)
    age = GaugeMetricFamily("lookalike_index_age_seconds", "Since the last refit", labels=labels)
    for info in map(describe_collection, store().collections.all()):
        images.add_metric([info.name], info.images)
        if info.last_refit:
            age.add_metric([info.name], time.time() - info.last_refit)
    yield from (images, age)
