"""Keys, quotas, limits, the log and the metrics, on a service with tight settings."""

import gzip
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.faults import BRISK, ROWS, is_gone, metric, rigged, slow_csv
from tests.support.service import Client, eventually, serving
from worker.settings import MEGABYTE

FIRST_KEY, SECOND_KEY = "first-secret-key", "second-secret-key"
KEYS = {"api_keys": f"{FIRST_KEY}, {SECOND_KEY}"}
DEADLINE, THREADS = 10, 8
TIGHT = {
    "api_processes": 2,
    "api_threads": THREADS,
    "max_queued_jobs": 3,
    "job_deadline_seconds": DEADLINE,
    "max_job_memory_bytes": 700 * MEGABYTE,
}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("callers"), **KEYS, **BRISK, **TIGHT) as service:
        service.headers["Authorization"] = f"Bearer {FIRST_KEY}"
        yield service


@pytest.fixture
def other(rig):
    with Client(rig.url, SECOND_KEY) as client:
        yield client


@pytest.fixture(scope="module")
def fleeting(rig):
    """A second API, of one process, whose jobs live for a few seconds."""
    settings = {"job_lifetime_seconds": 5, "api_threads": THREADS, "redis_url": rig.redis_url}
    with serving(rig.data_dir, role="api", **KEYS, **settings) as api:
        api.headers.update(rig.headers)
        yield api


@contextmanager
def connected(client, head):
    """A connection on which only `head` has been sent."""
    with socket.create_connection(("127.0.0.1", urlsplit(client.url).port), 30) as connection:
        connection.sendall(head.replace("\n", "\r\n").encode())
        yield connection


def upload_head(length, type="multipart/form-data; boundary=x"):
    return (
        f"POST /v1/jobs HTTP/1.1\nHost: localhost\nAuthorization: Bearer {FIRST_KEY}\n"
        f"Content-Type: {type}\nContent-Length: {length}\n\n"
    )


@pytest.mark.parametrize("key", [None, "wrong", FIRST_KEY[:-1], f"{FIRST_KEY}, {SECOND_KEY}"])
def test_the_api_needs_a_key(rig, key):
    with Client(rig.url, key) as stranger:
        paths = ("/v1/jobs", "/v1/jobs/any/labels", "/v1/models", "/metrics")
        for answer in (stranger.submit(ROWS), *map(stranger.get, paths)):
            assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_pages_and_health_checks_need_no_key_and_any_host_will_do(rig):
    paths = ("/", "/docs", "/docs/assets/swagger-ui.css", "/openapi.yaml", "/healthz", "/readyz")
    with Client(rig.url) as stranger:
        assert all(stranger.get(path, headers={"Host": "fiedler.example"}).ok for path in paths)


def test_a_key_sees_only_its_own_jobs_and_models(rig, other):
    once = {"Idempotency-Key": "same"}
    job = rig.run(ROWS, headers=once)
    model = "/v1/models/" + rig.post("/v1/models", json={"job": job["id"]}).json()["id"]
    answers = [
        *map(other.get, [*job["links"].values(), model]),
        *map(other.delete, [job["links"]["self"], model]),
        other.post(job["links"]["self"] + "/cancel"),
        other.submit({"job": job["id"]}),
        other.post("/v1/models", json={"job": job["id"]}),
        other.post(f"{model}/predict", json={"data": ROWS}),
    ]
    assert {answer.status_code for answer in answers} == {404}
    assert job["id"] not in other.get("/v1/jobs").text + other.get("/v1/models").text
    assert other.run(ROWS, headers=once)["id"] != job["id"]
    assert all(rig.get(path).ok for path in (job["links"]["labels"], model))


def test_a_full_queue_refuses_only_its_owner_who_does_not_delay_others(rig, other):
    held, _ = rig.processes.hold_slow_job(rig)
    backlog = [rig.submit(slow_csv(), n_clusters=2).json() for _ in range(3)]
    refused = rig.submit(ROWS)
    assert (refused.status_code, refused.json()["code"]) == (429, "queue_full")
    assert int(refused.headers["Retry-After"]) > 0
    assert metric(rig, "fiedler_queue_depth", queue="large") == 3
    late = other.submit(slow_csv(), n_clusters=2).json()

    assert rig.post(backlog[2]["links"]["cancel"]).json()["status"] == "cancelled"
    assert rig.run(ROWS)
    rig.post(held["links"]["cancel"])
    assert other.finished(late)["started_at"] < rig.finished(backlog[1])["started_at"]
    assert rig.run(slow_csv(), n_clusters=2)
    assert not rig.processes.starts(backlog[2])


