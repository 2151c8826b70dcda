"""Labelling new rows: one at a time, and a million beside the fit that made the model"""

import http.client
import json
import time
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil

from benchmarks.bench import Measure, ari, timed, timed_process
from clustering import SpectralClustering
from clustering.distances.fit import FITTERS
from tests.support.gallery import as_csv, mixed
from tests.support.service import FIEDLER

N_CLUSTERS = 6
SINGLE_REQUESTS = 300
LARGE = 1_000_000


def one_row(bench):
    """The median time of a request on an open connection, for a small model and a large one."""
    for n_rows in (1000, 100_000):
        frame, truth = mixed(n_rows + SINGLE_REQUESTS, bench.seed)
        bodies = [json.dumps({"data": [row]}) for row in frame[n_rows:].to_dict("records")]
        for distance in FITTERS:
            job = bench.service.run(
                as_csv(frame[:n_rows]), n_clusters=N_CLUSTERS, distance=distance
            )
            seconds, labels = _ask_each(bench.service, _keep(bench.service, job), bodies)
            bench.row(
                f"HTTP, 1 row, {distance} model of {n_rows:,} rows",
                Measure(np.median(seconds), labels),
                f"{ari(truth[n_rows:], labels)}, p99 {np.quantile(seconds, 0.99):.2g} s",
            )


def a_million_rows(bench):
    """The peer of each prediction is the fit, on as many other rows, by the same door."""
    frame, truth = mixed(2 * LARGE, bench.seed)
    old, new = frame[:LARGE], frame[LARGE:]
    old_csv, new_csv = as_csv(old), as_csv(new)

    def report(door, ours, labels, fit, fit_labels):
        quality, fit_quality = ari(truth[LARGE:], labels), ari(truth[:LARGE], fit_labels)
        bench.row(f"{door}, {LARGE:,} rows", ours, quality, "the fit", fit, fit_quality)

    service = bench.service
    fit = bench.http(old_csv, repeats=2, n_clusters=N_CLUSTERS)
    route = _keep(service, fit.value["job"])

    def round_trip():
        job = service.finished(service.post(route, files={"file": new_csv}).json())
        return service.get(job["links"]["labels"])

    ours = timed(round_trip, 2, psutil.Process(service.process.pid).children(True))
    report("HTTP", ours, ours.value.json()["labels"], fit, fit.value["labels"])

    model, source, target = (bench.folder / name for name in ("model.zip", "new.csv", "out.csv"))
    source.write_bytes(new_csv)
    fit = bench.command(old_csv, "-k", N_CLUSTERS, "--save-model", model)
    ours = timed_process(FIEDLER, "predict", model, source, "-o", target)
    report("Command line", ours, pd.read_csv(target)["label"], fit, fit.value["label"])

    fit = bench.python(lambda: SpectralClustering(N_CLUSTERS).fit(old), 2)
    ours = bench.python(lambda: fit.value.predict(new), 2)
    report("Python", ours, ours.value, fit, fit.value.labels_)


def _keep(service, job):
    return service.post("/v1/models", json={"job": job["id"]}).headers["Location"] + "/predict"


def _ask_each(service, route, bodies):
    connection = http.client.HTTPConnection(urlsplit(service.url).netloc)
    seconds, labels = [], []
    for body in bodies:
        start = time.perf_counter()
        connection.request("POST", route, body, {"Content-Type": "application/json"})
        labels += json.load(connection.getresponse())["labels"]
        seconds.append(time.perf_counter() - start)
    connection.close()
    return seconds, labels


CASES = [one_row, a_million_rows]
