"""Submits and erases jobs, keeping their records, files and messages consistent."""

import hashlib
import logging
import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, BinaryIO

import msgspec
from redis import ResponseError

from worker import logs
from worker.jobs.files import INPUT, input_path, job_folder
from worker.jobs.job_store import JobStore
from worker.jobs.record import Job, stored_fields
from worker.jobs.storage import Storage, StorageError, open_storage
from worker.jobs.transitions import PENDING_CLEANUP
from worker.problems import ApiError
from worker.settings import Settings

log = logging.getLogger(__name__)

JANITOR_SECONDS = 1


class JobService:
    def __init__(self, settings: Settings, publish: Callable[[str, str], bool]) -> None:
        """`publish(job_id, queue)` tells the workers of a new job."""
        self.settings = settings
        self.store = JobStore(settings)
        self._publish = publish

    @cached_property
    def storage(self) -> Storage:
        """Opened on first use, because a bucket's client does not survive a fork."""
        return open_storage(self.settings)

    def submit(self, source: BinaryIO, idempotency_key: str | None = None, /, **fields: Any) -> Job:
        """Store the input, then a record with `fields`. The job will then reach a final state.

        A key that the owner has used before gives the job that it made then.
        """
        if idempotency_key:
            fields["fingerprint"] = _fingerprint(source, fields)
            fields["idempotency"] = hashlib.sha256(idempotency_key.encode()).hexdigest()
        is_small = source.seek(0, os.SEEK_END) <= self.settings.small_job_bytes
        fields.setdefault("queue", "small" if is_small else "large")
        request_id = logs.context.get({}).get("request_id")
        new = Job(id=secrets.token_hex(16), request_id=request_id, **fields)

        self.require_room()
        self.store.reserve(new.id)
        self.storage.put(input_path(new.id), source)
        # If no answer comes, the job may exist and its input must stay. If it does not exist,
        # its reservation leads the janitor to the input.
        try:
            job = self.store.create(new)
        except (ApiError, ResponseError):
            self._remove_files(new.id)
            raise
        if job.id == new.id:
            self._publish(job.id, job.queue)
            return job
        self._remove_files(new.id)
        if job.fingerprint != new.fingerprint:
            raise ApiError(
                422,
                "idempotency_key_reused",
                "This Idempotency-Key came before with other data or options.",
            )
        return job

    def require_room(self, size: int = 0) -> None:
        """Raise StorageError unless `size` more bytes leave room for the accepted jobs."""
        self.storage.require_room(size + self.settings.min_free_disk_bytes)

    def erase(self, job_id: str) -> None:
        self.store.delete(job_id)
        self._remove_files(job_id)

    def run_janitor(self) -> None:
        """Keep erasing expired jobs, and the files that crashes and interrupted attempts leave.

        Only jobs that Redis has marked are visited, so the work does not grow with what is
        stored, and an empty or wrong Redis cannot cause anything to be erased.
        """
        while True:
            try:
                for job_id in self.store.due("expiry"):
                    self.erase(job_id)
                for job_id in self.store.due(PENDING_CLEANUP):
                    self._clean_up(job_id)
                self.storage.remove_spools(self.settings.orphan_seconds)
            except Exception as error:
                log.warning("The janitor will try again: %s", error)
            time.sleep(JANITOR_SECONDS)

    def _clean_up(self, job_id: str) -> None:
        job, folder = self.store.get(job_id), job_folder(job_id)
        if job is None:
            self.storage.remove(folder)
        elif job.is_final:
            kept = (INPUT, job.token if job.status == "succeeded" else None)
            for name in set(self.storage.names(folder)).difference(kept):
                self.storage.remove(f"{folder}/{name}")
        self.store.finish_cleanup(job_id, is_clean=job is None or job.is_final)

    def _remove_files(self, job_id: str) -> None:
        """The job is pending cleanup by now, so the janitor removes whatever is left."""
        with suppress(StorageError):
            self.storage.remove(job_folder(job_id))


def _fingerprint(source: Any, fields: dict[str, Any]) -> str:
    source.seek(0)
    digest = hashlib.file_digest(source, "sha256")
    digest.update(msgspec.json.encode(stored_fields(fields), order="sorted"))
    return digest.hexdigest()
