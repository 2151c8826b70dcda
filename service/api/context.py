"""What a route needs to know about the service and the caller."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import BoundedSemaphore

from flask import current_app, g

from worker import logs
from worker.jobs.record import Job
from worker.jobs.service import JobService, no_such_job
from worker.problems import ApiError


class Bulkhead:
    def __init__(self, size: int) -> None:
        self._free = BoundedSemaphore(size)

    @contextmanager
    def enter(self) -> Iterator[bool]:
        """Yields whether a slot was free, without waiting for one."""
        admitted = self._free.acquire(blocking=False)
        try:
            yield admitted
        finally:
            if admitted:
                self._free.release()


class ConcurrencyLimits:
    """A slow request holds a thread, so each kind gets a share and quick ones always find one."""

    def __init__(self, threads: int) -> None:
        self.waiting = Bulkhead(threads // 2)
        self.uploading = Bulkhead(threads // 4)
        # Not shared with `waiting`: a wait can be skipped, but a task without a slot is refused.
        self.tasks = Bulkhead(threads // 8)


def concurrency() -> ConcurrencyLimits:
    return current_app.extensions["concurrency"]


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
