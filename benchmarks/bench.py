"""What every benchmark case is given: a seed, a real service, a stopwatch and a table."""

import secrets
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Event, Thread

import pandas as pd
import psutil
from sklearn.metrics import adjusted_rand_score

from tests.support.service import FIEDLER, serving

HEADER = ("Work", "Seconds", "Peak MB", "Quality", "Peer", "Seconds", "Quality", "Peer / Fiedler")


@dataclass
class Measure:
    seconds: float
    value: object
    megabytes: float | None = None


def ari(truth, labels):
    return f"ARI {adjusted_rand_score(truth, labels):.3f}"


def timed(work, repeats=3, watched=()):
    """The best of `repeats` runs. `watched` gives the processes whose largest RSS is wanted."""
    times, peak, done = [], [0], Event()

    def watch():
        while not done.wait(0.02):
            for process in watched:
                with suppress(psutil.Error):
                    peak[0] = max(peak[0], process.memory_info().rss)

    watcher = Thread(target=watch)
    watcher.start()
    try:
        for _ in range(repeats):
            start = time.perf_counter()
            value = work()
            times.append(time.perf_counter() - start)
    finally:
        done.set()
        watcher.join()
    return Measure(min(times), value, peak[0] / 2**20 or None)


def timed_process(*command, repeats=2):
    """A command from its start to its exit, with its peak memory."""
    running = []

    def run():
        with Popen([*map(str, command)], stdout=PIPE, stderr=PIPE, text=True) as process:
            running[:] = [psutil.Process(process.pid)]
            printed, errors = process.communicate()
        assert process.returncode == 0, errors
        return printed

    return timed(run, repeats, running)


class Bench:
    def __init__(self, stack, datasets, seed):
        self.datasets = datasets
        self.seed = secrets.randbelow(10**6) if seed is None else seed
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._serving = stack.enter_context(ExitStack())

    @cached_property
    def service(self):
        return self._serving.enter_context(serving(self.folder / "service"))

    def restart(self):
        """The next request starts a new service, whose workers hold no memory from earlier jobs."""
        self._serving.close()
        vars(self).pop("service", None)

    def http(self, data, output="labels", repeats=3, **request):
        """From upload to `output` received. The memory is that of the largest process."""
        service = self.service

        def round_trip():
            job = service.run(data, **request)
            return job, service.get(f"/v1/jobs/{job['id']}/{output}")

        measure = timed(round_trip, repeats, psutil.Process(service.process.pid).children(True))
        job, answer = measure.value
        measure.value = answer.json() | {"result": service.output(job, "result"), "job": job}
        return measure

    def command(self, content, *flags, repeats=2, suffix=".csv"):
        """`fiedler cluster` as a new process, from file to a .csv or .parquet output file."""
        source, target = self.folder / "input", self.folder / f"output{suffix}"
        source.write_bytes(content)
        measure = timed_process(FIEDLER, "cluster", source, "-o", target, *flags, repeats=repeats)
        measure.value = {".csv": pd.read_csv, ".parquet": pd.read_parquet}[suffix](target)
        return measure

    def python(self, work, repeats=3):
        """A call in this process. The memory is what the call adds."""
        before = psutil.Process().memory_info().rss / 2**20
        measure = timed(work, repeats, [psutil.Process()])
        measure.megabytes = measure.megabytes and max(measure.megabytes - before, 0)
        return measure

    def print_cells(self, *cells):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    def row(self, work, ours, quality="", peer_name="", peer=None, peer_quality=""):
        memory = "" if ours.megabytes is None else f"{ours.megabytes:.0f}"
        seconds, ratio = (
            (f"{peer.seconds:.3g}", f"{peer.seconds / ours.seconds:.3g}") if peer else ("", "")
        )
        own = work, f"{ours.seconds:.3g}", memory, quality
        self.print_cells(*own, peer_name, seconds, peer_quality, ratio)


@contextmanager
def open_bench(datasets, seed):
    with ExitStack() as stack:
        yield Bench(stack, datasets, seed)
