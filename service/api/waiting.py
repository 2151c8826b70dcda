"""`Prefer: wait=N` (RFC 7240): hold the answer until the job ends, or for N seconds."""

import re

from flask import request

from service.api.context import desk, own_job
from service.api.seats import seats
from worker.jobs.record import Job


def wait_as_preferred(job: Job) -> Job:
    """When too many are waiting already, the job is given as it stands."""
    preference = re.search(r'\bwait\s*=\s*"?([0-9]+)', request.headers.get("Prefer", ""), re.I)
    if job.is_final or not preference:
        return job
    with seats().waiting.take() as seated:
        return wait_for(job, float(preference[1])) if seated else job


def wait_for(job: Job, seconds: float) -> Job:
    """The job's record once it is final, or as it stands when time runs out."""
    desk().ledger.wait(job.id, min(seconds, desk().settings.longest_wait_seconds))
    return own_job(job.id)
