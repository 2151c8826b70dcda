"""The job records in Redis."""

from dataclasses import asdict
from typing import Any

import orjson
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from worker.jobs import transitions
from worker.jobs.record import Job, as_hash
from worker.jobs.transitions import PREFIX
from worker.problems import problem

# Six missed renewals, so that a busy host is not taken for a dead one.
LEASE_SECONDS = 12
MOST_ATTEMPTS = 3
# A dead or frozen Redis must turn into a quick error, not a hung request.
TIMEOUT_SECONDS = 2


class Ledger:
    def __init__(self, redis_url: str) -> None:
        self.redis: Any = Redis.from_url(
            redis_url,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )

    def get(self, job_id: str) -> Job | None:
        stored = self.redis.hgetall(f"{PREFIX}job:{job_id}")
        return Job.from_hash(stored) if stored else None

    def page(self, owner: str, before: int | None, limit: int) -> tuple[list[Job], int | None]:
        """An owner's jobs, newest first, and the `before` of the next page if there is one."""
        entries = self.redis.zrevrangebyscore(
            f"{PREFIX}jobs:{owner}", f"({before or 'inf'}", 0, 0, limit + 1, withscores=True
        )
        jobs = [self.get(job_id.decode()) for job_id, _ in entries[:limit]]
        return list(filter(None, jobs)), int(entries[-2][1]) if len(entries) > limit else None

    def waiting(self, queue: str) -> list[str]:
        return [job_id.decode() for job_id in self.redis.zrange(f"{PREFIX}waiting:{queue}", 0, -1)]

    def expired(self) -> list[str]:
        return self._due("expiry")

    def create(self, job: Job, lifetime: int) -> Job:
        return _job(self._run(transitions.CREATE, job.id, lifetime, *as_hash(**asdict(job))))

    def claim(self, job_id: str, token: str) -> Job | None:
        stored = self._run(transitions.CLAIM, job_id, token, LEASE_SECONDS)
        return _job(stored) if stored else None

    def report(self, job_id: str, token: str, stage: str, progress: float) -> bool:
        """Record progress. False tells the attempt that the job is no longer its own."""
        fields = as_hash(stage=stage, progress=progress)
        return bool(self._run(transitions.UPDATE, job_id, token, *fields))

    def renew(self, job_id: str, token: str) -> float | None:
        """Extend the lease. Gives the attempt's age, or None if the job is no longer its own."""
        age = self._run(transitions.RENEW, job_id, token, LEASE_SECONDS)
        return float(age) if age else None

    def succeed(self, job_id: str, token: str, files: list[str]) -> bool:
        fields = as_hash(files=files, progress=1.0)
        return bool(self._run(transitions.FINISH, job_id, token, "succeeded", *fields))

    def fail(self, job_id: str, token: str, error: dict[str, Any]) -> bool:
        return bool(self._run(transitions.FINISH, job_id, token, "failed", *as_hash(error=error)))

    def recover_abandoned(self) -> None:
        """Requeue the jobs whose lease has run out, or fail those that keep killing workers."""
        error = problem(503, "worker_lost", f"Its worker died in each of {MOST_ATTEMPTS} attempts.")
        for job_id in self._due("leases"):
            self._run(transitions.RECOVER, job_id, MOST_ATTEMPTS, orjson.dumps(error))

    def cancel(self, job_id: str) -> Job | None:
        stored = self._run(transitions.CANCEL, job_id)
        return _job(stored) if stored else None

    def delete(self, job_id: str) -> None:
        self._run(transitions.DELETE, job_id)

    def announce_worker(self, queue: str) -> None:
        self.redis.set(f"{PREFIX}worker:{queue}", 1, ex=LEASE_SECONDS)

    def has_worker(self, queue: str) -> bool:
        return bool(self.redis.exists(f"{PREFIX}worker:{queue}"))

    def _due(self, name: str) -> list[str]:
        seconds, microseconds = self.redis.time()
        due = self.redis.zrangebyscore(PREFIX + name, 0, seconds + microseconds / 1e6)
        return [job_id.decode() for job_id in due]

    def _run(self, script: str, *arguments: object) -> Any:
        return self.redis.register_script(script)(args=arguments)


def _job(flat: list[bytes]) -> Job:
    return Job.from_hash(dict(zip(flat[::2], flat[1::2], strict=True)))
