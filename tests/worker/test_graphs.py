"""Spectral clustering of `edges` and `similarities`."""

import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import completeness_score

from clustering.data.build import read_edges
from clustering.errors import InputError
from clustering.graph.adjacency import given_graph
from clustering.options.spectral import SpectralOptions
from clustering.spectral.networks import cuts
from tests.support import gallery, graphs
from tests.support.core import codes_of, run, spectral_on


def cluster(weights, kind="similarities", **options):
    return spectral_on(weights, kind, **options)


def sizes_of(result):
    return np.bincount(result.labels).tolist()


@pytest.mark.parametrize("assign", ["kmeans", "sign", "ward"])
@pytest.mark.parametrize("laplacian", ["symmetric", "random_walk", "unnormalised"])
def test_every_laplacian_and_assignment_finds_two_communities(laplacian, assign):
    weights, truth = graphs.planted(400, 2, 30, 0, mixing=0.1)
    options = {"n_clusters": 2, "laplacian": laplacian, "assign": assign}
    output = run(graphs.edge_frame(weights), kind="edges", **options)
    labels, summary = np.asarray(output.rows["label"])[graphs.node_order(output)], output.summary
    assert (ari(truth, labels), codes_of(output)) == (1, set())
    assert summary["normalised_cut"] == pytest.approx(graphs.plain_normalised_cut(weights, labels))
    assert (summary["n_components"], len(summary["eigenvalues"])) == (1, 3)
    assert summary["eigensolver"]["residual"] < 1e-4


def test_sign_is_the_sign_of_the_fiedler_vector():
    weights = 1e14 * graphs.with_chains(graphs.planted(60, 2, 8, 0)[0], [3, 9]).toarray()
    fiedler = np.linalg.eigh(np.diag(weights.sum(axis=1)) - weights)[1][:, 1]
    result = cluster(weights, n_clusters=2, assign="sign", laplacian="unnormalised")
    assert ari(fiedler > 0, result.labels) == 1


def test_ward_is_scikit_learns_on_the_embedding_and_samples_a_large_one():
    result = cluster(graphs.planted(300, 3, 10, 0, 0.4)[0], n_clusters=3, assign="ward")
    assert ari(AgglomerativeClustering(3).fit_predict(result.embedding), result.labels) == 1
    weights, truth = graphs.planted(9000, 3, 20, 0)
    assert ari(truth, cluster(weights, n_clusters=3, assign="ward").labels) > 0.99


@pytest.mark.parametrize(("count", "mixing"), [(2, 0.2), (5, 0.4), (12, 0.2), (30, 0.1)])
def test_the_number_of_communities_is_found(count, mixing):
    weights, truth = graphs.planted(1800, count, 20, 1, mixing)
    result = cluster(weights)
    assert (result.summary["n_clusters"], codes_of(result)) == (count, set())
    assert ari(truth, result.labels) > 0.97


@pytest.mark.parametrize(
    ("shares", "degree", "tail", "least"),
    [
        ((20, 5, 2, 1), 16, None, 0.97),
        ((50, 1), 16, None, 0.97),
        ((5, 3, 2, 1), 12, 2.2, 0.85),
        ((1,) * 60, 16, None, 0.97),
    ],
)
def test_unequal_and_very_many_communities_are_counted(shares, degree, tail, least):
    weights, truth = graphs.communities(shares, 2400, degree, 0, 0.15, tail)
    result = cluster(weights)
    assert result.summary["n_clusters"] == len(shares)
    assert ari(truth, result.labels) > least
    assert "no_structure" not in codes_of(result)


def test_hubs_in_a_large_sparse_graph_are_not_counted_as_communities():
    weights, truth = graphs.communities((5, 4, 3, 3, 2, 2, 1, 1), 20_000, 8, 0, tail=2.3)
    result = cluster(weights)
    assert (result.summary["n_clusters"], codes_of(result)) == (8, {"disconnected_graph"})
    assert ari(truth, result.labels) > 0.7


def test_more_communities_than_the_search_can_count_are_kept_whole(monkeypatch):
    monkeypatch.setattr(cuts, "MOST_TRIED", 40)
    weights, truth = graphs.communities((1,) * 70, 2100, 16, 0, 0.1)
    result = cluster(weights)
    assert (result.summary["n_clusters"], codes_of(result)) == (40, {"more_clusters"})
    assert completeness_score(truth, result.labels) > 0.95


