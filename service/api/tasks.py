"""Has a worker do something within one request, since the API neither parses nor draws."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from service.api.concurrency import concurrency
from service.api.context import caller, job_service
from service.api.waiting import wait_for
from worker.jobs.record import Job
from worker.problems import ApiError


@contextmanager
def run_task(task_type: str, source: BinaryIO, **fields: Any) -> Iterator[Job]:
    """An unlisted job that has succeeded. It is erased when the block ends."""
    with ExitStack() as stack:
        if not stack.enter_context(concurrency().tasks.enter()):
            raise _busy()
        job = job_service().submit(
            source, owner=caller(), task_type=task_type, listed=False, **fields
        )
        stack.callback(job_service().erase, job.id)
        job = wait_for(job, math.inf)
        if job.error:
            raise ApiError(job.error["status"], job.error["code"], job.error["detail"])
        if job.status != "succeeded":
            raise _busy()
        yield job


def _busy() -> ApiError:
    return ApiError(503, "busy", "The workers are busy. Try again soon.")
