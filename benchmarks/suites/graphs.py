"""Graphs and matrices, beside scikit-learn's quickest solver for each"""

import io
import multiprocessing
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import scipy.linalg
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import spectral_clustering
from sklearn.manifold import ClassicalMDS, spectral_embedding
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import KernelCenterer

from benchmarks.bench import Measure, timed
from clustering import PairwiseMatrix, SpectralClustering, SpectralEmbedding
from tests.support import gallery, graphs

COUNT = 8
# A solver is stopped after this long, or once it has taken this many times the best so far.
PATIENCE_SECONDS, PATIENCE_FACTOR = 30, 1.2


def attempt(work, solver, weights, pipe):
    with warnings.catch_warnings(action="ignore"):
        pipe.send("started")
        for _ in range(2):
            pipe.send(timed(lambda: work(weights, solver), repeats=1))


def quickest(work, weights, solvers, is_sound=lambda value: True):
    """The name and measure of the quickest sound solver. Each runs in its own process."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "pyamg"])
    best = "", Measure(PATIENCE_SECONDS / PATIENCE_FACTOR, None)
    for solver in solvers:
        ours, theirs = context.Pipe()
        process = context.Process(target=attempt, args=(work, solver, weights, theirs))
        process.start()
        theirs.close()
        with suppress(EOFError):
            ours.recv()
            # One that ends in time runs again, as Fiedler does, with its memory and caches warm.
            while ours.poll(PATIENCE_FACTOR * best[1].seconds):
                measure = ours.recv()
                if measure.seconds < best[1].seconds and is_sound(measure.value):
                    best = f"scikit-learn, {solver}", measure
        process.kill()
        process.join()
    assert best[0], "no solver of scikit-learn gave a sound answer in time"
    return best


def peer_labels(weights, solver):
    """`cluster_qr` is its quickest way to assign labels."""
    return spectral_clustering(
        weights, n_clusters=COUNT, eigen_solver=solver, assign_labels="cluster_qr", random_state=0
    )


def peer_eigenmap(weights, solver):
    return spectral_embedding(weights, n_components=2, eigen_solver=solver, random_state=0)


def read_edges(content):
    edges = pd.read_csv(io.BytesIO(content), engine="pyarrow").to_numpy(np.int32)
    return graphs.undirected(edges[:, 0], edges[:, 1], edges.max() + 1)


def as_npy(matrix):
    buffer = io.BytesIO()
    np.save(buffer, matrix)
    return buffer.getvalue()


def compare(bench, work, weights, truth, solvers):
    """In Python, then from a file's bytes, which the peer must also read."""
    if sparse.issparse(weights):
        kind, read = "edges", read_edges
        content = gallery.as_csv(graphs.edge_frame(weights)[["source", "target"]])
    else:
        kind, content, read = "similarities", as_npy(weights), lambda npy: np.load(io.BytesIO(npy))

    def quality(labels, ids=None):
        labels = np.asarray(labels)[slice(None) if ids is None else np.argsort(np.array(ids, int))]
        text = f"cut {graphs.plain_normalised_cut(weights, labels):.4f}"
        return text if truth is None else f"{text}, ARI {adjusted_rand_score(truth, labels):.3f}"

    name, peer = quickest(peer_labels, weights, solvers)
    theirs = quality(peer.value)
    ours = bench.python(
        lambda: SpectralClustering(n_clusters=COUNT, kind=kind).fit_predict(weights)
    )
    bench.row(f"{work}, Python", ours, quality(ours.value), name, peer, theirs)
    peer.seconds += timed(lambda: read(content), repeats=1).seconds
    ours = bench.http(content, repeats=2, kind=kind, n_clusters=COUNT)
    mine = quality(ours.value["labels"], ours.value["ids"])
    bench.row(f"{work}, HTTP", ours, mine, f"reading, {name}", peer, theirs)
    ours = bench.command(content, "--kind", kind, "-k", COUNT, repeats=1)
    bench.row(f"{work}, command", ours, quality(ours.value["label"], ours.value["id"]))
    if truth is not None:
        ours = bench.python(lambda: SpectralClustering(kind=kind).fit_predict(weights), repeats=1)
        bench.row(f"{work}, Python, k found", ours, quality(ours.value))


