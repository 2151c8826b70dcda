"""A service whose data folder, with Redis's log, is a small file system of its own."""

import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from tests.support.faults import ROWS, rigged
from tests.support.service import FIEDLER, eventually
from worker.settings import MEGABYTE, Settings

RESERVE = Settings().min_free_disk_bytes
UNSHARE = "unshare --map-root-user --mount"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    (folder / "data").mkdir()
    mount = f"mount -t tmpfs -o size=100m tmpfs {folder}/data"
    if subprocess.run(f"{UNSHARE} {mount}", shell=True, capture_output=True).returncode:
        pytest.skip("a private file system needs Linux's user namespaces")
    launcher = folder / "fiedler"
    launcher.write_text(
        f"""#!/bin/sh\nexec {UNSHARE} sh -c '{mount} && exec "$@"' - {FIEDLER} "$@"\n"""
    )
    launcher.chmod(0o700)
    with rigged(folder, fiedler=launcher) as service:
        service.disk = Path(f"/proc/{service.process.pid}/root{folder}/data")
        yield service


@pytest.fixture(autouse=True)
def _emptied(rig):
    yield
    (rig.disk / "filler").unlink(missing_ok=True)
    eventually(rig.is_ready)


def free(rig):
    return shutil.disk_usage(rig.disk).free


def fill(rig, leaving):
    (rig.disk / "filler").write_bytes(bytes(free(rig) - leaving))


def test_keeping_models_stops_at_the_reserve(rig):
    job, kept = rig.run(ROWS), []
    fill(rig, RESERVE + MEGABYTE // 8)
    while (answer := rig.post("/v1/models", json={"job": job["id"]})).ok:
        kept.append(answer.headers["Location"])
        assert free(rig) > RESERVE - MEGABYTE // 8
    assert (answer.status_code, bool(kept)) == (503, True)
    assert {rig.delete(model).status_code for model in kept} == {204}


def test_a_result_that_cannot_fit_writes_nothing_while_it_waits(rig):
    """Its matrix has 128 MB."""
    job = rig.submit(np.arange(4000.0)[:, None].tolist(), method="distances").json()
    eventually(lambda: rig.processes.lines(job_id=job["id"], level="warning"), 120)
    deadline = time.monotonic() + 1.5
    while time.monotonic() < deadline:
        assert free(rig) > RESERVE
    assert rig.delete(job["links"]["self"]).status_code == 204
    assert rig.run(ROWS)


def test_an_upload_of_unknown_length_leaves_room_for_redis(rig):
    least = []

    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n'
        for _ in range(120):
            least.append(free(rig))
            yield bytes(MEGABYTE)
        yield b"\r\n--b--\r\n"

    form = {"Content-Type": "multipart/form-data; boundary=b"}
    assert rig.post("/v1/jobs", data=body(), headers=form).status_code == 503
    assert min(least) > RESERVE // 2 - MEGABYTE


def test_deleting_works_after_another_program_fills_the_disk(rig):
    job = rig.run(ROWS)
    model = rig.post("/v1/models", json={"job": job["id"]}).headers["Location"]
    with pytest.raises(OSError, match="No space"):
        (rig.disk / "filler").write_bytes(bytes(100 * MEGABYTE))
    for path in (model, job["links"]["self"]):
        eventually(lambda path=path: rig.delete(path).status_code != 503, 15)
        assert rig.get(path).status_code == 404
    assert not list(rig.disk.glob("files/models/*"))
    assert rig.submit(ROWS).status_code == 503
