"""How many compact clusters there are."""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.linalg.euclidean import group_means, squared_euclidean
from clustering.mixture.em import EMResult, MixtureEM

# The search ends after this many more clusters have brought no better score.
PATIENCE = 5
# The likelihood has an elbow where one cluster gains this many times what the next ones do.
ELBOW = 3
# An elbow counts up to this many clusters past the best score.
SMALL_CLUSTERS = 2
# They must keep this share of the weakest silhouette, which the halves of a cluster do not.
AS_CLEAR = 0.6
# A gain below this share of the mean gain so far counts as none.
NO_GAIN = 0.05
# Cutting up evenly spread data gains up to this many nats for each nat of the labels.
EVEN_GAIN = 0.15


def compact_scores(
    em: MixtureEM,
    points: Points,
    fit_of: Callable[[int], EMResult | None],
    counts: range,
    hint: int,
) -> dict[int, float]:
    """Score each k by how distinct its clusters are, and by how much they explain.

    The score is silhouette x evenness x sqrt(between / within / k) x gain^(1/4). A k must gain more
    than any smaller one to score at all. `hint` is tried even if the search ends before it.
    """
    gains: dict[int, float] = {}
    scores: dict[int, float] = {}
    weakest: dict[int, float] = {}
    for count in counts:
        best = max(scores, key=scores.__getitem__, default=counts.start)
        # Many clusters packed evenly gain nothing until nearly all have a label.
        probing = count % PATIENCE == 0 and not scores.get(best)
        if count - best > PATIENCE and abs(count - hint) > 1 and not probing:
            continue
        if fit := fit_of(count):
            gain = em.gain(fit) - EVEN_GAIN * _entropy(fit.labels, em.sample_weight)
            rises = gain - max([0, *gains.values()]) > NO_GAIN * abs(gain) / count
            distinctness, weakest[count] = _distinctness(points, em.sample_weight, fit.labels)
            scores[count], gains[count] = distinctness * gain**0.25 if rises else 0, gain
    if not scores:
        return {counts.start: 0.0}
    # Small clusters lower the score, but in clean data the gain stops sharply after the last one.
    best = max(scores, key=scores.__getitem__)
    for count in range(best + 1, best + 1 + SMALL_CLUSTERS):
        later = [(gains[k] - gains[count]) / (k - count) for k in gains if k > count in gains]
        if (
            later
            and scores[count]
            and count - 1 in gains
            and weakest[count] > AS_CLEAR * weakest[best]
        ):
            floor = NO_GAIN * gains[count] / count
            if gains[count] - gains[count - 1] > ELBOW * (max(0, *later) + floor):
                scores[count] += max(scores.values())
    return scores


def _distinctness(points: Points, sample_weight: Floats, labels: Integers) -> tuple[float, float]:
    """The score before the gain, and the silhouette of the least distinct cluster."""
    shares = sample_weight / sample_weight.sum()
    squares = np.maximum(
        squared_euclidean(points, group_means(points, sample_weight, labels)), 1e-12
    )
    count, each = squares.shape[1], np.arange(len(points))
    own = squares[each, labels]
    squares[each, labels] = np.inf
    silhouettes = shares * np.maximum(1 - np.sqrt(own / squares.min(axis=1)), -1)
    total = shares @ np.square(points - shares @ points).sum(axis=1)
    within = max(shares @ own, 1e-3 * total)
    evenness = _entropy(labels, sample_weight) / np.log(count)
    score = max(silhouettes.sum(), 0) * evenness * np.sqrt(max(total / within - 1, 0) / count)
    return float(score), float(
        (np.bincount(labels, silhouettes) / np.bincount(labels, shares)).min()
    )


def _entropy(labels: Integers, sample_weight: Floats) -> float:
    shares = np.bincount(labels, sample_weight) / sample_weight.sum()
    return float(-shares @ np.log(shares))
