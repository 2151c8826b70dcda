"""Real processes are killed, paused and starved. Each test leaves the service ready again."""

import gzip
import time
from contextlib import contextmanager

import psutil
import pytest
from redis import Redis

from tests.support.chaos import run_chaos
from tests.support.faults import (
    BRISK,
    ROWS,
    SLOW,
    is_gone,
    kill,
    metric,
    paused,
    rigged,
    slow_csv,
    stray_files,
)
from tests.support.service import eventually

LEASE, CORES = BRISK["lease_seconds"], 4


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("faults"), cores=CORES, **BRISK) as service:
        service.labels = service.output(service.run(slow_csv(), **SLOW), "labels")
        yield service
        eventually(lambda: not stray_files(service))


@pytest.fixture(autouse=True)
def ready(rig):
    eventually(rig.is_ready, 120)


@pytest.fixture
def redis(rig):
    with Redis.from_url(rig.redis_url) as connection:
        yield connection


def assert_succeeds(rig, job, attempt):
    job = rig.finished(job)
    assert (job["status"], job["attempt"]) == ("succeeded", attempt)
    assert rig.output(job, "labels") == rig.labels


def assert_unavailable(answer):
    assert (answer.status_code, answer.json()["code"]) == (503, "unavailable")
    assert int(answer.headers["Retry-After"]) > 0


