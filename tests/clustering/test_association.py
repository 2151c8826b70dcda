"""The parts of `association` against plain twins, its options, and the published half-moons."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from clustering.distances import deltas
from clustering.errors import OptionError
from tests.support.core import CLOSE, labels_of, run, spectral_options
from tests.support.gallery import banded_moons, mixed
from tests.support.metrics import PLAIN, Fitted, distances, plain_phi, plain_tvd, with_gaps

FRAME, _ = mixed(300, seed=0)
NUMBERS, CATEGORIES = FRAME.filter(like="x"), FRAME.filter(like="c")
SIZES = pd.DataFrame({"size": ["s", "m", "l", "l"]})
BLOCK = {"levels": ["s", "m", "l", "xl"], "matrix": np.abs(np.arange(4) - np.c_[:4]).tolist()}


def with_block(block, frame=SIZES, **options):
    return Fitted(frame, delta_blocks={"size": block}, **PLAIN | options)


def phi(coordinates, groups, prop_nn=0.1, prior_corrected=True):
    rng = np.random.default_rng(0)
    return deltas.interactions(coordinates, [groups], prop_nn, prior_corrected, rng)[0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ({"bandwidth": "self_tuning", "prop_nn": 0.05}, 1, 1),
        ({"bandwidth": "self_tuning", "interaction": False}, 0.43, 0.55),
        ({}, 0.99, 1),
    ],
    ids=["published", "without interaction", "defaults"],
)
def test_the_half_moons(seed, options, low, high):
    frame, truth = banded_moons(seed)
    labels = labels_of(frame, distance="association", n_clusters=6, **options)
    assert low <= adjusted_rand_score(truth, labels) <= high


class TestNumbers:
    @pytest.mark.parametrize(
        ("name", "wanted"),
        [
            ("mahalanobis", pdist(NUMBERS, "mahalanobis")),
            ("standardised", pdist(NUMBERS, "seuclidean")),
            ("range_scaled", pdist(NUMBERS / np.ptp(NUMBERS, axis=0))),
            ("raw", pdist(NUMBERS)),
            ("cosine", pdist(NUMBERS, "cosine")),
        ],
    )
    def test_each_distance_matches_scipy(self, name, wanted):
        assert_allclose(
            distances(NUMBERS, numeric_distance=name, **PLAIN), squareform(wanted), **CLOSE
        )

    def test_collinear_columns_are_harmless(self):
        doubled = NUMBERS.assign(total=NUMBERS.x0 + NUMBERS.x1, copy=NUMBERS.x3)
        assert_allclose(distances(doubled, **PLAIN), distances(NUMBERS, **PLAIN), **CLOSE)

    def test_a_missing_number_comes_from_the_rows_most_like_its_own(self):
        frame = pd.DataFrame({"x": np.repeat([0.0, 10.0], [1000, 3000])})
        frame["p"] = np.where(frame.x, "high", "low")
        frame.loc[::3, "x"] = None
        fitted = Fitted(frame, **PLAIN)
        filled = fitted.metric.numeric.imputer.numbers(fitted.table)
        assert_allclose(filled[:, 0], np.repeat([0, 10], [1000, 3000]))

    def test_the_numbers_of_an_empty_row_are_the_means(self):
        frame = pd.DataFrame({"x": [*range(20), None]})
        assert distances(frame, numeric_distance="raw", **PLAIN)[0, -1] == pytest.approx(9.5)

    @pytest.mark.parametrize("distance", ["association", "hamming_euclidean"])
    def test_the_smallest_numbers_stay_finite(self, distance):
        frame = pd.DataFrame({"x": [0, 0, 0, 0, 5e-324], "p": list("aabbc")})
        assert np.isfinite(distances(frame, distance=distance, n_clusters=2)).all()

    def test_equal_rows_are_exactly_zero_apart(self):
        assert not distances(pd.concat([FRAME, FRAME]), **PLAIN).diagonal(len(FRAME)).any()

    def test_rows_of_zeros_are_at_right_angles_to_the_rest(self):
        frame = pd.DataFrame({"x": [0, 0, 3, -3], "y": [0, 0, 4, -4]})
        wanted = [[0, 0, 1, 1], [0, 0, 1, 1], [1, 1, 0, 2], [1, 1, 2, 0]]
        assert_allclose(distances(frame, numeric_distance="cosine", **PLAIN), wanted, **CLOSE)

    def test_cosine_of_one_column_is_refused(self):
        with pytest.raises(OptionError, match="two numeric columns"):
            Fitted(FRAME[["x0", "c0"]], numeric_distance="cosine", **PLAIN)

    def test_an_ordinal_column_is_its_ranks(self):
        ranked = distances(SIZES, level_order={"size": ["s", "m", "l"]}, **PLAIN)
        assert_allclose(ranked, distances(pd.DataFrame({"x": [0, 1, 2, 2]}), **PLAIN))


class TestTotalVariation:
    def test_missing_cells_are_a_level(self):
        incomplete = with_gaps(CATEGORIES, 0.1, seed=0)
        fitted = Fitted(incomplete, **PLAIN)
        for name in incomplete:
            assert_allclose(fitted.delta(name), plain_tvd(incomplete.fillna("zz"), name), **CLOSE)

    @pytest.mark.parametrize("delta", ["tvd", "gifi_chi2"])
    def test_a_sample_keeps_every_level_and_comes_close(self, monkeypatch, delta):
        frame = mixed(20_000, seed=1)[0].filter(like="c")
        frame.loc[777, "c0"] = "rare"
        exact = Fitted(frame, delta=delta, **PLAIN).delta("c0")
        monkeypatch.setattr(deltas, "MOST_TALLIES", 8000 * 6**2)
        sampled = Fitted(frame, delta=delta, **PLAIN).delta("c0")
        assert not np.array_equal(sampled, exact)
        assert_allclose(sampled, exact, rtol=0.05, atol=0.03)

    @pytest.mark.parametrize("delta", ["tvd", "gifi_chi2"])
    def test_a_lone_column_matches(self, delta):
        assert_array_equal(Fitted(SIZES, delta=delta, **PLAIN).delta("size"), 1 - np.eye(3))

    def test_wholly_independent_columns_match(self):
        frame = pd.DataFrame({"p": list("aabb"), "q": list("cdcd")})
        assert_array_equal(distances(frame, **PLAIN)[0], [0, 1, 1, 2])


class TestInteraction:
    @pytest.mark.parametrize("prior_corrected", [True, False])
    @pytest.mark.parametrize("prop_nn", [0.001, 0.1, 0.5, 1])
    def test_it_matches_the_twin_on_a_grid_full_of_ties(self, prop_nn, prior_corrected):
        rng = np.random.default_rng(0)
        groups = np.append(rng.choice(4, 150, p=[0.4, 0.4, 0.15, 0.05]), 4)
        points = rng.integers(4, size=(len(groups), 2)) + groups[:, None] * 1.0
        wanted = plain_phi(squareform(pdist(points)), groups, prop_nn, prior_corrected)
        assert_allclose(phi(points, groups, prop_nn, prior_corrected), wanted, **CLOSE)
        renamed = phi(points, 4 - groups, prop_nn, prior_corrected)
        assert_allclose(renamed[::-1, ::-1], wanted, **CLOSE)

    def test_the_options_reach_it(self):
        frame = FRAME[["x0", "x1", "c2"]]
        fitted = Fitted(frame, distance="association", prop_nn=0.3, interaction_rule="posterior")
        groups = fitted.table.categorical[0].values
        wanted = plain_phi(distances(frame[["x0", "x1"]], **PLAIN), groups, 0.3, False)
        assert_allclose(fitted.delta("c2"), wanted, **CLOSE)

    @pytest.mark.parametrize("n_rare", [40, 5000])
    def test_a_sample_finds_the_best_possible_gain(self, n_rare):
        """Unit normals 2 apart are told apart 84% of the time, and those 50 apart always."""
        groups = np.repeat([0, 1, 2], [20_000, 20_000, n_rare])
        values = np.random.default_rng(0).normal(np.array([0, 2, 50])[groups])
        gains = phi(values[:, None], groups, prop_nn=0.05)
        assert gains[0, 1] == pytest.approx(0.683, abs=0.06)
        assert gains[0, 2] > 0.97


class TestCombination:
    def test_each_block_is_over_its_mean_and_categories_take_a_quarter(self):
        numeric, categorical = distances(NUMBERS, **PLAIN), distances(CATEGORIES, **PLAIN)
        wanted = 0.75 * numeric / numeric.mean() + 0.25 * categorical / categorical.mean()
        assert_allclose(
            distances(FRAME, distance="association", interaction=False), wanted, **CLOSE
        )

    def test_a_block_of_zeros_adds_nothing(self):
        frame, _ = banded_moons(0, per_moon=60)
        numeric = distances(frame[["x", "y"]], **PLAIN)
        ours = distances(frame, distance="association", interaction=False)
        assert_allclose(ours, 0.75 * numeric / numeric.mean(), **CLOSE)

    def test_a_weight_multiplies_its_columns_differences(self):
        options = PLAIN | {"numeric_distance": "raw", "delta": "matching"}
        ours = distances(FRAME[["x0", "x1", "c0"]], column_weights={"x0": 3, "c0": 5}, **options)
        numeric = squareform(pdist(FRAME[["x0", "x1"]] * [3, 1]))
        mismatches = FRAME.c0.to_numpy()[:, None] != FRAME.c0.to_numpy()
        assert_allclose(ours, 0.75 * numeric + 0.25 * 5 * mismatches, **CLOSE)

    @pytest.mark.parametrize(
        ("given", "takers"),
        [
            ({"delta": "lin"}, "association"),
            ({"delta_blocks": {"size": BLOCK}}, "association"),
            ({"prop_nn": 0.2}, "association"),
            ({"interaction": False, "distance": "gower"}, "association"),
            ({"numeric_distance": "raw"}, "association or hamming_euclidean"),
            ({"categorical_weight": 0.5}, "association or hamming_euclidean"),
        ],
    )
    def test_an_option_of_another_distance_names_it(self, given, takers):
        with pytest.raises(OptionError, match=rf"^{next(iter(given))} .* distance is {takers}\."):
            spectral_options(**given)


class TestOwnBlocks:
    def test_a_block_is_matched_by_level_name(self):
        assert_array_equal(with_block(BLOCK).matrix()[0], [0, 1, 2, 2])

    def test_the_interaction_leaves_it_alone(self):
        fitted = with_block(BLOCK, SIZES.assign(x=[1, 2, 3, 9]), interaction=True)
        assert_array_equal(fitted.delta("size"), [[0, 1, 2], [1, 0, 1], [2, 1, 0]])

    def test_unnamed_missing_cells_are_as_far_as_the_average_row(self):
        incomplete = pd.DataFrame({"size": ["s", "m", "l", "l", None]})
        assert_allclose(with_block(BLOCK, incomplete).matrix()[-1], [1.25, 0.75, 0.75, 0.75, 0])

    def test_the_learnt_deltas_can_be_sent_back(self):
        incomplete = with_gaps(FRAME, 0.1, seed=0)
        fitted = Fitted(incomplete, distance="association")
        blocks = {name: found["delta"] for name, found in fitted.findings().items()}
        again = distances(incomplete, distance="association", delta="of", delta_blocks=blocks)
        assert_allclose(again, fitted.matrix(), **CLOSE)

    @pytest.mark.parametrize(
        ("levels", "matrix", "fault"),
        [
            ("sm", [[0, 1], [1, 0]], "lacks the levels 'l'"),
            ("ss", [[0, 1], [1, 0]], "'s' more than once"),
            ("sm", [[0, 1], [1]], "must be 2 by 2"),
            ("sm", [[0, 1]], "must be 2 by 2"),
            ("sm", [[0, 1], [2, 0]], "not symmetric: 's' to 'm'"),
            ("sm", [[0, 1], [1, 3]], "zero diagonal, but has 3.0 at 'm'"),
            ("sm", [[0, -1], [-1, 0]], r"size.*matrix\.0\.1: Must be greater"),
            ("sm", [[0, None], [None, 0]], r"size.*matrix\.0\.1: Field may not be null"),
            ("", [], r"size.*levels: Length"),
        ],
    )
    def test_a_bad_block_is_refused(self, levels, matrix, fault):
        with pytest.raises(OptionError, match=fault):
            with_block({"levels": list(levels), "matrix": matrix})

    @pytest.mark.parametrize(("name", "fault"), [("x0", "'x0' is numeric"), ("z", "no column 'z'")])
    def test_it_needs_a_categorical_column(self, name, fault):
        with pytest.raises(OptionError, match=fault):
            run(FRAME, distance="association", delta_blocks={name: BLOCK})


class TestFindings:
    def test_the_result_shows_them(self):
        summary = run(FRAME, distance="association", n_clusters=3).summary
        shown = {about["name"]: about["delta"] for about in summary["columns"] if "delta" in about}
        assert list(shown) == list(CATEGORIES)
        assert_allclose(shown["c1"]["matrix"], Fitted(FRAME, distance="association").delta("c1"))

    def test_missing_cells_are_named_apart_from_every_level(self):
        frame = pd.DataFrame({"p": ["a", "(missing)", None]})
        levels = Fitted(frame, **PLAIN).findings()["p"]["delta"]["levels"]
        assert levels == ["(missing)", "a", "((missing))"]

    def test_many_levels_are_pooled_and_show_their_nearest(self):
        codes = np.concatenate([np.repeat(np.arange(40), 10), np.arange(40, 400)])
        frame = pd.DataFrame({"town": [f"t{code}" for code in codes]})
        frame["county"] = [f"c{min(code, 40) // 2}" for code in codes]
        nearest = Fitted(frame, **PLAIN).findings()["town"]["nearest_levels"]
        assert nearest.keys() == {f"t{code}" for code in range(40)} | {"(other)"}
        assert nearest["t6"][0] == {"level": "t7", "distance": 0}
        assert [near["distance"] for near in nearest["(other)"]] == pytest.approx([1, 1, 1])

    def test_a_wide_table_of_many_levels_is_pooled_further(self):
        codes = np.random.default_rng(0).zipf(1.2, (3000, 30)) % 250
        frame = pd.DataFrame(codes.astype(str)).add_prefix("c")
        sizes = [
            len(found["nearest_levels"]) for found in Fitted(frame, **PLAIN).findings().values()
        ]
        assert sum(sizes) <= 4096 < frame.nunique().sum()
