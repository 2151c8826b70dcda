"""Hand-written numerics, beside the library routines that they replace"""

import sys
import warnings
from functools import partial
from operator import attrgetter

import numpy as np
import pandas as pd
import pyamg
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.sparse.linalg import eigsh, lobpcg
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from benchmarks.bench import ari, timed, timed_process
from clustering.correlation.signed_graph import Index, SignedGraph, adjacency, group_by, renumbered
from clustering.distances.fit import fit_metric
from clustering.distances.metric import smallest
from clustering.features.transform import quantiles
from clustering.graph.components import components
from clustering.graph.graph import Graph
from clustering.graph.laplacian import smallest_eigenpairs
from clustering.linalg.assignment import kmeans
from clustering.linalg.euclidean import principal_axes, squared_euclidean
from clustering.linalg.scaling import double_centred, largest_pairs
from clustering.linalg.subspace import orthonormal
from clustering.mixture.em import MixtureEM
from clustering.mixture.encoder import fit_encoder
from clustering.mixture.model import first_largest, softmax
from clustering.parallel import use_threads
from tests.support import graphs
from tests.support.core import spectral_options, table_of

HEADER = ("Work", "ms", "Quality", "Library", "ms", "Quality", "Library / Fiedler")
# Short calls are repeated for about this long, and the best counts.
SECONDS, MOST_REPEATS = 0.3, 200
PAIRS = 8


def best(work):
    first = timed(work, 1)
    repeats = min(int(SECONDS / first.seconds), MOST_REPEATS)
    return timed(work, repeats) if repeats else first


def compare(bench, work, ours, libraries, quality=lambda value: ""):
    """A row for each library routine. It gets the better of one thread and every core."""
    with use_threads():
        ours()  # Compiles its kernels.
        own = best(ours)
    for name, library in libraries.items():
        # The libraries' iterations warn when they stop short, which the quality shows.
        with warnings.catch_warnings(action="ignore"):
            with threadpool_limits(1):
                serial = best(library)
            peer = min(serial, best(library), key=attrgetter("seconds"))
        cells = [(f"{1000 * side.seconds:,.2f}", quality(side.value)) for side in (own, peer)]
        bench.print_cells(work, *cells[0], name, *cells[1], f"{peer.seconds / own.seconds:.1f}")


def imports(bench):
    """A command-line job pays for scikit-learn only if something calls it."""
    own, both = (
        timed_process(sys.executable, "-c", f"import clustering.linalg.solvers{more}").seconds
        for more in ("", ", sklearn.cluster")
    )
    cells = f"{1000 * own:,.0f}", "", "and `sklearn.cluster`", f"{1000 * both:,.0f}", ""
    bench.print_cells("Starting Python with `clustering.linalg`", *cells, f"{both / own:.1f}")


def _k_means(bench, size, count):
    points = graphs.blobs(size, count, count, bench.seed, 1)[0].astype(np.float32)
    compare(
        bench,
        f"`kmeans`, {size:,} points, {count} clusters, 10 starts",
        lambda: kmeans(points, np.ones(size), count, np.random.default_rng(0)),
        {"`KMeans`": lambda: KMeans(count, n_init=10, random_state=0).fit(points).cluster_centers_},
        lambda centres: f"inertia {cdist(points, centres, 'sqeuclidean').min(axis=1).sum():,.0f}",
    )


def k_means(bench):
    _k_means(bench, 400, 6)
    _k_means(bench, 6000, 12)


def _eigenpairs(bench, work, weights, tolerance, libraries):
    """The libraries get the Laplacian ready made, while Fiedler's time includes building it."""
    graph, matrix = Graph(weights, np.ones(weights.shape[0])), laplacian(weights, normed=True)
    start = np.random.default_rng(0).normal(size=(graph.n_nodes, PAIRS))

    def ours(tolerance):
        rng = np.random.default_rng(0)
        return smallest_eigenpairs(graph, PAIRS, "symmetric", rng, tolerance).eigenvalues

    exact = ours(1e-7)
    compare(
        bench,
        work,
        partial(ours, tolerance),
        {name: partial(solve, matrix, start) for name, solve in libraries.items()},
        lambda values: f"error {np.abs(np.sort(values) - exact).max() / exact[-1]:.0e}",
    )


def _lanczos(tolerance, matrix, start):
    return eigsh(matrix, PAIRS, which="SA", tol=tolerance, v0=start[:, 0])[0]


