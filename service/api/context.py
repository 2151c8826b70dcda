"""What a route needs to know about the service and the caller."""

import time

from flask import current_app

from service.api.access import access
from service.api.tracing import note_job
from worker.jobs.record import Job
from worker.jobs.service import JobService
from worker.problems import ApiError


def job_service() -> JobService:
    return current_app.extensions["job_service"]


def caller() -> str:
    """The owner of whatever this request makes, and of all that it may see."""
    return access().caller()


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


def no_such_job() -> ApiError:
    return ApiError(
        404, "no_such_job", "There is no such job. It may have expired or been deleted."
    )
