"""Watches a worker's pool child from a thread in the worker's main process.

That process runs no native code, so the lease is renewed however long a kernel takes, and a job
can be stopped wherever it is. To stop one, or after the child dies, the whole worker ends: a new
one is forked in a moment, whereas Celery takes up to 15 s to give the slot out again.
"""

import logging
import os
import time
from contextlib import suppress
from typing import Any, NoReturn

import psutil
from celery.worker import state
from celery.worker.request import Request
from redis import RedisError

from worker import logs
from worker.jobs.desk import Desk
from worker.limits import memory_limit
from worker.problems import problem
from worker.queue.repair import Repairer
from worker.settings import variable

log = logging.getLogger(__name__)

ROUND_SECONDS = 0.2
# An attempt gets this long to notice that it is not wanted, or to finish before a shutdown.
GRACE_SECONDS = 1


class Keeper:
    def __init__(self, desk: Desk, queue: str, name: str, child: int) -> None:
        self._ledger, self._settings, self._queue = desk.ledger, desk.settings, queue
        self._repairer = Repairer(desk, queue, name)
        self._child = psutil.Process(child)
        self._grace: tuple[str, float] = ("", 0.0)

    def run(self) -> None:
        while True:
            try:
                self._round()
            except Exception as error:
                self._repairer.lose_contact(error)
            time.sleep(ROUND_SECONDS)

    def _round(self) -> None:
        request, used = _current_request(), self._memory()
        logs.context.set({"job_id": request.args[0]} if request else {})
        if state.should_stop is not None:
            if not (request and used) or self._outstayed(request):
                self._end(request, "shutdown")
        elif not used:
            self._end(request, "worker_lost")
        elif request and used > self._settings.max_job_memory_bytes:
            detail = f"The job ran out of memory: {memory_limit(self._settings)}."
            self._end(request, "out_of_memory", problem(413, "out_of_memory", detail))
        if request:
            self._renew(request)
        self._repairer.round()

    def _renew(self, request: Request) -> None:
        age = self._ledger.renew(request.args[0], request.id)
        deadline, patience = self._settings.job_deadline_seconds, self._settings.small_job_seconds
        if age is None:
            if self._outstayed(request):
                self._end(request, "superseded")
        elif age > deadline:
            detail = (
                f"The job was stopped at its deadline of {deadline:,} s "
                f"({variable('job_deadline_seconds')})."
            )
            self._end(request, "deadline_exceeded", problem(422, "deadline_exceeded", detail))
        # Bytes do not tell all: a compressed file or a costly option can make a long job.
        elif self._queue == "small" and age > patience and self._ledger.depth("small"):
            self._end(request, "not_small")

    def _outstayed(self, request: Request) -> bool:
        if self._grace[0] != request.id:
            self._grace = request.id, time.monotonic() + GRACE_SECONDS
        return time.monotonic() > self._grace[1]

    def _memory(self) -> int:
        """The child's resident bytes, which are 0 once it has died."""
        with suppress(psutil.NoSuchProcess):
            return self._child.memory_info().rss
        return 0

    def _end(
        self, request: Request | None, reason: str, error: dict[str, Any] | None = None
    ) -> NoReturn:
        """Kill the child, settle its job, and exit. If Redis is away, the lease settles the job."""
        for child in psutil.Process().children():
            with suppress(psutil.NoSuchProcess):
                child.kill()
        log.info("Worker ended", extra={"facts": {"queue": self._queue, "reason": reason}})
        with suppress(RedisError):
            if request:
                self._settle(request, reason, error)
            # The child may have moved on to its next job just before it was killed.
            if (bystander := _current_request()) not in (None, request):
                self._settle(bystander, "shutdown", None)
            if reason == "shutdown":
                self._repairer.withdraw()
        os._exit(0)

    def _settle(self, request: Request, reason: str, error: dict[str, Any] | None) -> None:
        job_id, token = request.args[0], request.id
        if error:
            self._ledger.fail(job_id, token, error)
        elif reason == "worker_lost" and request.worker_pid == self._child.pid:
            self._repairer.resume(self._ledger.recover(job_id, token))
        else:
            queue = "large" if reason == "not_small" else self._queue
            self._repairer.resume(self._ledger.hand_back(job_id, token, queue, reason))


def _current_request() -> Request | None:
    """The message that this worker has taken: its child is about to run it, or is running it."""
    return next(iter(state.reserved_requests), None)
