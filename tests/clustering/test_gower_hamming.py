"""`gower` and `hamming_euclidean` against plain twins."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from tests.support.core import CLOSE, labels_of, run
from tests.support.gallery import mixed
from tests.support.metrics import Fitted, distances, plain_gower, with_gaps

FRAME, _ = mixed(700, seed=0)
# More levels than `association` tells apart.
FRAME["town"] = [f"t{code}" for code in np.arange(len(FRAME)) % 350]
HAMMING = {"distance": "hamming_euclidean"}


def test_gower_with_gaps_and_weights():
    incomplete, weights = with_gaps(FRAME, 0.1, seed=0), {"x1": 0.5, "c2": 4}
    ours = distances(incomplete, distance="gower", column_weights=weights)
    assert_allclose(ours, plain_gower(incomplete, weights), **CLOSE)


def test_gower_puts_rows_with_nothing_in_common_at_the_mean_distance():
    frame = pd.DataFrame({"x": [0, 1, None, None, None], "p": [None, None, "a", None, None]})
    matrix = distances(frame, distance="gower")
    # Nine pairs are defined, and the two between the first rows are 1 apart.
    assert_allclose(matrix[0], [0, 1, 2 / 9, 2 / 9, 2 / 9])
    assert matrix[3, 4] == 0


def test_the_average_is_the_mean_and_the_mode_of_the_cells_present():
    frame = pd.DataFrame({"x": [0, 1, None, 0.5, None], "p": ["a", "b", "a", None, None]})
    fitted = Fitted(frame, distance="gower")
    means = fitted.metric.average(
        fitted.points, np.array([1, 3, 1, 1, 1]), np.array([0, 0, 0, 1, 1])
    )
    assert_array_equal(means, [[0.75, 1], [0.5, np.nan]])


def test_hamming_euclidean_counts_missing_cells_as_a_level():
    numbers = FRAME.filter(like="x")
    words = with_gaps(FRAME.drop(columns=numbers.columns), 0.1, seed=0)
    codes = words.apply(lambda column: pd.factorize(column)[0])
    wanted = 0.7 * pdist(numbers) / pdist(numbers).max() + 0.3 * pdist(codes, "hamming")
    ours = distances(numbers.join(words), categorical_weight=0.3, **HAMMING)
    assert_allclose(ours, squareform(wanted), **CLOSE)


def test_the_largest_distance_of_a_large_table_is_found():
    numbers = mixed(4000, seed=1)[0].filter(like="x")
    fitted = Fitted(numbers, numeric_distance="standardised", **HAMMING)
    assert fitted.matrix().max() == pytest.approx(1)


@pytest.mark.parametrize("n_clusters", ["auto", 1, 100])
def test_the_weight_is_even_where_there_can_be_no_search(n_clusters):
    settled = Fitted(FRAME, n_clusters=n_clusters, **HAMMING).metric.resolved_params()
    assert (settled["categorical_weight"], settled["weight_searched"]) == (0.5, False)


def test_the_weight_is_even_where_most_rows_have_twenty_copies():
    frame = pd.concat([FRAME.head(5)] * 30, ignore_index=True)
    settled = Fitted(frame, n_clusters=3, **HAMMING).metric.resolved_params()
    assert (settled["categorical_weight"], settled["weight_searched"]) == (0.5, False)


@pytest.mark.parametrize("informative", ["numbers", "categories"])
def test_the_search_on_a_sample_leans_to_the_informative_block(informative):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=3000)[:, None]
    numbers, codes = rng.normal(size=(len(truth), 5)), rng.integers(3, size=(len(truth), 5))
    if informative == "numbers":
        numbers += 8 * (truth == np.arange(5))
    else:
        codes = np.where(rng.random(codes.shape) < 0.9, truth, codes)
    frame = pd.DataFrame(numbers).add_prefix("x")
    frame[list("pqrst")] = np.array(list("abc"))[codes]
    settled = Fitted(frame, n_clusters=3, **HAMMING).metric.resolved_params()
    assert settled["weight_searched"]
    assert (settled["categorical_weight"] > 0.5) == (informative == "categories")


def test_giving_the_weight_that_was_found_gives_the_same_labels():
    options = HAMMING | {"n_clusters": 6, "graph": "landmarks"}
    searched = run(FRAME, **options)
    weight = searched.summary["distance"]["categorical_weight"]
    given = labels_of(FRAME, categorical_weight=weight, **options)
    assert_array_equal(given, searched.rows["label"])
