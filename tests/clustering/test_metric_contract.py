"""What every fitted metric promises, and the mixed tables on which other tools fail."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from clustering.distances.fit import FITTERS
from clustering.errors import OptionError
from tests.support.core import codes_of, labels_of, run
from tests.support.gallery import mixed
from tests.support.metrics import Fitted, distances, with_gaps

NAMED = {name: {"distance": name} for name in FITTERS}
METRICS = NAMED | {
    "cosine": {"distance": "association", "numeric_distance": "cosine", "delta": "lin"},
    "raw": {"distance": "association", "numeric_distance": "raw", "delta": "gifi_chi2"},
}
SCALE_FREE = {
    "auto": {},
    "association": {"distance": "association"},
    "gower": {"distance": "gower"},
    "standardised": {"distance": "association", "numeric_distance": "standardised"},
    "range_scaled": {"distance": "hamming_euclidean", "numeric_distance": "range_scaled"},
}
FRAME, _ = mixed(300, seed=0)
GAPPED = with_gaps(FRAME, 0.15, seed=0)
# `auto` keeps its points in float32.
ROUGHLY = {"rtol": 1e-3, "atol": 5e-3}
seeds = st.integers(0, 2**32 - 1)


def each(metrics):
    return pytest.mark.parametrize("options", metrics.values(), ids=metrics)


def separated(seed):
    """Three clusters that both kinds of column tell apart, by direction as well as by place."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat([0, 1, 2], [50, 40, 30]))
    numbers = np.array([[20, 0], [0, 20], [-20, -20]])[truth] + rng.normal(size=(len(truth), 2))
    frame = pd.DataFrame(numbers, columns=["x", "y"])
    words = np.array(["a", "b", "c"])
    return frame.assign(p=words[truth], q=words[2 - truth]), truth


def finds(truth, frame, options):
    return adjusted_rand_score(truth, labels_of(frame, n_clusters=3, **options)) == 1


@each(METRICS)
class TestContract:
    @pytest.mark.parametrize("frame", [FRAME, GAPPED], ids=["complete", "gapped"])
    def test_it_is_a_dissimilarity(self, options, frame):
        fitted = Fitted(frame, **options)
        matrix = fitted.metric.between(fitted.points, fitted.points)
        assert np.isfinite(matrix).all()
        assert matrix.min() >= 0
        assert np.median(matrix) > 0
        assert_allclose(matrix, matrix.T, **ROUGHLY)
        assert_allclose(matrix.diagonal(), 0, **ROUGHLY)
        assert_allclose(fitted.matrix(), matrix, **ROUGHLY)

    def test_nearest_agrees_with_the_matrix(self, options):
        fitted = Fitted(GAPPED, **options)
        indices, squares = fitted.metric.nearest(fitted.points[:40], fitted.points, 5)
        wanted = fitted.matrix()[:40] ** 2
        assert_allclose(squares, np.sort(wanted)[:, :5], **ROUGHLY)
        assert_allclose(squares, np.take_along_axis(wanted, indices, 1), **ROUGHLY)

    def test_new_rows_keep_the_training_scales(self, options):
        fitted = Fitted(GAPPED, **options)
        for rows in (slice(7, 8), slice(100, 120)):
            assert_allclose(fitted.to_training(GAPPED[rows]), fitted.matrix()[rows], **ROUGHLY)

    def test_an_unseen_level_leaves_the_row_to_its_other_columns(self, options):
        frame, truth = separated(0)
        nearest = Fitted(frame, **options).to_training(frame.assign(p="new")).argmin(axis=1)
        assert_array_equal(truth[nearest], truth)

    def test_empty_and_outlandish_new_rows_are_at_finite_distances(self, options):
        frame, _ = separated(0)
        new = pd.DataFrame({"x": [None, 1e150], "y": [None, -1e150], "p": None, "q": [None, "new"]})
        assert np.isfinite(Fitted(frame, **options).to_training(new)).all()

    @pytest.mark.parametrize("unit", [1e-200, 1e140])
    def test_extreme_units_neither_overflow_nor_vanish(self, options, unit):
        frame = separated(0)[0]
        scaled = frame.assign(x=frame.x * unit, y=frame.y * unit)
        assert_allclose(distances(scaled, **options), distances(frame, **options), **ROUGHLY)

    def test_the_average_of_one_row_is_that_row(self, options):
        fitted = Fitted(GAPPED, **options)
        count = len(fitted.points)
        means = fitted.metric.average(fitted.points, np.full(count, 3.0), np.arange(count))
        assert_allclose(means, fitted.points, **ROUGHLY)

    @pytest.mark.parametrize("graph", ["dense", "neighbours", "landmarks"])
    def test_every_graph_finds_separated_clusters(self, options, graph):
        frame, truth = separated(1)
        assert finds(truth, frame, options | {"graph": graph})

    @given(seed=seeds)
    def test_row_order_and_level_names_change_nothing(self, options, seed):
        frame, truth = separated(seed)
        order = np.random.default_rng(seed).permutation(len(frame))
        changed = frame.iloc[order].replace({"a": "z", "b": "y"})
        assert_allclose(
            distances(changed, **options), distances(frame, **options)[order][:, order], **ROUGHLY
        )
        assert finds(truth[order], changed, options)


