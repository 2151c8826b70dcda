"""Erases expired and deleted jobs, and the files that crashes and interrupted attempts leave.

Each second it visits only the jobs that Redis has marked, so that work does not grow with what is
stored. Storage is listed only now and then, and whenever Redis may have lost records. Files that
Redis knows nothing of are kept for a job's lifetime, so an empty or wrong Redis erases nothing
before its time.
"""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from worker.jobs.files import JOBS, input_path, job_folder, output_folder
from worker.jobs.model_store import ModelStore
from worker.jobs.service import JobService
from worker.jobs.transitions import PENDING_CLEANUP

log = logging.getLogger(__name__)

JANITOR_SECONDS = 1
# Anything else in the jobs' folder is not the service's to erase.
JOB_ID = re.compile("[0-9a-f]{32}")


class Janitor:
    def __init__(self, service: JobService) -> None:
        self._store, self._storage = service.store, service.storage
        self._settings, self._models = service.settings, ModelStore(service)
        self._last_check, self._next_sweep = "", 0.0

    def run(self) -> None:
        while True:
            for step in (self._storage.free_space, self._visit_due_jobs, self._sweep):
                with _logged():
                    step()
            time.sleep(JANITOR_SECONDS)

    def _visit_due_jobs(self) -> None:
        """A job whose files cannot be removed is put off, so that it holds up no other."""
        for schedule, visit in (("expiry", self._erase), (PENDING_CLEANUP, self._clean_up)):
            for job_id in self._store.due(schedule):
                is_done = False
                with _logged():
                    is_done = visit(job_id)
                self._store.finish_visit(job_id, schedule, is_done)

    def _erase(self, job_id: str) -> bool:
        self._store.delete(job_id)
        self._storage.remove(job_folder(job_id))
        return True

    def _clean_up(self, job_id: str) -> bool:
        """Remove a job's stray files. False if it is too early to tell which they are."""
        job, folder = self._store.get(job_id), job_folder(job_id)
        if job is None:
            paths = self._storage.find(folder)
            # An input with an output is a job that ran and whose record is lost. It will expire.
            if input_path(job_id) not in paths or len(paths) == 1:
                self._storage.remove(folder)
        elif job.is_final:
            kept = (input_path(job_id), output_folder(job) if job.status == "succeeded" else None)
            for name in self._storage.names(folder):
                if f"{folder}/{name}" not in kept:
                    self._storage.remove(f"{folder}/{name}")
        return job is None or job.is_final

    def _sweep(self) -> None:
        """Bring Redis into line with storage. Any host's check of the models prompts this."""
        is_due = time.monotonic() > self._next_sweep
        check = self._models.reconcile() if is_due else self._models.check_index()
        if check == self._last_check:
            return
        stored = filter(JOB_ID.fullmatch, self._storage.names(JOBS))
        for job_id in self._store.without_expiry(list(stored)):
            paths = self._storage.find(job_folder(job_id))
            written = max(map(self._storage.modified, paths), default=time.time())
            self._store.expire(job_id, written + self._settings.job_lifetime_seconds)
        self._last_check = check
        self._next_sweep = time.monotonic() + self._settings.orphan_seconds


@contextmanager
def _logged() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("The janitor will try again: %s", error)
