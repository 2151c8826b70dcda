"""The order in which a real Redis hands out the jobs of several owners."""

import secrets

import pytest

from tests.support.faults import shared_redis
from worker.jobs.job_store import JobStore
from worker.jobs.record import Job
from worker.settings import Settings


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with shared_redis(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture
def store(url):
    store = JobStore(Settings(redis_url=url))
    with store.redis:
        store.redis.flushall()
        yield store


def submit(store, ids, queue="small"):
    """The first letter of an id is its owner."""
    work = {"method": "spectral", "kind": "table", "options": {}, "queue": queue}
    for job_id in ids.split():
        store.reserve(job_id)
        store.create(Job(id=job_id, owner=job_id[0], **work))


def start(store, seconds=0):
    """Claim a job, and date its lease back as if it had run this long."""
    job = store.claim("small", secrets.token_hex(4), "host")
    if job:
        store.redis.zincrby("fiedler:leases", -seconds, job.id)
    return job


def drain(store, **seconds):
    """The order of service, when each owner's jobs take this long."""
    order = []
    while job := start(store):
        store.redis.zincrby("fiedler:leases", -seconds[job.owner], job.id)
        assert store.succeed(job.id, job.token, [])
        order.append(job.id)
    assert not store.redis.exists("fiedler:attempts")
    return " ".join(order)


def test_owners_share_time_and_each_keeps_its_own_order(store):
    submit(store, "a3 a2 a1 b5 b4 b3 b2 b1")
    submit(store, "b0", queue="large")
    assert drain(store, a=250, b=100) == "a3 b5 b4 b3 a2 b2 b1 a1"


def test_a_running_job_counts_before_it_ends(store):
    submit(store, "a1 a2 b1")
    job = start(store, 100)
    store.renew(job.id, job.token)
    assert start(store).id == "b1"


def test_time_that_nobody_else_wanted_is_no_debt(store):
    submit(store, "a1 a2 a3")
    job = start(store, 10_000)
    store.succeed(job.id, job.token, [])
    submit(store, "b1 b2 b3")
    assert drain(store, a=150, b=100) == "a2 b1 b2 a3 b3"


def test_a_stream_of_newcomers_does_not_starve_a_backlog(store):
    submit(store, "z1 a1")
    assert start(store).id == "z1"


def test_a_repeated_claim_gives_the_same_job(store):
    submit(store, "a1 a2")
    assert [store.claim("small", "token", "host").id for _ in range(2)] == ["a1", "a1"]
    assert (store.held_by("token"), store.waiting("small")) == ("a1", ["a2"])


def test_jobs_that_were_queued_without_usage_run_and_share(store):
    submit(store, "a1 a2 a3 c1")
    store.redis.delete("fiedler:usage:small")
    submit(store, "b1 b2")
    assert drain(store, a=250, b=100, c=100) == "b1 a1 b2 a2 a3 c1"


def test_an_evicted_record_does_not_block_the_queue(store):
    submit(store, "a1 a2")
    store.redis.delete("fiedler:job:a1")
    assert (start(store), start(store).id) == (None, "a2")
