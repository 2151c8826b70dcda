"""The named distances against the values that R gives."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from clustering.distances.deltas import interactions
from clustering.spectral.weight_search import WEIGHTS, cluster_distances, sums_of_squares
from tests.support.core import CLOSE, labels_of, reference, reference_frame, run
from tests.support.metrics import PLAIN, Fitted, distances, plain_phi

MIXED = reference_frame("mixed40.csv")
NUMBERS, CATEGORIES = MIXED.select_dtypes("number"), MIXED.select_dtypes(exclude="number")
INTERACTIONS = [
    case
    for case in reference("interaction")["cases"]
    if case["score"] == "ba" and not case["numeric_distance"].startswith("pc_")
]


def flat(matrix):
    return squareform(matrix, checks=False)


@pytest.mark.parametrize("delta", ["tvd", "gifi_chi2", "matching", "eskin", "iof", "of", "lin"])
def test_each_delta(delta):
    wanted = reference("categorical")
    fitted = Fitted(CATEGORIES, delta=delta, **PLAIN)
    for name, levels in wanted["levels"].items():
        assert fitted.findings()[name]["delta"]["levels"] == levels
        # Lin's is undefined in R for two levels, where ours is matching.
        matrix = wanted["delta"][delta].get(name, [[0, 1], [1, 0]])
        assert_allclose(fitted.delta(name), matrix, **CLOSE)


@pytest.mark.parametrize("delta", ["tvd", "matching"])
def test_deltas_summed_over_columns(delta):
    ours = distances(CATEGORIES, delta=delta, **PLAIN)
    assert_allclose(flat(ours), reference("categorical")["distance"][delta], **CLOSE)


def test_mahalanobis():
    wanted = reference("numeric")["distance"]["mahalanobis"]
    assert_allclose(flat(distances(NUMBERS, **PLAIN)), wanted, **CLOSE)


@pytest.mark.parametrize("name", ["plain", "missing", "weighted", "ordinal"])
def test_gower(name):
    case = reference("gower")[name]
    ours = flat(
        distances(
            reference_frame(case["input"]),
            distance="gower",
            column_weights=case.get("weights"),
            level_order=case.get("ordered"),
        )
    )
    wanted = np.array(case["distance"], float)
    defined = ~np.isnan(wanted)
    assert_allclose(ours[defined], wanted[defined], **CLOSE)
    assert ((ours[~defined] > 0) & (ours[~defined] < 1)).all()


@pytest.mark.parametrize("case", INTERACTIONS, ids=lambda c: f"{c['input']}-{c['decision']}")
def test_interaction(case):
    """R gives tied votes to one level or the other. The twin matches both, and we split them."""
    frame = reference_frame(case["input"])
    numbers = frame.select_dtypes("number")
    fitted = Fitted(numbers, **PLAIN)
    # One column is compared in its own units, where equal distances are exactly equal.
    matrix = squareform(pdist(numbers if numbers.shape[1] == 1 else fitted.points))
    rule = case["prop_nn"], case["decision"] == "prior_corrected"
    for name, levels in case["levels"].items():
        groups = pd.Categorical(frame[name], levels).codes.astype(np.int32)
        earlier, later = (
            np.array(case[key][name]) for key in ("delta", "delta_ties_to_later_level")
        )
        assert_allclose(plain_phi(matrix, groups, *rule, (1, 0)), earlier, **CLOSE)
        assert_allclose(plain_phi(matrix, groups, *rule, (0, 1)), later, **CLOSE)
        (ours,) = interactions(fitted.points, [groups], *rule, np.random.default_rng(0))
        assert_allclose(ours, plain_phi(matrix, groups, *rule), **CLOSE)
        unclipped = (earlier > 0) == (later > 0)
        assert_allclose(ours[unclipped], (earlier + later)[unclipped] / 2, **CLOSE)


def test_association_is_half_the_published_sum():
    ours = distances(MIXED, distance="association", scale_blocks=False, categorical_weight=0.5)
    wanted = reference("mixed")["distance"]["mahalanobis_tvd_interaction"]
    assert_allclose(2 * flat(ours), wanted, **CLOSE)


def test_the_interaction_is_one_part_in_q_of_the_categorical_block():
    ours = distances(MIXED, distance="association", scale_blocks=False, categorical_weight=1)
    tvd = np.array(reference("categorical")["distance"]["tvd"])
    wanted = reference("mixed")["distance"]["interaction_only"]
    assert_allclose(4 * flat(ours) - 3 * tvd, wanted, **CLOSE)


def test_hamming_euclidean_at_a_given_weight():
    case = reference("mbuga_tortora")["fixed_weight"]
    weight = case["categorical_weight"]
    ours = distances(MIXED, distance="hamming_euclidean", categorical_weight=weight)
    assert_allclose(flat(ours), case["distance"], **CLOSE)
    partition = cluster_distances(ours, len(case["top_eigenvalues"]), np.random.default_rng(0))
    assert_allclose(sigma_at(MIXED, weight), case["sigma"], **CLOSE)
    assert_allclose(1 - partition.spectrum.eigenvalues, case["top_eigenvalues"], **CLOSE)


def sigma_at(frame, weight):
    options = {"distance": "hamming_euclidean", "bandwidth": "neighbour_20", "n_clusters": 2}
    return run(frame, categorical_weight=weight, **options).summary["affinity"]["sigma"]


def test_each_step_of_the_weight_search():
    case = reference("mbuga_tortora")["search"]
    frame = reference_frame(case["input"])
    assert list(WEIGHTS) == case["categorical_weights"]
    matrices = [
        distances(frame, distance="hamming_euclidean", categorical_weight=w) for w in WEIGHTS
    ]
    partitions = [cluster_distances(m, case["k"], np.random.default_rng(0)) for m in matrices]
    between, within = np.transpose([sums_of_squares(partition) for partition in partitions])
    assert_allclose([sigma_at(frame, weight) for weight in WEIGHTS], case["sigmas"], **CLOSE)
    assert_allclose(between / within, case["between_over_within"], rtol=1e-6)
    assert_allclose(within[WEIGHTS.index(case["chosen_weight"])], case["within_ss"], rtol=1e-6)


def test_the_weight_search_ends_in_the_published_clusters():
    case = reference("mbuga_tortora")["search"]
    frame = reference_frame(case["input"])
    options = {"distance": "hamming_euclidean", "n_clusters": case["k"]}
    settled = Fitted(frame, **options).metric.resolved_params()
    assert settled["weight_searched"]
    assert settled["categorical_weight"] == case["chosen_weight"]
    labels = labels_of(frame, bandwidth="neighbour_20", graph="dense", **options)
    assert adjusted_rand_score(labels, case["labels"]) == 1
