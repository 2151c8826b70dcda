import io
import subprocess
from contextlib import suppress

import pytest
from redis import RedisError

from clustering.model.file import MODEL
from clustering.reporting import silent
from service.processes.checks import find_redis
from tests.support.core import run
from tests.support.gallery import as_csv, mixed
from tests.support.service import eventually, free_port, running
from worker.jobs.model_store import ModelStore
from worker.jobs.record import Job
from worker.jobs.service import JobService
from worker.problems import ApiError, problem_for
from worker.settings import Settings
from worker.tasks import predict

FRAME = mixed(60, seed=0)[0]


@pytest.fixture(scope="module")
def content():
    return run(FRAME, n_clusters=3).documents[MODEL]


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("models"), str(free_port())
    command = [find_redis(), "--bind", "127.0.0.1", "--port", port, "--dir", folder]
    settings = Settings(redis_url=f"redis://127.0.0.1:{port}", data_dir=str(folder))
    jobs = JobService(settings, publish=lambda *_: True)

    def answers():
        with suppress(RedisError):
            return jobs.store.redis.ping()

    with running(command, stdout=subprocess.DEVNULL), jobs.store.redis:
        eventually(answers)
        yield jobs


def test_a_task_is_stored_as_format_1_spells_it(jobs):
    """Hosts upgrade one at a time, and an Idempotency-Key outlives the upgrade."""
    work = {"owner": "local", "method": "spectral", "kind": "table", "options": {}}
    job = jobs.submit(io.BytesIO(b"x\n1\n"), "key", task_type="predict", target_id="model", **work)
    assert (job.task_type, job.target_id) == ("predict", "model")
    stored = jobs.store.redis.hmget(f"fiedler:job:{job.id}", "errand", "subject")
    assert stored == [b'"predict"', b'"model"']
    assert job.fingerprint == "76eb7dac6843e27f502520a5d2c41cecf2c46e70d5573a74af6654688814746b"
    jobs.erase(job.id)
    assert jobs.store.redis.zscore("fiedler:litter", job.id)


def test_a_deletion_holds_where_the_model_is_still_loaded(jobs, content):
    here, there = ModelStore(jobs), ModelStore(jobs)
    model_id = here.keep("owner", "job", content).id
    assert there.load(there.get("owner", model_id)).n_clusters == 3
    here.delete("owner", model_id)
    with pytest.raises(ApiError, match="no such model"):
        there.get("owner", model_id)


def test_another_owner_can_neither_see_nor_delete_a_model(jobs, content):
    models = ModelStore(jobs)
    record = models.keep("first", "job", content)
    for reach in (models.get, models.delete):
        with pytest.raises(ApiError, match="no such model"):
            reach("second", record.id)
    assert models.page("second", None, 10) == ([], None)
    assert models.page("first", None, 10) == ([record], None)


def test_the_cache_drops_the_model_that_was_used_longest_ago(jobs, content):
    models = ModelStore(jobs, cached_bytes=2 * len(content))
    first, second, third = (models.keep("owner", "job", content) for _ in range(3))
    loaded = {record: models.load(record) for record in (first, second, first, third)}
    assert models.load(first) is loaded[first]
    assert models.load(third) is loaded[third]
    assert models.load(second) is not loaded[second]


def test_a_full_redis_leaves_no_file_and_still_deletes(jobs, content):
    models = ModelStore(jobs)
    record = models.keep("owner", "job", content)
    before = set(jobs.storage.names("models"))
    jobs.store.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(RedisError):
            models.keep("owner", "job", content)
        models.delete("owner", record.id)
    finally:
        jobs.store.redis.config_set("maxmemory", 0)
    assert set(jobs.storage.names("models")) == before - {record.id}


def test_a_job_outlasts_its_model_only_once_it_has_started(jobs, content):
    models = ModelStore(jobs)
    model_id = models.keep("owner", "job", content).id
    work = {"method": "spectral", "kind": "table", "options": {}, "queue": "small"}
    job = Job(id="job", owner="owner", task_type="predict", target_id=model_id, **work)

    def delete_while_reading(stage, done):
        if stage == "reading":
            models.delete("owner", model_id)

    output = predict.run(jobs, job, io.BytesIO(as_csv(FRAME)), delete_while_reading)
    assert output.rows.num_rows == len(FRAME)
    with pytest.raises(ApiError) as caught:
        predict.run(jobs, job, io.BytesIO(as_csv(FRAME)), silent)
    assert problem_for(caught.value)["code"] == "no_such_model"