@each(SCALE_FREE)
@given(seed=seeds, power=st.integers(-9, 9), shift=st.integers(-1000, 1000))
def test_a_columns_units_change_nothing(options, seed, power, shift):
    frame, truth = separated(seed)
    changed = frame.assign(x=(frame.x + shift) * 10.0**power)
    assert_allclose(distances(changed, **options), distances(frame, **options), **ROUGHLY)
    assert finds(truth, changed, options)


@each(NAMED)
class TestColumnWeights:
    @pytest.mark.parametrize("heavy", ["x", "p"])
    def test_the_heavier_column_decides(self, options, heavy):
        rng = np.random.default_rng(0)
        sides = dict(zip("xp", rng.integers(2, size=(2, 200)), strict=True))
        frame = pd.DataFrame(
            {"x": 10 * sides["x"] + rng.normal(size=200), "p": np.array(["a", "b"])[sides["p"]]}
        )
        if options["distance"] in ("association", "hamming_euclidean"):
            options = options | {"numeric_distance": "standardised", "categorical_weight": 0.5}
        if options["distance"] == "association":
            options = options | {"interaction": False}
        fitted = Fitted(frame, column_weights={heavy: 1000}, **options)

        def effect(name):
            shuffled = frame.assign(**{name: rng.permutation(frame[name])})
            return np.abs(fitted.to_training(shuffled) - fitted.to_training(frame)).mean()

        assert effect(heavy) > 100 * effect("p" if heavy == "x" else "x")

    def test_a_weight_of_zero_leaves_the_column_out(self, options):
        weighted = distances(FRAME, column_weights={"x0": 0, "c0": 0}, **options)
        assert_array_equal(weighted, distances(FRAME.drop(columns=["x0", "c0"]), **options))

    def test_a_mistyped_name_is_refused(self, options):
        with pytest.raises(OptionError, match=r"no column 'x00'.*'x0'"):
            run(FRAME, column_weights={"x00": 2}, **options)


@each(NAMED)
class TestAwkwardTables:
    def test_missing_categories_are_counted_and_their_rows_kept(self, options):
        frame, truth = separated(2)
        frame.loc[::20, "p"] = None
        output = run(frame, n_clusters=3, **options)
        assert [column["missing"] for column in output.summary["columns"]] == [0, 0, 6, 0]
        assert adjusted_rand_score(truth, np.asarray(output.rows["label"])) == 1

    def test_missing_numbers_and_an_empty_row(self, options):
        frame, truth = separated(3)
        frame.loc[::20, "x"] = None
        frame.loc[5] = None
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
        output = run(records, n_clusters=3, **options)
        assert "empty_rows" in codes_of(output)
        labels = np.asarray(output.rows["label"])
        assert adjusted_rand_score(np.delete(truth, 5), np.delete(labels, 5)) == 1

    @pytest.mark.parametrize("columns", ["xy", "pq", "x", "p", "xp"])
    def test_one_kind_of_column(self, options, columns):
        frame, truth = separated(4)
        assert finds(truth, frame[list(columns)], options)

    def test_integer_columns_however_they_are_declared(self, options):
        frame, truth = separated(5)
        integers = pd.DataFrame(
            {"x": frame.x.round().astype(int), "code": np.array([10, 30, 20])[truth]}
        )
        assert "few_integers" in codes_of(run(integers, n_clusters=3, **options))
        for type in ("numeric", "categorical", "ordinal"):
            assert finds(truth, integers, options | {"column_types": {"code": type}})

    def test_constant_columns_change_nothing(self, options):
        padded = FRAME.assign(one=1, word="same")
        assert_array_equal(distances(padded, **options), distances(FRAME, **options))
        assert "constant_column" in codes_of(run(padded, n_clusters=3, **options))

    def test_two_rows(self, options):
        labels = labels_of([{"x": 1, "p": "a"}, {"x": 2, "p": "b"}], n_clusters=2, **options)
        assert sorted(labels) == [0, 1]
