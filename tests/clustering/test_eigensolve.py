"""Every solver against LAPACK on the plainly built Laplacian."""

import numpy as np
import pytest
import scipy.linalg
from scipy import sparse

from clustering.errors import LimitError
from clustering.graph.graph import Graph, components, normalised_cut
from clustering.graph.laplacian import smallest_eigenpairs
from clustering.linalg import iterative, solvers
from clustering.parallel import use_threads
from tests.support import graphs

LAPLACIANS = ("symmetric", "random_walk", "unnormalised")


def solve(weights, count, laplacian="symmetric", sample_weight=None, tolerance=None):
    sample_weight = np.ones(weights.shape[0]) if sample_weight is None else sample_weight
    rng = np.random.default_rng(0)
    return smallest_eigenpairs(Graph(weights, sample_weight), count, laplacian, rng, tolerance)


def plain(weights, laplacian="symmetric", sample_weight=None):
    """L, the diagonal of B, and all the eigenvalues."""
    weights = (weights.toarray() if sparse.issparse(weights) else weights).astype(float)
    degrees = weights.sum(axis=1)
    measure = sample_weight if laplacian == "unnormalised" else degrees
    matrix = np.diag(degrees) - weights
    return matrix, measure, scipy.linalg.eigvalsh(matrix / np.sqrt(np.outer(measure, measure)))


def chained(weights, strength):
    """Join a graph's first node to every 50th, faintly."""
    others = np.arange(50, weights.shape[0], 50)
    links = np.full(len(others), strength)
    return weights + graphs.undirected(0 * others, others, weights.shape[0], links)


PROBLEMS = {
    "small": (lambda: graphs.neighbours(graphs.blobs(90, 3, 2, 0, 1)[0]), "dense"),
    "communities": (lambda: graphs.planted(600, 3, 12, 0)[0], "chebyshev"),
    "square mesh": (lambda: graphs.mesh(20, 20), "chebyshev"),
    "three parts": (lambda: sparse.block_diag([graphs.mesh(12, 12)] * 3, "csr"), "chebyshev"),
    "path": (lambda: graphs.mesh(1, 700), "shift_invert"),
    "nearly apart": (
        lambda: chained(sparse.block_diag([graphs.mesh(5, 10)] * 14, "csr"), 1e-7),
        "shift_invert",
    ),
    "wide kernel": (lambda: graphs.gaussian(graphs.blobs(600, 4, 5, 0, 1)[0], 3), "block_lanczos"),
    "narrow kernel": (lambda: graphs.gaussian(np.arange(600.0)[:, None], 2), "shift_invert"),
    "complete": (lambda: 1 - np.eye(500), "block_lanczos"),
}


