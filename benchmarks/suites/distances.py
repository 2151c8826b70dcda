"""The named table distances"""

import gower
import numpy as np
import pandas as pd
from sklearn.cluster import SpectralClustering

from benchmarks.bench import ari, timed
from clustering.parallel import use_threads
from tests.support.gallery import as_csv, banded_moons, mixed
from tests.support.metrics import distances, with_gaps

NAMED = {
    "association": {"distance": "association"},
    "gower": {"distance": "gower"},
    "hamming_euclidean": {"distance": "hamming_euclidean"},
    "hamming_euclidean, standardised": {
        "distance": "hamming_euclidean",
        "numeric_distance": "standardised",
    },
}


def over_http(bench, work, content, truth, options, repeats=3):
    ours = bench.http(content, repeats=repeats, n_clusters=6, **options)
    return f"{work}, HTTP", ours, ari(truth, ours.value["labels"])


def peer_gower(frame):
    """The package cannot read pandas' string columns, so it is given objects and their kinds."""
    is_text = [not pd.api.types.is_numeric_dtype(column) for _, column in frame.items()]
    return gower.gower_matrix(frame.to_numpy(object), cat_features=is_text)


def small_association(bench):
    frame, truth = mixed(2000, bench.seed)
    content = as_csv(frame.drop(columns=["x5", "x6", "x7", "c5"]))
    work = "association, 2,000 x 10"
    bench.row(*over_http(bench, work, content, truth, NAMED["association"]))
    ours = bench.command(content, "-k", 6, "--distance", "association")
    bench.row(f"{work}, command", ours, ari(truth, ours.value["label"]))


def half_moons(bench):
    frame, truth = banded_moons(bench.seed)
    published = {"distance": "association", "bandwidth": "self_tuning"}
    for name, options in (("with", {"prop_nn": 0.05}), ("without", {"interaction": False})):
        work = f"Half-moons {name} interaction"
        bench.row(*over_http(bench, work, as_csv(frame), truth, published | options))


def gower_matrix(bench):
    frame, _ = mixed(5000, bench.seed)
    with use_threads():
        ours = bench.python(lambda: distances(frame, distance="gower"))
    peer = timed(lambda: peer_gower(frame), repeats=1)
    agreement = f"largest difference {np.abs(ours.value - peer.value).max():.0e}"
    bench.row("gower matrix, 5,000 x 14, Python", ours, agreement, "gower", peer)


def gower_clusters(bench):
    frame, truth = mixed(2000, bench.seed)
    spectral = SpectralClustering(6, affinity="precomputed", random_state=0)
    peer = timed(lambda: spectral.fit_predict(1 - peer_gower(frame)), repeats=1)
    ours = over_http(bench, "gower, 2,000 x 14", as_csv(frame), truth, NAMED["gower"])
    bench.row(*ours, "gower, scikit-learn", peer, ari(truth, peer.value))


def large_tables(bench):
    frame, truth = mixed(100_000, bench.seed)
    rng = np.random.default_rng(bench.seed)
    codes = rng.integers(5, size=(len(truth), 200))
    usual = rng.integers(5, size=(6, 200))[truth]
    words = np.array(list("abcde"))[np.where(rng.random(codes.shape) < 0.3, usual, codes)]
    towns = pd.Series(rng.integers(5000, size=len(truth))).astype(str).radd("t")
    tables = {
        "100,000 x 14": frame,
        "100,000 x 14, a tenth missing": with_gaps(frame, 0.1, bench.seed),
        "100,000 x 15, one of 5,000 levels": frame.assign(town=towns),
        "100,000 x 200 categorical": pd.DataFrame(words).add_prefix("c"),
    }
    for shape, table in tables.items():
        content = as_csv(table)
        for name, options in NAMED.items():
            if table is frame or "numeric_distance" not in options:
                bench.row(*over_http(bench, f"{name}, {shape}", content, truth, options, repeats=1))


CASES = [small_association, half_moons, gower_matrix, gower_clusters, large_tables]
