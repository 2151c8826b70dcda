"""`Prefer: wait=N` (RFC 7240): hold the answer until the job ends, or for N seconds."""

import re

from flask import request

from service.api.concurrency import concurrency
from service.api.context import job_service, own_job
from worker.jobs.record import Job


def wait_as_preferred(job: Job) -> Job:
    """When too many are waiting already, the job is given as it stands."""
    preference = re.search(r'\bwait\s*=\s*"?([0-9]+)', request.headers.get("Prefer", ""), re.I)
    if job.is_final or not preference:
        return job
    with concurrency().waiting.enter() as admitted:
        return wait_for(job, float(preference[1])) if admitted else job


def wait_for(job: Job, seconds: float) -> Job:
    """The job's record once it is final, or as it stands when time runs out."""
    job_service().store.wait(job.id, min(seconds, job_service().settings.longest_wait_seconds))
    return own_job(job.id)
