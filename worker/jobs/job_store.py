"""The job records in Redis."""

import time
from dataclasses import asdict
from functools import cache
from typing import Any

import orjson
from redis import ConnectionPool, Redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from worker.jobs import transitions
from worker.jobs.record import Job, as_hash
from worker.jobs.transitions import PREFIX
from worker.problems import ApiError, problem
from worker.settings import Settings, variable

MAX_ATTEMPTS = 3
WORKER_LOST = problem(
    503,
    "worker_lost",
    f"The job's worker died in each of {MAX_ATTEMPTS} attempts, perhaps for want of memory.",
)
# A dead or frozen Redis must turn into a quick error, not a hung request.
REDIS_TIMEOUT_SECONDS = 2
XREAD_SECONDS = REDIS_TIMEOUT_SECONDS / 4
# Work that falls due is taken in batches, so that no reply from Redis is long.
DUE_BATCH = 1000


def connection_options(redis_url: str) -> dict[str, Any]:
    """What a URL means, to the store and the broker alike. Both read replies as bytes."""
    return parse_url(redis_url) | {"decode_responses": False}


class JobStore:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        defaults: dict[str, Any] = {
            "socket_timeout": REDIS_TIMEOUT_SECONDS,
            "socket_connect_timeout": REDIS_TIMEOUT_SECONDS,
            "retry": Retry(NoBackoff(), 0),
            "max_connections": 4 * settings.api_threads,
        }
        pool = ConnectionPool(**defaults | connection_options(settings.redis_url))
        self.redis: Any = Redis.from_pool(pool)
        self._script = cache(self.redis.register_script)

    def get(self, job_id: str) -> Job | None:
        stored = self.redis.hgetall(_key(job_id))
        return Job.from_hash(stored) if stored else None

    def wait(self, job_id: str, seconds: float) -> None:
        """Block until the job is final or gone, or for `seconds`."""
        deadline = time.monotonic() + seconds
        while self.redis.hget(_key(job_id), "finished_at") == b"null":
            block = int(1000 * min(deadline - time.monotonic(), XREAD_SECONDS))
            if block <= 0 or self.redis.xread({f"{PREFIX}ended:{job_id}": 0}, block=block):
                return

    def page(self, owner: str, before: int | None, limit: int) -> tuple[list[Job], int | None]:
        """An owner's jobs, newest first, and the `before` of the next page if there is one."""
        entries = self.redis.zrevrangebyscore(
            f"{PREFIX}jobs:{owner}", f"({before or 'inf'}", 0, 0, limit + 1, withscores=True
        )
        reads = self.redis.pipeline(transaction=False)
        for job_id, _ in entries[:limit]:
            reads.hgetall(_key(job_id.decode()))
        jobs = [Job.from_hash(stored) for stored in reads.execute() if stored]
        return jobs, int(entries[-2][1]) if len(entries) > limit else None

    def waiting(self, queue: str, skip: int = 0) -> list[str]:
        return _names(self.redis.zrange(f"{PREFIX}waiting:{queue}", skip, -1))

    def depth(self, queue: str) -> int:
        return self.redis.zcard(f"{PREFIX}waiting:{queue}")

    def running(self, host: str | None = None) -> int:
        """How many jobs are running on a host, or anywhere."""
        if host is None:
            return self.redis.zcard(f"{PREFIX}leases")
        return self.redis.scard(f"{PREFIX}running:{host}")

    def workers(self, queue: str) -> list[str]:
        return _names(self.redis.zrangebyscore(f"{PREFIX}workers:{queue}", self._now(), "inf"))

    def counters(self) -> dict[str, float]:
        stored = self.redis.hgetall(f"{PREFIX}metrics")
        return {name.decode(): float(value) for name, value in stored.items()}

    def due(self, schedule: str) -> list[str]:
        """The ids whose time has come in "leases", "expiry" or PENDING_CLEANUP."""
        return _names(self.redis.zrangebyscore(PREFIX + schedule, 0, self._now(), 0, DUE_BATCH))

    def without_expiry(self, job_ids: list[str]) -> list[str]:
        scheduled = {
            job_id.decode()
            for job_id, _ in self.redis.zscan_iter(f"{PREFIX}expiry", count=DUE_BATCH)
        }
        return [job_id for job_id in job_ids if job_id not in scheduled]

    def reserve(self, job_id: str) -> None:
        self._run(transitions.RESERVE, job_id, self._settings.orphan_seconds)

    def create(self, job: Job) -> Job:
        """The reserved job's record, or the earlier one under its Idempotency-Key."""
        quota, lifetime = self._settings.max_queued_jobs, self._settings.job_lifetime_seconds
        if not job.listed:
            # The request that made it erases it. This covers an API process that dies first.
            lifetime = self._settings.longest_wait_seconds + self._settings.orphan_seconds
        arguments = (job.owner, job.idempotency or "", quota, lifetime)
        outcome, stored = self._run(transitions.CREATE, job.id, *arguments, *as_hash(**asdict(job)))
        if outcome == b"full":
            raise ApiError(
                429,
                "queue_full",
                f"You have {quota:,} jobs waiting, which is the limit "
                f"({variable('max_queued_jobs')}). Wait for some, or cancel them.",
            )
        if (created := _job(stored)) is None:
            raise ApiError(503, "unavailable", "Storing the input took too long. Try again.")
        return created

    def claim(self, queue: str, token: str, host: str) -> Job | None:
        """Start the oldest waiting job of the owner that has had the least of the queue."""
        return _job(self._run(transitions.CLAIM, "", token, host, queue))

    def held_by(self, token: str) -> str:
        """The id of the job that an attempt is running; empty if there is none."""
        return (self.redis.hget(f"{PREFIX}attempts", token) or b"").decode()

    def report(self, job_id: str, token: str, stage: str, progress: float) -> bool:
        """Record progress. False tells the attempt that the job is no longer its own."""
        fields = as_hash(stage=stage, progress=progress)
        return bool(self._run(transitions.UPDATE, job_id, token, *fields))

    def renew(self, job_id: str, token: str) -> float | None:
        """Extend the lease. Gives the attempt's age, or None if the job is no longer its own."""
        age = self._run(transitions.RENEW, job_id, token)
        return float(age) if age else None

    def succeed(self, job_id: str, token: str, files: list[str]) -> bool:
        fields = as_hash(files=files, progress=1.0)
        return bool(self._run(transitions.FINISH, job_id, token, "succeeded", *fields))

    def fail(self, job_id: str, token: str, error: dict[str, Any]) -> bool:
        return bool(self._run(transitions.FINISH, job_id, token, "failed", *as_hash(error=error)))

    def recover(self, job_id: str, token: str = "") -> Job | None:
        """Requeue a job whose attempt has died, or fail one that keeps killing its workers.

        Without the attempt's token, this takes effect only if the lease has run out.
        """
        error = orjson.dumps(WORKER_LOST)
        return _job(self._run(transitions.RECOVER, job_id, token, MAX_ATTEMPTS, error))

    def release(self, job_id: str, token: str, queue: str, reason: str) -> Job | None:
        """Requeue a job that is not at fault, without counting its attempt."""
        return _job(self._run(transitions.RELEASE, job_id, token, queue, reason))

    def cancel(self, job_id: str) -> Job | None:
        return _job(self._run(transitions.CANCEL, job_id))

    def delete(self, job_id: str) -> None:
        self._run(transitions.DELETE, job_id)

    def expire(self, job_id: str, at: float) -> None:
        self._run(transitions.EXPIRE, job_id, at)

    def finish_visit(self, job_id: str, schedule: str, is_done: bool) -> None:
        self._run(transitions.FINISH_VISIT, job_id, schedule, int(is_done))

    def heartbeat(self, worker: str, queue: str, turn_seconds: float) -> bool:
        """Count a worker as alive. True for one of a queue's workers in each `turn_seconds`."""
        return bool(self._run(transitions.HEARTBEAT, worker, queue, int(turn_seconds * 1000)))

    def deregister(self, worker: str, queue: str) -> None:
        self.redis.zrem(f"{PREFIX}workers:{queue}", worker)

    def _now(self) -> float:
        seconds, microseconds = self.redis.time()
        return seconds + microseconds / 1e6

    def _run(self, script: str, job_id: str, *arguments: Any) -> Any:
        return self._script(script)(args=(job_id, self._settings.lease_seconds, *arguments))


def _key(job_id: str) -> str:
    return f"{PREFIX}job:{job_id}"


def _names(members: list[bytes]) -> list[str]:
    return [member.decode() for member in members]


def _job(flat: list[bytes] | None) -> Job | None:
    return Job.from_hash(dict(zip(flat[::2], flat[1::2], strict=True))) if flat else None
