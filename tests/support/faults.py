"""A service whose own processes a test can find, pause and kill."""

import json
import os
import shutil
import signal
import sys
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pandas as pd
import psutil
from prometheus_client.parser import text_string_to_metric_families
from redis import Redis

from tests.support.gallery import as_csv
from tests.support.service import (
    FIEDLER,
    START_SECONDS,
    environment,
    eventually,
    free_port,
    running,
    serving,
)

ROWS = [[1], [2], [8], [9]]
# Noise has no structure to exploit, so finding its neighbours takes long enough to interrupt.
SLOW = {"graph": "neighbours", "n_clusters": 3}
# Short enough for a quick test, and long enough for a loaded machine.
BRISK = {"lease_seconds": 4, "orphan_seconds": 8}


@cache
def slow_csv(n_rows=10_000):
    """An input for the queue of large jobs, to be run with the options SLOW."""
    noise = np.random.default_rng(0).normal(size=(n_rows, 30)).round(2)
    return as_csv(pd.DataFrame(noise).add_prefix("x"))


def program(name):
    """A program that `make test` installs."""
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    found = shutil.which(name, path=path)
    assert found, f"{name} is missing: `make test` installs it"
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def paused(*processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


class Throttled(psutil.Process):
    """Runs for an instant each second until it is resumed, so it is alive but gets nowhere."""

    def __init__(self, pid):
        super().__init__(pid)
        self._resumed = Event()
        self._pulses = Thread(target=self._pulse, daemon=True)
        self.suspend()
        self._pulses.start()

    def _pulse(self):
        with suppress(ProcessLookupError):
            while not self._resumed.wait(1) and self.is_running():
                os.kill(self.pid, signal.SIGCONT)
                os.kill(self.pid, signal.SIGSTOP)

    def resume(self):
        self._resumed.set()
        self._pulses.join()
        super().resume()


class Processes:
    """The processes under one `fiedler serve` or `fiedler worker`, told apart by its log."""

    def __init__(self, process, log):
        self.root, self.log = psutil.Process(process.pid), Path(log)

    def lines(self, **wanted):
        """The log's lines that have these members. A line that is not JSON fails the test."""
        lines = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [line for line in lines if wanted.items() <= line.items()]

    def all(self):
        return [self.root, *self.root.children(recursive=True)]

    def named(self, word):
        """The child whose command line has this word: redis, gunicorn or worker.queue."""

        def find():
            for child in self.root.children():
                with suppress(psutil.Error):
                    if word in " ".join(child.cmdline()):
                        return child
            return None

        return eventually(find)

    def worker(self, queue):
        """The main process and the pool child of the queue's living worker."""

        def find():
            mine = {process.pid: process for process in self.all() if not is_gone(process)}
            for line in self.lines(message="Worker ready", queue=queue)[-1:]:
                if line["pid"] in mine and line["child"] in mine:
                    return mine[line["pid"]], mine[line["child"]]
            return None

        return eventually(find, 120)

    def child(self, queue="large"):
        return self.worker(queue)[1]

    def starts(self, job):
        return self.lines(message="Job started", job_id=job["id"])

    def hold_slow_job(self, client, queue="large", content=None):
        """A running job that gets nowhere until its process is resumed."""
        while True:
            child = self.child(queue)
            job = client.submit(content or slow_csv(), **SLOW).json()
            eventually(lambda job=job: self.starts(job))
            child = Throttled(child.pid)
            if client.current(job)["status"] == "running":
                return job, child
            child.resume()


@contextmanager
def rigged(folder, **settings):
    """A ready service. Its client also has `processes`, and `redis_url` for other roles."""
    log = Path(folder) / "log"
    with log.open("a") as file, serving(Path(folder) / "data", log=file, **settings) as service:
        service.processes = Processes(service.process, log)
        service.redis_url = settings.get("redis_url") or f"unix://{service.data_dir}/redis.sock"
        yield service


@contextmanager
def shared_redis(folder):
    """The URL of a Redis on loopback, as several hosts would share it."""
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--dir", folder]
    with running([*command, "--appendonly", "yes", "--logfile", "redis.log"]):
        with Redis("127.0.0.1", port) as redis:
            eventually(lambda: _answers(redis))
        yield f"redis://127.0.0.1:{port}"


def _answers(redis):
    with suppress(Exception):
        return redis.ping()
    return False


def metric(client, name, **labels):
    """The sum of the samples of this name that have these labels."""
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    assert samples, name
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def stray_files(service):
    """What is in storage beyond each job's input, and the output of those that succeeded."""
    jobs, cursor = {}, ""
    while cursor is not None:
        page = service.get("/v1/jobs", params={"limit": 500, "cursor": cursor or None}).json()
        jobs |= {job["id"]: job["status"] for job in page["jobs"]}
        cursor = page["next_cursor"]
    root = service.data_dir / "files"
    strays = list(root.glob("spools/*"))
    for folder in root.glob("jobs/*"):
        outputs = [path for path in folder.glob("*") if path.name != "input"]
        if folder.name not in jobs or len(outputs) != (jobs[folder.name] == "succeeded"):
            strays.append(folder)
    return strays


@contextmanager
def working(folder, **settings):
    """The processes of a ready `fiedler worker`, with a folder and a log of its own."""
    folder.mkdir()
    command, variables = [FIEDLER, "worker", "--data-dir", folder], environment(**settings)
    with (folder / "log").open("a") as log, running(command, env=variables, stderr=log) as process:
        processes = Processes(process, folder / "log")
        eventually(lambda: len(processes.lines(message="Worker ready")) >= 2, START_SECONDS)
        yield processes
