"""The jobs and kept models that earlier versions stored stay readable over HTTP."""

import json

import pytest

from clustering.methods import METHODS
from tests.support.stored import CURRENT_JOBS, OUTPUTS, STORED, thaw
from tests.support.stored_cases import job_options

FOLDERS = sorted(STORED.glob("format-*/jobs"))
JOBS = [
    pytest.param(then, id=f"{folder.parent.name}-{name}")
    for folder in FOLDERS
    for name, then in json.loads((folder / "answers.json").read_text()).items()
]
FITS = [job for job in JOBS if not job.id.endswith("prediction")]


@pytest.fixture(scope="module", autouse=True)
def _thawed(service):
    for folder in FOLDERS:
        thaw(service, folder)


@pytest.fixture
def kept(service):
    """One job and the model that was kept from it."""
    return thaw(service, STORED / "format-1")


def assert_as_it_was(service, then):
    job = service.current(then["job"])
    for name in then["job"].keys() - {"expires_at", "links"}:
        assert job[name] == then["job"][name]
    assert job["links"].items() >= then["job"]["links"].items()
    for name in then.keys() & OUTPUTS:
        assert service.output(job, name) == then[name]


def assert_report_is_drawn(service, then):
    answer = service.get(then["job"]["links"]["report"])
    assert answer.ok, answer.text
    assert "data:image/svg+xml" in answer.text
    if "labels" in then:
        assert f"{then['result']['n_clusters']} clusters" in answer.text


def test_every_method_and_kind_has_a_stored_job():
    stored = {job.id for job in JOBS}
    for method, declared in METHODS.items():
        for kind in declared.kinds:
            assert f"{CURRENT_JOBS.parent.name}-{method}-{kind}" in stored, "run `make stored`"


@pytest.mark.parametrize("then", JOBS)
def test_a_stored_job_gives_the_answers_that_it_gave(service, then):
    assert_as_it_was(service, then)


@pytest.mark.parametrize("then", FITS)
def test_a_stored_jobs_report_is_drawn(service, then):
    assert_report_is_drawn(service, then)


@pytest.mark.parametrize("then", FITS)
def test_a_stored_jobs_input_is_reused(service, then):
    method, kind = then["job"]["method"], then["job"]["kind"]
    again = service.run({"job": then["job"]["id"]}, method=method, **job_options(method, kind))
    assert again["kind"] == kind
    for name in then.keys() & {"labels", "embedding", "matrix"}:
        assert service.output(again, name)["ids"] == then[name]["ids"]


def test_a_kept_model_and_its_job_answer_as_they_did(service, kept):
    assert_as_it_was(service, kept)
    assert_report_is_drawn(service, kept)
    model = f"/v1/models/{kept['model']['id']}"
    assert service.get(model).json().items() >= kept["model"].items()
    predicted = service.post(f"{model}/predict", json={"data": kept["new_rows"]}).json()
    assert len(set(predicted["labels"])) > 1
    assert predicted["labels"] == kept["predicted"]["labels"]
    assert predicted["confidence"] == pytest.approx(kept["predicted"]["confidence"], abs=1e-3)
