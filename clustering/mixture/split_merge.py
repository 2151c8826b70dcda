"""Gets a mixture out of a local optimum: merge two clusters, and split another.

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


def split_merge(em: MixtureEM, fit: EMResult) -> EMResult:
    for _ in range(MOST_MOVES):
        trials = [
            (em.fit(labels, fit.n_clusters, TRIAL_STEPS), credit)
            for labels, credit in _moves(em, fit)
        ]
        gains = [trial.log_likelihood + credit - fit.log_likelihood for trial, credit in trials]
        if max(gains, default=0) < LEAST_GAIN:
            break
        best = trials[np.argmax(gains)][0]
        if (best := em.fit(best.components, fit.n_clusters)).has_empty_cluster:
            break
        fit = best
    return fit


def add_outlier_clusters(em: MixtureEM, fit: EMResult) -> EMResult:
    """Add a cluster for each clump that holds most of the far rows, however few they are."""
    for _ in range(MOST_MOVES):
        clump, _, far = _clump(em, fit)
        if np.isin(far, clump).sum() < max(CLUMP_ROWS, len(far) / 2):
            break
        labels = _relabelled(fit.labels, clump, fit.n_clusters)
        larger = em.fit(labels, fit.n_clusters + 1, TRIAL_STEPS)
        shares = larger.components.responsibilities(em.inputs)[0][-1]
        # The tail of a cluster would share rows with it.
        if larger.has_empty_cluster or shares @ (1 - shares) > SHARED * len(clump):
            break
        fit = larger
    return fit


def _moves(em: MixtureEM, fit: EMResult) -> Iterator[tuple[Integers, float]]:
    """Labels to try, each with the gain that the capped cost of outliers would hide."""
    kept, freed, loss = _cheapest_merge(em, fit)
    if loss > MOST_LOSS or not len(em.inputs.numbers):
        return
    merged = np.where(fit.labels == freed, kept, fit.labels)
    clump, hidden, _ = _clump(em, fit)
    if len(clump) >= CLUMP_ROWS:
        yield _relabelled(merged, clump, freed), hidden

    residuals = em.inputs.numbers - fit.components.means.T[:, fit.labels]
    residuals[:, em.inputs.incomplete] *= em.inputs.present
    white = (fit.components.whitener @ residuals).T
    others = set(range(fit.n_clusters)) - {kept, freed}
    halves = [_halve(np.flatnonzero(fit.labels == label), white) for label in others]
    for _, half in sorted(halves, key=lambda found: -found[0])[:SPLITS_TRIED]:
        yield _relabelled(merged, half, freed), 0


def _cheapest_merge(em: MixtureEM, fit: EMResult) -> tuple[int, int, float]:
    """The two clusters that are least worth their labels, and what each of their rows would lose.

    The rows' cells are described less well, but which of the two they are in need not be said.
    """
    sizes, parts = np.bincount(fit.labels, em.sample_weight), fit.components
    centres, levels = parts.means @ parts.whitener.T, np.exp(parts.log_level_shares.T)
    entropies = entr(levels).sum(axis=1)
    shares = sizes[:, None] / np.add.outer(sizes, sizes)
    losses = shares * shares.T * squared_euclidean(centres, centres) / 2
    losses -= entr(shares) + entr(shares.T) + shares * entropies[:, None] + shares.T * entropies
    for label, share in enumerate(shares[:, :, None]):
        losses[label] += entr(share * levels[label] + (1 - share) * levels).sum(axis=1)
    np.fill_diagonal(losses, np.inf)
    kept, freed = divmod(int(losses.argmin()), fit.n_clusters)
    return kept, freed, float(losses[kept, freed])


def _clump(em: MixtureEM, fit: EMResult) -> tuple[Integers, float, Integers]:
    """The unlikely rows that would gain most from a cluster around one of them.

    Also gives the gain that the capped cost of outliers hides, and all the far rows.
    """
    likelihoods = fit.components.responsibilities(em.inputs)[1]
    suspects = np.argsort(likelihoods)[:SUSPECTS]
    # What a row pays for being in so small a cluster.
    rarity = np.log(max(len(likelihoods) / CLUMP_ROWS, 1))
    deviances = np.minimum(np.median(likelihoods) - likelihoods[suspects], em.outlier_nats + rarity)
    points = (fit.components.whitener @ em.inputs.numbers[:, suspects]).T
    # Two rows of one cluster differ by twice its variance in each column.
    gains = np.maximum(
        deviances - rarity + points.shape[1] / 2 - squared_euclidean(points, points) / 4, 0
    )
    members = gains[gains.sum(axis=1).argmax()] > 0
    hidden = np.maximum(deviances[members] - em.outlier_nats, 0).sum() / len(likelihoods)
    return suspects[members], float(hidden), suspects[deviances >= em.outlier_nats + rarity]


def _halve(rows: Integers, white: Floats) -> tuple[float, Integers]:
    """How far a cluster is stretched beyond the shared covariance, and its rows on one side."""
    points = white[rows]
    variances, axes = np.linalg.eigh(points.T @ points / len(rows))
    return len(rows) * (float(variances[-1]) - 1), rows[points @ axes[:, -1] > 0]


def _relabelled(labels: Integers, rows: Integers, label: int) -> Integers:
    labels = labels.copy()
    labels[rows] = label
    return labels
