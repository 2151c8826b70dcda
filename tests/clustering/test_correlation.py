import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from clustering.correlation import problems
from clustering.correlation.bound import lower_bound, solve_exactly, with_absent_pairs
from clustering.correlation.moves import fuse, pivot
from clustering.correlation.multilevel import search
from clustering.correlation.signed_graph import Index, gather, network_of, signed_parts
from clustering.errors import InputError, LimitError, OptionError
from tests.support.core import codes_of, reference, run
from tests.support.signed import mosaic, network_cost, pair_cost, partitions, planted

REFERENCE = reference("correlation")
PARTITIONS_OF_8 = np.array(list(partitions(8)))


def correlation(data, kind=None, **options):
    return run(data, method="correlation", kind=kind, **options)


def edges(*rows, columns=("weight",)):
    return [dict(zip(("source", "target", *columns), row, strict=True)) for row in rows]


def labels_by_id(output):
    return dict(zip(output.rows["id"].to_pylist(), output.rows["label"].to_pylist(), strict=True))


def random_rows(rng, count, n_rows, repulsion):
    """SignedGraph from rows with repeats and self-loops, and the same as two full matrices."""
    sources, targets = rng.integers(count, size=(2, n_rows))
    parts = signed_parts(rng.normal(0.3, 1, n_rows))
    matrices = np.zeros((3, count, count))
    for matrix, part in zip(matrices, (*parts, 1), strict=True):
        np.add.at(matrix, (sources, targets), part)
    positive, negative, listed = matrices + matrices.transpose(0, 2, 1)
    evidence = gather(count, sources, targets, *parts, repulsion)
    return evidence, positive, negative + repulsion * (listed == 0)


def optimum_of_8(positive, negative):
    low, high = np.triu_indices(8, 1)
    together = PARTITIONS_OF_8[:, low] == PARTITIONS_OF_8[:, high]
    return np.where(together, negative[low, high], positive[low, high]).sum(axis=1).min()


@pytest.mark.parametrize("repulsion", [0, 0.4])
@pytest.mark.parametrize("seed", range(15))
def test_cost_bound_search_and_proof_agree_with_enumeration(seed, repulsion):
    rng = np.random.default_rng(seed)
    evidence, *matrices = random_rows(rng, 8, 30, repulsion)
    best, guess = optimum_of_8(*matrices), rng.integers(3, size=8).astype(Index)
    assert evidence.cost(guess) == pytest.approx(pair_cost(*matrices, guess))
    assert evidence.cost(search(evidence, rng)) == pytest.approx(best)
    listed = with_absent_pairs(evidence)
    assert 0.7 * best <= lower_bound(listed, guess) <= best + 1e-9
    labels, bound = solve_exactly(listed, guess, 30)
    assert (evidence.cost(labels), bound) == pytest.approx((best, best))


@pytest.mark.parametrize("repulsion", [0, 0.05])
@pytest.mark.parametrize("seed", range(5))
def test_fusion_and_contraction_keep_their_promises(seed, repulsion):
    rng = np.random.default_rng(seed)
    evidence, positive, negative = random_rows(rng, 200, 300, repulsion)
    network, first = network_of(evidence), rng.integers(20, size=200).astype(Index)
    second = np.where(rng.random(200) < 0.2, rng.integers(30, size=200), first + 7).astype(Index)
    fused = evidence.cost(fuse(network, first, second))
    assert fused < evidence.cost(second)
    assert fused < evidence.cost(first)

    coarse, member = network.contract(first, 20), np.eye(20)[first]
    gains = -repulsion * np.outer(coarse.sample_weight, coarse.sample_weight)
    gains[np.repeat(np.arange(20), np.diff(coarse.starts)), coarse.neighbours] += coarse.weights
    apart = ~np.eye(20, dtype=bool)
    assert gains[apart] == pytest.approx((member.T @ (positive - negative) @ member)[apart])


def test_components_match_scipy():
    evidence, *_ = random_rows(np.random.default_rng(0), 300, 500, 0)
    joined = evidence.positive > evidence.negative
    matrix = np.zeros((300, 300))
    matrix[evidence.low[joined], evidence.high[joined]] = 1
    expected = connected_components(matrix, directed=False)[1]
    assert adjusted_rand_score(expected, evidence.components(joined)) == 1


@pytest.mark.parametrize("exact_seconds", [0, 30])
@pytest.mark.parametrize(
    ("case", "matrix", "probabilities"),
    [("signed", "signs", False), ("weighted", "positive_weights", True)],
)
def test_reference_optima(case, matrix, probabilities, exact_seconds):
    given = REFERENCE[case]
    options = {"probabilities": probabilities, "exact_seconds": exact_seconds}
    result = correlation(given[matrix], "similarities", **options).summary
    assert result["cost"] == pytest.approx(given["optimal_cost"])
    assert result["optimal"] or not exact_seconds


