"""`Prefer: wait=N` (RFC 7240): hold the answer until the job ends, or for N seconds."""

import re
import time
from threading import BoundedSemaphore

from flask import current_app, request

from service.api.context import own_job
from worker.jobs.record import Job
from worker.settings import Settings

# The pause between looks is this share of the time waited, so quick jobs are seen quickly.
PAUSE_SHARE = 0.02
SHORTEST_PAUSE, LONGEST_PAUSE = 0.001, 0.1


class Waiters:
    """Each waiter holds a thread, so only some may wait; the rest are answered at once."""

    def __init__(self, settings: Settings) -> None:
        self.seats = BoundedSemaphore(settings.api_threads * 3 // 4)
        self.longest = settings.longest_wait_seconds


def wait_as_preferred(job: Job) -> Job:
    preference = re.search(r'\bwait\s*=\s*"?(\d+)', request.headers.get("Prefer", ""), re.I)
    return wait_for(job, float(preference[1])) if preference else job


def wait_for(job: Job, seconds: float) -> Job:
    """The job's record once it is final, or as it stands when time or seats run out."""
    waiters: Waiters = current_app.extensions["waiters"]
    if not waiters.seats.acquire(blocking=False):
        return job
    try:
        start, patience = time.monotonic(), min(seconds, waiters.longest)
        while not job.is_final and (waited := time.monotonic() - start) < patience:
            time.sleep(min(max(waited * PAUSE_SHARE, SHORTEST_PAUSE), LONGEST_PAUSE))
            job = own_job(job.id)
        return job
    finally:
        waiters.seats.release()
