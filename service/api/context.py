"""What a route needs to know about the service and the caller."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from flask import current_app, g

from service.api.slots import Slots
from worker import logs
from worker.jobs.record import Job
from worker.jobs.service import JobService, no_such_job
from worker.problems import ApiError


def slots() -> Slots:
    return current_app.extensions["slots"]


def take_turn() -> None:
    """The pages and health checks have no owner, and wait for nobody."""
    if "owner" in g:
        g.turn = slots().working[caller()]
        g.turn.acquire()


def end_turn(_: BaseException | None) -> None:
    if turn := g.pop("turn", None):
        turn.release()


@contextmanager
def idle() -> Iterator[None]:
    """A block that waits for the client or a worker, while another request has this one's turn."""
    end_turn(None)
    try:
        yield
    finally:
        take_turn()


def job_service() -> JobService:
    return current_app.extensions["job_service"]


def caller() -> str:
    """The owner of whatever this request makes, and of all that it may see."""
    return g.owner


def note_job(job_id: str) -> None:
    """Add the job's id to the rest of this request's log lines."""
    logs.context.set(logs.context.get({}) | {"job_id": job_id})


def own_job(job_id: str) -> Job:
    job = job_service().store.get(job_id)
    if job is None or job.owner != caller() or (job.expires_at or 0) <= time.time():
        raise no_such_job()
    note_job(job.id)
    return job


def succeeded_job(job_id: str) -> Job:
    job = own_job(job_id)
    if job.status != "succeeded":
        reason = f" {job.error['detail']}" if job.error else ""
        raise ApiError(
            409, "no_result", f"The job has no result: its status is {job.status}.{reason}"
        )
    return job
