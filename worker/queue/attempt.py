"""One attempt at a job, in a pool child: claim, run, store, finish."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from redis import RedisError

from clustering.errors import InputError
from worker.execution import execute
from worker.jobs.desk import Desk
from worker.jobs.files import input_path, job_folder, output_folder, write_output
from worker.jobs.ledger import Ledger
from worker.jobs.record import Job
from worker.methods.catalogue import load_request
from worker.problems import problem_for

log = logging.getLogger(__name__)

# Each report is a write to Redis's log on disk, so quick jobs make few.
REPORT_SECONDS = 0.05


class Superseded(Exception):
    """The job was cancelled, deleted or given to another attempt."""


class Reporter:
    """The progress callback that writes to the job's record."""

    def __init__(self, ledger: Ledger, job_id: str, token: str) -> None:
        self._ledger, self._job_id, self._token = ledger, job_id, token
        self._stage, self._done, self._due = "", 0.0, 0.0

    def __call__(self, stage: str, done: float) -> None:
        if stage == self._stage and time.monotonic() < self._due:
            return
        self._stage, self._done = stage, max(self._done, round(done, 3))
        self._due = time.monotonic() + REPORT_SECONDS
        with suppress(RedisError):
            if not self._ledger.report(self._job_id, self._token, stage, self._done):
                raise Superseded


def attempt(desk: Desk, job_id: str, token: str) -> None:
    ledger = desk.ledger
    job = ledger.claim(job_id, token)
    if job is None:
        return
    try:
        files = _run(desk, job, Reporter(ledger, job_id, token))
    except Exception as error:  # MemoryError too, which would stop the whole worker
        body = problem_for(error)
        if _persist(lambda: ledger.fail(job_id, token, body)) and not isinstance(error, InputError):
            log.exception("Job %s failed.", job_id)
    else:
        if _persist(lambda: ledger.succeed(job_id, token, files)):
            return
    desk.storage.remove(output_folder(job) if ledger.get(job_id) else job_folder(job_id))


def _run(desk: Desk, job: Job, progress: Reporter) -> list[str]:
    with desk.storage.read(input_path(job.id)) as source:
        if job.errand:
            output = import_module(f"worker.errands.{job.errand}").run(desk, job, source, progress)
        else:
            request = load_request(job.method, job.kind, job.options)
            output = execute(request, source, progress, desk.settings)
    progress("storing", 0.95)
    return write_output(desk.storage, job, output)


def _persist(transition: Callable[[], bool]) -> bool:
    """Wait out a Redis outage rather than lose finished work."""
    while True:
        with suppress(RedisError):
            return transition()
        time.sleep(0.5)
