"""Erases expired jobs, and the files that crashes and interrupted attempts leave behind.

It visits only the jobs that Redis has marked, so its work does not grow with what is stored, and
an empty or mistaken Redis cannot make it erase anything.
"""

import logging
import time

from worker.jobs.desk import Desk
from worker.jobs.files import INPUT, job_folder

log = logging.getLogger(__name__)

ROUND_SECONDS = 1


def keep_tidy(desk: Desk) -> None:
    while True:
        try:
            for job_id in desk.ledger.due("expiry"):
                desk.erase(job_id)
            for job_id in desk.ledger.due("litter"):
                _sweep(desk, job_id)
            desk.storage.remove_spools(desk.settings.orphan_seconds)
        except Exception as error:
            log.warning("The janitor will try again: %s", error)
        time.sleep(ROUND_SECONDS)


def _sweep(desk: Desk, job_id: str) -> None:
    job, folder = desk.ledger.get(job_id), job_folder(job_id)
    if job is None:
        desk.storage.remove(folder)
    elif job.is_final:
        kept = (INPUT, job.token if job.status == "succeeded" else None)
        for name in set(desk.storage.names(folder)).difference(kept):
            desk.storage.remove(f"{folder}/{name}")
    desk.ledger.swept(job_id, is_clean=job is None or job.is_final)
