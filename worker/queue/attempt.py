"""One attempt at a job, in a pool child: claim, run, store, finish."""

import logging
import math
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import Self, TypeVar

import pyarrow as pa
from redis import RedisError

from clustering.errors import InputError
from clustering.machine import available_cores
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

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

OUTAGE_RETRY_SECONDS = 0.5
# A full or absent store is waited for this long. One job too large for it must not block the rest.
STORAGE_SECONDS = 60
STORAGE_UNAVAILABLE = ApiError(
    503, "storage_unavailable", "The job's files could not be read or written."
)
# How often a job's share of the cores is refreshed.
SHARE_SECONDS = 0.05
# Progress is a synced write, for which every reader of Redis waits.
PROGRESS_SECONDS = 0.2


class Superseded(Exception):
    """The job was cancelled, deleted or given to another attempt."""


class ProgressReporter:
    """The progress callback. A thread sends the progress to Redis and reads how many jobs share
    the host, so the work never waits for Redis."""

    def __init__(self, service: JobService, job: Job) -> None:
        self._store, self._job = service.store, job
        self._cores = service.settings.cores or available_cores()
        self._latest = self._reported = (job.stage, 0.0)
        self._running_here, self._holds_job, self._ended = 1, True, Event()
        self._due = 0.0

    def __enter__(self) -> Self:
        self._sync()
        Thread(target=self._sync_until_ended, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def __call__(self, stage: str, done: float) -> None:
        if not self._holds_job:
            raise Superseded
        self._latest = stage, max(self._latest[1], round(float(done), 3))

    def threads(self) -> int:
        """An equal share of the host's cores, among the jobs that are running there now."""
        return max(1, self._cores // self._running_here)

    def _sync_until_ended(self) -> None:
        while not self._ended.wait(SHARE_SECONDS):
            self._sync()

    def _sync(self) -> None:
        job, latest = self._job, self._latest
        with suppress(RedisError):
            self._running_here = max(1, self._store.running(job.host))
            if latest != self._reported and time.monotonic() >= self._due:
                self._holds_job = self._store.report(job.id, str(job.token), *latest)
                self._reported, self._due = latest, time.monotonic() + PROGRESS_SECONDS


def run_attempt(service: JobService, queue: str, token: str) -> None:
    """The files of a failed or superseded attempt are left for the janitor."""
    store = service.store
    job = _with_retries(lambda: store.claim(queue, token, socket.gethostname()))
    if job is None:
        return
    logs.context.set({"job_id": job.id, "request_id": job.request_id, "attempt": job.attempt})
    start = time.monotonic()
    try:
        with ProgressReporter(service, job) as reporter:
            facts = {"method": job.method, "queue": job.queue, "threads": reporter.threads()}
            log.info("Job started", extra={"facts": facts})
            run = partial(_run, service, job, reporter)
            output = _with_retries(run, StorageError, STORAGE_SECONDS)
            reporter("storing", 0.95)
            write = partial(write_output, service.storage, job, output)
            files = _with_retries(write, StorageError, STORAGE_SECONDS)
    except Exception as error:  # MemoryError too, which would stop the whole worker
        cause = _with_retries(partial(service.explain, error))
        body = problem_for(STORAGE_UNAVAILABLE if isinstance(cause, StorageError) else cause)
        recorded, outcome = _with_retries(lambda: store.fail(job.id, token, body)), body["code"]
        if recorded and not isinstance(cause, InputError | ApiError | Superseded):
            log.exception("Job failed")
    else:
        recorded, outcome = _with_retries(lambda: store.succeed(job.id, token, files)), "succeeded"
    seconds = round(time.monotonic() - start, 4)
    facts = {"outcome": outcome if recorded else "superseded", "seconds": seconds}
    log.info("Job ended", extra={"facts": facts})


def _run(service: JobService, job: Job, reporter: ProgressReporter) -> Output:
    pa.set_cpu_count(reporter.threads())
    with service.storage.read(input_path(job.id)) as source:
        if not job.task_type:
            request = load_request(job.method, job.kind, job.options)
            return execute(request, source, reporter, service.settings, reporter.threads)
        task = import_module(f"worker.tasks.{job.task_type}")
        with use_threads(reporter.threads):
            return task.run(service, job, source, reporter)


def _with_retries(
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
        time.sleep(OUTAGE_RETRY_SECONDS)
