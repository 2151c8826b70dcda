"""The stages of the default, each against a plain reference or a known answer."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score as ari

from clustering.distances.auto import fit_auto
from clustering.features.relevance import associate, bimodality
from clustering.features.transform import fit_robust_transform
from clustering.linalg.assignment import kmeans
from clustering.mixture.em import MixtureEM
from clustering.mixture.encoder import fit_encoder
from clustering.mixture.split_merge import split_merge
from tests.support import gallery
from tests.support.core import spectral_options, table_of


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def em_of(frame, rng):
    table = table_of(frame)
    reader = fit_encoder(fit_auto(table, spectral_options(), rng), table, rng)
    return MixtureEM(reader, table, np.ones(table.n_rows)), table


def tamed(values):
    return fit_robust_transform(values[None]).apply(values[None])[0]


def test_taming_keeps_order_and_removes_units_and_skew(rng):
    values = rng.lognormal(0, 1.5, 3000)
    assert stats.spearmanr(values, tamed(values)).statistic > 0.9999
    assert abs(stats.skew(tamed(values))) < 0.5 < stats.skew(values)
    np.testing.assert_allclose(tamed(values * 1e9 + 5), tamed(values), atol=1e-3)


def test_a_wild_value_does_not_squash_the_rest(rng):
    values = rng.normal(size=500)
    assert tamed(np.append(values, 1e15))[:-1].std() > 0.8 * tamed(values).std()


def test_two_modes_are_not_taken_for_skew(rng):
    values = np.append(rng.normal(0, 1, 800), rng.normal(15, 1, 200))
    assert np.corrcoef(values, tamed(values))[0, 1] > 0.9999


def test_profiles_are_the_cross_tables_and_only_related_columns_have_evidence(rng):
    first, noise = rng.integers(3, size=(2, 2000))
    second = np.where(rng.random(2000) < 0.4, first, rng.integers(4, size=2000))
    found = associate([first, second, noise], rng)
    plain = [pd.crosstab(first, other, normalize="index") for other in (second, noise)]
    np.testing.assert_allclose(found.profiles[0][:, 3:], np.hstack(plain), atol=1e-6)
    assert found.evidence.tolist() == [1, 1, 0]


def test_only_a_column_with_two_modes_has_a_gap(rng):
    bimodal = rng.normal(size=2000) + 8 * (rng.random(2000) < 0.3)
    columns = [bimodal, rng.normal(size=2000), rng.random(2000), rng.poisson(2, 2000)]
    assert bimodality(np.array(columns)).tolist() == [1, 0, 0, 0]


def test_levels_that_go_with_the_same_numbers_lie_together(rng):
    level = rng.choice(list("abcd"), 1500)
    frame = pd.DataFrame({"c": level, "x": rng.normal(size=1500) + 5 * (level > "b")})
    [(_, delta)] = fit_auto(table_of(frame), spectral_options(), rng).level_distances()
    assert 4 * max(delta[0, 1], delta[2, 3]) < delta[:2, 2:].min()


def test_the_mixtures_likelihood_is_that_of_scipys_densities(rng):
    frame, truth = gallery.mixed(200, 3)
    frame.loc[::7, "x2"] = np.nan
    em, table = em_of(frame, rng)
    parts = em.fit(truth, 6).components
    covariance = np.linalg.inv(parts.whitener.T.astype(float) @ parts.whitener)
    indicators = em.inputs.levels.toarray()

    def plain(row):
        numbers, present = em.inputs.numbers[:, row], ~np.isnan(table.numbers()[row])
        spread = covariance if present.all() else np.diag(covariance.diagonal()[present])
        densities = [
            stats.multivariate_normal(mean[present], spread).logpdf(numbers[present])
            for mean in parts.means
        ]
        constant = present.sum() * np.log(2 * np.pi) / 2
        return parts.log_priors + densities + constant + indicators[row] @ parts.log_level_shares

    joint = np.array([plain(row) for row in range(len(frame))])
    responsibilities, likelihoods = parts.responsibilities(em.inputs)
    np.testing.assert_allclose(likelihoods, logsumexp(joint, axis=1), atol=2e-3)
    np.testing.assert_allclose(responsibilities.T, np.exp(joint - likelihoods[:, None]), atol=2e-3)


def test_one_step_gives_the_means_and_the_pooled_variances(rng):
    frame, truth = gallery.blobs(600, 3)
    em, _ = em_of(frame, rng)
    parts = em.fit(truth, 3, steps=1).components
    groups = pd.DataFrame(em.inputs.numbers.T).groupby(truth)
    np.testing.assert_allclose(parts.means, groups.mean(), atol=1e-5)
    pooled = (groups.obj - groups.transform("mean")).var(ddof=0)
    np.testing.assert_allclose(parts.variances, pooled, rtol=1e-2)


def test_the_embedding_keeps_the_log_odds(rng):
    frame, truth = gallery.mixed(300, 3)
    em, table = em_of(frame, rng)
    fit = em.fit(truth, 6)
    mixture, scores = em.mixture(fit)[0], fit.components.log_joint(em.inputs)[0].T
    restored = mixture.log_odds(mixture.predict(table)[1])
    np.testing.assert_allclose(restored, scores - scores.mean(axis=1, keepdims=True), atol=1e-2)


def test_a_start_that_halves_one_cluster_and_joins_two_is_mended(rng):
    frame, truth = gallery.blobs(2000, 3, count=4, width=5)
    start = np.where(truth == 3, 2, truth)
    start[(truth == 0) & (frame["x0"] > frame["x0"][truth == 0].median())] = 3
    em, _ = em_of(frame, rng)
    stuck = em.fit(start, 4)
    assert ari(truth, stuck.labels) < 0.8
    assert ari(truth, split_merge(em, stuck).labels) > 0.99


@pytest.mark.parametrize("count", [2, 7, 25])
def test_kmeans_costs_what_scikit_learns_does(rng, count):
    def ratio(seed):
        points = gallery.blobs(600, seed, count, separation=3)[0].to_numpy()
        sample_weight = rng.integers(1, 5, len(points)).astype(float)
        squares = cdist(points, kmeans(points, sample_weight, count, rng), "sqeuclidean")
        peer = KMeans(count, n_init=10, random_state=0).fit(points, sample_weight=sample_weight)
        return squares.min(axis=1) @ sample_weight / peer.inertia_

    # Both depend on their starts, by a few percent either way on one draw.
    assert np.mean([ratio(seed) for seed in range(8)]) < 1.02
