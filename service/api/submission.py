"""Submits jobs and tasks for the caller, and waits for them."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO

from flask import request
from redis import RedisError

from service.api.context import caller, idle, job_service, note_job, own_job, slots
from worker.jobs.record import Job
from worker.problems import ApiError


def submit(source: BinaryIO, **work: Any) -> Job:
    """The new job, after any wait that the caller asked for."""
    with source:
        job = job_service().submit(
            source, request.headers.get("Idempotency-Key"), owner=caller(), **work
        )
    note_job(job.id)
    # The job is accepted, so an outage during the wait must not keep its id from the caller.
    with suppress(RedisError):
        job = wait_as_preferred(job)
    return job


@contextmanager
def run_task(task_type: str, source: BinaryIO, **fields: Any) -> Iterator[Job]:
    """Have a worker parse or draw within this request. Yields the unlisted job once it has
    succeeded, and erases it when the block ends."""
    with ExitStack() as stack:
        if not stack.enter_context(slots().tasks.enter(caller())):
            raise _busy()
        job = job_service().submit(
            source, owner=caller(), task_type=task_type, listed=False, **fields
        )
        stack.callback(job_service().erase, job.id)
        job = _wait_for(job, math.inf)
        if job.error:
            raise ApiError(job.error["status"], job.error["code"], job.error["detail"])
        if job.status != "succeeded":
            raise _busy()
        yield job


def _busy() -> ApiError:
    return ApiError(503, "busy", "The workers are busy. Try again soon.")


def wait_as_preferred(job: Job) -> Job:
    """Honour `Prefer: wait=N` (RFC 7240), unless too many requests are waiting already."""
    preference = re.search(r'\bwait\s*=\s*"?([0-9]+)', request.headers.get("Prefer", ""), re.I)
    if job.is_final or not preference:
        return job
    with slots().waiting.enter(caller()) as admitted:
        return _wait_for(job, float(preference[1])) if admitted else job


def _wait_for(job: Job, seconds: float) -> Job:
    """The job's record once it is final, or as it stands when time runs out."""
    with idle():
        job_service().store.wait(job.id, min(seconds, job_service().settings.longest_wait_seconds))
    return own_job(job.id)
