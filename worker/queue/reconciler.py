"""Recovers the jobs of dead workers, and replaces the messages that went missing."""

import logging
import time

from worker.jobs.record import Job
from worker.jobs.service import JobService
from worker.queue.broker import Broker

log = logging.getLogger(__name__)

RECONCILE_SECONDS = 1


class Reconciler:
    """Every worker has one. They take turns, so the work does not grow with their number."""

    def __init__(self, service: JobService, broker: Broker, queue: str, worker: str) -> None:
        self._store, self._broker = service.store, broker
        self._queue, self._worker = queue, worker
        # After an outage every lease looks stale, so the other workers get time to renew theirs.
        self._grace_seconds = service.settings.lease_seconds / 2
        self._connected_since: float | None = time.monotonic()
        self._due = 0.0

    def reconcile(self) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        is_my_turn = self._store.heartbeat(self._worker, self._queue, RECONCILE_SECONDS * 0.9)
        self._due, self._connected_since = now + RECONCILE_SECONDS, self._connected_since or now
        if not is_my_turn:
            return
        if now - self._connected_since > self._grace_seconds:
            for job_id in self._store.due("leases"):
                self.requeue(self._store.recover(job_id))
        self._republish()

    def requeue(self, job: Job | None) -> None:
        """Wake a worker for a job that was taken from another."""
        if job:
            facts = {"job_id": job.id, "request_id": job.request_id, "status": job.status}
            log.warning("Job interrupted", extra={"facts": facts})
            if not job.is_final:
                self._broker.publish(job.id, job.queue)

    def note_outage(self, error: Exception) -> None:
        if self._connected_since:
            log.warning("The watchdog will keep trying: %s", error)
        self._connected_since = None

    def deregister(self) -> None:
        self._store.deregister(self._worker, self._queue)

    def _republish(self) -> None:
        """Keep a message for every waiting job. A spare one is harmless."""
        messages = self._broker.length(self._store.redis, self._queue)
        for job_id in self._store.waiting(self._queue, skip=messages):
            if not self._broker.publish(job_id, self._queue):
                return
