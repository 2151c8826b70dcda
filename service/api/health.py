"""Routes for load balancers and operators."""

from flask import Response
from flask_smorest import Blueprint
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from service.api.context import job_service
from service.api.metrics import JobMetrics
from service.api.schemas import HealthSchema
from worker.jobs.record import QUEUES
from worker.problems import ApiError

routes = Blueprint("health", __name__, description="Is the service up?")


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
