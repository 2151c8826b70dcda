import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from clustering.methods import METHODS
from tests.support.core import labels_of
from tests.support.faults import ROWS, SLOW, slow_csv
from tests.support.gallery import as_csv, mixed
from tests.support.service import Client, eventually

FRAME, TRUTH = mixed(300, seed=1, separation=3, shares=(3, 2, 1))
CSV = as_csv(FRAME)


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


def test_a_reused_input_keeps_its_kind_unless_another_is_given(service):
    edges = [[0, 1], [1, 2], [0, 2], [2, 3], [3, 4], [4, 5], [3, 5]]
    reuse = {"job": service.run(edges, kind="edges", n_clusters=3)["id"]}
    jobs = [service.run(reuse, kind=kind, n_clusters=2) for kind in (None, "table")]
    assert [len(service.output(job, "labels")["labels"]) for job in jobs] == [6, 7]


def test_a_reused_input_is_read_as_it_was_unless_told_otherwise(service):
    rows = [{"who": who, "x": x} for who, x in zip((5, 900, 7, 910), (1, 1, 9, 9), strict=True)]
    reuse = {"job": service.run(rows, id_column="who", seed=5)["id"]}
    job = service.run(reuse, n_clusters=2)
    assert service.output(job, "labels")["ids"] == [5, 900, 7, 910]
    assert service.output(job, "result")["options"]["seed"] == 0
    assert service.output(service.run(reuse, id_column=None), "labels")["ids"] == [0, 1, 2, 3]


@pytest.mark.parametrize(("format", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_labels_download_with_their_ids(service, format, read):
    names = [f"row-{number}" for number in range(300)]
    job = service.run(as_csv(FRAME.assign(name=names)), n_clusters=3, id_column="name")
    table = read(io.BytesIO(service.get(f"{job['links']['labels']}?format={format}").content))
    assert list(table) == ["id", "label"]
    assert table["id"].tolist() == names
    assert adjusted_rand_score(TRUTH, table["label"]) == 1


@pytest.mark.parametrize("method", METHODS)
def test_every_link_of_a_finished_job_answers(service, method):
    job = service.run([[0, 1, 1], [1, 2, 1], [0, 2, 2]], method=method)
    assert {service.get(path).status_code for path in job["links"].values()} == {200}


def test_waiting_answers_200_with_the_finished_job(service):
    answer = service.submit(CSV, wait=30)
    assert (answer.status_code, answer.json()["status"]) == (200, "succeeded")


def test_the_list_pages_from_newest_to_oldest(service):
    ids = [service.run(ROWS)["id"] for _ in range(3)]
    first = service.get("/v1/jobs?limit=2").json()
    second = service.get(f"/v1/jobs?limit=2&cursor={first['next_cursor']}").json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]][:3] == ids[::-1]


def test_cancelling_ends_running_and_waiting_jobs(service):
    running, waiting = (service.submit(slow_csv(n), **SLOW).json() for n in (60_000, 10_000))
    eventually(lambda: service.get(running["links"]["self"]).json()["stage"] == "affinity")
    assert 0 < service.get(running["links"]["self"]).json()["progress"] < 1
    assert service.get(running["links"]["result"]).status_code == 409
    for job in (waiting, running):
        assert service.post(job["links"]["cancel"]).json()["status"] == "cancelled"
    later = service.run(slow_csv(), n_clusters=6)
    assert service.get(running["links"]["self"]).json()["status"] == "cancelled"
    assert service.get(waiting["links"]["self"]).json()["started_at"] is None
    assert service.post(f"{later['links']['self']}/cancel").status_code == 409


def test_deleting_erases_the_record_and_the_files(service):
    job = service.run(CSV)
    assert list(service.data_dir.rglob(job["id"]))
    assert service.delete(job["links"]["self"]).status_code == 204
    assert service.get(job["links"]["self"]).status_code == 404
    assert not list(service.data_dir.rglob(job["id"]))


def test_a_long_output_arrives_whole(service):
    frame, _ = mixed(70_000, seed=3)
    job = service.run(as_csv(frame), n_clusters=6)
    labels, embedding = service.output(job, "labels"), service.output(job, "embedding")
    assert labels["ids"] == embedding["ids"] == list(range(70_000))
    assert labels["labels"] == labels_of(frame, n_clusters=6).tolist()
    assert np.shape(embedding["embedding"])[0] == 70_000


def test_large_inline_json_gives_the_labels_of_a_local_run(service):
    records = mixed(8000, seed=4)[0].to_dict("records")
    job = service.run(records, n_clusters=6)
    assert service.output(job, "labels")["labels"] == labels_of(records, n_clusters=6).tolist()


def test_concurrent_retries_under_one_key_give_one_job(service):
    def retry(_):
        with Client(service.url) as client:
            return client.submit(CSV, headers={"Idempotency-Key": "order-1"}, seed=77).json()

    before = set(service.data_dir.glob("files/jobs/*"))
    with ThreadPoolExecutor(12) as clients:
        (job_id,) = {job["id"] for job in clients.map(retry, range(24))}
    assert {path.name for path in set(service.data_dir.glob("files/jobs/*")) - before} == {job_id}
    service.finished(retry(None))
    assert (retry(None)["id"], retry(None)["status"]) == (job_id, "succeeded")


def test_a_key_is_bound_to_its_request_until_the_job_is_erased(service):
    key = {"Idempotency-Key": "order-2"}
    job = service.submit(ROWS, headers=key, n_clusters=2, seed=1).json()
    assert service.submit(ROWS, headers=key, seed=1, n_clusters=2).json()["id"] == job["id"]
    for data, seed in ((ROWS, 2), (ROWS[::-1], 1)):
        problem = service.problem(data, headers=key, n_clusters=2, seed=seed)
        assert (problem["status"], problem["code"]) == (422, "idempotency_key_reused")
    service.delete(job["links"]["self"])
    assert service.run(ROWS, headers=key, seed=2)["id"] != job["id"]
