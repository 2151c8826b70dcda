import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.support.core import labels_of
from tests.support.gallery import as_csv, mixed
from tests.support.service import eventually

FRAME, TRUTH = mixed(300, seed=1, separation=3, shares=(3, 2, 1))
CSV = as_csv(FRAME)


@pytest.fixture(scope="module")
def slow_csv():
    return as_csv(mixed(40_000, seed=2)[0])


def submit_slow(service, slow_csv):
    return service.submit(slow_csv, distance="association", graph="neighbours").json()


def test_a_job_goes_from_202_to_labels(service):
    answer = service.submit(CSV, n_clusters=3)
    assert answer.status_code == 202
    assert answer.headers["Location"] == answer.json()["links"]["self"]
    job = service.finished(answer.json())
    assert (job["status"], job["progress"], job["error"]) == ("succeeded", 1, None)
    assert job["created_at"] <= job["started_at"] <= job["finished_at"] < job["expires_at"]

    labels = service.output(job, "labels")
    assert labels["ids"] == list(range(300))
    assert adjusted_rand_score(TRUTH, labels["labels"]) == 1
    result = service.output(job, "result")
    sizes = [cluster["size"] for cluster in result["clusters"]]
    assert sizes == np.bincount(labels["labels"]).tolist() == sorted(sizes, reverse=True)
    assert [column["type"] for column in result["columns"]] == ["numeric"] * 8 + ["categorical"] * 6
    assert (result["options"]["n_clusters"], result["options"]["seed"]) == (3, 0)
    assert np.shape(service.output(job, "embedding")["embedding"]) == (300, 3)


@pytest.mark.parametrize(
    "data",
    [
        CSV,
        FRAME.to_dict("records"),
        FRAME.to_numpy().tolist(),
        {"columns": list(FRAME), "data": FRAME.to_numpy().tolist()},
    ],
    ids=["file", "records", "lists", "split"],
)
def test_every_form_of_table_gives_the_labels_of_a_local_run(service, data):
    job = service.run(data, n_clusters=4)
    assert service.output(job, "labels")["labels"] == labels_of(CSV, n_clusters=4).tolist()


def test_an_input_can_be_reused_and_outlives_its_first_job(service):
    first = service.run(CSV, n_clusters=3)
    second = service.submit({"job": first["id"]}, n_clusters=2).json()
    service.delete(first["links"]["self"])
    assert service.output(service.finished(second), "result")["n_clusters"] == 2


@pytest.mark.parametrize(("format", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_labels_download_with_their_ids(service, format, read):
    names = [f"row-{number}" for number in range(300)]
    job = service.run(as_csv(FRAME.assign(name=names)), n_clusters=3, id_column="name")
    table = read(io.BytesIO(service.get(f"{job['links']['labels']}?format={format}").content))
    assert list(table) == ["id", "label"]
    assert table["id"].tolist() == names
    assert adjusted_rand_score(TRUTH, table["label"]) == 1


def test_waiting_answers_200_with_the_finished_job(service):
    answer = service.submit(CSV, wait=30)
    assert (answer.status_code, answer.json()["status"]) == (200, "succeeded")


def test_the_list_pages_from_newest_to_oldest(service):
    ids = [service.run([[1], [2], [8], [9]])["id"] for _ in range(3)]
    first = service.get("/v1/jobs?limit=2").json()
    second = service.get(f"/v1/jobs?limit=2&cursor={first['next_cursor']}").json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]][:3] == ids[::-1]


def test_cancelling_ends_running_and_waiting_jobs(service, slow_csv):
    running, waiting = submit_slow(service, slow_csv), submit_slow(service, slow_csv)
    eventually(lambda: service.get(running["links"]["self"]).json()["stage"] == "affinity")
    assert 0 < service.get(running["links"]["self"]).json()["progress"] < 1
    assert service.get(running["links"]["result"]).status_code == 409
    for job in (waiting, running):
        assert service.post(job["links"]["cancel"]).json()["status"] == "cancelled"
    later = service.run(slow_csv, n_clusters=6)
    assert service.get(running["links"]["self"]).json()["status"] == "cancelled"
    assert service.get(waiting["links"]["self"]).json()["started_at"] is None
    assert service.post(f"{later['links']['self']}/cancel").status_code == 409


def test_deleting_erases_the_record_and_the_files(service):
    job = service.run(CSV)
    assert list(service.data_dir.rglob(job["id"]))
    assert service.delete(job["links"]["self"]).status_code == 204
    assert service.get(job["links"]["self"]).status_code == 404
    assert not list(service.data_dir.rglob(job["id"]))
