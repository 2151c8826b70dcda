"""The default on a table, from CSV upload to labels received"""

import io
import multiprocessing

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.bench import Measure, ari, timed
from benchmarks.public import public_sets
from clustering import SpectralClustering
from tests.support.gallery import as_csv, mixed, moons

# k-prototypes is stopped once it has taken this many times as long.
LOST = 110


def _race(bench, work, ours, truth, name, peer):
    bench.row(work, ours, ari(truth, ours.value["labels"]), name, peer, ari(truth, peer.value))


def small_table(bench):
    frame, truth = mixed(1000, bench.seed)
    content = as_csv(frame)
    peer = timed(lambda: peers.spectral(content, 6))
    for count in (6, "auto"):
        ours = bench.http(content, repeats=5, n_clusters=count)
        _race(bench, f"1,000 x 14, k {count}", ours, truth, "scikit-learn spectral", peer)


def hundred_thousand(bench):
    frame, truth = mixed(100_000, bench.seed)
    content, work = as_csv(frame), "100,000 x 14"
    ours = bench.http(content, repeats=5, n_clusters=6)
    spectral = timed(lambda: peers.spectral(content, 6), repeats=1)
    _race(bench, f"{work}, k 6", ours, truth, "scikit-learn spectral", spectral)
    _race(bench, f"{work}, k 6", ours, truth, "k-means", timed(lambda: peers.kmeans(content, 6)))

    with multiprocessing.get_context("spawn").Pool(1) as pool:
        # The first call pays for the imports.
        pool.apply(peers.prototypes, (as_csv(frame[:100]), 6))
        answer = pool.apply_async(peers.prototypes, (content, 6))
        peer = timed(lambda: answer.wait(LOST * ours.seconds), repeats=1)
        quality = ari(truth, answer.get()) if answer.ready() else "stopped"
    bench.row(f"{work}, k 6", ours, ari(truth, ours.value["labels"]), "k-prototypes", peer, quality)

    auto, told = bench.http(content), Measure(ours.seconds, ours.value["labels"])
    _race(bench, f"{work}, k auto", auto, truth, "Fiedler, k 6", told)


def million(bench):
    frame, truth = mixed(1_000_000, bench.seed)
    content, work = as_csv(frame), "1,000,000 x 14, k 6"
    peer = timed(lambda: peers.kmeans(content, 6))
    _race(bench, work, bench.http(content, n_clusters=6), truth, "k-means", peer)
    command = bench.command(content, "-k", 6)
    bench.row(f"{work}, command", command, ari(truth, command.value["label"]))
    python = bench.python(
        lambda: SpectralClustering(6).fit_predict(pd.read_csv(io.BytesIO(content)))
    )
    quality, peer_quality = ari(truth, python.value), ari(truth, peer.value)
    bench.row(f"{work}, pandas and Python", python, quality, "k-means", peer, peer_quality)


def million_moons(bench):
    frame, truth = moons(1_000_000, bench.seed)
    content = as_csv(frame)
    ours = bench.http(content, n_clusters=2)
    peer = timed(lambda: peers.spectral(content, 2, "amg"), repeats=1)
    _race(bench, "1,000,000 moons, k 2", ours, truth, "scikit-learn multigrid", peer)


def growth(bench):
    """Each size on a service of its own, so that the memory is not what a larger job left."""
    smaller = None
    for n_rows in (100_000, 1_000_000, 10_000_000):
        frame, truth = mixed(n_rows, bench.seed)
        content = as_csv(frame)
        del frame
        bench.restart()
        ours = bench.http(content, repeats=2, n_clusters=6)
        quality = ari(truth, np.array(ours.value["labels"]))
        if smaller:
            quality += f", {ours.seconds / smaller.seconds:.1f} x the time"
            quality += f", {ours.megabytes / smaller.megabytes:.1f} x the memory"
        bench.row(f"Growth: {n_rows:,} x 14, k 6", smaller := ours, quality)
    bench.restart()


def real_tables(bench):
    for public in public_sets(bench.datasets, "large", most_rows=None):
        entry, frame = public.entry, public.frame
        content = frame.to_csv(index=False).encode()
        peer = timed(lambda content=content, entry=entry: peers.kmeans(content, entry["k"]))
        for count in (entry["k"], "auto"):
            bench.restart()
            ours = bench.http(content, n_clusters=count, **public.request)
            work = f"{entry['name']}, {len(frame):,} x {frame.shape[1]}, k {count}"
            bench.row(work, ours, "", "k-means", peer)


CASES = [small_table, hundred_thousand, million, million_moons, growth, real_tables]