@pytest.mark.parametrize("sigma", [None, 1, 3, 30])
def test_groups_that_touch_are_counted_beside_a_far_one(sigma):
    truth = np.arange(600) % 4
    centres = np.array([[0, 0], [6, 0], [3, 5], [40, 0]])
    points = centres[truth] + np.random.default_rng(0).normal(size=(600, 2))
    result = cluster(graphs.gaussian(points, sigma) if sigma else graphs.neighbours(points))
    assert ari(truth, result.labels) > 0.95


@pytest.mark.parametrize("count", [2, "auto"])
def test_moons_that_touch_are_parted_where_they_touch(count):
    points, truth = make_moons(1500, noise=0.08, random_state=2)
    result = cluster(graphs.neighbours(points), n_clusters=count)
    assert (ari(truth, result.labels) > 0.97, codes_of(result)) == (True, set())
    assert ari(truth, cluster(graphs.neighbours(points), n_clusters=2, adapt=False).labels) < 0.8


def test_a_complete_edge_list_gets_the_answer_of_its_matrix():
    frame, truth = gallery.rings(60, 0)
    weights = sparse.csr_array(graphs.gaussian(frame, 3) - np.eye(120))
    output = run(graphs.edge_frame(weights), kind="edges")
    assert ari(truth, np.asarray(output.rows["label"])[graphs.node_order(output)]) == 1


@pytest.mark.parametrize(
    "weights",
    [
        graphs.planted(1000, 1, 12, 0)[0],
        graphs.planted(100, 1, 12, 0)[0],
        graphs.mesh(30, 30),
        graphs.mesh(1, 200),
        1 - np.eye(50),
        graphs.neighbours(np.random.default_rng(0).random((1000, 2))),
        graphs.neighbours(np.random.default_rng(0).random((1000, 2)) * [6, 1]),
        graphs.neighbours(np.random.default_rng(0).normal(size=(1000, 10))),
        graphs.communities([1], 2000, 8, 0, tail=2.3)[0],
        graphs.communities([1], 6000, 20, 3, tail=2.1)[0],
        graphs.neighbours(np.random.default_rng(0).normal(size=(3000, 30))),
        *(
            graphs.gaussian(np.random.default_rng(0).normal(size=(400, d)), d**0.5)
            for d in (1, 10, 50)
        ),
    ],
)
def test_graphs_without_communities_say_so(weights):
    assert "no_structure" in codes_of(cluster(weights))


@pytest.mark.parametrize(
    ("parts", "count", "expected"),
    [
        ((30, 20, 10), 3, [30, 20, 10]),
        ((50, 30, 3), 3, [50, 30, 3]),
        ((50, 30, 1), 3, [50, 30, 1]),
        ((200, 2), 2, [200, 2]),
        ((30, 20, 10, 8), 2, [38, 30]),
        ((30, 20, 10, 8), 3, [30, 20, 18]),
        ((50, 30, 1, 1, 2), 2, [54, 30]),
        ((50, 30, 1, 1, 2), 3, [50, 30, 4]),
        ((50, 30, 1, 1, 2), 1, [84]),
        ((1, 1, 1, 1), 2, [3, 1]),
        ((1, 1, 1, 1), 4, [1, 1, 1, 1]),
        ((30, 20, 10), "auto", [30, 20, 10]),
        ((400, 300, 6, 1), "auto", [401, 300, 6]),
        ((6,) * 70, "auto", [6] * 70),
    ],
)
def test_components_follow_the_stated_rules(parts, count, expected):
    weights = graphs.cliques(*parts)[0]
    for matrix in (weights, weights.toarray()):
        result = cluster(matrix, n_clusters=count)
        assert (sizes_of(result), result.summary["n_components"]) == (expected, len(parts))
        assert "disconnected_graph" in codes_of(result)


@pytest.mark.parametrize(("n_parts", "size"), [(6000, 2), (3000, 6)])
def test_thousands_of_components_take_little_memory(n_parts, size):
    weights = sparse.kron(sparse.eye_array(n_parts), 1 - np.eye(size), "csr")
    cluster(weights[: 10 * size, : 10 * size])
    tracemalloc.start()
    result = cluster(weights)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sizes_of(result) == [size] * n_parts
    assert peak < 100e6


