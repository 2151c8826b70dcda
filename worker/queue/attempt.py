"""One attempt at a job, in a pool child: claim, run, store, finish."""

import logging
import math
import socket
import time
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

import pyarrow as pa
from redis import RedisError

from clustering.errors import InputError
from clustering.methods import load_request
from clustering.parallel import use_threads
from worker import logs
from worker.execution import execute
from worker.jobs.files import input_path, write_output
from worker.jobs.record import Job
from worker.jobs.service import JobService
from worker.jobs.storage import StorageError
from worker.output import Output
from worker.problems import ApiError, problem_for
from worker.queue.progress import ProgressReporter, Superseded

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

RETRY_SECONDS = 0.5
# A full or absent store is waited for this long. One job too large for it must not block the rest.
STORAGE_SECONDS = 60
UNSTORED = ApiError(503, "storage_unavailable", "The job's files could not be read or written.")


def attempt(service: JobService, job_id: str, token: str) -> None:
    """Nothing is removed here: the store marks an attempt that does not count for the janitor."""
    store = service.store
    job = _persist(lambda: store.claim(job_id, token, socket.gethostname()))
    if job is None:
        return
    logs.context.set({"job_id": job_id, "request_id": job.request_id, "attempt": job.attempt})
    start = time.monotonic()
    try:
        with ProgressReporter(service, job) as reporter:
            facts = {"method": job.method, "queue": job.queue, "threads": reporter.threads()}
            log.info("Job started", extra={"facts": facts})
            output = _persist(lambda: _run(service, job, reporter), StorageError, STORAGE_SECONDS)
            reporter("storing", 0.95)
            files = _persist(
                lambda: write_output(service.storage, job, output), StorageError, STORAGE_SECONDS
            )
    except Exception as error:  # MemoryError too, which would stop the whole worker
        body = problem_for(UNSTORED if isinstance(error, StorageError) else error)
        counted, outcome = _persist(lambda: store.fail(job_id, token, body)), body["code"]
        if counted and not isinstance(error, InputError | ApiError | Superseded):
            log.exception("Job failed")
    else:
        counted, outcome = _persist(lambda: store.succeed(job_id, token, files)), "succeeded"
    seconds = round(time.monotonic() - start, 4)
    facts = {"outcome": outcome if counted else "superseded", "seconds": seconds}
    log.info("Job ended", extra={"facts": facts})


def _run(service: JobService, job: Job, reporter: ProgressReporter) -> Output:
    pa.set_cpu_count(reporter.threads())
    with service.storage.read(input_path(job.id)) as source:
        if not job.task_type:
            request = load_request(job.method, job.kind, job.options)
            return execute(request, source, reporter, service.settings, reporter.threads)
        with use_threads(reporter.threads):
            return import_module(f"worker.tasks.{job.task_type}").run(
                service, job, source, reporter
            )


def _persist(
    step: Callable[[], Outcome], outage: type[Exception] = RedisError, seconds: float = math.inf
) -> Outcome:
    """Wait out an outage rather than lose an accepted job or finished work."""
    deadline = None
    while True:
        try:
            return step()
        except outage as error:
            if deadline is None:
                log.warning("The job is waiting for Redis or storage: %s", error)
                deadline = time.monotonic() + seconds
            if time.monotonic() > deadline:
                raise
        time.sleep(RETRY_SECONDS)
