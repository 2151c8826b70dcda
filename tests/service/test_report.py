from concurrent.futures import ThreadPoolExecutor

from tests.support.reports import EXAMPLE, Report


def stored_reports(service, job):
    return list(service.data_dir.glob(f"**/{job['id']}/**/report.html"))


def test_a_report_is_drawn_on_request_kept_with_its_job_and_erased_with_it(service):
    job = service.run(EXAMPLE.read_bytes(), n_clusters=4, id_column="customer")
    assert not stored_reports(service, job)
    answer = service.get(job["links"]["report"])
    assert answer.headers["Content-Type"] == "text/html; charset=utf-8"
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "4 clusters in 400 rows" in Report(answer.content).lines

    (stored,) = stored_reports(service, job)
    stored.write_bytes(b"kept")
    assert service.get(job["links"]["report"]).content == b"kept"

    service.delete(job["links"]["self"])
    assert not stored_reports(service, job)
    assert service.get(job["links"]["report"]).status_code == 404


def test_requests_at_once_get_the_same_page_and_add_no_jobs(service):
    job = service.run(EXAMPLE.read_bytes(), n_clusters=2)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(service.get, [job["links"]["report"]] * 3))
    assert {answer.status_code for answer in answers} == {200}
    assert len({answer.content for answer in answers}) == 1
    assert service.get("/v1/jobs").json()["jobs"][0]["id"] == job["id"]


def test_a_failed_job_has_no_report(service):
    job = service.finished(service.submit(b"x\n1\n2\n", n_clusters=5).json())
    answer = service.get(f"/v1/jobs/{job['id']}/report")
    assert (answer.status_code, answer.json()["code"]) == (409, "no_result")


def test_a_batch_of_predictions_has_no_report(service):
    fitted = service.run(EXAMPLE.read_bytes(), id_column="customer")
    model = service.post("/v1/models", json={"job": fitted["id"]}).json()
    header, rows = EXAMPLE.read_bytes().split(b"\n", 1)
    batch = {"file": header + b"\n" + rows * 26}
    job = service.finished(service.post(f"/v1/models/{model['id']}/predict", files=batch).json())
    answer = service.get(f"/v1/jobs/{job['id']}/report")
    assert (answer.status_code, answer.json()["code"]) == (404, "no_such_output")
