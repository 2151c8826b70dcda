"""Routes for load balancers and operators."""

from flask_smorest import Blueprint

from service.api.context import desk
from service.api.schemas import HealthSchema
from worker.jobs.record import QUEUES
from worker.problems import Refusal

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
        if not desk().ledger.has_worker(queue):
            raise Refusal(503, "no_worker", f"No worker is ready for {queue} jobs.")
    return {"status": "ready"}
