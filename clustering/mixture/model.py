"""A mixture of clusters: Gaussians that share a covariance, and independent categories.

A graph finds where the clusters are; this learns which differences between rows matter inside
them, and so where their borders lie. Missing cells simply have no vote.
"""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.data.table import FeatureTable
from clustering.mixture.encoder import MixtureEncoder, MixtureInputs


@dataclass(frozen=True)
class Components:
    """The parameters of k clusters, over p numbers and L levels."""

    log_priors: Floats
    # (k, p)
    means: Floats
    # (p, p): multiplying by it makes the shared covariance the identity.
    whitener: Floats
    # (p,): the covariance's diagonal, by which a row that lacks some numbers is judged.
    variances: Floats
    # (L, k)
    log_level_shares: Floats

    def scores(self, cells: MixtureInputs) -> tuple[Floats, Floats]:
        """(k, n) log-odds of each cluster, and the (n,) remainder of each row's log-likelihood."""
        white, centres = self.whitener @ cells.numbers, self.means @ self.whitener.T
        scores = centres @ white
        scores -= np.einsum("ij,ij->i", centres, centres)[:, None] / 2
        common = np.log(self.whitener.diagonal()).sum() - np.einsum("ij,ij->j", white, white) / 2
        if len(cells.incomplete):
            numbers, pulls = cells.numbers[:, cells.incomplete], self.means / self.variances
            scores[:, cells.incomplete] = pulls @ numbers - (pulls * self.means / 2) @ cells.present
            spreads = np.log(self.variances) @ cells.present
            common[cells.incomplete] = -(spreads + (1 / self.variances) @ numbers**2) / 2
        if cells.levels is not None:
            scores += (cells.levels @ self.log_level_shares).T
        scores += self.log_priors[:, None]
        return scores, common

    def responsibilities(self, cells: MixtureInputs) -> tuple[Floats, Floats]:
        """(k, n) chances of each cluster, and each row's log-likelihood."""
        scores, common = self.scores(cells)
        responsibilities, likelihoods = softmax(scores)
        return responsibilities, likelihoods + common


@dataclass(frozen=True)
class Mixture:
    reader: MixtureEncoder
    components: Components
    # (k + 1, k): maps a row's log-odds, then a 1, to the axes that best separate the clusters.
    discriminants: Floats
    # The surprise, -2 log-likelihood, of the likeliest fitted row. Others' are measured from it.
    floor: float

    def predict(self, table: FeatureTable) -> tuple[Integers, Floats, Floats, Floats]:
        """Confidence is the chance of the likeliest cluster less that of the next."""
        scores, common = self.components.scores(self.reader.read(table))
        embedding = scores.T @ self.discriminants[:-1] + self.discriminants[-1]
        labels = first_largest(scores)
        responsibilities, totals = softmax(scores)
        best = responsibilities.max(axis=0)
        responsibilities[labels, np.arange(table.n_rows)] = 0
        return (
            labels,
            embedding,
            best - responsibilities.max(axis=0),
            -2 * (totals + common) - self.floor,
        )

    def log_odds(self, embedding: Floats) -> Floats:
        """Undoes the embedding: each row's log-odds, less their mean."""
        return (embedding - self.discriminants[-1]) @ np.linalg.pinv(self.discriminants[:-1])


def softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Log-odds as chances, in place, and the logarithm of each row's total."""
    top = scores.max(axis=0)
    scores -= top
    # Smaller chances would be subnormal in float32, which is slow.
    responsibilities = np.exp(np.maximum(scores, -40, out=scores), out=scores)
    totals = responsibilities.sum(axis=0)
    responsibilities /= totals
    return responsibilities, np.log(totals) + top


def first_largest(scores: Floats) -> Integers:
    """`scores.argmax(axis=0)`, several times faster when there are few lines."""
    order = np.arange(len(scores), 0, -1, dtype=np.int16)[:, None]
    return len(scores) - ((scores == scores.max(axis=0)) * order).max(axis=0).astype(np.intp)
