"""Redis loses its records, or storage its files, under a running service."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from redis import Redis

from service.api.access import owner_of
from tests.support.faults import BRISK, ROWS, is_gone, kill, paused, rigged
from tests.support.service import Client, eventually, running

KEY, OTHER_KEY = "first-key", "second-key"
WEEK = 7 * 24 * 3600


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder, keys = tmp_path_factory.mktemp("lost"), f"{KEY},{OTHER_KEY}"
    with (
        rigged(folder, api_keys=keys, **BRISK) as service,
        Client(service.url, OTHER_KEY) as service.other,
        Redis.from_url(service.redis_url) as service.redis,
    ):
        service.headers["Authorization"] = f"Bearer {KEY}"
        service.files = service.data_dir / "files"
        yield service


@contextmanager
def redis_stopped(rig):
    with paused(rig.processes.root):
        kill(redis := rig.processes.named("redis"))
        eventually(lambda: is_gone(redis))
        yield
    eventually(rig.is_ready)


def cut_log(rig, text, last=False):
    """Restart Redis with a log that ends in the middle of the first or last write of `text`."""
    with redis_stopped(rig):
        (log,) = rig.data_dir.glob("appendonlydir/*.incr.aof")
        content = log.read_bytes()
        os.truncate(log, (content.rindex if last else content.index)(text.encode()))


def keep(client):
    return client.post("/v1/models", json={"job": client.run(ROWS)["id"]}).json()


def listed(client):
    return [model["id"] for model in client.get("/v1/models").json()["models"]]


def problem(answer):
    return answer.status_code, answer.json()["code"]


def test_a_job_that_the_log_has_lost_keeps_its_files(rig):
    job = rig.run(ROWS)
    files = set((rig.files / "jobs" / job["id"]).rglob("*"))
    cut_log(rig, f"fiedler:job:{job['id']}")
    assert rig.get(job["links"]["self"]).status_code == 404
    eventually(lambda: not rig.redis.zscore("fiedler:litter", job["id"]))
    assert set((rig.files / "jobs" / job["id"]).rglob("*")) == files


def test_a_model_whose_deletion_the_log_has_lost_stays_deleted(rig):
    model = keep(rig)
    assert rig.delete(f"/v1/models/{model['id']}").status_code == 204
    cut_log(rig, model["id"], last=True)
    assert model["id"] not in listed(rig)
    assert problem(rig.get(f"/v1/models/{model['id']}")) == (404, "no_such_model")


def test_models_come_back_to_their_owners_after_redis_is_emptied(rig):
    mine, deleted, theirs = keep(rig), keep(rig), keep(rig.other)
    rig.delete(f"/v1/models/{deleted['id']}")
    before = listed(rig)
    (rig.files / "models" / "damaged").mkdir()
    for name in ("model.zip", "record.json"):
        (rig.files / "models" / "damaged" / name).write_text("{")
    rig.redis.flushall()
    assert rig.get(f"/v1/models/{mine['id']}").json() == mine
    assert (listed(rig), listed(rig.other)) == (before, [theirs["id"]])
    assert rig.post(f"/v1/models/{mine['id']}/predict", json={"data": ROWS}).status_code == 200
    for model in (deleted, theirs):
        assert problem(rig.get(f"/v1/models/{model['id']}")) == (404, "no_such_model")


def test_a_model_that_only_redis_describes_becomes_recoverable(rig):
    """Format 1 stored no record beside the file. Nor may a missing volume cost it its owner."""
    model = keep(rig)
    folder, away = rig.files / "models" / model["id"], rig.data_dir / "away"
    with redis_stopped(rig):
        (folder / "record.json").unlink(missing_ok=True)
        folder.rename(away)
    assert model["id"] not in listed(rig)
    with redis_stopped(rig):
        away.rename(folder)
    eventually((folder / "record.json").exists)
    assert rig.redis.hexists(f"fiedler:models:{owner_of(KEY)}", model["id"])
    rig.redis.flushall()
    assert rig.get(f"/v1/models/{model['id']}").json() == model


def test_files_without_a_record_expire_after_a_jobs_lifetime(rig):
    old, recent = (rig.files / "jobs" / rig.run(ROWS)["id"] for _ in range(2))
    foreign = rig.files / "jobs" / "notes.txt"
    foreign.touch()
    for path in [foreign, *old.rglob("*")]:
        os.utime(path, (time.time() - WEEK, time.time() - WEEK))
    rig.redis.flushall()
    eventually(lambda: not old.exists())
    expiry = eventually(lambda: rig.redis.zscore("fiedler:expiry", recent.name))
    assert expiry == pytest.approx(time.time() + WEEK, abs=600)
    assert (recent / "input").exists()
    assert rig.redis.zscore("fiedler:expiry", foreign.name) is None
    foreign.unlink()


def test_a_job_whose_files_are_gone_says_so(rig):
    job = rig.run(ROWS)
    shutil.rmtree(rig.files / "jobs" / job["id"])
    answers = [rig.get(job["links"][name]) for name in ("result", "labels", "embedding", "report")]
    answers += [rig.submit({"job": job["id"]}), rig.post("/v1/models", json={"job": job["id"]})]
    assert set(map(problem, answers)) == {(410, "files_gone")}
    assert rig.delete(job["links"]["self"]).status_code == 204


def test_a_waiting_job_whose_input_is_gone_says_so(rig):
    with paused(rig.processes.child("small")):
        job = rig.submit(ROWS).json()
        shutil.rmtree(rig.files / "jobs" / job["id"])
    assert rig.finished(job)["error"]["code"] == "files_gone"


def test_a_spool_lasts_as_long_as_its_process(rig):
    script = (
        "import sys; from worker.jobs.storage import open_storage; "
        "from worker.settings import Settings; "
        "spool = open_storage(Settings(data_dir=sys.argv[1])).spool(); "
        "print(spool.name, flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", script, rig.data_dir]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with running(command, **pipes) as living:
        held = living.stdout.readline().strip()
        with running(command, **pipes) as killed:
            left = killed.stdout.readline().strip()
            killed.kill()
        eventually(lambda: not os.path.exists(left))
        assert os.path.exists(held)
