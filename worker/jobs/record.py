"""The job record, the source of truth for a job's state."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import msgspec

RECORD_FORMAT = 1
QUEUES = ("small", "large")
FINAL_STATUSES = ("succeeded", "failed", "cancelled")
STATUSES = ("queued", "running", *FINAL_STATUSES)
# The fields that format 1 stores under another name.
STORED_NAMES = {"task_type": "errand", "target_id": "subject"}


@dataclass(frozen=True, kw_only=True)
class Job:
    id: str
    owner: str
    method: str
    kind: str
    # As the caller gave them.
    options: dict[str, Any]
    queue: str
    # Work other than running the method (see worker.tasks), and the job or model that it acts on.
    task_type: str | None = None
    target_id: str | None = None
    # False for a job that the API runs for itself within one request.
    listed: bool = True
    # The request that made the job, for the log.
    request_id: str | None = None
    # Digests of the request's Idempotency-Key, and of what the request asked for.
    idempotency: str | None = None
    fingerprint: str | None = None
    format: int = RECORD_FORMAT
    status: str = "queued"
    stage: str = "queued"
    progress: float = 0.0
    attempt: int = 0
    # The current attempt's fencing token. It also names the folder of that attempt's output.
    token: str | None = None
    # The host of the current attempt, whose running jobs share its cores.
    host: str | None = None
    # The output files of a job that has succeeded.
    files: list[str] | None = None
    error: dict[str, Any] | None = None
    # Seconds since 1970, by Redis's clock.
    created_at: float | None = None
    started_at: float | None = None
    finished_at: float | None = None
    expires_at: float | None = None

    @property
    def is_final(self) -> bool:
        return self.status in FINAL_STATUSES

    @property
    def arrays(self) -> list[str]:
        return [name.removesuffix(".npy") for name in self.files or () if name.endswith(".npy")]

    @classmethod
    def from_hash(cls, stored: Mapping[bytes, bytes]) -> Self:
        """Fields that a later version added are ignored, so hosts can upgrade one at a time."""
        known = _JOB_FIELDS.keys() & stored.keys()
        return cls(**{_JOB_FIELDS[name]: msgspec.json.decode(stored[name]) for name in known})


_JOB_FIELDS = {
    STORED_NAMES.get(field.name, field.name).encode(): field.name for field in fields(Job)
}


def stored_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    return {STORED_NAMES.get(name, name): value for name, value in values.items()}


def as_hash(**values: Any) -> list[str | bytes]:
    """Fields as the arguments of HSET. Each value is JSON, so types survive the trip."""
    items = stored_fields(values).items()
    return [part for name, value in items for part in (name, msgspec.json.encode(value))]
