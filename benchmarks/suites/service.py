"""The service itself"""

import gc
import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event
from unittest import mock

import numpy as np
import urllib3

from benchmarks.bench import Measure, timed
from tests.support.faults import ROWS, SLOW, metric, rigged, slow_csv
from tests.support.gallery import as_csv, mixed
from tests.support.service import Client, eventually, serving

POLLS_A_SECOND, POLL_SECONDS = 200, 10
BATCH_JOBS, BATCH_ROWS, BATCH_CLIENTS = 200, 2000, 4


def _round_trip(service):
    return service.output(service.run(ROWS), "labels")


def _spread(times):
    return f"median {np.median(times) * 1000:.1f} ms, p99 {np.quantile(times, 0.99) * 1000:.1f} ms"


def trivial_job(bench):
    service = bench.service
    times = [timed(lambda: _round_trip(service), 1).seconds for _ in range(200)]
    bench.row("Four rows, upload to labels", Measure(np.median(times), None), _spread(times))


@contextmanager
def _both_workers_busy(service):
    """Two clients feed each queue, so that its worker always has a job waiting."""
    done = Event()

    def feed(content):
        with Client(service.url) as client:
            while not done.is_set():
                client.run(content, **SLOW)

    with ThreadPoolExecutor(4) as pool:
        feeders = [pool.submit(feed, slow_csv(n_rows)) for n_rows in (5000, 10_000) * 2]
        try:
            eventually(lambda: metric(service, "fiedler_jobs_running") == 2)
            yield
        finally:
            done.set()
    for feeder in feeders:
        feeder.result()


def _schedule():
    for due in time.perf_counter() + np.arange(0, POLL_SECONDS, 1 / POLLS_A_SECOND):
        time.sleep(max(0, due - time.perf_counter()))
        yield due


def _lateness():
    return [time.perf_counter() - due for due in _schedule()]


def status_polls(bench):
    """Each poll is timed from when it was due, so a stall counts against all that it delays.

    A process that only sleeps on the same schedule shows the stalls of the machine itself.
    """
    service = bench.service
    url = service.url + service.run(ROWS)["links"]["self"]

    def poll(due):
        assert http.request("GET", url).status == 200
        return time.perf_counter() - due

    with (
        multiprocessing.get_context("spawn").Pool(1) as sleeper,
        _both_workers_busy(service),
        urllib3.PoolManager(maxsize=32) as http,
        ThreadPoolExecutor(32) as clients,
    ):
        sleeper.apply(_spread, ([0],))
        gc.freeze()  # or this client's own pauses would be timed
        control = sleeper.apply_async(_lateness)
        polls = [clients.submit(poll, due) for due in _schedule()]
        times, delays = [each.result() for each in polls], control.get()
        gc.unfreeze()
    work = f"Status poll, p99 at {POLLS_A_SECOND} a second, both workers busy"
    ours, floor = (Measure(np.quantile(some, 0.99), None) for some in (times, delays))
    bench.row(work, ours, _spread(times), "a process that only sleeps", floor, _spread(delays))


def _throughput_row(bench, workers):
    content = as_csv(mixed(BATCH_ROWS, bench.seed)[0])

    def feed(_):
        with Client(service.url) as client:
            for _ in range(BATCH_JOBS // BATCH_CLIENTS):
                client.output(client.run(content, n_clusters=6), "labels")

    def cpu_seconds():
        return np.array([sum(process.cpu_times()[:2]) for process in shared])

    (folder := bench.folder / f"workers-{workers}").mkdir()
    # A core for each worker, as if each had a host of its own.
    with (
        rigged(folder, small_workers=workers, cores=1) as service,
        ThreadPoolExecutor(BATCH_CLIENTS) as clients,
    ):
        shared = [service.processes.named("redis"), *service.processes.named("gunicorn").children()]
        before = cpu_seconds()
        measure = timed(lambda: list(clients.map(feed, range(BATCH_CLIENTS))), 1)
        redis, api = (cpu_seconds() - before) * 1000 / BATCH_JOBS
    bench.row(
        f"{BATCH_JOBS} jobs of {BATCH_ROWS:,} rows, {workers} worker{'s' * (workers > 1)}",
        measure,
        f"{BATCH_JOBS / measure.seconds:.1f} jobs a second; "
        f"CPU for each: API {api:.1f} ms, Redis {redis:.1f} ms",
    )


def throughput(bench):
    for workers in (1, 2):
        _throughput_row(bench, workers)


def _start_rows(bench, cache):
    with ExitStack() as stack:
        start = timed(lambda: stack.enter_context(serving(bench.folder / cache)), 1)
        bench.row(f"`fiedler serve` to ready, kernel cache {cache}", start)
        bench.row("Its first job, four rows", timed(lambda: _round_trip(start.value), 1))


def cold_starts(bench):
    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(bench.folder / "kernels")):
        for cache in ("empty", "filled"):
            _start_rows(bench, cache)


CASES = (trivial_job, status_polls, throughput, cold_starts)