def _lobpcg(tolerance, matrix, start, preconditioner=None):
    options = {"M": preconditioner, "tol": tolerance, "maxiter": 200, "largest": False}
    return lobpcg(matrix, start.copy(), **options)[0]


def _shift_invert(matrix, start):
    return eigsh(matrix, PAIRS, sigma=-1e-7, tol=1e-3, v0=start[:, 0])[0]


def _pyamg(matrix, start):
    shifted = sparse.csr_array(matrix + 1e-7 * sparse.eye_array(len(start)))
    shifted.indices, shifted.indptr = sparse.safely_cast_index_arrays(shifted)
    inverse = pyamg.smoothed_aggregation_solver(shifted).aspreconditioner()
    return _lobpcg(1e-5, matrix.tocsr(), start, inverse)


def _cube(side):
    """Its eigenvalues come in threes."""
    return sparse.kronsum(graphs.mesh(side, side), graphs.mesh(1, side), "csr")


def eigensolvers(bench):
    points = graphs.blobs(2000, PAIRS, 10, bench.seed, 1)[0]
    tight = {"`eigsh`": partial(_lanczos, 1e-6), "`lobpcg`": partial(_lobpcg, 1e-6)}
    weights = graphs.gaussian(points, 3) - np.eye(len(points))
    _eigenpairs(bench, "`davidson`, dense, 2,000 nodes", weights, 1e-6, tight)
    weights = graphs.gaussian(points[:500], 5).astype(np.float32)
    loose = {"`eigsh`": partial(_lanczos, 1e-2), "`lobpcg`": partial(_lobpcg, 1e-2)}
    _eigenpairs(bench, "`davidson`, dense, 500 nodes, loose", weights, 1e-2, loose)
    weights = graphs.planted(100_000, PAIRS, 20, bench.seed)[0]
    _eigenpairs(bench, "`chebyshev`, planted graph, 1M edges", weights, 1e-2, loose)
    _eigenpairs(bench, "`chebyshev`, cubic mesh, 1,728 nodes", _cube(12), 1e-2, loose)
    inverses = {"`eigsh`, shift-invert": _shift_invert, "`lobpcg` with pyamg": _pyamg}
    _eigenpairs(bench, "`multigrid`, mesh, 200,000 nodes", graphs.mesh(400, 500), 1e-2, inverses)


def kernel_eigenpairs(bench):
    lattice = np.indices((13, 13, 13)).reshape(3, -1).T
    kernel = double_centred(cdist(lattice, lattice))
    exact = np.linalg.eigvalsh(kernel)[-3:]
    compare(
        bench,
        "`largest_pairs`, 3 of a cubic lattice, 2,197 items",
        lambda: largest_pairs(kernel, 3).values[:3],
        {"`eigsh`": lambda: eigsh(kernel, 3, which="LA", tol=1e-7)[0]},
        lambda values: f"error {np.abs(np.sort(values) - exact).max() / exact[-1]:.0e}",
    )


def dense_algebra(bench):
    rng = np.random.default_rng(bench.seed)
    points = (rng.normal(size=(2000, 1000)) / np.arange(1, 1001) ** 0.5).astype(np.float32)
    compare(
        bench,
        "`principal_axes`, 128 of 2,000 x 1,000",
        lambda: principal_axes(points, 128, rng),
        {"`randomized_svd`": lambda: randomized_svd(points - points.mean(0), 128, n_iter=2)[2].T},
        lambda axes: f"variance {(points @ axes).var(0).sum() / points.var(0).sum():.1%}",
    )
    block = rng.random((200_000, 12), np.float32)
    ours = partial(orthonormal, block, [block[:, :0]])
    compare(bench, "`orthonormal`, 200,000 x 12", ours, {"`qr`": lambda: np.linalg.qr(block)})


def _table(bench, n_rows):
    points, labels = graphs.blobs(n_rows, 6, 20, bench.seed, 1)
    table, rng = table_of(pd.DataFrame(points).add_prefix("x")), np.random.default_rng(0)
    return table, fit_metric(table, spectral_options(), rng), labels


