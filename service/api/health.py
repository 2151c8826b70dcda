"""Routes for load balancers and operators."""

from collections.abc import Iterator
from itertools import accumulate, product

from flask import Response
from flask_smorest import Blueprint
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from service.api.context import job_service
from service.api.schemas import HealthSchema
from worker.jobs.job_store import JobStore
from worker.jobs.record import FINAL_STATUSES, QUEUES
from worker.jobs.transitions import BUCKETS
from worker.problems import ApiError

routes = Blueprint("health", __name__, description="Is the service up?")

RETRY_REASONS = ("worker_lost", "shutdown", "not_small", "superseded")
BOUNDS = (*map(str, BUCKETS), "+Inf")


@routes.get("/healthz")
@routes.response(200, HealthSchema)
def liveness() -> dict[str, str]:
    """This process answers"""
    return {"status": "ok"}


@routes.get("/readyz")
@routes.response(200, HealthSchema)
def readiness() -> dict[str, str]:
    """Redis answers, and each queue has a worker"""
    for queue in QUEUES:
        if not job_service().store.workers(queue):
            raise ApiError(503, "no_worker", f"No worker is ready for {queue} jobs.")
    return {"status": "ready"}


@routes.get("/metrics")
@routes.response(200, {"type": "string"}, content_type="text/plain")
def metrics() -> Response:
    """Queue depth, waiting and running time, outcomes and retries, for Prometheus"""
    return Response(
        generate_latest(JobMetrics(job_service().store)), content_type=CONTENT_TYPE_LATEST
    )


class JobMetrics(Collector):
    """The counts are kept in Redis, so every API process gives the same answer."""

    def __init__(self, store: JobStore) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        store, counts = self._store, self._store.counters()
        depth = GaugeMetricFamily("fiedler_queue_depth", "Jobs waiting.", labels=["queue"])
        workers = GaugeMetricFamily("fiedler_workers", "Workers alive.", labels=["queue"])
        for queue in QUEUES:
            depth.add_metric([queue], store.depth(queue))
            workers.add_metric([queue], len(store.workers(queue)))
        yield from (depth, workers)
        yield GaugeMetricFamily("fiedler_jobs_running", "Jobs running.", store.running())
        yield _counter(counts, "finished", "Jobs ended.", "status", FINAL_STATUSES)
        yield _counter(counts, "retries", "Jobs put back in a queue.", "reason", RETRY_REASONS)
        yield _histogram(counts, "wait", "From submission to the first start.")
        yield _histogram(counts, "run", "From the last start to the end.")


def _counter(
    counts: dict[str, float], name: str, help: str, label: str, values: tuple[str, ...]
) -> Metric:
    family = CounterMetricFamily(f"fiedler_jobs_{name}", help, labels=["queue", label])
    for queue, value in product(QUEUES, values):
        family.add_metric([queue, value], counts.get(f"{name}:{queue}:{value}", 0))
    return family


def _histogram(counts: dict[str, float], name: str, help: str) -> Metric:
    family = HistogramMetricFamily(f"fiedler_job_{name}_seconds", help, labels=["queue"])
    for queue in QUEUES:
        totals = accumulate(counts.get(f"{name}:{queue}:{bound}", 0) for bound in BOUNDS)
        buckets = list(zip(BOUNDS, totals, strict=True))
        family.add_metric([queue], buckets, counts.get(f"{name}:{queue}:sum", 0))
    return family
