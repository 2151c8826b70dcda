"""Has a worker do something within one request, since the API neither parses nor draws."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from service.api.context import caller, desk
from service.api.seats import seats
from service.api.waiting import wait_for
from worker.jobs.record import Job
from worker.problems import Refusal


@contextmanager
def errand(name: str, source: BinaryIO, **fields: Any) -> Iterator[Job]:
    """An unlisted job that has succeeded. It is erased when the block ends."""
    with ExitStack() as stack:
        if not stack.enter_context(seats().errands.take()):
            raise _busy()
        job = desk().submit(source, owner=caller(), errand=name, listed=False, **fields)
        stack.callback(desk().erase, job.id)
        job = wait_for(job, math.inf)
        if job.error:
            raise Refusal(job.error["status"], job.error["code"], job.error["detail"])
        if job.status != "succeeded":
            raise _busy()
        yield job


def _busy() -> Refusal:
    return Refusal(503, "busy", "The workers are busy. Try again soon.")
