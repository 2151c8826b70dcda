import io
import subprocess
from contextlib import suppress

import pytest
from redis import RedisError

from clustering.reporting import silent
from service.processes.checks import find_redis
from tests.support.core import run
from tests.support.gallery import as_csv, mixed
from tests.support.service import eventually, free_port, running
from worker.errands import predict
from worker.jobs.desk import Desk
from worker.jobs.record import Job
from worker.models.codec import MODEL
from worker.models.shelf import Shelf
from worker.problems import Refusal, problem_for
from worker.settings import Settings

FRAME = mixed(60, seed=0)[0]


@pytest.fixture(scope="module")
def content():
    return run(FRAME, n_clusters=3).documents[MODEL]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("shelf"), str(free_port())
    command = [find_redis(), "--bind", "127.0.0.1", "--port", port, "--dir", folder]
    desk = Desk(Settings(redis_url=f"redis://127.0.0.1:{port}", data_dir=str(folder)))

    def answers():
        with suppress(RedisError):
            return desk.ledger.redis.ping()

    with running(command, stdout=subprocess.DEVNULL), desk.ledger.redis:
        eventually(answers)
        yield desk


def test_a_deletion_holds_where_the_model_is_still_loaded(desk, content):
    here, there = Shelf(desk), Shelf(desk)
    model_id = here.keep("owner", "job", content).id
    assert there.load(there.get("owner", model_id)).n_clusters == 3
    here.delete("owner", model_id)
    with pytest.raises(Refusal, match="no such model"):
        there.get("owner", model_id)


def test_another_owner_can_neither_see_nor_delete_a_model(desk, content):
    shelf = Shelf(desk)
    record = shelf.keep("first", "job", content)
    for reach in (shelf.get, shelf.delete):
        with pytest.raises(Refusal, match="no such model"):
            reach("second", record.id)
    assert shelf.page("second", None, 10) == ([], None)
    assert shelf.page("first", None, 10) == ([record], None)


def test_the_cache_drops_the_model_that_was_used_longest_ago(desk, content):
    shelf = Shelf(desk, cached_bytes=2 * len(content))
    first, second, third = (shelf.keep("owner", "job", content) for _ in range(3))
    loaded = {record: shelf.load(record) for record in (first, second, first, third)}
    assert shelf.load(first) is loaded[first]
    assert shelf.load(third) is loaded[third]
    assert shelf.load(second) is not loaded[second]


def test_a_full_redis_leaves_no_file_and_still_deletes(desk, content):
    shelf = Shelf(desk)
    record = shelf.keep("owner", "job", content)
    before = set(desk.storage.names("models"))
    desk.ledger.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(RedisError):
            shelf.keep("owner", "job", content)
        shelf.delete("owner", record.id)
    finally:
        desk.ledger.redis.config_set("maxmemory", 0)
    assert set(desk.storage.names("models")) == before - {record.id}


def test_a_job_outlasts_its_model_only_once_it_has_started(desk, content):
    shelf = Shelf(desk)
    model_id = shelf.keep("owner", "job", content).id
    work = {"method": "spectral", "kind": "table", "options": {}, "queue": "small"}
    job = Job(id="job", owner="owner", errand="predict", subject=model_id, **work)

    def delete_while_reading(stage, done):
        if stage == "reading":
            shelf.delete("owner", model_id)

    output = predict.run(desk, job, io.BytesIO(as_csv(FRAME)), delete_while_reading)
    assert output.rows.num_rows == len(FRAME)
    with pytest.raises(Refusal) as caught:
        predict.run(desk, job, io.BytesIO(as_csv(FRAME)), silent)
    assert problem_for(caught.value)["code"] == "no_such_model"
