"""Compact clusters: a spectral cut finds where they are, and a mixture sharpens their borders."""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.distances.auto import AutoMetric, fit_auto
from clustering.distances.metric import column_weights
from clustering.graph.partition import Partition, rough_labels
from clustering.linalg.euclidean import group_means, squared_euclidean
from clustering.mixture.em import EMResult, MixtureEM
from clustering.mixture.model import Components, fit_encoder
from clustering.options.spectral import SpectralOptions
from clustering.spectral.evidence import Evidence
from clustering.spectral.kernels import Kernel, Kernels

# While k is sought, each is given fewer steps of the mixture.
SEARCH_STEPS = 8
# The search ends after this many more clusters have brought no better score.
PATIENCE = 5
# Cutting up evenly spread data gains up to this many nats for each nat of the labels.
EVEN_GAIN = 0.15
# The likelihood has an elbow where one cluster gains this many times what the next ones do.
ELBOW = 3
# An elbow counts up to this many clusters past the best score.
SMALL_CLUSTERS = 2
# They must keep this share of the weakest silhouette, which the halves of a cluster do not.
AS_CLEAR = 0.6
# A gain below this share of the mean gain so far counts as none.
NO_GAIN = 0.05


class Mixtures:
    """Fits mixtures to the kernels' sample, whatever distance those were built on."""

    def __init__(
        self, kernels: Kernels, options: SpectralOptions, rng: np.random.Generator
    ) -> None:
        sample, few, metric = kernels.sample, kernels.wide_sample, kernels.sample.metric
        own = metric if isinstance(metric, AutoMetric) else fit_auto(sample.table, options, rng)
        given = column_weights(sample.table, options)
        weights = given if np.ptp(given) else None
        encoder = fit_encoder(own, sample.table, rng, weights)
        self._kernels, self._metric, self._rng = kernels, own, rng
        self.em = self._on_few = MixtureEM(encoder, sample.table, sample.sample_weight, weights)
        if few is not sample:
            self._on_few = MixtureEM(encoder, few.table, few.sample_weight, weights)

    def fit(self, kernel: Kernel, start: Partition, steps: int) -> EMResult | None:
        """None if the cut or the mixture leaves a cluster empty."""
        if start.has_empty_cluster:
            return None
        labels, n_clusters = start.labels[kernel.nodes], start.n_clusters
        begun: Integers | Components = labels
        if len(labels) < len(self.em.sample_weight):
            begun = self._on_few.fit(labels, n_clusters, steps).components
        fit = self.em.fit(begun, n_clusters, steps)
        return None if fit.has_empty_cluster else fit

    def evidence(self) -> Evidence:
        """How distinct the mixtures of each size are."""
        kernels, few = self._kernels, self._kernels.wide_sample

        def likeliest(k: int) -> EMResult | None:
            starts = [rough_labels(kernel.spectrum, k, self._rng) for kernel in kernels.wide]
            fits = [self._on_few.fit(labels, k, SEARCH_STEPS) for labels in starts]
            fits = [fit for fit in fits if not fit.has_empty_cluster]
            return max(fits, key=lambda fit: fit.log_likelihood, default=None)

        points = self._metric.encode(few.table)
        scores = _scores(self._on_few, points, likeliest, kernels.most_clusters)
        return Evidence("distinctness", scores)

    def gain(self, fit: EMResult | None) -> float:
        """What it gains over one cluster, in nats a row."""
        if not fit:
            return 0.0
        few = self._kernels.wide_sample
        # Shrunk correlations fit one slanted cloud badly, so that any division of it gains, and
        # unshrunk ones overfit a wide table.
        exact = MixtureEM(self.em.encoder, few.table, few.sample_weight, shrunk=False)
        return min(self.em.gain(fit), exact.gain(exact.fit(fit.components, fit.n_clusters, 2)))


def _scores(
    em: MixtureEM, points: Points, fit_of: Callable[[int], EMResult | None], most: int
) -> dict[int, float]:
    """Score each k by how distinct its clusters are, and by how much they explain.

    The score is silhouette x evenness x sqrt(between / within / k) x gain^(1/4).
    """
    gains: dict[int, float] = {}
    scores: dict[int, float] = {}
    weakest: dict[int, float] = {}
    best = 2
    for k in range(2, most + 1):
        if k - best > PATIENCE:
            break
        if fit := fit_of(k):
            gains[k] = em.gain(fit) - EVEN_GAIN * _entropy(fit.labels, em.sample_weight)
            distinctness, weakest[k] = _distinctness(points, em.sample_weight, fit.labels)
            scores[k] = distinctness * max(gains[k], 0) ** 0.25
            best = max(scores, key=scores.__getitem__)
    # Small clusters lower the score, but in clean data the gain stops sharply after the last one.
    for k in range(best + 1, best + 1 + SMALL_CLUSTERS):
        if scores.get(k) and _is_elbow(gains, k) and weakest[k] > AS_CLEAR * weakest[best]:
            scores[k] += max(scores.values())
    return scores or {2: 0.0}


def _is_elbow(gains: dict[int, float], k: int) -> bool:
    later = [(gains[more] - gains[k]) / (more - k) for more in gains if more > k]
    if not later or k - 1 not in gains:
        return False
    return gains[k] - gains[k - 1] > ELBOW * (max(0, *later) + NO_GAIN * gains[k] / k)


def _distinctness(points: Points, sample_weight: Floats, labels: Integers) -> tuple[float, float]:
    """The score before the gain, and the silhouette of the least distinct cluster."""
    shares = sample_weight / sample_weight.sum()
    centres = group_means(points, sample_weight, labels)
    squares = np.maximum(squared_euclidean(points, centres), 1e-12)
    n_clusters, each = len(centres), np.arange(len(points))
    own = squares[each, labels]
    squares[each, labels] = np.inf
    silhouettes = shares * np.maximum(1 - np.sqrt(own / squares.min(axis=1)), -1)
    total = shares @ np.square(points - shares @ points).sum(axis=1)
    between = max(total / max(shares @ own, 1e-3 * total) - 1, 0)
    evenness = _entropy(labels, sample_weight) / np.log(n_clusters)
    score = max(silhouettes.sum(), 0) * evenness * np.sqrt(between / n_clusters)
    by_cluster = np.bincount(labels, silhouettes) / np.bincount(labels, shares)
    return float(score), float(by_cluster.min())


def _entropy(labels: Integers, sample_weight: Floats) -> float:
    shares = np.bincount(labels, sample_weight) / sample_weight.sum()
    return float(-shares @ np.log(shares))