@pytest.mark.parametrize("count", [3, "auto"])
@pytest.mark.parametrize("strays", [(1,), (2, 3), (1, 1, 2, 2, 3, 4)])
def test_tiny_components_take_no_cluster_from_real_communities(strays, count):
    weights, truth = graphs.planted(900, 3, 16, 0)
    result = cluster(graphs.beside(weights, graphs.cliques(*strays)[0]), n_clusters=count)
    assert ari(truth, result.labels[:900]) > 0.99
    assert not result.labels[900:].any()
    assert not result.confidence[900:].any()


@pytest.mark.parametrize("count", [4, 6])
def test_a_cluster_left_to_a_tiny_component_is_taken_from_the_number_asked_for(count):
    chain = graphs.beside(*[graphs.cliques(30)[0]] * (count - 1))
    ends = 30 * np.arange(count - 1)
    chain += graphs.undirected(ends[:-1], ends[1:], chain.shape[0])
    result = cluster(graphs.beside(chain, graphs.cliques(2)[0]), n_clusters=count)
    assert (sizes_of(result), len(result.summary["eigenvalues"])) == (
        [30] * (count - 1) + [2],
        count,
    )


def test_fewer_components_than_clusters_are_cut_further():
    weights, truth = graphs.planted(400, 2, 20, 0)
    for size in (100, 4):
        result = cluster(graphs.beside(weights, graphs.cliques(size)[0]), n_clusters=3)
        assert ari([*truth, *[2] * size], result.labels) == 1


@pytest.mark.parametrize("count", [3, "auto"])
@pytest.mark.parametrize("lengths", [[12], [40], [30, 20, 10], [6] * 60])
def test_dangling_chains_take_no_cluster(lengths, count):
    weights, truth = graphs.planted(900, 3, 16, 0)
    weights = graphs.with_chains(weights, lengths)
    assert ari(truth, cluster(weights, n_clusters=count).labels[:900]) > 0.99
    assert ari(truth, cluster(weights, n_clusters=3, adapt=False).labels[:900]) < 0.7


@pytest.mark.parametrize("count", [4, "auto"])
def test_trees_as_large_as_the_graph_follow_their_roots(count):
    core, truth = graphs.communities((3, 2, 1, 1), 1200, 14, 0, tail=2.5)
    rng, twigs = np.random.default_rng(0), np.arange(1200, 2700)
    parents = np.where(rng.random(1500) < 0.7, twigs - 1, rng.integers(twigs))
    weights = graphs.beside(core, sparse.csr_array((1500, 1500))) + graphs.undirected(
        twigs, parents, 2700
    )
    labels = cluster(weights, n_clusters=count).labels
    assert ari(truth, labels[:1200]) > 0.9
    assert np.mean(labels[twigs] == labels[parents]) > 0.99


def test_a_chain_takes_no_cluster_from_a_mesh():
    result = cluster(graphs.with_chains(graphs.mesh(20, 40), [60]), n_clusters=2)
    assert ari(np.arange(800) % 40 < 20, result.labels[:800]) > 0.85
    assert "dangling_nodes" in codes_of(result)


def test_a_small_dense_group_is_a_cluster_only_when_there_is_one_to_spare():
    weights, truth = graphs.planted(1000, 2, 16, 0)
    weights = graphs.beside(weights, graphs.cliques(10)[0]) + graphs.undirected([0], [1000], 1010)
    assert ari(truth, cluster(weights, n_clusters=2).labels[:1000]) > 0.99
    for count in (3, "auto"):
        assert ari([*truth, *[2] * 10], cluster(weights, n_clusters=count).labels) > 0.99


def test_a_sparse_graph_with_unequal_degrees_is_regularised():
    weights, truth = graphs.planted(6000, 3, 4, 0, mixing=0.2, spread=1.0)
    result, linked = cluster(weights, n_clusters=3), weights.sum(axis=1) > 0
    assert ari(truth[linked], result.labels[linked]) > 0.6
    assert result.summary["affinity"]["regularisation"] > 0


