"""A service whose bucket, behind a proxy, answers some requests with errors."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pytest

from tests.support.bucket import BUCKET, faulty_proxy, s3_server
from tests.support.faults import BRISK, ROWS, rigged
from tests.support.service import eventually
from worker.jobs.storage import open_storage
from worker.settings import Settings

INTERNAL_ERROR = 500, b"<Error><Code>InternalError</Code></Error>"
KEY_REFUSED = 200, b"<DeleteResult><Error><Code>AccessDenied</Code></Error></DeleteResult>"
THREE_BLOCKS = b"x\n" + b"1\n" * 9_000_000


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with ExitStack() as stack:
        _, s3, variables = stack.enter_context(s3_server(tmp_path_factory.mktemp("s3")))
        proxy = stack.enter_context(faulty_proxy(variables["AWS_ENDPOINT_URL"]))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in (variables | {"AWS_ENDPOINT_URL": proxy.url}).items():
            patch.setenv(name, value)
        settings = {"storage_url": f"s3://{BUCKET}/store", "lease_seconds": BRISK["lease_seconds"]}
        service = stack.enter_context(rigged(tmp_path_factory.mktemp("bucket"), **settings))
        service.proxy, service.s3 = proxy, s3
        yield service


@pytest.fixture(autouse=True)
def _mended(rig):
    yield
    rig.proxy.fault = lambda *_: None


def objects(rig, folder):
    listing = rig.s3.list_objects_v2(Bucket=BUCKET, Prefix=f"store/{folder}")
    return {entry["Key"] for entry in listing.get("Contents", [])}


def test_a_refused_deletion_is_repeated_until_the_files_are_gone(rig):
    job = rig.run(ROWS)
    model = rig.post("/v1/models", json={"job": job["id"]}).headers["Location"]
    rig.proxy.fault = lambda _, path: path.endswith("?delete") and KEY_REFUSED
    assert rig.delete(job["links"]["self"]).status_code == 204
    assert rig.delete(model).status_code == 503
    eventually(lambda: rig.processes.lines(logger="worker.jobs.janitor", level="warning"))
    assert objects(rig, f"jobs/{job['id']}")
    rig.proxy.fault = lambda *_: None
    assert rig.delete(model).status_code == 204
    eventually(lambda: not objects(rig, f"jobs/{job['id']}") and not objects(rig, "models"))


def test_a_folders_own_marker_is_not_among_its_names(rig):
    """Consoles and copying tools make such objects, and the janitor erases by these names."""
    keys = "".join(
        f"<Contents><Key>store/marked/{name}</Key><Size>0</Size></Contents>"
        for name in ("", "input")
    )
    listing = 200, f"<ListBucketResult>{keys}</ListBucketResult>".encode()
    rig.proxy.fault = lambda _, path: "marked" in path and listing
    assert open_storage(Settings(storage_url=f"s3://{BUCKET}/store")).names("marked") == ["input"]


def test_one_error_of_each_kind_of_request_goes_unnoticed(rig):
    seen = Counter()

    def first_of_its_kind(method, path):
        seen[kind := (method, "?" in path)] += 1
        return seen[kind] == 1 and INTERNAL_ERROR

    rig.proxy.fault = first_of_its_kind
    job = rig.run(ROWS)
    assert len(rig.output(job, "labels")["labels"]) == len(ROWS)
    answer = rig.submit(THREE_BLOCKS)
    assert answer.status_code == 202
    key = f"store/jobs/{answer.json()['id']}/input"
    assert rig.s3.get_object(Bucket=BUCKET, Key=key)["Body"].read() == THREE_BLOCKS
    assert rig.delete(answer.headers["Location"]).status_code == 204


def test_an_upload_whose_part_fails_leaves_nothing(rig):
    before, parts = objects(rig, "jobs"), Counter()

    def second_part_thrice(_, path):
        parts[is_second := "partNumber=2" in path] += 1
        return is_second and parts[True] <= 3 and INTERNAL_ERROR

    rig.proxy.fault = second_part_thrice
    assert rig.submit(THREE_BLOCKS).status_code == 503
    assert objects(rig, "jobs") <= before
    assert not rig.s3.list_multipart_uploads(Bucket=BUCKET).get("Uploads")


@pytest.mark.parametrize("route", ["result", "labels", "embedding", "report", "reuse", "keep"])
def test_a_request_that_a_deletion_overtakes_gets_404(rig, route):
    job, reading, deleted = rig.run(ROWS), Event(), Event()

    def hold_the_first_read(method, path):
        if method == "GET" and f"/jobs/{job['id']}/" in path and not reading.is_set():
            reading.set()
            deleted.wait(60)

    def ask():
        if route == "reuse":
            return rig.submit({"job": job["id"]})
        if route == "keep":
            return rig.post("/v1/models", json={"job": job["id"]})
        return rig.get(f"/v1/jobs/{job['id']}/{route}")

    rig.proxy.fault = hold_the_first_read
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(ask)
        assert reading.wait(60)
        assert rig.delete(job["links"]["self"]).status_code == 204
        deleted.set()
    assert (asked.result().status_code, asked.result().json()["code"]) == (404, "no_such_job")
