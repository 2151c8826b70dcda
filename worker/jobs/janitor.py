"""Erases expired jobs, and the files that crashes and interrupted attempts leave behind.

It visits only the jobs that Redis has marked, so its work does not grow with what is stored, and
an empty or mistaken Redis cannot make it erase anything.
"""

import logging
import time

from worker.jobs.files import INPUT, job_folder
from worker.jobs.service import JobService
from worker.jobs.transitions import PENDING_CLEANUP

log = logging.getLogger(__name__)

ROUND_SECONDS = 1


def run_janitor(service: JobService) -> None:
    while True:
        try:
            for job_id in service.store.due("expiry"):
                service.erase(job_id)
            for job_id in service.store.due(PENDING_CLEANUP):
                _clean_up(service, job_id)
            service.storage.remove_spools(service.settings.orphan_seconds)
        except Exception as error:
            log.warning("The janitor will try again: %s", error)
        time.sleep(ROUND_SECONDS)


def _clean_up(service: JobService, job_id: str) -> None:
    job, folder = service.store.get(job_id), job_folder(job_id)
    if job is None:
        service.storage.remove(folder)
    elif job.is_final:
        kept = (INPUT, job.token if job.status == "succeeded" else None)
        for name in set(service.storage.names(folder)).difference(kept):
            service.storage.remove(f"{folder}/{name}")
    service.store.finish_cleanup(job_id, is_clean=job is None or job.is_final)
