"""The `distances` and `embedding` methods."""

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score as ari

from clustering.errors import InputError, LimitError, OptionError
from tests.support import gallery, graphs
from tests.support.core import CLOSE, codes_of, reference, reference_frame, run

KERNELS = reference("kernels")
COMMUTE_EDGES = graphs.edge_frame(sparse.csr_array(KERNELS["commute"]["weights"]))


def matrix_job(data, kind, **options):
    return run(
        data.tolist() if isinstance(data, np.ndarray) else data, "distances", kind, **options
    )


def coordinates(data, kind, **options):
    data = data.tolist() if isinstance(data, np.ndarray) else data
    output = run(data, "embedding", kind, **options)
    return output.arrays["embedding"][graphs.node_order(output)], output.summary


def test_a_kernel_becomes_squared_distances_and_says_so():
    case = KERNELS["kernel"]
    output = matrix_job(case["K"], "kernel")
    np.testing.assert_allclose(output.arrays["matrix"], case["squared_distance"], **CLOSE)
    assert (output.summary["squared"], output.summary["negative_type"]) == (True, True)
    roots = matrix_job(case["K"], "kernel", output="distances")
    np.testing.assert_allclose(roots.arrays["matrix"] ** 2, case["squared_distance"], **CLOSE)
    assert roots.summary["squared"] is False


@pytest.mark.parametrize("squared", [True, False])
@pytest.mark.parametrize(("name", "origin"), [("covariance_map", 0), ("double_centred", None)])
def test_distances_become_a_kernel_and_come_back(name, origin, squared):
    squares = np.array(KERNELS["kernel"]["squared_distance"])
    given = squares if squared else np.sqrt(squares)
    output = matrix_job(given, "distances", squared=squared, output="kernel", origin=origin)
    kernel = output.arrays["matrix"]
    np.testing.assert_allclose(kernel, KERNELS["kernel"][name], **CLOSE)
    np.testing.assert_allclose(matrix_job(kernel, "kernel").arrays["matrix"], squares, **CLOSE)


def test_the_path_metric_of_k23_fails_with_a_witness():
    case = KERNELS["not_negative_type"]
    summary = matrix_job(case["squared_distance"], "distances", squared=True).summary
    weights, values = np.array(summary["witness"]["weights"]), case["double_centred_eigenvalues"]
    assert summary["negative_type"] is False
    assert weights.sum() == pytest.approx(0, abs=1e-12)
    assert weights @ case["squared_distance"] @ weights == pytest.approx(-2 * values[-1])
    assert summary["witness"]["value"] == pytest.approx(-2 * values[-1])
    assert summary["witness"]["eigenvalue_ratio"] == pytest.approx(values[-1] / values[0])


ROUNDINGS = {
    "none": lambda matrix: matrix,
    "4 decimals": lambda matrix: matrix.round(4),
    "single precision": lambda matrix: matrix.astype(np.float32).astype(float),
    "5 digits": lambda matrix: np.char.mod("%.5g", matrix).astype(float),
}


@pytest.mark.parametrize("size", [40, 340])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounding_passes_the_test_and_one_wrong_distance_does_not(rounding, size):
    points = graphs.blobs(size, 3, 3, 0)[0]
    distances = ROUNDINGS[rounding](cdist(points, points))
    assert matrix_job(distances, "distances").summary["negative_type"] is True
    distances[3, 8] = distances[8, 3] = distances[3, 8] + 0.125
    summary = matrix_job(distances, "distances").summary
    weights = np.array(summary["witness"]["weights"])
    assert weights @ distances**2 @ weights > 0


def test_a_faint_failure_under_a_wide_spectrum_is_found():
    rng = np.random.default_rng(0)
    axes = scipy.linalg.null_space(np.ones((1, 500))) @ np.linalg.qr(rng.normal(size=(499, 499)))[0]
    values = np.linspace(0, 1, 499) ** 2
    assert matrix_job(axes * values @ axes.T, "kernel").summary["negative_type"] is True
    values[0] = -1e-5
    witness = matrix_job(axes * values @ axes.T, "kernel").summary["witness"]
    assert witness["eigenvalue_ratio"] == pytest.approx(-1e-5)


