"""GET /metrics. The queue's figures come from the database, so they cover every worker."""

import asyncio
from collections.abc import Iterator

from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from bot.settings.config import JobSettings
from bot.store.base import DatabaseError, Engine
from bot.store.health import queue_state, recent_latencies, takes_writes
from bot.store.state import QUOTA


class Metrics:
    def __init__(self, engine: Engine, settings: JobSettings) -> None:
        self._registry = registry = CollectorRegistry()
        self._deliveries = Counter(
            "triage_deliveries", "Webhook requests by answer", ["status"], registry=registry
        )
        self._latency = Histogram(
            "triage_webhook_latency_seconds", "Time to answer a webhook", registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(_Stored(engine, settings))

    def count_delivery(self, status: int, seconds: float) -> None:
        self._deliveries.labels(status).inc()
        self._latency.observe(seconds)

    async def handle(self, _request: web.Request) -> web.Response:
        body = await asyncio.to_thread(generate_latest, self._registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})


class _Stored(Collector):
    def __init__(self, engine: Engine, settings: JobSettings) -> None:
        self._engine = engine
        self._settings = settings

    def collect(self) -> Iterator[GaugeMetricFamily]:
        writable = takes_writes(self._engine)
        yield GaugeMetricFamily("triage_database_writable", "Whether the database takes writes", writable)
        try:
            with self._engine.connect() as connection:
                state = queue_state(connection, self._settings.worker_timeout_seconds)
                latencies, quota = sorted(recent_latencies(connection)), QUOTA.get(connection)
        except DatabaseError:
            yield GaugeMetricFamily("triage_database_up", "Whether the database answers", 0)
            return
        yield GaugeMetricFamily("triage_database_up", "Whether the database answers", 1)
        yield GaugeMetricFamily("triage_workers", "Workers with a recent heartbeat", state.workers)
        yield GaugeMetricFamily("triage_queue_depth", "Jobs that are due or running", state.due)
        yield GaugeMetricFamily("triage_queue_delayed", "Jobs waiting for a later time", state.delayed)
        yield GaugeMetricFamily(
            "triage_queue_oldest_seconds", "Wait of the oldest due job", state.oldest_due_seconds
        )
        yield GaugeMetricFamily(
            "triage_jobs_stuck", "Overdue jobs that are not just in a backlog", state.stuck
        )
        yield GaugeMetricFamily("triage_labels_held", "Labels held by the brake", state.held_labels)
        yield GaugeMetricFamily(
            "triage_reports_to_reread", "Reports whose facts an earlier release read", state.reports_to_reread
        )
        failed = GaugeMetricFamily("triage_job_failures", "Jobs whose last attempt failed", labels=["state"])
        failed.add_metric(["retrying"], state.retrying)
        failed.add_metric(["parked"], state.parked)
        yield failed
        latency = GaugeMetricFamily(
            "triage_job_latency_seconds", "From delivery to done", labels=["quantile"]
        )
        for quantile in (0.5, 0.99) if latencies else ():
            latency.add_metric([str(quantile)], latencies[int(quantile * len(latencies))])
        yield latency
        remaining = GaugeMetricFamily(
            "triage_github_quota_remaining", "Requests left this hour, as last told"
        )
        if quota is not None:
            remaining.add_metric([], quota)
        yield remaining
