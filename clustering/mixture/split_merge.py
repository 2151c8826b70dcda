"""Gets a mixture out of a local optimum: merge two clusters, and spend the label elsewhere.

A start often halves one large cluster and misses a small one (Ueda et al. 2000).
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr

from clustering.arrays import Floats, Integers
from clustering.linalg.euclidean import squared_euclidean
from clustering.mixture.em import EMResult, MixtureEM

MOST_MOVES = 3
# A move is judged after this many steps, and kept if it gains this many nats a row.
TRIAL_STEPS, LEAST_GAIN = 3, 1e-3
# Two clusters whose merging costs more nats than this for each of their rows are both real.
MOST_LOSS = 0.1
# A missed cluster is sought among this many of the least likely rows, and needs this many.
SUSPECTS, CLUMP_ROWS = 200, 8
SPLITS_TRIED = 2
# A far cluster shares less of its membership than this with the others.
SHARED = 0.002


def split_merge(refiner: MixtureEM, fit: EMResult) -> EMResult:
    for _ in range(MOST_MOVES):
        trials = [
            (refiner.refine(labels, fit.count, TRIAL_STEPS), credit)
            for labels, credit in _moves(refiner, fit)
        ]
        gains = [trial.log_likelihood + credit - fit.log_likelihood for trial, credit in trials]
        if max(gains, default=0) < LEAST_GAIN:
            break
        best = trials[np.argmax(gains)][0]
        if not (best := refiner.refine(best.components, fit.count)).is_whole:
            break
        fit = best
    return fit


def add_outlier_clusters(refiner: MixtureEM, fit: EMResult) -> EMResult:
    """Add a cluster for each clump that holds most of the far rows, however few they are."""
    for _ in range(MOST_MOVES):
        clump, _, far = _clump(refiner, fit)
        if np.isin(far, clump).sum() < max(CLUMP_ROWS, len(far) / 2):
            break
        labels = _relabelled(fit.labels, clump, fit.count)
        larger = refiner.refine(labels, fit.count + 1, TRIAL_STEPS)
        responsibilities = larger.components.responsibilities(refiner.cells)[0][-1]
        # The tail of a cluster would share rows with it.
        if not larger.is_whole or responsibilities @ (1 - responsibilities) > SHARED * len(clump):
            break
        fit = larger
    return fit


def _moves(refiner: MixtureEM, fit: EMResult) -> Iterator[tuple[Integers, float]]:
    """Labels to try, each with the gain that the capped cost of outliers would hide."""
    kept, freed, loss = _cheapest_merge(refiner, fit)
    if loss > MOST_LOSS or not len(refiner.cells.numbers):
        return
    merged = np.where(fit.labels == freed, kept, fit.labels)
    clump, hidden, _ = _clump(refiner, fit)
    if len(clump) >= CLUMP_ROWS:
        yield _relabelled(merged, clump, freed), hidden

    residuals = refiner.cells.numbers - fit.components.means.T[:, fit.labels]
    residuals[:, refiner.cells.incomplete] *= refiner.cells.present
    white = (fit.components.whitener @ residuals).T
    others = set(range(fit.count)) - {kept, freed}
    halves = [_halve(np.flatnonzero(fit.labels == label), white) for label in others]
    for _, half in sorted(halves, key=lambda found: -found[0])[:SPLITS_TRIED]:
        yield _relabelled(merged, half, freed), 0


def _cheapest_merge(refiner: MixtureEM, fit: EMResult) -> tuple[int, int, float]:
    """The two clusters that are least worth their labels, and what each of their rows would lose.

    The rows' cells are described less well, but which of the two they are in need not be said.
    """
    sizes, parts = np.bincount(fit.labels, refiner.sample_weight), fit.components
    centres, levels = parts.means @ parts.whitener.T, np.exp(parts.log_level_shares.T)
    entropies = entr(levels).sum(axis=1)
    shares = sizes[:, None] / np.add.outer(sizes, sizes)
    losses = shares * shares.T * squared_euclidean(centres, centres) / 2
    losses -= entr(shares) + entr(shares.T) + shares * entropies[:, None] + shares.T * entropies
    for label, share in enumerate(shares[:, :, None]):
        losses[label] += entr(share * levels[label] + (1 - share) * levels).sum(axis=1)
    np.fill_diagonal(losses, np.inf)
    kept, freed = divmod(int(losses.argmin()), fit.count)
    return kept, freed, float(losses[kept, freed])


def _clump(refiner: MixtureEM, fit: EMResult) -> tuple[Integers, float, Integers]:
    """The unlikely rows that would gain most from a cluster around one of them, the part of their
    gain that is hidden, and all the rows that are far out."""
    likelihoods = fit.components.responsibilities(refiner.cells)[1]
    suspects = np.argsort(likelihoods)[:SUSPECTS]
    # What a row pays for being in so small a cluster.
    rarity = np.log(max(len(likelihoods) / CLUMP_ROWS, 1))
    surprises = np.minimum(
        np.median(likelihoods) - likelihoods[suspects], refiner.tolerated + rarity
    )
    points = (fit.components.whitener @ refiner.cells.numbers[:, suspects]).T
    # Two rows of one cluster differ by twice its variance in each column.
    gains = np.maximum(
        surprises - rarity + points.shape[1] / 2 - squared_euclidean(points, points) / 4, 0
    )
    members = gains[gains.sum(axis=1).argmax()] > 0
    hidden = np.maximum(surprises[members] - refiner.tolerated, 0).sum() / len(likelihoods)
    return suspects[members], float(hidden), suspects[surprises >= refiner.tolerated + rarity]


def _halve(rows: Integers, white: Floats) -> tuple[float, Integers]:
    """How far a cluster is stretched beyond the shared covariance, and its rows on one side."""
    points = white[rows]
    variances, axes = np.linalg.eigh(points.T @ points / len(rows))
    return len(rows) * (float(variances[-1]) - 1), rows[points @ axes[:, -1] > 0]


def _relabelled(labels: Integers, rows: Integers, label: int) -> Integers:
    labels = labels.copy()
    labels[rows] = label
    return labels
