"""Every method, kind and distance: through HTTP / the command line / Python

A matrix is sent as npy, and all else as CSV. The command starts a new process each time, and
writes labels as CSV and arrays as Parquet. A peer is a Python call on the same data in memory,
so its ratio is to Python. An embedding's quality is that of k-means on it.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import cluster, manifold
from sklearn.metrics import adjusted_rand_score, euclidean_distances
from sklearn.preprocessing import scale

import clustering
from benchmarks import problems
from benchmarks.bench import timed
from benchmarks.problems import N_CLUSTERS, THRESHOLD
from clustering.distances.fit import FITTERS
from clustering.methods import METHODS
from tests.support.files import written
from tests.support.gallery import as_csv
from tests.support.graphs import undirected

# Numbers of items. The large one is smaller wherever all the pairs are given or returned.
SMALL, SQUARE, GRAPH, LONG = 600, 1800, 60_000, 120_000
INPUTS = {
    "table": (problems.table, LONG),
    "distances": (problems.distances, SQUARE),
    "similarities": (problems.kernel, SQUARE),
    "kernel": (problems.kernel, SQUARE),
    "edges": (problems.edges, GRAPH),
    "labelings": (problems.labelings, LONG),
}
# For each method, its estimator and the output that is fetched.
DOORS = {
    "spectral": (clustering.SpectralClustering, "labels"),
    "correlation": (clustering.CorrelationClustering, "labels"),
    "consensus": (clustering.ConsensusClustering, "labels"),
    "embedding": (clustering.SpectralEmbedding, "embedding"),
    "distances": (clustering.PairwiseMatrix, "matrix"),
}


@dataclass(frozen=True)
class Work:
    method: str
    kind: str
    options: dict = field(default_factory=dict)
    # These two replace the kind's usual problem and large size.
    problem: Callable | None = None
    large: int | None = None
    # A name, and a function from the data to the output.
    peer: tuple[str, Callable] | None = None


def spectral(bench):
    options = {"n_clusters": N_CLUSTERS}
    kmeans = "one-hot, KMeans", lambda frame: _kmeans(_one_hot(frame))
    _compare(bench, Work("spectral", "table", options, peer=kmeans))
    for kind in METHODS["spectral"].kinds[1:]:
        peer = _scikit_learn(
            cluster.SpectralClustering, kind, N_CLUSTERS, assign_labels="cluster_qr"
        )
        _compare(bench, Work("spectral", kind, options, peer=peer))


def named_distances(bench):
    for distance in FITTERS:
        if distance != "auto":
            options = {"n_clusters": N_CLUSTERS, "distance": distance}
            _compare(bench, Work("spectral", "table", options))


def correlation(bench):
    _compare(bench, Work("correlation", "edges", problem=problems.signed_edges))
    _compare(bench, Work("correlation", "similarities", problem=problems.signed_similarities))
    _compare(bench, Work("correlation", "distances", {"threshold": THRESHOLD}))
    # A threshold compares every two rows.
    near = {"distance": "gower", "threshold": 0.3}
    _compare(bench, Work("correlation", "table", near, large=5000))


def consensus(bench):
    _compare(bench, Work("consensus", "labelings"))
    _compare(bench, Work("consensus", "table", {"n_clusters": N_CLUSTERS}))


def embedding(bench):
    count = N_CLUSTERS - 1
    for kind in METHODS["embedding"].kinds:
        peer = None if kind == "table" else _scikit_learn(manifold.SpectralEmbedding, kind, count)
        _compare(bench, Work("embedding", kind, {"n_dimensions": count}, peer=peer))


def distances(bench):
    peers = {
        "table": ("one-hot, scikit-learn", lambda frame: euclidean_distances(_one_hot(frame))),
        "edges": ("NumPy inverse", _commute_times),
    }
    for kind in METHODS["distances"].kinds:
        _compare(bench, Work("distances", kind, large=SQUARE, peer=peers.get(kind)))


def _compare(bench, work):
    problem, large = INPUTS[work.kind]
    output, options = DOORS[work.method][1], work.options
    for size, repeats in ((SMALL, 3), (work.large or large, 2)):
        data, truth = (work.problem or problem)(size, bench.seed)
        named = f", {options['distance']}" if "distance" in options else ""
        title = f"{work.method}, {work.kind}{named}, {size:,} items"
        doors = {door: run(bench, work, data, repeats) for door, run in RUNNERS.items()}
        _, ids, values = doors["HTTP"]
        quality = _quality(output, values, truth[np.asarray(ids, int)])
        for door, (_, _, own) in doors.items():
            if not np.allclose(own, values, atol=1e-5):
                quality += f", but {door} differs"
        measures, against = [measure for measure, _, _ in doors.values()], ("",) * 4
        if work.peer:
            name, run = work.peer
            with warnings.catch_warnings(action="ignore"):
                peer = timed(lambda run=run, data=data: run(data), repeats)
            seconds, ratio = peer.seconds, peer.seconds / measures[-1].seconds
            against = name, f"{seconds:.2g}", _quality(output, peer.value, truth), f"{ratio:.2g}"
        times = " / ".join(f"{measure.seconds:.2g}" for measure in measures)
        peaks = " / ".join(f"{measure.megabytes or 0:.0f}" for measure in measures)
        bench.print_cells(title, times, peaks, quality, *against)


def _http(bench, work, data, repeats):
    output = DOORS[work.method][1]
    request = {"method": work.method, "kind": work.kind} | work.options
    ours = bench.http(_file(data), output, repeats, **request)
    return ours, ours.value["ids"], np.array(ours.value[output])


def _command(bench, work, data, repeats):
    settings = {"method": work.method, "kind": work.kind} | work.options
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    suffix = ".csv" if DOORS[work.method][1] == "labels" else ".parquet"
    ours = bench.command(_file(data), *flags, repeats=1, suffix=suffix)
    return ours, ours.value.pop("id"), ours.value.to_numpy().squeeze()


def _python(bench, work, data, repeats):
    estimator, output = DOORS[work.method]
    ours = bench.python(lambda: estimator(kind=work.kind, **work.options).fit(data), repeats)
    return ours, ours.value.ids_, getattr(ours.value, f"{output}_")


RUNNERS = {"HTTP": _http, "command": _command, "Python": _python}


def _file(data):
    return as_csv(data) if isinstance(data, pd.DataFrame) else written(lambda f: np.save(f, data))


def _quality(output, values, truth):
    if output == "matrix":
        nearest = (values + np.diag(np.full(len(values), np.inf))).argmin(axis=1)
        return f"nearest in own cluster {np.mean(truth[nearest] == truth):.1%}"
    labels = values if output == "labels" else _kmeans(values)
    return f"ARI {adjusted_rand_score(truth, labels):.3f}"


def _kmeans(points):
    return cluster.KMeans(N_CLUSTERS, n_init=1, random_state=0).fit_predict(points)


def _one_hot(frame):
    return scale(pd.get_dummies(frame, dtype=float))


def _adjacency(edges):
    size = int(edges["target"].max()) + 1
    return undirected(edges["source"], edges["target"], size, edges["weight"])


def _commute_times(edges):
    weights = _adjacency(edges)
    inverse = np.linalg.inv(sparse.csgraph.laplacian(weights).toarray() + 1 / weights.shape[0])
    return weights.sum() * (inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse)


def _scikit_learn(estimator, kind, count, **options):
    affinity = "precomputed_nearest_neighbors" if kind == "distances" else "precomputed"
    model = estimator(
        count,
        affinity=affinity,
        n_neighbors=15,
        eigen_solver="lobpcg",
        random_state=0,
        **options,
    )
    fit = getattr(model, "fit_predict", None) or model.fit_transform
    return "scikit-learn, lobpcg", lambda data: fit(_adjacency(data) if kind == "edges" else data)


CASES = [spectral, named_distances, correlation, consensus, embedding, distances]