@pytest.mark.parametrize("count", [2, "auto"])
@pytest.mark.parametrize("sigma", [0.2, 0.7, 3, 30])
def test_rings_come_apart_under_a_similarity_of_any_width(sigma, count):
    frame, truth = gallery.rings(100, 0)
    assert ari(truth, cluster(graphs.gaussian(frame, sigma), n_clusters=count).labels) == 1


def test_noisy_blocks_keep_all_their_similarities():
    truth, noise = np.arange(300) % 3, np.random.default_rng(0).random((300, 300))
    result = cluster(noise + noise.T + 0.25 * (truth[:, None] == truth))
    assert (ari(truth, result.labels), result.summary["affinity"]["graph"]) == (1, "given")


@pytest.mark.parametrize("dense", [False, True])
def test_refinement_lowers_the_cut(dense):
    weights = graphs.planted(600, 4, 10, 0, mixing=0.45)[0]
    weights = weights.toarray() + 0.001 if dense else weights
    plain, better = (cluster(weights, n_clusters=4, adapt=adapt) for adapt in (False, True))
    assert better.summary["normalised_cut"] < plain.summary["normalised_cut"]


@pytest.mark.parametrize("laplacian", ["symmetric", "random_walk", "unnormalised"])
@pytest.mark.parametrize("unit", [1e-200, 1e100])
def test_no_laplacian_minds_the_weights_units(laplacian, unit):
    weights, truth = graphs.planted(200, 2, 24, 0, mixing=0.1)
    result = cluster(weights * unit, n_clusters=2, laplacian=laplacian)
    assert ari(truth, result.labels) == 1
    assert np.isfinite(result.embedding).all()


@given(st.integers(0, 1000), st.sampled_from([1e-100, 1e-9, 1, 1e9, 1e100]))
def test_order_direction_and_units_of_edges_change_nothing(seed, unit):
    weights, truth = graphs.planted(300, 3, 24, 0, mixing=0.1)
    edges = graphs.edge_frame(weights * unit).sample(frac=1, random_state=seed)
    edges.iloc[::2, :2] = edges.iloc[::2, 1::-1].to_numpy()
    output = run(edges, kind="edges", n_clusters=3)
    assert ari(truth, np.asarray(output.rows["label"])[graphs.node_order(output)]) == 1


@pytest.mark.parametrize(
    ("rows", "expected", "codes"),
    [
        ([("a", "b", 2), ("b", "c", 1)], (2, 1), set()),
        ([("a", "b"), ("b", "c")], (1, 1), set()),
        ([("a", "b", 2), ("b", "a", 2), ("b", "c", 1), ("c", "b", 1)], (2, 1), set()),
        ([("a", "b", 2), ("b", "a", 3), ("a", "b", 1), ("b", "c", 1)], (6, 1), {"repeated_edges"}),
        ([("a", "b", 2), ("b", "b", 9), ("b", "c", 0)], (2, 0), {"self_loops"}),
    ],
)
def test_repeats_add_up_and_loops_are_left_out(rows, expected, codes):
    cells = pa.table({str(at): column for at, column in enumerate(zip(*rows, strict=True))})
    graph, warnings = given_graph(read_edges(cells, False), SpectralOptions.load({}, "edges"))
    first, second = expected
    assert graph.weights.toarray().tolist() == [[0, first, 0], [first, 0, second], [0, second, 0]]
    assert {warning.code for warning in warnings} == codes


def test_a_negative_weight_names_its_row_and_points_to_correlation():
    with pytest.raises(InputError, match=r"row 2 is -1.*'correlation'"):
        run([["a", "b", 1], ["b", "c", -1]], kind="edges")


@given(st.integers(0, 10**6))
@example(1156)
def test_any_small_graph_gets_the_clusters_asked_for(seed):
    rng = np.random.default_rng(seed)
    for size in range(1, 13):
        upper = np.triu(rng.random((size, size)) < rng.random(), 1) * rng.lognormal(0, 3, size)
        for count in ("auto", int(rng.integers(1, size + 1))):
            result = cluster(upper + upper.T, n_clusters=count)
            assert count in ("auto", result.summary["n_clusters"])
            assert np.isfinite(result.embedding).all()
            assert np.isfinite(result.confidence).all()
