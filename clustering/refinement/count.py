"""How many compact clusters there are."""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.distances.euclidean import group_means, squared_euclidean
from clustering.refinement.em import Fit, Refiner
from clustering.trust.evidence import Evidence

# The search ends after this many more clusters have brought no better score.
PATIENCE = 5
# The likelihood has an elbow where one cluster gains this many times what the next ones do.
ELBOW = 3
# A gain below this share of the mean gain so far counts as none.
NO_GAIN = 0.05


def compact_evidence(
    refiner: Refiner, points: Points, fit_of: Callable[[int], Fit | None], least: int, most: int
) -> Evidence:
    """Score each k from `least` by how distinct its clusters are, and how much they explain.

    The score is silhouette x evenness x sqrt(gain x between / within / k), times any elbow. Real
    tables gain likelihood at every k, so the geometry decides; clean ones stop gaining at their k.
    """
    gains, scores = {least - 1: 0.0}, {}
    for count in range(least, most + 1):
        fit = fit_of(count)
        gain = refiner.gain(fit) if fit else 0
        gains[count] = max(gain, gains[count - 1])
        if fit:
            rises = gain - gains[count - 1] > NO_GAIN * gain / count
            scores[count] = rises * _distinctness(points, refiner.masses, fit.labels, max(gain, 0))
        if count - max(scores, key=scores.__getitem__, default=least) >= PATIENCE:
            break
    last = max(gains)
    for count in scores.keys() - {last}:
        later = max((gains[k] - gains[count]) / (k - count) for k in range(count + 1, last + 1))
        floor = NO_GAIN * gains[count] / count + 1e-9
        own = gains[count] - gains[count - 1] if count > least else gains[count] / (count - 1)
        scores[count] *= max(1, (own + floor) / (later + floor) / ELBOW) ** 2
    return Evidence("distinctness", scores or {least: 0.0})


def _distinctness(points: Points, masses: Floats, labels: Integers, gain: float) -> float:
    shares = masses / masses.sum()
    squares = np.maximum(squared_euclidean(points, group_means(points, masses, labels)), 1e-12)
    count, each = squares.shape[1], np.arange(len(points))
    own = squares[each, labels]
    squares[each, labels] = np.inf
    silhouette = shares @ np.maximum(1 - np.sqrt(own / squares.min(axis=1)), -1)
    total = shares @ np.square(points - shares @ points).sum(axis=1)
    within = max(shares @ own, 1e-3 * total)
    sizes = np.bincount(labels, shares)
    evenness = -sizes @ np.log(sizes) / np.log(count)
    return float(max(silhouette, 0) * evenness * np.sqrt(gain * max(total / within - 1, 0) / count))