def planted(bench):
    return graphs.communities((5, 4, 3, 3, 2, 2, 1, 1), 100_000, 20, bench.seed, mixing=0.3)


def planar(bench):
    return graphs.neighbours(np.random.default_rng(bench.seed).random((176_000, 2)) * [1.5, 1])


def cloud(bench, size):
    frame, truth = gallery.blobs(size, bench.seed, COUNT, width=10, separation=5)
    return frame.to_numpy(), truth


def planted_graph(bench):
    compare(bench, "Planted graph, 1M edges", *planted(bench), ("lobpcg", "amg", "arpack"))


def planar_graph(bench):
    compare(bench, "Planar graph, 1M edges", planar(bench), None, ("amg", "arpack", "lobpcg"))


def dense_matrix(bench):
    points, truth = cloud(bench, 5000)
    weights = graphs.gaussian(points, 3) - np.eye(len(points))
    compare(bench, "Similarities, 5,000 x 5,000", weights, truth, ("lobpcg", "arpack", "amg"))


def eigenmap(bench):
    weights = planar(bench)
    degrees = weights.sum(axis=1)

    def energy(vectors):
        """The mean Rayleigh quotient, which the true eigenvectors make least."""
        lengths = degrees @ vectors**2
        return np.mean(1 - np.sum(vectors * (weights @ vectors), axis=0) / lengths)

    ours = bench.python(lambda: SpectralEmbedding(kind="edges").fit_transform(weights))
    least = energy(ours.value)
    solvers = "amg", "arpack", "lobpcg"
    name, peer = quickest(
        peer_eigenmap, weights, solvers, lambda found: energy(found) < 1.1 * least
    )
    mine, theirs = (f"energy {energy(one.value):.5g}" for one in (ours, peer))
    bench.row("Eigenmap, planar graph, 1M edges, Python", ours, mine, name, peer, theirs)


def beside(bench, work, ours, name, theirs):
    ours, peer = bench.python(ours, repeats=2), timed(theirs, repeats=2)
    difference = np.abs(np.abs(ours.value) - np.abs(peer.value)).max() / np.abs(peer.value).max()
    bench.row(f"{work}, Python", ours, f"largest difference {difference:.0e}", name, peer)


def euclidean_coordinates(bench):
    points = cloud(bench, 3000)[0]
    distances = cdist(points, points)
    ours = SpectralEmbedding(kind="distances", embedding="euclidean", n_dimensions=3)
    theirs = ClassicalMDS(3, metric="precomputed")
    beside(
        bench,
        "Coordinates of 3,000 x 3,000 distances",
        lambda: ours.fit_transform(distances),
        "scikit-learn, ClassicalMDS",
        lambda: theirs.fit_transform(distances),
    )


def kernel_of_distances(bench):
    points = cloud(bench, 3000)[0]
    distances = cdist(points, points)

    def centre_and_test():
        kernel = KernelCenterer().fit_transform(distances**2 / -2)
        scipy.linalg.eigh(kernel, subset_by_index=(0, 0))
        return kernel

    beside(
        bench,
        "Kernel and negative-type test of 3,000 x 3,000 distances",
        lambda: PairwiseMatrix(kind="distances", output="kernel").fit_transform(distances),
        "KernelCenterer, SciPy's eigh",
        centre_and_test,
    )


def commute_times(bench):
    weights = graphs.communities((3, 2, 1), 2000, 30, bench.seed)[0]

    def by_inverse():
        inverse = scipy.linalg.inv(sparse.csgraph.laplacian(weights).toarray() + 1 / 2000)
        return weights.sum() * (inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse)

    beside(
        bench,
        "Commute times of 2,000 nodes",
        lambda: PairwiseMatrix(kind="edges").fit_transform(weights),
        "SciPy's inv",
        by_inverse,
    )


CASES = [
    planted_graph,
    planar_graph,
    dense_matrix,
    eigenmap,
    euclidean_coordinates,
    kernel_of_distances,
    commute_times,
]