def commute_matrix(edges):
    output = matrix_job(edges, "edges")
    order = graphs.node_order(output)
    assert (output.summary["squared"], output.summary["negative_type"]) == (True, True)
    return output.arrays["matrix"][np.ix_(order, order)]


def test_commute_times_match_the_reference():
    case, times = KERNELS["commute"], commute_matrix(COMMUTE_EDGES)
    np.testing.assert_allclose(times, case["commute_time"], **CLOSE)
    np.testing.assert_allclose(times / case["volume"], case["resistance"], **CLOSE)


def test_commute_times_agree_with_a_direct_hitting_time_solve():
    edges = graphs.edge_frame(graphs.mesh(10, 30))
    edges["weight"] = np.random.default_rng(0).lognormal(0, 2, len(edges))
    weights = graphs.undirected(edges.source, edges.target, 300, edges.weight).toarray()
    steps = weights / weights.sum(axis=1, keepdims=True)
    hitting, goals = np.zeros((300, 300)), np.arange(0, 300, 7)
    for goal in goals:
        rest = np.arange(300) != goal
        hitting[rest, goal] = np.linalg.solve(np.eye(299) - steps[rest][:, rest], np.ones(299))
    pairs = np.ix_(goals, goals)
    np.testing.assert_allclose(
        commute_matrix(edges)[pairs], (hitting + hitting.T)[pairs], rtol=1e-7
    )


def test_commute_coordinates_are_exact_in_full_and_a_lower_bound_when_truncated():
    times = squareform(KERNELS["commute"]["commute_time"], checks=False)
    for data, kind in ((COMMUTE_EDGES, "edges"), (KERNELS["commute"]["weights"], "similarities")):
        points, summary = coordinates(data, kind, embedding="commute_time")
        np.testing.assert_allclose(pdist(points, "sqeuclidean"), times, **CLOSE)
        assert (summary["exact"], summary["n_dimensions"]) == (True, 7)
        points, summary = coordinates(data, kind, embedding="commute_time", n_dimensions=3)
        assert (pdist(points, "sqeuclidean") < times).all()
        assert summary["exact"] is False


@pytest.mark.parametrize("weight", [0, 1e-30])
def test_commute_times_across_components_are_refused(weight):
    edges = [["a", "b", 1], ["c", "d", 1], ["b", "c", weight]]
    for method, options in (("distances", {}), ("embedding", {"embedding": "commute_time"})):
        with pytest.raises(InputError) as refusal:
            run(edges, method, "edges", **options)
        assert refusal.value.code == "disconnected_graph"


def test_a_kernel_has_exact_euclidean_coordinates():
    case = KERNELS["kernel"]
    points, summary = coordinates(case["K"], "kernel", embedding="euclidean")
    squares = cdist(points, points, "sqeuclidean")
    np.testing.assert_allclose(squares, case["squared_distance"], **CLOSE)
    values = case["double_centred_eigenvalues"][:7]
    np.testing.assert_allclose(summary["eigenvalues"], values, **CLOSE)
    assert summary["exact"] is True
    assert not coordinates(case["K"], "kernel", embedding="euclidean", n_dimensions=2)[1]["exact"]


@pytest.mark.parametrize("asked", ["auto", 3, 5])
def test_rounded_distances_give_back_their_own_three_dimensions(asked):
    distances = squareform(pdist(graphs.blobs(400, 3, 3, 0)[0])).round(4)
    points, summary = coordinates(distances, "distances", embedding="euclidean", n_dimensions=asked)
    assert (summary["n_dimensions"], summary["exact"]) == (3, True)
    np.testing.assert_allclose(cdist(points, points), distances, atol=1e-3)


def test_coordinates_of_distances_that_have_none_are_marked_inexact():
    squares = KERNELS["not_negative_type"]["squared_distance"]
    output = run(squares, "embedding", "distances", embedding="euclidean", squared=True)
    assert (output.summary["exact"], codes_of(output)) == (False, {"not_negative_type"})
    np.testing.assert_allclose(output.summary["eigenvalues"], [1, 1, 1])


