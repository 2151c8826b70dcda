"""Keeps records and reality in step, from a thread in the worker's main process.

That process runs no native code, so its renewals never stall behind a long kernel.
"""

import logging
import os
import signal
import time
from contextlib import suppress

from celery.worker import state

from worker.jobs.desk import Desk
from worker.problems import problem

log = logging.getLogger(__name__)

ROUND_SECONDS = 1
# After an outage every lease looks stale. This gives the other workers time to renew theirs.
SETTLING_SECONDS = 5


class Keeper:
    def __init__(self, desk: Desk, queue: str) -> None:
        self._desk, self._ledger, self._queue = desk, desk.ledger, queue
        self._unowned: set[str] = set()

    def run(self) -> None:
        contact_since = time.monotonic()
        while True:
            try:
                self._watch_attempts()
                self._ledger.announce_worker(self._queue)
                if time.monotonic() - contact_since > SETTLING_SECONDS:
                    self._ledger.recover_abandoned()
                self._republish()
                for job_id in self._ledger.expired():
                    self._desk.erase(job_id)
            except Exception as error:
                log.warning("The keeper will try again: %s", error)
                contact_since = time.monotonic()
            time.sleep(ROUND_SECONDS)

    def _watch_attempts(self) -> None:
        """Renew the leases of running attempts, and kill those that should no longer run."""
        unowned = set()
        deadline = self._desk.settings.job_deadline_seconds
        for request in list(state.active_requests):
            job_id, token = request.args[0], request.id
            age = self._ledger.renew(job_id, token)
            if age is None:
                unowned.add(token)
            elif age > deadline:
                detail = f"The job was stopped at its deadline of {deadline} s."
                self._ledger.fail(job_id, token, problem(422, "deadline_exceeded", detail))
            # One round's grace spares a child that is about to claim, or has just finished.
            if token in unowned & self._unowned and request in state.active_requests:
                with suppress(ProcessLookupError):
                    os.kill(request.worker_pid, signal.SIGKILL)
        self._unowned = unowned

    def _republish(self) -> None:
        waiting = self._ledger.waiting(self._queue)
        published = self._desk.broker.published(self._ledger.redis, self._queue)
        for job_id in waiting:
            if job_id not in published:
                self._desk.broker.publish(job_id, self._queue)
