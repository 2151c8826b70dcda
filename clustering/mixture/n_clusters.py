"""Scores the mixtures of each size, for the choice of k."""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.linalg.euclidean import group_means, squared_euclidean
from clustering.mixture.em import EMResult, MixtureEM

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


def score_n_clusters(
    em: MixtureEM, points: Points, fit_of: Callable[[int], EMResult | None], tried: range
) -> dict[int, float]:
    """Score each k by how distinct its clusters are, and by how much they explain.

    The score is silhouette x evenness x sqrt(between / within / k) x gain^(1/4).
    """
    gains: dict[int, float] = {}
    scores: dict[int, float] = {}
    weakest: dict[int, float] = {}
    best = tried.start
    for k in tried:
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
    return scores or {tried.start: 0.0}


def _is_elbow(gains: dict[int, float], k: int) -> bool:
    later = [(gains[more] - gains[k]) / (more - k) for more in gains if more > k]
    if not later or k - 1 not in gains:
        return False
    return gains[k] - gains[k - 1] > ELBOW * (max(0, *later) + NO_GAIN * gains[k] / k)


def _distinctness(points: Points, sample_weight: Floats, labels: Integers) -> tuple[float, float]:
    """The score before the gain, and the silhouette of the least distinct cluster."""
    shares, centres = (
        sample_weight / sample_weight.sum(),
        group_means(points, sample_weight, labels),
    )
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
