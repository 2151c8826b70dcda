"""Submits and erases jobs, keeping their records, files and messages consistent."""

import hashlib
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, BinaryIO

import msgspec
from redis import ResponseError

from worker import logs
from worker.jobs.files import input_path, job_folder, job_of
from worker.jobs.job_store import JobStore
from worker.jobs.record import Job, stored_fields
from worker.jobs.storage import MissingFile, Storage, StorageError, open_storage
from worker.problems import ApiError
from worker.settings import Settings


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

        self.storage.require_room(0)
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

    def erase(self, job_id: str) -> None:
        self.store.delete(job_id)
        self._remove_files(job_id)

    def explain(self, error: Exception) -> Exception:
        """What a missing file means to the caller. Any other error is returned as it is.

        A job's record is deleted before its files, so a file that is missing beside a record is
        lost, and no retry will bring it back.
        """
        if not isinstance(error, MissingFile):
            return error
        if self.store.get(job_of(error.path)) is None:
            return no_such_job()
        return ApiError(410, "files_gone", "The job's files are gone from storage. Submit it anew.")

    def _remove_files(self, job_id: str) -> None:
        """The job is marked by now, so the janitor removes whatever is left."""
        with suppress(StorageError):
            self.storage.remove(job_folder(job_id))


def no_such_job() -> ApiError:
    return ApiError(
        404, "no_such_job", "There is no such job. It may have expired or been deleted."
    )


def _fingerprint(source: Any, fields: dict[str, Any]) -> str:
    source.seek(0)
    digest = hashlib.file_digest(source, "sha256")
    digest.update(msgspec.json.encode(stored_fields(fields), order="sorted"))
    return digest.hexdigest()
