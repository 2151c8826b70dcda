"""A table's cells in the form that the mixture reads."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers, Weights
from clustering.data.table import FeatureTable
from clustering.distances.auto import AutoMetric
from clustering.features.encoder import FeatureEncoder
from clustering.features.relevance import one_hot
from clustering.linalg.euclidean import PROJECTED_ROWS, principal_axes

# More numeric columns than this are projected on their principal axes.
MOST_NUMBERS = 96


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
