"""The front desk: takes jobs in and erases them, keeping record, files and queue in step."""

import logging
import secrets
import shutil
from typing import Any, BinaryIO

from kombu.exceptions import OperationalError
from redis import RedisError

from worker.jobs.files import input_path, job_folder
from worker.jobs.ledger import Ledger
from worker.jobs.record import Job
from worker.jobs.storage import Storage
from worker.queue.broker import Broker
from worker.settings import MEGABYTE, Settings

log = logging.getLogger(__name__)


class Desk:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.ledger = Ledger(settings.redis_url)
        self.storage = Storage(settings)
        self.broker = Broker(settings.redis_url)

    def submit(self, source: BinaryIO, **fields: Any) -> Job:
        """Store the input, then a record with `fields`. The job will then reach a final state."""
        job_id = secrets.token_hex(16)
        try:
            with self.storage.write(input_path(job_id)) as file:
                shutil.copyfileobj(source, file, MEGABYTE)
                size = file.tell()
            fields.setdefault(
                "queue", "small" if size <= self.settings.small_job_bytes else "large"
            )
            job = Job(id=job_id, **fields)
            job = self.ledger.create(job, self.settings.job_lifetime_seconds)
        except Exception:
            self.storage.remove(job_folder(job_id))
            raise
        try:
            self.broker.publish(job.id, job.queue)
        except (OperationalError, RedisError):
            log.warning("Could not publish job %s; a worker will find its record.", job.id)
        return job

    def erase(self, job_id: str) -> None:
        self.ledger.delete(job_id)
        self.storage.remove(job_folder(job_id))
