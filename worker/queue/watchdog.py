"""Watches a worker's pool child from a thread in the worker's main process.

That process runs no native code, so the lease is renewed however long a kernel takes, and a job
can be stopped wherever it is. To stop one, or after the child dies, the whole worker ends: a new
one is forked in a moment, and no state of Celery's has to be trusted after a kill.
"""

import logging
import os
import time
from contextlib import suppress
from threading import Lock
from typing import Any, NamedTuple, NoReturn

import psutil
from celery.worker import state

from worker import logs
from worker.jobs.service import JobService
from worker.limits import memory_limit
from worker.problems import problem
from worker.queue.reconciler import Reconciler
from worker.settings import variable

log = logging.getLogger(__name__)

ROUND_SECONDS = 0.2
# An attempt gets this long to notice that it is not wanted, or to finish before a shutdown.
GRACE_SECONDS = 1


class Attempt(NamedTuple):
    job_id: str
    token: str


class Watchdog:
    def __init__(self, service: JobService, reconciler: Reconciler, queue: str, child: int) -> None:
        self._store, self._settings, self._queue = service.store, service.settings, queue
        self._reconciler = reconciler
        self._child = psutil.Process(child)
        self._grace: tuple[str, float] = ("", 0.0)
        self._ending = Lock()

    def run(self) -> None:
        while True:
            try:
                self._round()
            except Exception as error:
                self._reconciler.lose_contact(error)
            time.sleep(ROUND_SECONDS)

    def note_death(self, task_id: str, args: list[str], **_: object) -> None:
        """Celery's word that the child died under a job. It may come first, or seconds late."""
        reason = "worker_lost" if state.should_stop is None else "shutdown"
        self._end(Attempt(args[0], task_id), reason)

    def _round(self) -> None:
        attempt, used = _current_attempt(), self._memory()
        logs.context.set({"job_id": attempt.job_id} if attempt else {})
        if state.should_stop is not None:
            if not (attempt and used) or self._outstayed(attempt):
                self._end(attempt, "shutdown")
        elif not used:
            self._end(attempt, "worker_lost")
        elif attempt and used > self._settings.max_job_memory_bytes:
            detail = f"The job ran out of memory: {memory_limit(self._settings)}."
            self._end(attempt, "out_of_memory", problem(413, "out_of_memory", detail))
        if attempt:
            self._renew(attempt)
        self._reconciler.round()

    def _renew(self, attempt: Attempt) -> None:
        age = self._store.renew(attempt.job_id, attempt.token)
        deadline, patience = self._settings.job_deadline_seconds, self._settings.small_job_seconds
        if age is None:
            if self._outstayed(attempt):
                self._end(attempt, "superseded")
        elif age > deadline:
            detail = (
                f"The job was stopped at its deadline of {deadline:,} s "
                f"({variable('job_deadline_seconds')})."
            )
            self._end(attempt, "deadline_exceeded", problem(422, "deadline_exceeded", detail))
        # Bytes do not tell all: a compressed file or a costly option can make a long job.
        elif self._queue == "small" and age > patience and self._store.depth("small"):
            self._end(attempt, "not_small")

    def _outstayed(self, attempt: Attempt) -> bool:
        if self._grace[0] != attempt.token:
            self._grace = attempt.token, time.monotonic() + GRACE_SECONDS
        return time.monotonic() > self._grace[1]

    def _memory(self) -> int:
        """The child's resident bytes, which are 0 once it has died."""
        with suppress(psutil.NoSuchProcess):
            return self._child.memory_info().rss
        return 0

    def _end(
        self, attempt: Attempt | None, reason: str, error: dict[str, Any] | None = None
    ) -> NoReturn:
        """Kill the child, settle its job, and exit. If Redis is away, the lease settles the job."""
        self._ending.acquire()  # for good: the first caller's reason stands
        for child in psutil.Process().children():
            with suppress(psutil.NoSuchProcess):
                child.kill()
        log.info("Worker ended", extra={"facts": {"queue": self._queue, "reason": reason}})
        try:
            if attempt:
                self._settle(attempt, reason, error)
            # The child may have moved on to its next job just before it was killed.
            if (bystander := _current_attempt()) not in (None, attempt):
                self._settle(bystander, "shutdown", None)
            if reason == "shutdown":
                self._reconciler.withdraw()
        finally:
            os._exit(0)

    def _settle(self, attempt: Attempt, reason: str, error: dict[str, Any] | None) -> None:
        job_id, token = attempt
        if error:
            self._store.fail(job_id, token, error)
        elif reason == "worker_lost":
            self._reconciler.resume(self._store.recover(job_id, token))
        else:
            queue = "large" if reason == "not_small" else self._queue
            self._reconciler.resume(self._store.hand_back(job_id, token, queue, reason))


def _current_attempt() -> Attempt | None:
    """The message that this worker has taken: its child is about to run it, or is running it."""
    taken = (Attempt(message.args[0], message.id) for message in list(state.reserved_requests))
    return next(taken, None)