def test_the_forms_of_edges_are_the_same_evidence():
    chances = np.array(REFERENCE["weighted"]["positive_weights"])
    rows = [(f"n{i}", f"n{j}", chances[i, j]) for i in range(10) for j in range(i)]
    outputs = [
        correlation(edges(*rows), probabilities=True),
        correlation(edges(*rows, columns=["probability"])),
        correlation(edges(*[(*r, 1 - r[2]) for r in rows], columns=["positive", "negative"])),
        correlation([list(row) for row in rows], probabilities=True),
    ]
    for output in outputs:
        assert output.summary["cost"] == pytest.approx(REFERENCE["weighted"]["optimal_cost"])


@pytest.mark.parametrize("seed", range(6))
def test_pivot_is_within_three_times_the_optimum_in_expectation(seed):
    rng = np.random.default_rng(seed)
    low, high = np.triu_indices(8, 1)
    signs = np.zeros((8, 8))
    signs[low, high] = rng.choice([-1, 1], len(low))
    evidence = gather(8, low, high, *signed_parts(signs[low, high]))
    best = optimum_of_8(*signed_parts(signs))
    assert best < np.mean([evidence.cost(pivot(evidence, rng)) for _ in range(200)]) <= 3 * best


def test_pivot_takes_a_node_with_all_its_positive_neighbours():
    path = edges(("a", "b", 1), ("b", "c", 1))
    found = {
        tuple(
            correlation(path, solver="pivot", absent_pairs="repel", seed=seed)
            .rows["label"]
            .to_pylist()
        )
        for seed in range(20)
    }
    assert found == {(0, 0, 0), (0, 0, 1), (1, 0, 0)}


def test_nothing_is_called_optimal_without_a_proof():
    signs = np.triu(np.random.default_rng(0).choice([-1, 1], (45, 45)), 1)
    hurried, skipped = (
        correlation((signs + signs.T).tolist(), "similarities", exact_seconds=seconds).summary
        for seconds in (0.01, 0)
    )
    assert not hurried["optimal"]
    assert 0 < hurried["lower_bound"] < hurried["cost"] == skipped["cost"]


def test_a_huge_weight_does_not_hide_small_ones_from_the_proof():
    signs = np.array(REFERENCE["signed"]["signs"], float)
    signs[0, 1] = signs[1, 0] = 1e15
    low, high = np.triu_indices(10, 1)
    evidence = gather(10, low, high, *signed_parts(signs[low, high]))
    labels, bound = solve_exactly(evidence, np.zeros(10, Index), 30)
    assert (evidence.cost(labels), bound) == pytest.approx((10, 10))


def test_a_pair_never_compared_is_neutral_unless_told_to_repel():
    chain = edges(("A", "B", 0.9), ("B", "C", 0.8), columns=["probability"])
    assert labels_by_id(correlation(chain)) == {"A": 0, "B": 0, "C": 0}
    assert labels_by_id(correlation(chain, absent_pairs="repel")) == {"A": 0, "B": 0, "C": 1}
    mild = correlation(chain, absent_pairs=0.25).summary
    assert mild["cost"] == pytest.approx(0.1 + 0.2 + 0.25)
    assert mild["violated_pairs"] == [
        {"source": "A", "target": "C", "weight": -0.25, "together": True}
    ]


def test_repulsion_among_many_nodes_lists_no_complete_graph():
    # 12,000 cliques of 5 in a ring, each short of one pair: 1.8 billion pairs in all.
    firsts = np.arange(0, 60_000, 5)[:, None]
    low, high = (
        np.append(end[1:], last) for end, last in zip(np.triu_indices(5, 1), (4, 5), strict=True)
    )
    pairs = {"source": (firsts + low).ravel(), "target": (firsts + high).ravel() % 60_000}
    result = correlation(pd.DataFrame(pairs), absent_pairs="repel").summary
    assert result["cost_parts"] == {"positive_cut": 12_000, "negative_within": 12_000}
    assert 12_000 <= result["lower_bound"] <= 24_000
    assert (result["n_clusters"], len(result["clusters"])) == (12_000, 10_000)


def test_repeats_add_up_and_self_loops_are_left_out():
    output = correlation(edges(("a", "b", 2), ("b", "a", -3), ("a", "b", 0.5), ("c", "c", -9)))
    assert labels_by_id(output) == {"a": 0, "b": 1, "c": 2}
    assert output.summary["cost_parts"] == {"positive_cut": 2.5, "negative_within": 0}
    assert output.summary["optimal"]
    assert {"repeated_pairs", "self_loops"} <= codes_of(output)


def test_only_self_loops_leave_every_node_alone():
    assert labels_by_id(correlation(edges(("a", "a", 1), ("b", "b", 1)))) == {"a": 0, "b": 1}


