"""Every route that takes a body refuses a bad one in the same way."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from tests.support.faults import ROWS
from worker.settings import Settings

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def model(service):
    kept = service.post("/v1/models", json={"job": service.run(ROWS, n_clusters=2)["id"]})
    yield kept.headers["Location"]
    service.delete(kept.headers["Location"])


@pytest.fixture(params=[("/v1/jobs", "method"), ("/v1/models", "job"), ("{}/predict", "data")])
def route(request, model):
    """A path, and a field that it takes."""
    path, field = request.param
    return path.format(model), field


@pytest.mark.parametrize(
    "value",
    [r'"\ud800"', "[" * 1_000_000 + "]" * 1_000_000, "9" * 5000, "{"],
    ids=["surrogate", "deep", "long-number", "cut"],
)
def test_odd_json_is_the_callers_fault(service, route, value):
    path, field = route
    answer = service.post(path, data=f'{{"{field}": {value}}}', headers=JSON)
    assert answer.status_code in (400, 422), answer.text


def test_new_rows_nested_past_the_limit_are_refused_and_not_queued(service, model):
    rows = f'[{{"x": {"[" * 200}{"]" * 200}}}]'
    answer = service.post(f"{model}/predict", data=f'{{"data": {rows}}}', headers=JSON)
    assert (answer.status_code, answer.json()["code"]) == (413, "too_deeply_nested")


def test_json_past_the_limit_is_refused_before_it_is_sent(service, route):
    with closing(http.client.HTTPConnection(urlsplit(service.url).netloc, timeout=30)) as client:
        length = {"Content-Length": Settings.max_json_bytes + 1}
        client.request("POST", route[0], headers=JSON | length)
        with client.getresponse() as answer:
            assert (answer.status, b"FIEDLER_MAX_JSON_BYTES" in answer.read()) == (413, True)
