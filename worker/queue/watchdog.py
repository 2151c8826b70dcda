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
from worker.queue.broker import current_token, is_shutting_down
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
        self._is_ready = False
        self._held: tuple[str, str] = ("", "")
        self._last_run: tuple[object, float] = (None, time.monotonic())

    def child_started(self, pid: int) -> None:
        self._child = psutil.Process(pid)
        Thread(target=self._watch, daemon=True).start()

    def child_answered(self) -> None:
        self._is_ready = True
        log.info("Worker ready", extra={"facts": {"queue": self._queue, "child": self._child.pid}})

    def child_failed(self, token: str | None) -> None:
        """Celery may report a death before the next check does, or seconds after."""
        self._end(token, "shutdown" if is_shutting_down() else "worker_lost")

    def _watch(self) -> None:
        while True:
            try:
                self._check()
            except Exception as error:
                self._reconciler.note_outage(error)
            time.sleep(WATCH_SECONDS)

    def _check(self) -> None:
        token, used = current_token(), self._memory()
        logs.context.set({"job_id": self._held[1]} if self._held[0] == token else {})
        if is_shutting_down():
            if not (token and used) or self._grace_expired(token):
                self._end(token, "shutdown")
        elif not used or self._stopped_seconds() > self._settings.lease_seconds:
            self._end(token, "worker_lost")
        elif token and used > self._settings.max_job_memory_bytes:
            detail = f"The job ran out of memory: {memory_limit(self._settings)}."
            self._end(token, "out_of_memory", problem(413, "out_of_memory", detail))
        if token:
            self._renew(token)
        # Reconciling counts this worker as ready.
        if self._is_ready:
            self._reconciler.reconcile()

    def _job_id(self, token: str) -> str | None:
        """The job that the child has claimed with this token, even if it has since lost it."""
        held = self._held
        if held[0] != token:
            if not (job_id := self._store.held_by(token)):
                return None
            held = self._held = token, job_id
        return held[1]

    def _renew(self, token: str) -> None:
        job_id = self._job_id(token)
        age = self._store.renew(job_id, token) if job_id else None
        deadline, small_limit = (
            self._settings.job_deadline_seconds,
            self._settings.small_job_seconds,
        )
        if age is None:
            if self._grace_expired(token):
                self._end(token, "superseded")
        elif age > deadline:
            detail = (
                f"The job was stopped at its deadline of {deadline:,} s "
                f"({variable('job_deadline_seconds')})."
            )
            self._end(token, "deadline_exceeded", problem(422, "deadline_exceeded", detail))
        # A small input can still be a long job, if it is compressed or its options are costly.
        elif self._queue == "small" and age > small_limit and self._store.depth("small"):
            self._end(token, "not_small")

    def _grace_expired(self, token: str) -> bool:
        if self._grace[0] != token:
            self._grace = token, time.monotonic() + GRACE_SECONDS
        return time.monotonic() > self._grace[1]

    def _stopped_seconds(self) -> float:
        """How long the child has been stopped, by a signal or a debugger.

        Neither progress nor CPU time would tell that from a long kernel or a starved process.
        One that is throttled by stopping and continuing it still switches context.
        """
        is_stopped = self._child.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        switches, now = self._child.num_ctx_switches(), time.monotonic()
        if not is_stopped or switches != self._last_run[0]:
            self._last_run = switches, now
        return now - self._last_run[1]

    def _memory(self) -> int:
        """The child's resident bytes, which are 0 once it has died."""
        with suppress(psutil.NoSuchProcess):
            return self._child.memory_info().rss
        return 0

    def _end(self, token: str | None, reason: str, error: dict[str, Any] | None = None) -> NoReturn:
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
            if token:
                self._record_end(token, reason, error)
            # The child may have moved on to its next job just before it was killed.
            if (next_token := current_token()) and next_token != token:
                self._record_end(next_token, "shutdown", None)
            if reason == "shutdown":
                self._reconciler.deregister()
        finally:
            os._exit(0)

    def _record_end(self, token: str, reason: str, error: dict[str, Any] | None) -> None:
        if not (job_id := self._job_id(token)):
            return
        if error:
            self._store.fail(job_id, token, error)
        elif reason == "worker_lost":
            self._reconciler.requeue(self._store.recover(job_id, token))
        else:
            queue = "large" if reason == "not_small" else self._queue
            self._reconciler.requeue(self._store.release(job_id, token, queue, reason))