def test_violated_pairs_come_heaviest_first_and_lower_agreement():
    triangles = [("a", "b", 5), ("b", "c", 5), ("a", "c", -1), ("x", "y", 9), ("y", "z", 3)]
    output = correlation(edges(*triangles, ("x", "z", -7)))
    assert output.summary["violated_pairs"] == [
        {"source": "y", "target": "z", "weight": 3, "together": False},
        {"source": "a", "target": "c", "weight": -1, "together": True},
    ]
    assert output.rows["agreement"].to_pylist() == pytest.approx([5 / 6, 1, 5 / 6, 1, 0.75, 0.7])


@pytest.mark.parametrize("network", [planted(20_000, 0), mosaic(20_000, 0)], ids=["signs", "grid"])
def test_the_cost_is_true_and_no_move_or_merge_is_left(network):
    output = correlation(network, threads=2)
    assert output.rows == correlation(network, threads=1).rows
    labels = np.zeros(network.to_numpy()[:, :2].max() + 1, int)
    labels[np.array(output.rows["id"].to_pylist(), int)] = output.rows["label"]
    cost = output.summary["cost"]
    assert output.summary["lower_bound"] < cost == network_cost(network, labels)
    ends = np.sort(labels[network.to_numpy()[:, :2]])
    between = network["weight"][ends[:, 0] != ends[:, 1]].groupby(
        list(ends[ends[:, 0] != ends[:, 1]].T)
    )
    assert between.sum().clip(lower=0).sum() <= 0.001 * cost


def test_a_change_of_units_changes_nothing():
    network = mosaic(3000, 1)
    scaled = network.assign(weight=network["weight"] / 2**40)
    assert correlation(network).rows["label"] == correlation(scaled).rows["label"]


def test_a_threshold_on_distances_or_similarities_gives_signs():
    signs = np.array(REFERENCE["signed"]["signs"])
    distances = np.where(signs > 0, 1.5, 2.0) * (signs != 0)
    for matrix, kind, threshold in (
        (distances, "distances", 1.5),
        (2 - distances, "similarities", 0.5),
    ):
        assert correlation(matrix.tolist(), kind, threshold=threshold).summary["cost"] == 10


def test_a_threshold_on_a_table_counts_every_copy_of_a_row():
    x = np.random.default_rng(0).integers(40, size=150) / 4
    table = pd.DataFrame({"x": x})
    spots = correlation(table, "table", threshold=0).summary["distance_percentiles"]
    assert 0 < spots["5"] < spots["50"]
    output = correlation(table, "table", distance="gower", threshold=0.2)
    labels, close = np.asarray(output.rows["label"]), np.abs(x[:, None] - x) <= 0.2 * np.ptp(x)
    assert output.summary["cost"] == pair_cost(1 * close, 1 * ~close, labels)
    assert (pd.Series(labels).groupby(x).nunique() == 1).all()
    assert output.summary["clusters"][0]["description"]


def test_a_table_of_equal_rows_is_one_cluster():
    assert correlation([{"x": 1}] * 3, "table", threshold=1).summary["n_clusters"] == 1


def test_a_threshold_that_takes_too_many_pairs_is_refused(monkeypatch):
    monkeypatch.setattr(problems, "MOST_CLOSE_PAIRS", 1000)
    with pytest.raises(LimitError, match="threshold"):
        correlation(pd.DataFrame({"x": np.arange(1500) / 7}), "table", threshold=1e9)


def test_evidence_of_one_sign_is_pointed_out():
    assert "no_negative_pairs" in codes_of(correlation(edges(("a", "b", 0.9), ("b", "c", 0.1))))
    assert "no_positive_pairs" in codes_of(correlation(edges(("a", "b", -1))))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"source,target,weight\na,b,1\nb,c,inf", {}, "'weight', row 2"),
        (b"source,target,weight\na,b,1\nb,c,", {}, "'weight', row 2"),
        (b"source,target\na,b", {}, "column 'weight'"),
        (b"source,target,positive\na,b,1", {}, "column 'negative'"),
        (b"source,target,positive,negative\na,b,1,-1", {}, "'negative', row 1"),
        (b"source,target,probability\na,b,1\nb,c,1.5", {}, "'probability', row 2"),
        (b"source,target,weight,probability\na,b,1,1", {}, "Keep one"),
        ([[0, 2], [2, 0]], {"kind": "similarities", "probabilities": True}, "row 1, column 2"),
        ([[0, 2], [-2, 0]], {"kind": "similarities"}, "not symmetric"),
    ],
)
def test_bad_evidence_is_refused_by_name(data, options, message):
    with pytest.raises(InputError, match=message):
        correlation(data, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 3}, "n_clusters"),
        ({"kind": "table"}, "threshold"),
        ({"threshold": 1}, "threshold would be ignored"),
        ({"solver": "pivot", "effort": 2}, "effort would be ignored"),
    ],
)
def test_options_at_odds_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        correlation(edges(("a", "b", 1)), **options)
