"""A running attempt's line to Redis: its progress goes out, and its share of the cores comes in."""

import time
from contextlib import suppress
from threading import Event, Thread
from typing import Self

from redis import RedisError

from clustering.parallel import available_cores
from worker.jobs.record import Job
from worker.jobs.service import JobService

SHARE_SECONDS = 0.05
# Progress is a synced write, for which every reader of Redis waits.
PROGRESS_SECONDS = 0.2


class Superseded(Exception):
    """The job was cancelled, deleted or given to another attempt."""


class ProgressReporter:
    """The progress callback. A thread does the talking, so the work never waits for Redis."""

    def __init__(self, service: JobService, job: Job) -> None:
        self._store, self._job = service.store, job
        self._cores = service.settings.cores or available_cores()
        self._latest = self._reported = (job.stage, 0.0)
        self._sharers, self._is_wanted, self._ended = 1, True, Event()
        self._due = 0.0

    def __enter__(self) -> Self:
        self._exchange()
        Thread(target=self._keep_reporting, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def __call__(self, stage: str, done: float) -> None:
        if not self._is_wanted:
            raise Superseded
        self._latest = stage, max(self._latest[1], round(float(done), 3))

    def threads(self) -> int:
        """An equal share of the host's cores, among the jobs that are running there now."""
        return max(1, self._cores // self._sharers)

    def _keep_reporting(self) -> None:
        while not self._ended.wait(SHARE_SECONDS):
            self._exchange()

    def _exchange(self) -> None:
        job, latest = self._job, self._latest
        with suppress(RedisError):
            self._sharers = max(1, self._store.running(job.host))
            if latest != self._reported and time.monotonic() >= self._due:
                self._is_wanted = self._store.report(job.id, str(job.token), *latest)
                self._reported, self._due = latest, time.monotonic() + PROGRESS_SECONDS
