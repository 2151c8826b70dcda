"""Submits a request's job under the caller's name and Idempotency-Key."""

from contextlib import suppress
from typing import Any, BinaryIO

from flask import request
from redis import RedisError

from service.api.context import caller, job_service
from service.api.tracing import note_job
from service.api.waiting import wait_as_preferred
from worker.jobs.record import Job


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