@pytest.mark.parametrize("laplacian", ["symmetric", "random_walk", "unnormalised"])
def test_an_eigenmap_holds_the_eigenvectors_after_the_first(laplacian):
    weights = np.array(KERNELS["commute"]["weights"])
    degrees = weights.sum(axis=1)
    matrix = np.diag(degrees) - weights
    values, vectors = {
        "symmetric": scipy.linalg.eigh(matrix / np.sqrt(np.outer(degrees, degrees))),
        "random_walk": scipy.linalg.eigh(matrix, np.diag(degrees)),
        "unnormalised": scipy.linalg.eigh(matrix),
    }[laplacian]
    points, summary = coordinates(COMMUTE_EDGES, "edges", laplacian=laplacian)
    np.testing.assert_allclose(points @ points.T, vectors[:, 1:3] @ vectors[:, 1:3].T, **CLOSE)
    np.testing.assert_allclose(summary["eigenvalues"], values[:3], **CLOSE)


@pytest.mark.parametrize("size", [300, 6000])
def test_the_eigenmap_of_a_table_unrolls_a_spiral(size):
    turn = np.sqrt(np.linspace(4, 100, size))
    frame = pd.DataFrame({"x": turn * np.cos(turn), "y": turn * np.sin(turn)})
    points = coordinates(pd.concat([frame, frame[:5]]), "table", n_dimensions=1)[0][:, 0]
    assert abs(pd.Series(points[:size]).corr(pd.Series(turn), method="spearman")) > 0.99
    np.testing.assert_array_equal(points[size:], points[:5])


@pytest.mark.parametrize("size", [600, 30_000])
def test_the_eigenmap_of_a_mixed_table_shows_its_clusters_not_its_levels(size):
    frame, truth = gallery.mixed(size, 0)
    points = coordinates(frame, "table", n_dimensions=5)[0]
    assert ari(truth, KMeans(6, n_init=3, random_state=0).fit_predict(points)) > 0.7


@pytest.mark.parametrize("embedding", ["eigenmap", "commute_time"])
@pytest.mark.parametrize("apart", [12, 100])
def test_groups_far_apart_are_not_drawn_as_single_points(apart, embedding):
    truth = np.repeat([0, 1, 2], [100, 70, 50])
    places = apart * np.eye(3, 2)[truth] + np.random.default_rng(0).normal(size=(220, 2))
    frame = pd.DataFrame(places, columns=["x", "y"])
    points = coordinates(frame, "table", embedding=embedding, n_dimensions=2)[0]
    assert len(np.unique((points / points.std()).round(4), axis=0)) > 200


def test_a_table_gives_its_distances_with_equal_rows_0_apart():
    frame = reference_frame("mixed40.csv")
    output = matrix_job(pd.concat([frame, frame[:1]]), "table")
    matrix = output.arrays["matrix"]
    assert (matrix[0, 40], output.summary["squared"]) == (0, False)
    np.testing.assert_array_equal(matrix, matrix.T)
    gower = matrix_job(frame, "table", distance="gower")
    expected = reference("gower")["plain"]["distance"]
    np.testing.assert_allclose(squareform(gower.arrays["matrix"]), expected, **CLOSE)
    assert gower.summary["negative_type"] is False


def test_a_matrix_past_the_limit_is_refused_with_it():
    frame = pd.DataFrame({"x": np.arange(5001.0)})
    with pytest.raises(LimitError, match="limit is 5,000"):
        matrix_job(frame, "table")
    with pytest.raises(LimitError, match="limit is 5,000"):
        run(graphs.edge_frame(graphs.mesh(1, 5001)), "embedding", "edges", n_dimensions="all")


@pytest.mark.parametrize(
    ("method", "kind", "options", "named"),
    [
        ("embedding", "kernel", {"embedding": "euclidean", "bandwidth": 1}, "bandwidth"),
        ("embedding", "kernel", {"embedding": "commute_time", "laplacian": "symmetric"}, "laplac"),
        ("embedding", "similarities", {"embedding": "euclidean"}, "commute_time"),
        ("embedding", "kernel", {"n_dimensions": 8}, "at most 7"),
        ("distances", "kernel", {"origin": 0}, "origin"),
        ("distances", "kernel", {"output": "kernel", "origin": 8}, "0 to 7"),
        ("distances", "kernel", {"squared": True}, "squared"),
    ],
)
def test_options_at_odds_are_named(method, kind, options, named):
    with pytest.raises(OptionError, match=named):
        run(KERNELS["kernel"]["K"], method, kind, **options)
