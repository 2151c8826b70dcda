import gzip
import io
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from clustering import SpectralClustering
from clustering.model.file import decode_model
from tests.support.gallery import as_csv, mixed
from tests.support.models import predicted
from tests.support.service import Client, serving

FRAME = mixed(10_301, seed=0, separation=2)[0].assign(
    name=lambda frame: frame.index.map("n{}".format)
)
TRAINING, NEW = FRAME[:300], FRAME[300:]


def keep(service, job):
    answer = service.post("/v1/models", json={"job": job["id"]})
    assert answer.status_code == 201, answer.text
    return answer.headers["Location"]


def fit(service, n_clusters=6):
    return service.run(as_csv(TRAINING), n_clusters=n_clusters, id_column="name")


def predict(service, model, frame):
    return service.post(f"{model}/predict", json={"data": frame.to_dict("records")})


def upload(service, model, content, **arguments):
    return service.post(f"{model}/predict", files={"file": content}, **arguments)


def problem(answer):
    assert answer.headers["Content-Type"] == "application/problem+json"
    return answer.status_code, answer.json()["code"]


@pytest.fixture(scope="module")
def job(service):
    return fit(service)


@pytest.fixture(scope="module")
def model(service, job):
    return keep(service, job)


def test_a_model_says_what_it_needs(service, job, model):
    about = service.get(model).json()
    assert model == f"/v1/models/{about['id']}"
    assert (about["job"], about["n_clusters"], about["id_column"]) == (job["id"], 6, "name")
    assert [column["name"] for column in about["columns"]] == list(FRAME.columns[:-1])
    assert about["created_at"] >= job["finished_at"]


def test_training_rows_get_their_labels_from_json_a_file_or_the_job(service, job, model):
    fitted = service.output(job, "labels")
    for answer in (
        predict(service, model, TRAINING),
        upload(service, model, as_csv(TRAINING)),
        service.post(f"{model}/predict", json={"data": {"job": job["id"]}}),
    ):
        assert answer.status_code == 200
        body = answer.json()
        assert (body["ids"], body["labels"]) == (fitted["ids"], fitted["labels"])
        assert len(body["confidence"]) == len(TRAINING)


def test_flags_are_per_row(service, model):
    usual = TRAINING.to_dict("records")[0]
    rows = [usual, usual | {"c0": "new"}, usual | {"x1": None}, usual | {"x2": 1e6}]
    body = service.post(f"{model}/predict", json={"data": rows}).json()
    assert body["unseen"] == [False, True, False, False]
    assert body["missing"] == [False, False, True, False]
    assert body["far"] == [False, False, False, True]
    assert [w["code"] for w in body["warnings"]] == ["unseen_levels", "missing_cells", "far_rows"]


def test_a_batch_over_ten_thousand_rows_becomes_a_job_with_the_same_answer(service, model):
    direct = upload(service, model, as_csv(NEW[:10_000]))
    queued = upload(service, model, as_csv(NEW))
    assert (direct.status_code, queued.status_code) == (200, 202)
    job = service.finished(service.get(queued.headers["Location"]).json())
    rows, result = service.output(job, "labels"), service.output(job, "result")
    for name in ("ids", "labels", "unseen", "missing", "far"):
        assert rows[name][:10_000] == direct.json()[name]
    assert result["n_rows"] == sum(c["size"] for c in result["clusters"]) == 10_001
    assert model.endswith(result["model"])
    assert all(service.get(link).ok for link in job["links"].values())


def test_a_compressed_file_becomes_a_job(service, model):
    answer = upload(service, model, gzip.compress(as_csv(NEW[:5])), headers={"Prefer": "wait=30"})
    assert (answer.status_code, answer.json()["status"]) == (202, "succeeded")
    table = service.get(answer.json()["links"]["labels"], params={"format": "csv"}).content
    labels = pd.read_csv(io.BytesIO(table))["label"].tolist()
    assert labels == predict(service, model, NEW[:5]).json()["labels"]


def test_the_downloaded_file_predicts_the_same(service, model):
    saved = decode_model(service.get(f"{model}/file").content)
    labels = predicted(saved, NEW[:200]).rows["label"].to_pylist()
    assert labels == predict(service, model, NEW[:200]).json()["labels"]


def test_simultaneous_requests_get_their_own_answers(service, model):
    models = [model, keep(service, fit(service, n_clusters=3))]

    def ask(at):
        with Client(service.url) as client:
            return predict(client, models[at % 2], NEW[at * 50 : at * 51 + 1]).json()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(24))) == list(map(ask, range(24)))


def test_the_list_is_newest_first_by_cursor(service, job):
    newest = [keep(service, job).split("/")[-1] for _ in range(3)][::-1]
    first = service.get("/v1/models", params={"limit": 2}).json()
    rest = service.get("/v1/models", params={"cursor": first["next_cursor"]}).json()
    assert [model["id"] for model in first["models"] + rest["models"][:1]] == newest
    assert rest["next_cursor"] is None


def test_a_deleted_model_is_gone_though_it_was_loaded(service, job):
    model = keep(service, job)
    model_id = model.split("/")[-1]
    assert predict(service, model, NEW[:1]).ok
    assert list(service.data_dir.glob(f"**/models/{model_id}/*"))
    assert service.delete(model).status_code == 204
    assert not list(service.data_dir.glob(f"**/models/{model_id}"))
    assert model_id not in service.get("/v1/models").text
    for answer in (
        predict(service, model, NEW[:1]),
        service.get(model),
        service.get(f"{model}/file"),
        service.delete(model),
    ):
        assert problem(answer) == (404, "no_such_model")


def test_only_a_fitted_table_leaves_a_model(service, model):
    failed = service.finished(service.submit([[1], [2], [3]], n_clusters=9).json())
    labelled = service.finished(upload(service, model, gzip.compress(as_csv(NEW[:5]))).json())
    for body, expected in (
        ({"job": "nothing"}, (404, "no_such_job")),
        ({"job": failed["id"]}, (409, "no_result")),
        ({"job": labelled["id"]}, (422, "no_model")),
    ):
        assert problem(service.post("/v1/models", json=body)) == expected
    assert "job" in service.post("/v1/models", json={}).json()["detail"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"data": [{"x0": 1}]}, "'x1'"),
        ({"data": []}, "no rows"),
        ({}, "'data'"),
        ({"data": [[1]], "options": {}}, "'options'"),
        ({"data": [TRAINING.to_dict("records")[0] | {"x2": [1]}]}, "'x2'"),
    ],
)
def test_a_bad_batch_is_refused_with_its_cause(service, model, body, named):
    answer = service.post(f"{model}/predict", json=body)
    assert problem(answer)[0] == 422
    assert named in answer.json()["detail"]


def test_a_model_outlives_its_job_and_a_restart(tmp_path):
    with serving(tmp_path) as service:
        job = fit(service)
        model = keep(service, job)
        before = predict(service, model, NEW[:50]).json()
        assert service.delete(job["links"]["self"]).status_code == 204
    with serving(tmp_path) as service:
        assert predict(service, model, NEW[:50]).json() == before


def test_python_gives_the_labels_that_http_gives(service, job, model):
    fitted = SpectralClustering(6, id_column="name").fit(TRAINING)
    assert fitted.labels_.tolist() == service.output(job, "labels")["labels"]
    assert fitted.clusters_ == service.output(job, "result")["clusters"]
    assert fitted.predict(NEW[:500]).tolist() == predict(service, model, NEW[:500]).json()["labels"]
