"""Outputs are streamed, in the format that the query or `Accept` asks for."""

import io

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.support.faults import ROWS
from worker.settings import MEGABYTE

SIDE = 2000


def api_process(service):
    children = psutil.Process(service.process.pid).children()
    (arbiter,) = (child for child in children if "gunicorn" in " ".join(child.cmdline()))
    return arbiter.children()[0]


@pytest.fixture(scope="module")
def matrix(service):
    points = np.random.default_rng(0).normal(size=(SIDE, 2))
    job = service.run(points.tolist(), method="distances")
    yield job["links"]["matrix"]
    service.delete(job["links"]["self"])


@pytest.mark.parametrize(
    ("format", "most_megabytes"), [("csv", 100), ("json", 30), ("npy", 10), ("parquet", 100)]
)
def test_a_large_download_takes_little_memory(service, matrix, format, most_megabytes):
    process = api_process(service)
    before = process.memory_info().rss
    with service.get(matrix, params={"format": format}, stream=True) as answer:
        resident = [process.memory_info().rss for _ in answer.iter_content(MEGABYTE)]
    assert len(resident) >= SIDE**2 * 4 / MEGABYTE
    assert max(resident) - before < most_megabytes * MEGABYTE


def test_every_format_has_the_same_numbers(service, matrix):
    def fetch(format):
        return io.BytesIO(service.get(matrix, params={"format": format}).content)

    expected = np.load(fetch("npy"))
    for frame in (pd.read_csv(fetch("csv")), pd.read_parquet(fetch("parquet"))):
        np.testing.assert_allclose(frame.set_index("id"), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("query", "accept", "given"),
    [
        ("", "text/csv", "text/csv"),
        ("", "text/csv;q=0.5, application/vnd.apache.parquet", "application/vnd.apache.parquet"),
        ("", "*/*", "application/json"),
        ("", "text/html", "application/json"),
        ("?format=json", "text/csv", "application/json"),
    ],
)
def test_accept_chooses_the_format_unless_the_query_does(service, query, accept, given):
    links = service.run(ROWS, n_clusters=2)["links"]
    for name in ("labels", "embedding"):
        headers = service.get(links[name] + query, headers={"Accept": accept}).headers
        assert (headers["Content-Type"].split(";")[0], headers["Vary"]) == (given, "Accept")
