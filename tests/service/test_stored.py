"""What earlier versions stored stays readable."""

import pytest

from tests.support.stored import CURRENT, STORED, thaw


@pytest.fixture(params=sorted({CURRENT, *STORED.glob("format-*")}), ids=lambda path: path.name)
def then(service, request):
    assert request.param.exists(), "run `make stored`, and commit what it writes"
    return thaw(service, request.param)


def test_a_stored_job_gives_the_answers_that_it_gave(service, then):
    job = service.current(then["job"])
    for name in then["job"].keys() - {"expires_at", "links"}:
        assert job[name] == then["job"][name]
    for name in ("result", "labels", "embedding"):
        assert service.output(job, name) == then[name]


def test_a_stored_jobs_report_is_drawn(service, then):
    answer = service.get(then["job"]["links"]["report"])
    assert answer.ok, answer.text
    assert f"{then['result']['n_clusters']} clusters" in answer.text


def test_a_stored_model_predicts_as_it_did(service, then):
    model = f"/v1/models/{then['model']['id']}"
    assert service.get(model).json().items() >= then["model"].items()
    predicted = service.post(f"{model}/predict", json={"data": then["new_rows"]}).json()
    assert len(set(predicted["labels"])) > 1
    assert predicted["labels"] == then["predicted"]["labels"]
    assert predicted["confidence"] == pytest.approx(then["predicted"]["confidence"], abs=1e-3)
