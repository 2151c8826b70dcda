"""Two APIs and two workers, each in a folder of its own, that share only Redis and a bucket."""

from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from tests.support.bucket import BUCKET, s3_server
from tests.support.core import labels_of
from tests.support.faults import BRISK, ROWS, SLOW, kill, paused, shared_redis, slow_csv, working
from tests.support.gallery import as_csv, mixed
from tests.support.service import eventually, serving

FRAME = mixed(300, seed=1)[0]


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    root = tmp_path_factory.mktemp("hosts")
    with ExitStack() as stack:
        weed, s3, variables = stack.enter_context(s3_server(tmp_path_factory.mktemp("s3")))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in variables.items():
            patch.setenv(name, value)
        redis_url = stack.enter_context(shared_redis(tmp_path_factory.mktemp("redis")))
        shared = {
            "redis_url": redis_url,
            "storage_url": f"s3://{BUCKET}/store",
            "lease_seconds": BRISK["lease_seconds"],
        }
        workers = [stack.enter_context(working(root / f"worker-{n}", **shared)) for n in "ab"]
        apis = [stack.enter_context(serving(root / f"api-{n}", role="api", **shared)) for n in "ab"]

        def objects(job):
            listing = s3.list_objects_v2(Bucket=BUCKET, Prefix=f"store/jobs/{job['id']}/")
            return [entry["Key"] for entry in listing.get("Contents", [])]

        yield SimpleNamespace(
            apis=apis, workers=workers, objects=objects, weed=psutil.Process(weed.pid)
        )
        assert {path.name for path in root.rglob("*") if path.is_file()} == {"log"}


def hold_slow_job(hosts):
    """A running job, the host that has it with its child paused, and the other host."""
    while True:
        job = hosts.apis[0].submit(slow_csv(), **SLOW).json()
        (busy,) = eventually(lambda job=job: [host for host in hosts.workers if host.starts(job)])
        busy.child().suspend()
        if hosts.apis[0].current(job)["status"] == "running":
            return job, busy, next(host for host in hosts.workers if host is not busy)
        busy.child().resume()


def test_hosts_serve_each_others_jobs_and_models(hosts):
    one, other = hosts.apis
    job = other.finished(one.submit(as_csv(FRAME), n_clusters=3).json())
    labels = other.output(job, "labels")["labels"]
    assert labels == labels_of(FRAME, n_clusters=3).tolist()
    assert other.get(job["links"]["report"]).text == one.get(job["links"]["report"]).text
    assert other.run({"job": job["id"]}, n_clusters=2)
    model = "/v1/models/" + other.post("/v1/models", json={"job": job["id"]}).json()["id"]

    assert hosts.objects(job)
    assert one.delete(job["links"]["self"]).status_code == 204
    assert not hosts.objects(job)
    rows = {"data": FRAME.to_dict("records")}
    assert one.post(f"{model}/predict", json=rows).json()["labels"] == labels
    other.delete(model)
    assert one.post(f"{model}/predict", json=rows).status_code == 404


def test_an_input_of_several_blocks_passes_through_the_bucket(hosts):
    content = as_csv(mixed(200_000, seed=2)[0])
    job = hosts.apis[0].run(content, n_clusters=6)
    assert (
        hosts.apis[1].output(job, "labels")["labels"] == labels_of(content, n_clusters=6).tolist()
    )


# The larger body fills the socket's buffers, so the client never gets as far as reading.
@pytest.mark.parametrize("size", [10, 7_000_000])
def test_a_frozen_bucket_gives_503_until_it_is_back(hosts, size):
    api = hosts.apis[0]
    with paused(hosts.weed):
        answer = api.post("/v1/jobs", files={"file": b"1" * size}, timeout=25)
    assert (answer.status_code, "Retry-After" in answer.headers) == (503, True)
    assert api.run(ROWS)


def test_a_worker_that_wakes_after_its_lease_is_fenced_off(hosts):
    api = hosts.apis[1]
    job, busy, _ = hold_slow_job(hosts)
    with paused(busy.worker("large")[0]):
        done = api.finished(job)
        assert (done["status"], done["attempt"]) == ("succeeded", 2)
        files = hosts.objects(job)
        busy.child().resume()
        (end,) = eventually(lambda: busy.lines(message="Job ended", job_id=job["id"]))
    assert (end["outcome"], api.current(job)) == ("superseded", done)
    eventually(lambda: hosts.objects(job) == files)


def test_another_host_finishes_the_job_of_one_that_is_killed(hosts):
    job, busy, survivor = hold_slow_job(hosts)
    kill(*busy.all())
    job = hosts.apis[1].finished(job)
    assert (job["status"], job["attempt"], len(survivor.starts(job))) == ("succeeded", 2, 1)
    labels = hosts.apis[1].output(job, "labels")["labels"]
    assert labels == labels_of(slow_csv(), **SLOW).tolist()