def test_slow_clients_cannot_starve_the_health_check_and_a_job_stops_at_its_deadline(rig, fleeting):
    job, child = rig.processes.hold_slow_job(rig)

    def wait(_):
        with Client(fleeting.url, FIRST_KEY) as client:
            return client.get(job["links"]["self"], headers={"Prefer": "wait=60"}).json()["status"]

    with ThreadPoolExecutor(3 * THREADS) as clients, ExitStack() as stack:
        for _ in range(THREADS // 4):
            stack.enter_context(connected(fleeting, upload_head(100 * MEGABYTE)))
        waits = [clients.submit(wait, number) for number in range(3 * THREADS)]
        eventually(lambda: sum(not wait.done() for wait in waits) == THREADS // 2)
        assert fleeting.get("/healthz").ok
        assert fleeting.submit(slow_csv()).json()["code"] == "too_many_uploads"
        assert rig.current(job)["status"] == "running"
    assert [wait.result() for wait in waits].count("failed") == THREADS // 2
    error = rig.current(job)["error"]
    assert (error["code"], f"{DEADLINE} s" in error["detail"]) == ("deadline_exceeded", True)
    assert is_gone(child)
    assert rig.run(slow_csv(), n_clusters=2)


@pytest.mark.parametrize("header", ["Connection: close", "Malformed header"])
def test_clients_that_never_hang_up_do_not_hold_up_the_rest(fleeting, header):
    with ExitStack() as stack:
        for _ in range(THREADS // 2):
            head = f"GET /healthz HTTP/1.1\nHost: localhost\n{header}\n\n"
            stack.enter_context(connected(fleeting, head))
        time.sleep(0.2)
        # gunicorn alone would wait 2 s for each of them in turn.
        assert fleeting.get("/healthz", timeout=4).ok


def test_a_job_that_cannot_fit_is_refused_by_its_estimate(rig):
    problem = rig.problem(slow_csv(), graph="dense")
    assert (problem["status"], problem["code"]) == (413, "too_much_memory")
    assert "FIEDLER_MAX_JOB_MEMORY_BYTES" in problem["detail"]


def test_a_job_that_runs_out_of_memory_fails_alone(rig):
    rows = gzip.compress((b"x" * 499 + b",1\n") * 20_000, 1)
    job = rig.finished(rig.submit(gzip.compress(b"a,b\n") + rows * 150).json())
    assert (job["status"], job["attempt"], job["error"]["code"]) == ("failed", 1, "out_of_memory")
    assert rig.run(slow_csv(), n_clusters=2)


@pytest.mark.parametrize("type", ["multipart/form-data; boundary=x", "application/json"])
def test_an_oversized_upload_is_refused_before_it_is_sent(fleeting, type):
    with connected(fleeting, upload_head(3000 * MEGABYTE, type)) as connection:
        assert connection.recv(1024).startswith(b"HTTP/1.1 413")


def test_the_apis_memory_does_not_grow_with_an_upload(fleeting):
    def chunks():
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        for _ in range(200):
            yield b"1,2\n" * (MEGABYTE // 4)
            resident.append(process.memory_info().rss)
        yield b'\r\n--x\r\nContent-Disposition: form-data; name="method"\r\n\r\nnone\r\n--x--\r\n'

    (process,), resident = psutil.Process(fleeting.process.pid).children(), []
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert (
        fleeting.post("/v1/jobs", data=chunks(), headers=headers).json()["code"] == "unknown_method"
    )
    assert max(resident) - resident[0] < 20 * MEGABYTE
    eventually(lambda: not list(fleeting.data_dir.glob("files/spools/*")))


def test_a_nearly_full_disk_refuses_new_jobs_and_still_serves_old_ones(rig):
    job = rig.run(ROWS)
    settings = {"redis_url": rig.redis_url, "min_free_disk_bytes": 2**60}
    with serving(rig.data_dir, role="api", **KEYS, **settings) as api:
        api.headers.update(rig.headers)
        assert [api.submit(data).status_code for data in (ROWS, slow_csv())] == [503, 503]
        assert api.output(job, "labels") == rig.output(job, "labels")


def test_a_job_expires_with_its_files_when_it_said_and_its_model_stays(fleeting):
    job = fleeting.run(ROWS, n_clusters=2)
    model = fleeting.post("/v1/models", json={"job": job["id"]}).json()
    expiry = datetime.fromisoformat(job["expires_at"]).timestamp()
    eventually(lambda: fleeting.get(job["links"]["labels"]).status_code == 404)
    assert time.time() >= expiry
    eventually(lambda: not list(fleeting.data_dir.rglob(job["id"])))
    assert job["id"] not in fleeting.get("/v1/jobs").text
    assert fleeting.post(f"/v1/models/{model['id']}/predict", json={"data": ROWS}).ok


def test_the_log_has_ids_and_neither_data_nor_keys(rig):
    data = [{"private-column": "private-value"}, {"private-column": "1"}]
    traced = {"X-Request-ID": "trace-1"}
    answer = rig.submit(data, wait=30, headers=traced, column_types={"private-column": "numeric"})
    job = rig.finished(answer.json())
    assert "private-value" in job["error"]["detail"]
    assert answer.headers["X-Request-ID"] == "trace-1"
    rig.get("/v1/private-path?private-query")
    with connected(rig, f"GET / HTTP/1.1\nAuthorization Bearer {FIRST_KEY}\n\n") as connection:
        assert connection.recv(1024).startswith(b"HTTP/1.1 400")

    def messages():
        lines = rig.processes.lines(job_id=job["id"], request_id="trace-1")
        return {line["message"] for line in lines}

    eventually(lambda: messages() == {"Request", "Job started", "Job ended"})
    log = json.dumps(rig.processes.lines())
    assert "private-" not in log
    assert "secret-key" not in log


def test_metrics_count_the_work_of_every_api_process(rig):
    def counts():
        with Client(rig.url, FIRST_KEY) as fresh:
            return [
                metric(fresh, "fiedler_jobs_finished_total", queue="small", status="succeeded"),
                metric(fresh, "fiedler_jobs_finished_total", queue="small", status="failed"),
                metric(fresh, "fiedler_job_wait_seconds_count", queue="small"),
                metric(fresh, "fiedler_job_run_seconds_bucket", queue="small", le="+Inf"),
            ]

    before = counts()
    for _ in range(6):
        with Client(rig.url, FIRST_KEY) as fresh:
            fresh.run(ROWS)
    rig.problem(ROWS, n_clusters=9)
    for _ in range(4):
        assert [now - then for now, then in zip(counts(), before, strict=True)] == [6, 1, 7, 7]
    assert 0 < metric(rig, "fiedler_job_run_seconds_sum", queue="small") < 600
    assert metric(rig, "fiedler_workers") == 2
