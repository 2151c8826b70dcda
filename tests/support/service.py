"""A real `fiedler serve` in a child process, and a client for it."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

FIEDLER = str(Path(sys.executable).with_name("fiedler"))
# The first start on a new machine compiles every kernel.
START_SECONDS = 300


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**settings):
    """This process's environment with no FIEDLER_* setting but those given."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("FIEDLER_")}
    return clean | {f"FIEDLER_{name.upper()}": str(value) for name, value in settings.items()}


def eventually(condition, seconds=30):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return outcome


class Client(requests.Session):
    def __init__(self, url, key=None):
        super().__init__()
        self.url, self.trust_env = url, False
        if key:
            self.headers["Authorization"] = f"Bearer {key}"

    def request(self, method, path, **arguments):
        return super().request(method, self.url + path, **{"timeout": 120} | arguments)

    def is_ready(self):
        with suppress(requests.RequestException):
            return self.get("/readyz").ok
        return False

    def submit(self, data, method=None, kind=None, wait=0, headers=None, **options):
        """POST bytes as a file, and anything else as inline JSON."""
        fields = {name: value for name, value in (("method", method), ("kind", kind)) if value}
        headers = (headers or {}) | ({"Prefer": f"wait={wait}"} if wait else {})
        if isinstance(data, bytes):
            form = fields | {"options": json.dumps(options)}
            return self.post("/v1/jobs", files={"file": data}, data=form, headers=headers)
        body = fields | {"data": data, "options": options}
        return self.post("/v1/jobs", json=body, headers=headers)

    def current(self, job):
        answer = self.get(job["links"]["self"])
        assert answer.ok, answer.text
        return answer.json()

    def finished(self, job, seconds=300):
        deadline = time.monotonic() + seconds
        while job["status"] in ("queued", "running"):
            assert time.monotonic() < deadline, f"still {job['status']} after {seconds} s"
            job = self.get(job["links"]["self"], headers={"Prefer": "wait=5"}).json()
        return job

    def run(self, data, **request):
        """Submit a job that must succeed, and give its final record."""
        answer = self.submit(data, wait=30, **request)
        assert answer.ok, answer.text
        job = self.finished(answer.json())
        assert job["status"] == "succeeded", job["error"]
        return job

    def output(self, job, name):
        answer = self.get(f"/v1/jobs/{job['id']}/{name}")
        assert answer.ok, answer.text
        return answer.json()

    def problem(self, data, **request):
        """The problem body of a request that is refused, or whose job fails."""
        answer = self.submit(data, wait=30, **request)
        if answer.ok:
            job = self.finished(answer.json())
            assert job["status"] == "failed"
            return job["error"]
        assert answer.headers["Content-Type"] == "application/problem+json"
        return answer.json()


@contextmanager
def running(command, **arguments):
    process = subprocess.Popen(list(map(str, command)), **arguments)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate(timeout=60)


@contextmanager
def serving(data_dir, fiedler=FIEDLER, role="serve", port=None, log=None, **settings):
    """A ready service, or with the role "api" its API. The client's `process` is the command.

    Its log goes to the open file `log`; otherwise only warnings are shown.
    """
    port = port or free_port()
    settings.setdefault("log_level", "info" if log else "warning")
    command = [fiedler, role, "--port", port, "--data-dir", data_dir]
    streams = {"stdout": subprocess.DEVNULL, "stderr": log}
    with (
        running(command, env=environment(**settings), **streams) as process,
        Client(f"http://127.0.0.1:{port}") as client,
    ):
        client.process, client.data_dir = process, Path(data_dir)
        eventually(lambda: process.poll() is not None or client.is_ready(), START_SECONDS)
        assert process.poll() is None, f"fiedler {role} stopped"
        yield client
