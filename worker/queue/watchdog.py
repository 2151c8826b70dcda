"""Watches a worker's pool child from a thread in the worker's main process.

That process runs no native code, so the lease is renewed however long a kernel takes, and a job
can be stopped wherever it is. To stop one, or after the child dies, the whole worker ends: a new
one is forked in a moment, and no state of Celery's has to be trusted after a kill.
"""

import logging
import os
import time
from contextlib import suppress
from threading import Lock, Thread
from typing import Any, NoReturn

import psutil

from worker import logs
from worker.jobs.service import JobService
from worker.limits import memory_limit
from worker.problems import problem
from worker.queue.broker import Attempt, current_attempt, is_shutting_down, on_child_death
from worker.queue.reconciler import Reconciler
from worker.settings import variable

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
# An attempt gets this long to notice that it is superseded, or to finish before a shutdown.
GRACE_SECONDS = 1


class Watchdog:
    def __init__(self, service: JobService, reconciler: Reconciler, queue: str) -> None:
        self._store, self._settings, self._queue = service.store, service.settings, queue
        self._reconciler = reconciler
        self._grace: tuple[str, float] = ("", 0.0)
        self._ending = Lock()

    def start(self, child: int) -> None:
        self._child = psutil.Process(child)
        # Celery may report the death before the next check does, or seconds after.
        on_child_death(
            lambda attempt: self._end(attempt, "shutdown" if is_shutting_down() else "worker_lost")
        )
        Thread(target=self._watch, daemon=True).start()
        log.info("Worker ready", extra={"facts": {"queue": self._queue, "child": child}})

    def _watch(self) -> None:
        while True:
            try:
                self._check()
            except Exception as error:
                self._reconciler.note_outage(error)
            time.sleep(WATCH_SECONDS)

    def _check(self) -> None:
        attempt, used = current_attempt(), self._memory()
        logs.context.set({"job_id": attempt.job_id} if attempt else {})
        if is_shutting_down():
            if not (attempt and used) or self._grace_expired(attempt):
                self._end(attempt, "shutdown")
        elif not used:
            self._end(attempt, "worker_lost")
        elif attempt and used > self._settings.max_job_memory_bytes:
            detail = f"The job ran out of memory: {memory_limit(self._settings)}."
            self._end(attempt, "out_of_memory", problem(413, "out_of_memory", detail))
        if attempt:
            self._renew(attempt)
        self._reconciler.reconcile()

    def _renew(self, attempt: Attempt) -> None:
        age = self._store.renew(attempt.job_id, attempt.token)
        deadline, small_limit = (
            self._settings.job_deadline_seconds,
            self._settings.small_job_seconds,
        )
        if age is None:
            if self._grace_expired(attempt):
                self._end(attempt, "superseded")
        elif age > deadline:
            detail = (
                f"The job was stopped at its deadline of {deadline:,} s "
                f"({variable('job_deadline_seconds')})."
            )
            self._end(attempt, "deadline_exceeded", problem(422, "deadline_exceeded", detail))
        # A small input can still be a long job, if it is compressed or its options are costly.
        elif self._queue == "small" and age > small_limit and self._store.depth("small"):
            self._end(attempt, "not_small")

    def _grace_expired(self, attempt: Attempt) -> bool:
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
        """Kill the child, fail or requeue its job, and exit. If Redis is down, the job is
        recovered when its lease expires."""
        self._ending.acquire()  # Never released, so only the first caller's reason counts.
        children = psutil.Process().children()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        log.info("Worker ended", extra={"facts": {"queue": self._queue, "reason": reason}})
        try:
            # A kill is asynchronous, and the job must not end or restart while it holds memory.
            psutil.wait_procs(children, timeout=self._settings.lease_seconds / 2)
            if attempt:
                self._record_end(attempt, reason, error)
            # The child may have moved on to its next job just before it was killed.
            if (next_attempt := current_attempt()) not in (None, attempt):
                self._record_end(next_attempt, "shutdown", None)
            if reason == "shutdown":
                self._reconciler.deregister()
        finally:
            os._exit(0)

    def _record_end(self, attempt: Attempt, reason: str, error: dict[str, Any] | None) -> None:
        job_id, token = attempt
        if error:
            self._store.fail(job_id, token, error)
        elif reason == "worker_lost":
            self._reconciler.requeue(self._store.recover(job_id, token))
        else:
            queue = "large" if reason == "not_small" else self._queue
            self._reconciler.requeue(self._store.release(job_id, token, queue, reason))