@contextmanager
def disk_full_for(process):
    """Every write past a file's first 64 kB fails in this process, as it would on a full disk."""
    if not hasattr(process, "rlimit"):
        pytest.skip("only Linux can limit another process")
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (2**16, limits[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, limits)


def test_a_full_disk_refuses_uploads_until_there_is_room(rig):
    (api,) = rig.processes.named("gunicorn").children()
    with disk_full_for(api):
        assert_unavailable(rig.submit(slow_csv()))
        assert_unavailable(rig.submit(slow_csv()[:500_000]))
    assert rig.run(ROWS)


def test_a_result_waits_for_room_and_is_never_seen_in_part(rig):
    with disk_full_for(rig.processes.child()):
        job = rig.submit(slow_csv(), **SLOW).json()
        eventually(lambda: rig.processes.lines(job_id=job["id"], level="warning"))
        assert rig.get(job["links"]["labels"]).status_code == 409
    assert_succeeds(rig, job, attempt=1)


def test_a_job_resumes_after_its_process_is_killed(rig):
    job, child = rig.processes.hold_slow_job(rig)
    kill(child)
    assert_succeeds(rig, job, attempt=2)


def test_a_job_resumes_after_its_worker_is_killed(rig):
    retries = metric(rig, "fiedler_jobs_retries_total", reason="worker_lost")
    job, child = rig.processes.hold_slow_job(rig)
    kill(child.parent(), child)
    assert_succeeds(rig, job, attempt=2)
    assert metric(rig, "fiedler_jobs_retries_total", reason="worker_lost") == retries + 1


def test_an_interrupted_job_goes_ahead_of_the_backlog(rig):
    job, child = rig.processes.hold_slow_job(rig)
    backlog = [rig.submit(slow_csv(), n_clusters=2).json() for _ in range(3)]
    kill(child)
    assert rig.finished(job)["started_at"] < rig.finished(backlog[1])["started_at"]
    rig.finished(backlog[2])


def test_a_job_that_always_kills_its_worker_fails_after_three_attempts(rig):
    job = rig.submit(slow_csv(32_000), **SLOW).json()
    for attempt in (1, 2, 3):
        (start,) = eventually(lambda at=attempt: rig.processes.starts(job)[at - 1 :])
        kill(*(process for process in rig.processes.all() if process.pid == start["pid"]))
    job = rig.finished(job)
    assert (job["status"], job["attempt"], job["error"]["code"]) == ("failed", 3, "worker_lost")
    assert rig.run(slow_csv(), n_clusters=2)
    assert len(rig.processes.starts(job)) == 3


def test_a_job_that_outlasts_its_lease_and_the_api_runs_once(rig):
    job, child = rig.processes.hold_slow_job(rig)
    api = rig.processes.named("gunicorn")
    kill(api, *api.children())
    time.sleep(1.5 * LEASE)
    eventually(rig.is_ready, 120)
    assert rig.current(job)["status"] == "running"
    child.resume()
    assert_succeeds(rig, job, attempt=1)


def test_cancel_stops_a_process_that_cannot_answer(rig):
    job, child = rig.processes.hold_slow_job(rig)
    assert rig.post(job["links"]["cancel"]).json()["status"] == "cancelled"
    eventually(lambda: is_gone(child), 3)
    assert rig.run(slow_csv(), n_clusters=2)
    assert (rig.current(job)["status"], len(rig.processes.starts(job))) == ("cancelled", 1)


def test_deleting_a_running_job_leaves_no_file(rig):
    job, child = rig.processes.hold_slow_job(rig)
    assert rig.delete(job["links"]["self"]).status_code == 204
    child.resume()
    assert rig.run(slow_csv(), n_clusters=2)
    eventually(lambda: not list(rig.data_dir.rglob(job["id"])))


def test_a_small_job_does_not_wait_behind_a_large_one(rig):
    job, child = rig.processes.hold_slow_job(rig)
    assert rig.run(ROWS)
    assert rig.current(job)["status"] == "running"
    child.resume()
    assert_succeeds(rig, job, attempt=1)


def test_a_lone_job_has_every_core_and_two_share_them(rig):
    job, child = rig.processes.hold_slow_job(rig)
    beside = rig.run(ROWS)
    child.resume()
    rig.finished(job)
    shares = [rig.processes.starts(each)[0]["threads"] for each in (job, beside, rig.run(ROWS))]
    assert shares == [CORES, CORES // 2, CORES]


def test_a_long_job_in_few_bytes_makes_way_for_a_small_one(rig):
    packed = gzip.compress(slow_csv())
    job, _ = rig.processes.hold_slow_job(rig, "small", packed)
    assert rig.run(ROWS)
    assert_succeeds(rig, job, attempt=1)
    assert [start["queue"] for start in rig.processes.starts(job)] == ["small", "large"]


def test_jobs_outlive_redis_being_killed(rig):
    job, child = rig.processes.hold_slow_job(rig)
    waiting = rig.submit(slow_csv(), **SLOW).json()
    with paused(rig.processes.root):  # so that nothing restarts Redis yet
        kill(rig.processes.named("redis"))
        child.resume()
        assert_unavailable(rig.submit(ROWS))
        assert_unavailable(rig.get("/readyz"))
        assert rig.get("/healthz").ok
        eventually(
            lambda: rig.processes.lines(
                job_id=job["id"], logger="worker.queue.attempt", level="warning"
            )
        )
    eventually(rig.is_ready)
    assert_succeeds(rig, job, attempt=1)
    assert_succeeds(rig, waiting, attempt=1)


def test_a_frozen_redis_gives_503_and_costs_no_attempt(rig):
    job, child = rig.processes.hold_slow_job(rig)
    with paused(rig.processes.named("redis")):
        assert_unavailable(rig.post("/v1/jobs", json={"data": ROWS}, timeout=10))
        assert_unavailable(rig.get(job["links"]["self"], timeout=10))
        time.sleep(1)  # past the lease
    assert rig.run(ROWS)
    child.resume()
    assert_succeeds(rig, job, attempt=1)


def test_a_full_redis_refuses_new_jobs_and_finishes_old_ones(rig, redis):
    job, child = rig.processes.hold_slow_job(rig)
    waiting = rig.submit(slow_csv(), **SLOW).json()
    redis.config_set("maxmemory", 1)
    try:
        assert_unavailable(rig.submit(ROWS))
        child.resume()
        assert_succeeds(rig, job, attempt=1)
        assert_succeeds(rig, waiting, attempt=1)
    finally:
        redis.config_set("maxmemory", 0)
    assert rig.run(ROWS)


def test_a_lost_message_is_replaced_and_a_repeated_one_is_harmless(rig, redis):
    job, child = rig.processes.hold_slow_job(rig)
    lost = rig.submit(slow_csv(), **SLOW).json()
    assert redis.delete("fiedler.large")
    (message,) = eventually(lambda: redis.lrange("fiedler.large", 0, 0))
    redis.lpush("fiedler.large", message)
    child.resume()
    assert_succeeds(rig, job, attempt=1)
    assert_succeeds(rig, lost, attempt=1)
    assert rig.run(slow_csv(), n_clusters=2)
    assert len(rig.processes.starts(lost)) == 1


def test_chaos_loses_no_job_and_leaves_no_file(rig):
    outcomes = run_chaos(rig, n_jobs=70, n_kills=7, seed=0)
    assert outcomes["succeeded"] >= 60
