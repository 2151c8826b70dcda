"""A mixture of clusters: Gaussians that share a covariance, and independent categories.

A graph finds where the clusters are; this learns which differences between rows matter inside
them, and so where their borders lie. Missing cells are left out of the likelihood.
"""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers, Weights
from clustering.data.table import FeatureTable
from clustering.distances.auto import AutoMetric
from clustering.features.encoder import FeatureEncoder
from clustering.features.relevance import one_hot
from clustering.labels import Prediction
from clustering.linalg.euclidean import PROJECTED_ROWS, principal_axes

# More numeric columns than this are projected on their principal axes.
MOST_NUMBERS = 96
# Against the likeliest cluster. Smaller responsibilities would be subnormal, which is slow.
LEAST_LOG_ODDS = -40.0


@dataclass(frozen=True)
class MixtureInputs:
    """Rows run along the last axis, so that sums over a few columns or clusters are vectorised."""

    # (p, n), centred, with 0 for a missing cell.
    numbers: Floats
    # The rows that lack a number, and a (p, len(incomplete)) mask of the numbers that they have.
    incomplete: Integers
    present: Floats
    # (n, L) indicators of the levels of all categorical columns, or None if there are none.
    levels: Weights | None


@dataclass(frozen=True)
class MixtureEncoder:
    features: FeatureEncoder
    axes: Floats | None = None

    @property
    def level_counts(self) -> list[int]:
        """Each column's groups, and one more for an unseen level."""
        return [levels.n_groups + 1 for levels in self.features.levels]

    def encode(self, table: FeatureTable) -> MixtureInputs:
        numbers = self.features.numbers(table)
        missing = np.isnan(numbers)
        incomplete = np.flatnonzero(missing.any(axis=0))
        if len(incomplete):
            numbers[missing] = 0
        present: Floats = (~missing[:, incomplete]).astype(np.float32)
        if self.axes is not None:
            numbers = self.axes.T @ numbers
            incomplete, present = incomplete[:0], numbers[:, :0]
        groups = self.features.groups(table)
        levels = one_hot(groups, self.level_counts)[0] if groups else None
        return MixtureInputs(numbers, incomplete, present, levels)


def fit_encoder(
    metric: AutoMetric,
    table: FeatureTable,
    rng: np.random.Generator,
    column_weights: Floats | None = None,
) -> MixtureEncoder:
    encoder, n_numeric = MixtureEncoder(metric.encoder), len(table.numeric)
    if n_numeric <= MOST_NUMBERS:
        return encoder
    some = encoder.encode(table.sample(PROJECTED_ROWS, rng))
    weights = np.ones(n_numeric) if column_weights is None else column_weights
    scale = weights[:n_numeric, None].astype(np.float32)
    axes = scale * principal_axes((scale * some.numbers).T, MOST_NUMBERS, rng)
    return MixtureEncoder(metric.encoder, axes)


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

    def log_joint(self, inputs: MixtureInputs) -> tuple[Floats, Floats]:
        """log p(cluster, row) as a (k, n) term, and an (n,) term that all clusters share."""
        white, centres = self.whitener @ inputs.numbers, self.means @ self.whitener.T
        joint = centres @ white
        joint -= np.einsum("ij,ij->i", centres, centres)[:, None] / 2
        common = np.log(self.whitener.diagonal()).sum() - np.einsum("ij,ij->j", white, white) / 2
        if len(incomplete := inputs.incomplete):
            numbers, slopes = inputs.numbers[:, incomplete], self.means / self.variances
            joint[:, incomplete] = slopes @ numbers - (slopes * self.means / 2) @ inputs.present
            log_determinants = np.log(self.variances) @ inputs.present
            common[incomplete] = -(log_determinants + (1 / self.variances) @ numbers**2) / 2
        if inputs.levels is not None:
            joint += (inputs.levels @ self.log_level_shares).T
        joint += self.log_priors[:, None]
        return joint, common

    def responsibilities(self, inputs: MixtureInputs) -> tuple[Floats, Floats]:
        """(k, n) posterior probabilities of the clusters, and each row's log-likelihood."""
        joint, common = self.log_joint(inputs)
        responsibilities, log_totals = softmax(joint)
        return responsibilities, log_totals + common


@dataclass(frozen=True)
class Mixture:
    encoder: MixtureEncoder
    components: Components
    # (k + 1, k): maps a row's log-odds, then a 1, to the axes that best separate the clusters.
    discriminants: Floats
    # -2 log-likelihood of the likeliest fitted row. A row's outlier score is its excess over this.
    least_deviance: float
    least_log_odds: float = LEAST_LOG_ODDS

    def predict(self, table: FeatureTable) -> Prediction:
        """Confidence is the probability of the likeliest cluster less that of the next."""
        joint, common = self.components.log_joint(self.encoder.encode(table))
        embedding = joint.T @ self.discriminants[:-1] + self.discriminants[-1]
        labels = first_largest(joint)
        responsibilities, log_totals = softmax(joint, self.least_log_odds)
        best = responsibilities.max(axis=0)
        responsibilities[labels, np.arange(table.n_rows)] = 0
        confidence, deviance = best - responsibilities.max(axis=0), -2 * (log_totals + common)
        return Prediction(labels, embedding, confidence, deviance - self.least_deviance)

    def log_odds(self, embedding: Floats) -> Floats:
        """Undoes the embedding: each row's log-odds, less their mean."""
        return (embedding - self.discriminants[-1]) @ np.linalg.pinv(self.discriminants[:-1])


def softmax(joint: Floats, least_log_odds: float = LEAST_LOG_ODDS) -> tuple[Floats, Floats]:
    """Turns (k, n) log-odds into probabilities in place. Also gives each row's log-sum-exp.

    Faster than SciPy's `softmax` and `logsumexp`: see the `libraries` benchmark.
    """
    top = joint.max(axis=0)
    joint -= top
    responsibilities = np.exp(np.maximum(joint, least_log_odds, out=joint), out=joint)
    totals = responsibilities.sum(axis=0)
    responsibilities /= totals
    return responsibilities, np.log(totals) + top


def first_largest(scores: Floats) -> Integers:
    """`scores.argmax(axis=0)`, faster when there are few lines: see the `libraries` benchmark."""
    order = np.arange(len(scores), 0, -1, dtype=np.int16)[:, None]
    return len(scores) - ((scores == scores.max(axis=0)) * order).max(axis=0).astype(np.intp)