@pytest.mark.parametrize("laplacian", LAPLACIANS)
@pytest.mark.parametrize("name", PROBLEMS)
def test_eigenpairs_match_lapack_with_masses_and_self_loops(name, laplacian):
    build, solver = PROBLEMS[name]
    weights = build()
    sample_weight = np.random.default_rng(1).integers(1, 3, weights.shape[0]).astype(float)
    weights = weights + sparse.diags_array(sample_weight - 1, format="csr")
    spectrum = solve(weights, 7, laplacian, sample_weight)
    matrix, measure, values = plain(weights, laplacian, sample_weight)
    vectors = spectrum.vectors
    assert spectrum.converged
    assert spectrum.solver == solver or laplacian == "unnormalised"
    np.testing.assert_allclose(spectrum.eigenvalues, values[:7], rtol=1e-7, atol=1e-13 * values[-1])
    np.testing.assert_allclose(vectors.T @ (measure[:, None] * vectors), np.eye(7), atol=1e-9)
    misfit = (matrix @ vectors) / measure[:, None] - vectors * spectrum.eigenvalues
    residual = np.linalg.norm(misfit * np.sqrt(measure)[:, None], axis=0).max()
    assert spectrum.residual == pytest.approx(residual, rel=1e-3, abs=1e-11)
    assert (vectors.max(axis=0) >= -vectors.min(axis=0)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", PROBLEMS)
def test_a_loose_tolerance_misses_no_eigenvalue(name, dtype):
    weights = PROBLEMS[name][0]().astype(dtype)
    found = solve(weights, 6, tolerance=0.01).eigenvalues
    np.testing.assert_allclose(found, plain(weights)[2][:6], rtol=0.01, atol=1e-10)


def mesh_eigenvalues(rows, columns):
    lines = [2 - 2 * np.cos(np.pi * np.arange(size) / size) for size in (rows, columns)]
    return np.sort(np.add.outer(*lines).ravel())


@pytest.mark.parametrize(("rows", "columns"), [(150, 150), (1, 30_000)])
def test_multigrid_finds_the_known_spectrum_of_a_mesh_on_any_number_of_threads(rows, columns):
    weights = graphs.mesh(rows, columns)
    exact = mesh_eigenvalues(rows, columns)[:6]
    for tolerance in (1e-2, 1e-3, 1e-5):
        spectrum = solve(weights, 6, "unnormalised", tolerance=tolerance)
        assert (spectrum.solver, spectrum.converged) == ("multigrid", True)
        np.testing.assert_allclose(spectrum.eigenvalues, exact, rtol=tolerance)
    with use_threads(1):
        one = solve(weights, 6).vectors
    with use_threads(3):
        np.testing.assert_array_equal(solve(weights, 6).vectors, one)


def test_a_hundred_eigenvectors_of_a_large_graph_in_pieces_all_converge():
    shapes = [(97, 100), (59, 60), (7, 7)]
    weights = sparse.block_diag([graphs.mesh(*shape) for shape in shapes], "csr")
    spectrum = solve(weights, 100, "unnormalised", tolerance=1e-3)
    exact = np.sort(np.concatenate([mesh_eigenvalues(*shape) for shape in shapes]))
    assert (spectrum.converged, spectrum.graph.n_components) == (True, 3)
    np.testing.assert_allclose(spectrum.eigenvalues, exact[:100], rtol=1e-3, atol=1e-12)


def test_each_solver_that_runs_out_of_work_hands_over_and_the_last_says_so(monkeypatch):
    weights = graphs.planted(600, 3, 12, 0)[0]
    exact = plain(weights)[2][:5]
    for module, limit, solver in (
        (iterative, "MOST_PRODUCTS", "shift_invert"),
        (solvers, "DAVIDSON_STEPS", "dense"),
    ):
        monkeypatch.setattr(module, limit, 2)
        spectrum = solve(weights, 5, tolerance=1e-3)
        assert (spectrum.solver, spectrum.warnings) == (solver, ())
        np.testing.assert_allclose(spectrum.eigenvalues, exact, atol=1e-4)
    monkeypatch.setattr(solvers, "LAST_RESORT_NODES", 100)
    spectrum = solve(weights, 5, tolerance=1e-3)
    assert [warning.code for warning in spectrum.warnings] == ["eigensolve_not_converged"]
    assert spectrum.residual > 1e-3


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_null_vectors_come_from_the_components_heaviest_first(form):
    weights, truth = graphs.cliques(3, 1, 8, 5)
    spectrum = solve(form(weights.toarray()), 3)
    assert (spectrum.solver, spectrum.graph.n_components) == ("components", 4)
    np.testing.assert_array_equal(spectrum.graph.components, np.array([2, 3, 0, 1])[truth])
    places = np.unique(spectrum.vectors, axis=0, return_inverse=True)[1]
    assert sorted(np.bincount(places)) == [4, 5, 8]


@pytest.mark.parametrize(("size", "count"), [(32, 6), (103, 21)])
def test_a_star_on_which_lapacks_subset_driver_fails_is_solved(size, count):
    weights = np.zeros((size, size))
    weights[0, 1:] = weights[1:, 0] = 1
    for laplacian in LAPLACIANS:
        np.testing.assert_allclose(solve(weights, count, laplacian).eigenvalues[1:], 1)


def test_a_stored_zero_is_no_edge():
    weights = graphs.mesh(1, 4)
    weights.data[2:4] = 0
    assert components(weights, np.ones(4)).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("size", [100, 600])
def test_a_far_outlier_takes_its_place_from_its_neighbours(size):
    points = graphs.blobs(size, 2, 2, 0, 3)[0]
    edge = points[:, 0].argmax()
    points = np.vstack([points, points[edge] + (25, 0)])
    weights = graphs.gaussian(points, 1.5) - np.eye(size + 1)
    spectrum = solve(weights, 2)
    fiedler = spectrum.vectors[:, 1]
    mean = np.average(fiedler, weights=weights[-1])
    assert fiedler[-1] == pytest.approx(mean / (1 - spectrum.eigenvalues[1]))


def test_too_many_eigenvectors_are_refused_at_once():
    with pytest.raises(LimitError, match="100,000,000"):
        solve(graphs.mesh(1, 20_000), 10_000)


@pytest.mark.parametrize("dense", [False, True])
def test_normalised_cut_matches_its_definition(dense):
    weights = graphs.planted(300, 3, 8, 0)[0] + sparse.eye_array(300, format="csr")
    labels = np.random.default_rng(0).integers(4, size=300)
    graph = Graph(weights.toarray() if dense else weights, np.ones(300))
    expected = graphs.plain_normalised_cut(weights, labels)
    assert normalised_cut(graph, labels) == pytest.approx(expected)
