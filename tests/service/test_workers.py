"""Workers on an awkward host: billiard's default is spawn, as on macOS, the environment is set up
for another Celery application, and Redis needs TLS and options."""

import os
import signal
from contextlib import ExitStack

import pytest

from tests.support.faults import BRISK, ROWS, is_gone, kill, rigged, slow_csv
from tests.support.service import Client, eventually
from tests.support.tls import tls_redis

LEASE = BRISK["lease_seconds"]
SITE = f"""
import ctypes, os, signal, billiard

billiard.context._default_context._default_context = billiard.get_context("spawn")
choose = billiard.set_start_method
cannot_fork = os.path.join(os.path.dirname(__file__), "cannot-fork")
billiard.set_start_method = lambda *a, **k: os.path.exists(cannot_fork) or choose(*a, **k)

# One native call that holds the GIL and uses no CPU.
signal.signal(signal.SIGUSR2, lambda *_: ctypes.PyDLL(None).sleep({LEASE + 2}))
"""


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(SITE)
    with ExitStack() as stack:
        redis = stack.enter_context(tls_redis(tmp_path_factory.mktemp("redis")))
        url = f"{redis.url}?db=3&health_check_interval=5&ssl_ca_certs={redis.certificate}"
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
            for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL", "BROKER_URL"):
                patch.setenv(name, f"{redis.url}/5")
            for name in ("CELERY_CONFIG_MODULE", "CELERY_LOADER", "CELERY_RESULT_BACKEND", "APP"):
                patch.setenv(name, "absent")
            settings = {
                "redis_url": url,
                "api_keys": "first,second",
                "small_job_seconds": 3,
                **BRISK,
            }
            service = stack.enter_context(rigged(tmp_path_factory.mktemp("workers"), **settings))
        service.headers["Authorization"] = "Bearer first"
        service.redis, service.site = redis.client, site
        yield service


def test_jobs_run_and_only_the_urls_database_is_used(rig):
    assert rig.run(ROWS)["attempt"] == 1
    assert list(rig.redis.info("keyspace")) == ["db3"]
    assert not rig.processes.lines(level="warning")


def test_a_keys_quick_work_goes_before_anothers_long_jobs(rig):
    clique = [[a, b, (a * b) % 7 - 3.1] for a in range(200) for b in range(a)]
    backlog = [rig.submit(clique, method="correlation", effort=1000).json() for _ in range(20)]
    with Client(rig.url, "second") as other:
        quick = [other.finished(job) for job in [other.submit(ROWS).json() for _ in range(3)]]
        assert {job["status"] for job in quick} == {"succeeded"}
        assert other.get(quick[0]["links"]["report"]).ok
        # The file's size would put a job in the large queue, which the first key has by now.
        assert other.post("/v1/jobs?validate_only=true", files={"file": slow_csv()}).ok
    unstarted = [job for job in backlog if not rig.processes.starts(job)]
    for job in reversed(backlog):
        rig.post(job["links"]["cancel"])
    assert len(unstarted) >= 10
    assert rig.run(slow_csv(), n_clusters=2)


def test_a_stopped_process_loses_its_job_and_an_idle_one_is_replaced(rig):
    idle = rig.processes.child("small")
    job, busy = rig.processes.hold_slow_job(rig)
    busy.resume()
    busy.suspend()
    idle.suspend()
    job = rig.finished(job, 60)
    assert (job["status"], job["attempt"]) == ("succeeded", 2)
    eventually(lambda: is_gone(busy) and is_gone(idle))


def test_a_job_that_is_silent_for_longer_than_its_lease_keeps_it(rig):
    job, child = rig.processes.hold_slow_job(rig)
    child.send_signal(signal.SIGUSR2)
    child.resume()
    job = rig.finished(job)
    assert (job["status"], job["attempt"]) == ("succeeded", 1)
    (end,) = eventually(lambda: rig.processes.lines(message="Job ended", job_id=job["id"]))
    assert end["seconds"] > LEASE


def test_a_worker_whose_child_cannot_run_jobs_is_not_ready(rig):
    (rig.site / "cannot-fork").touch()
    ends = len(rig.processes.lines(message="Worker ended"))
    kill(rig.processes.child("small"))
    eventually(lambda: len(rig.processes.lines(message="Worker ended")) >= ends + 2, 120)
    eventually(lambda: not rig.is_ready())
    (rig.site / "cannot-fork").unlink()
    eventually(rig.is_ready, 120)
    assert rig.run(ROWS)