def neighbours(bench):
    table, metric, _ = _table(bench, 20_000)
    rows = metric.encode(table)
    landmarks, block = rows[:1000], rows[:200]
    search = NearestNeighbors(n_neighbors=5, algorithm="brute").fit(landmarks)
    ours = partial(metric.nearest, rows, landmarks, 5)
    libraries = {"`NearestNeighbors`": lambda: search.kneighbors(rows)}
    compare(bench, "`nearest`, 5 of 1,000 for 20,000 rows", ours, libraries)
    ours = partial(squared_euclidean, block, landmarks)
    libraries = {"`cdist`": lambda: cdist(block, landmarks, "sqeuclidean")}
    compare(bench, "`squared_euclidean`, 200 x 1,000", ours, libraries)
    squares = ours()
    libraries = {"`argpartition`": lambda: np.argpartition(squares, 4)}
    compare(bench, "`smallest`, 5 in 200 x 1,000", lambda: smallest(squares.copy(), 5), libraries)


def mixture(bench):
    table, metric, truth = _table(bench, 5000)
    rng, points = np.random.default_rng(0), table.numbers()
    start = np.where(rng.random(len(truth)) < 0.5, truth, rng.integers(6, size=len(truth)))
    means = [points[start == label].mean(axis=0) for label in range(6)]
    em = MixtureEM(fit_encoder(metric, table, rng), table, np.ones(len(truth)))
    tied = GaussianMixture(6, covariance_type="tied", means_init=means, init_params="random")
    compare(
        bench,
        "`MixtureEM`, 5,000 x 20 numbers, 6 clusters",
        lambda: em.fit(start, 6).labels,
        {"`GaussianMixture`": lambda: tied.fit_predict(points)},
        partial(ari, truth),
    )
    scores = rng.normal(size=(6, 8192)).astype(np.float32)
    ours = partial(first_largest, scores)
    compare(bench, "`first_largest`, 6 x 8,192", ours, {"`argmax`": lambda: scores.argmax(axis=0)})
    both = {
        "`softmax`, `logsumexp`": lambda: (special.softmax(scores, 0), special.logsumexp(scores, 0))
    }
    compare(bench, "`softmax`, 6 x 8,192", lambda: softmax(scores.copy()), both)


def column_quantiles(bench):
    rng, shares = np.random.default_rng(bench.seed), [0.05, 0.25, 0.5, 0.75, 0.95]
    columns = np.where(rng.random((50, 5000)) < 0.05, np.nan, rng.normal(size=(50, 5000)))
    libraries = {"`nanquantile`": lambda: np.nanquantile(columns, shares, 1, method="nearest")}
    compare(bench, "`quantiles`, 50 x 5,000", partial(quantiles, columns, shares), libraries)


def graph_structure(bench):
    rng, size, n_pairs = np.random.default_rng(bench.seed), 200_000, 1_000_000
    low, high = np.sort(rng.integers(size, size=(2, n_pairs), dtype=Index), axis=0)
    ones, joined = np.ones(n_pairs), rng.random(n_pairs) < 0.5

    def matrix(pairs):
        return sparse.csr_array((ones[pairs], (low[pairs], high[pairs])), (size, size))

    ours = partial(SignedGraph(low, high, ones, ones, np.ones(size)).components, joined)
    libraries = {"`connected_components`": lambda: connected_components(matrix(joined), False)}
    compare(bench, "`SignedGraph.components`, 1M pairs", ours, libraries)
    dense = graphs.gaussian(graphs.blobs(2000, PAIRS, 10, bench.seed)[0], 3)
    libraries = {"`connected_components`": lambda: connected_components(dense, False)}
    ours = partial(components, dense, np.ones(2000))
    compare(bench, "`components`, dense, 2,000 nodes", ours, libraries)
    libraries = {"`csr_array` plus its transpose": lambda: (upper := matrix(...)) + upper.T}
    compare(bench, "`adjacency`, 1M pairs", partial(adjacency, low, high, ones, size), libraries)
    libraries = {"stable `argsort`": lambda: np.argsort(low, kind="stable")}
    compare(bench, "`group_by`, 1M keys", partial(group_by, low, size), libraries)
    libraries = {"`unique`": lambda: np.unique(low, return_inverse=True)}
    compare(bench, "`renumbered`, 1M labels", partial(renumbered, low), libraries)


CASES = (
    imports,
    k_means,
    eigensolvers,
    kernel_eigenpairs,
    dense_algebra,
    neighbours,
    mixture,
    column_quantiles,
    graph_structure,
)
