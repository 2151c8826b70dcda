"""How a graph's eigenvectors reach rows that are not its nodes."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clustering import SpectralClustering
from clustering.distances.gower import unweighted_gower
from clustering.graph.gaussian import wide_graph
from clustering.graph.laplacian import smallest_eigenpairs
from clustering.graph.nystrom import SAME_NODE, NystromExtension, inverse_eigenvalues
from clustering.graph.sample import Sample
from tests.support.core import table_of
from tests.support.gallery import categories, mixed


@pytest.mark.parametrize("seed", range(3))
def test_a_row_beside_a_training_row_is_placed_beside_it(seed):
    """Under the wide kernel, whose teleport a new row must take as the nodes do."""
    table, rng = table_of(mixed(300, seed)[0]), np.random.default_rng(seed)
    metric = unweighted_gower(table)
    points = metric.encode(table)
    built = wide_graph(Sample(table, metric, points, np.ones(len(points))), share=0.5)
    graph, links = built.graph, built.extension
    vectors = smallest_eigenpairs(graph, 3, "symmetric", rng).vectors
    nudged = points + 1e-3 * (np.arange(points.shape[1]) == 0)
    found, least = links.extend(metric, nudged, vectors, inverse_eigenvalues(graph, vectors))
    assert (least > SAME_NODE * links.widths**2).all()
    np.testing.assert_allclose(found, vectors, atol=0.005 * np.abs(vectors).max())


def test_a_nearly_empty_training_row_does_not_capture_the_rows_that_match_it():
    frame, truth = categories(800, seed=0, count=2, fidelity=0.7)
    frame = frame.assign(coin=np.where(frame.index % 2, "heads", "tails"))
    frame.loc[0, frame.columns != "coin"] = None
    fitted = SpectralClustering(2, distance="gower").fit(frame[:400])
    assert adjusted_rand_score(truth[400:], fitted.predict(frame[400:])) > 0.95


@pytest.mark.parametrize("regularisation", [0, 3.0])
def test_the_average_over_all_nodes_matches_the_formula(regularisation):
    rng, metric = np.random.default_rng(0), unweighted_gower(table_of(mixed(50, seed=0)[0]))
    nodes, rows = (metric.encode(table_of(mixed(size, seed=0)[0])) for size in (900, 500))
    sample_weight, widths = rng.uniform(1, 9, 900), rng.uniform(0.1, 0.4, 900)
    vectors, squares = rng.normal(size=(900, 3)), metric.squared(rows, nodes)
    affinities = sample_weight * np.exp(-squares / widths / widths[squares.argmin(axis=1), None])
    affinities += regularisation * sample_weight / sample_weight.sum()

    found, least = NystromExtension(nodes, sample_weight, widths, None, regularisation).extend(
        metric, rows, vectors, 1
    )
    expected = affinities @ vectors / affinities.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(least, squares.min(axis=1))


def test_rows_that_are_all_far_apart_are_still_placed():
    frame, truth = categories(8000, 1, count=6, width=200, n_levels=5, fidelity=0.2)
    labels = SpectralClustering(6, distance="association").fit_predict(frame)
    assert adjusted_rand_score(truth, labels) > 0.95
