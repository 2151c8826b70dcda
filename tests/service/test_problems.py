import pytest

from tests.support.faults import ROWS

DEEP = {"column_types": [[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]}


@pytest.mark.parametrize(
    ("data", "request_", "status", "words"),
    [
        (b"", {}, 422, "empty"),
        (b"a,b\n", {}, 422, "no rows"),
        ([], {}, 422, "no rows"),
        ("text", {}, 422, "list of records"),
        ([[1, 2], [3, 4], [5]], {}, 422, "Row 3"),
        ([[1], [1], [2]], {"n_clusters": 3}, 422, "2 distinct rows"),
        (ROWS, {"n_cluster": 2}, 422, "Did you mean 'n_clusters'"),
        ({"job": "../../lock"}, {}, 404, "no such job"),
        (ROWS, {"n_clusters": 0}, 422, "n_clusters"),
        (ROWS, {"n_clusters": 10**30}, 422, "FIEDLER_MAX_CLUSTERS"),
        (ROWS, DEEP, 422, "nested"),
        (ROWS, {"id_column": "x" * 600_000}, 413, "too large"),
        (ROWS, {"n_clusters": True}, 422, "n_clusters"),
        (ROWS, {"interaction": False}, 422, "only when distance is association"),
        (ROWS, {"method": "spectrall"}, 422, "Did you mean 'spectral'"),
        (ROWS, {"kind": "labelings"}, 422, "'labelings'"),
        ([{"age": 1}, {"age": 2}], {"id_column": "agee"}, 422, "Did you mean 'age'"),
        ([{"a": "x"}, {"a": "y"}], {"column_types": {"a": "numeric"}}, 422, "'a', row 1"),
        ({"job": "0" * 32}, {}, 404, "no such job"),
    ],
)
def test_bad_input_gets_a_problem_that_names_the_cause(service, data, request_, status, words):
    problem = service.problem(data, **request_)
    assert problem["status"] == status
    assert words in problem["detail"]


@pytest.mark.parametrize(
    ("verb", "path", "arguments", "status"),
    [
        ("POST", "/v1/jobs", {"data": "{", "headers": {"Content-Type": "application/json"}}, 400),
        ("POST", "/v1/jobs", {"data": "a,b", "headers": {"Content-Type": "text/plain"}}, 415),
        ("POST", "/v1/jobs", {"json": [1]}, 422),
        ("POST", "/v1/jobs", {"json": {"options": {}}}, 422),
        ("POST", "/v1/jobs", {"json": {"data": ROWS, "n_clusters": 2}}, 422),
        ("POST", "/v1/jobs", {"json": {"data": ROWS, "options": 3}}, 422),
        ("POST", "/v1/jobs", {"files": {"file": b"a\n1\n2"}, "data": {"options": "{"}}, 400),
        ("POST", "/v1/jobs", {"files": [("file", b"a\n1"), ("file", b"a\n2")]}, 422),
        ("GET", "/v1/jobs?limit=0", {}, 422),
        ("GET", "/v1/jobs/unknown/result", {}, 404),
        ("GET", "/nowhere", {}, 404),
        ("PUT", "/v1/jobs", {}, 405),
    ],
)
def test_bad_requests_get_problem_json(service, verb, path, arguments, status):
    answer = service.request(verb, path, **arguments)
    assert answer.status_code == answer.json()["status"] == status
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert answer.json()["detail"]


@pytest.mark.parametrize(
    "body",
    [
        {"json": {"data": ROWS, "metod": "spectral"}},
        {"files": {"file": b"a\n1\n2"}, "data": {"metod": "spectral"}},
    ],
)
def test_an_unknown_field_is_named_with_the_nearest_known_one(service, body):
    problem = service.post("/v1/jobs", **body).json()
    assert (problem["status"], problem["code"]) == (422, "unknown_field")
    assert "'metod'" in problem["detail"]
    assert "Did you mean 'method'" in problem["detail"]


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "rebound.example:8000"}, "foreign_host"),
        ({"Host": "localhost.example"}, "foreign_host"),
        ({"Origin": "http://other.example"}, "foreign_origin"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
    ],
)
def test_without_keys_other_sites_are_refused(service, headers, code):
    for answer in (service.submit(ROWS, headers=headers), service.get("/v1/jobs", headers=headers)):
        assert (answer.status_code, answer.json()["code"]) == (403, code)


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_without_keys_the_services_own_pages_are_served(service, host):
    assert service.get("/v1/jobs", headers={"Host": host, "Origin": f"http://{host}"}).ok


def test_a_path_or_url_is_never_opened(service, tmp_path):
    (path := tmp_path / "table.csv").write_text("x\n1\n2\n8\n9\n")
    for place in (str(path), path.as_uri()):
        assert [service.problem(data)["status"] for data in (place, {"job": place})] == [422, 404]
        job = service.run([{"url": place, "x": 1}, {"url": place, "x": 2}])
        assert service.output(job, "result")["n_rows"] == 2
    named = service.post("/v1/jobs", files={"file": (str(path), b"y\n5\n6\n7\n")}).json()
    assert service.output(service.finished(named), "result")["n_rows"] == 3
    assert path.read_text().startswith("x")


def test_a_refusal_reaches_a_client_that_is_still_sending(service):
    for _ in range(3):
        answer = service.post("/v1/jobs", data=bytes(30_000_000), headers={"Content-Type": "a/b"})
        assert answer.status_code == 415


@pytest.mark.parametrize(
    ("request_", "hint"),
    [
        ({"method": "embedding", "n_clusters": 2}, "only when method is 'spectral'"),
        ({"random_state": 1}, "Did you mean 'seed'?"),
    ],
)
def test_an_option_from_elsewhere_gets_a_pointer(service, request_, hint):
    assert hint in service.problem([[1], [2], [3]], **request_)["detail"]
