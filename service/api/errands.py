"""Has a worker do something within one request, since the API neither parses nor draws."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from service.api.context import caller, desk
from service.api.waiting import wait_for
from worker.jobs.record import Job
from worker.problems import Refusal


@contextmanager
def errand(name: str, source: BinaryIO, **fields: Any) -> Iterator[Job]:
    """An unlisted job that has succeeded. It is erased when the block ends."""
    job = desk().submit(source, owner=caller(), errand=name, listed=False, **fields)
    try:
        job = wait_for(job, math.inf)
        if job.error:
            raise Refusal(job.error["status"], job.error["code"], job.error["detail"])
        if job.status != "succeeded":
            raise Refusal(503, "busy", "The workers are busy. Try again soon.")
        yield job
    finally:
        desk().erase(job.id)
