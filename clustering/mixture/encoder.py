"""A table's cells in the form that the mixture reads."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers, Weights
from clustering.data.table import FeatureTable
from clustering.distances.auto import AutoMetric
from clustering.features.levels import Levels
from clustering.features.relevance import one_hot
from clustering.features.transform import RobustTransform
from clustering.linalg.euclidean import PROJECTED_ROWS, principal_axes

# More numeric columns than this are projected on their principal axes.
MOST_NUMBERS = 96


@dataclass(frozen=True)
class MixtureInputs:
    """Rows run along the last axis, so that sums over a few columns or clusters are vectorised."""

    # (p, n), centred, with 0 for a missing cell.
    numbers: Floats
    # The rows that lack a number, and a (p, len(gapped)) mask of the numbers that they have.
    incomplete: Integers
    present: Floats
    # (n, L) indicators of the levels of all categorical columns, or None if there are none.
    levels: Weights | None


@dataclass(frozen=True)
class MixtureEncoder:
    transform: RobustTransform
    means: Floats
    axes: Floats | None
    levels: tuple[Levels, ...]

    @property
    def level_counts(self) -> list[int]:
        """Each column's groups, and one more for an unseen level."""
        return [levels.count + 1 for levels in self.levels]

    def read(self, table: FeatureTable) -> MixtureInputs:
        numbers = self.transform.apply(table.numbers().T)
        numbers -= self.means
        missing = np.isnan(numbers)
        incomplete = np.flatnonzero(missing.any(axis=0))
        if len(incomplete):
            numbers[missing] = 0
        present = (~missing[:, incomplete]).astype(np.float32)
        if self.axes is not None:
            numbers = self.axes.T @ numbers
            incomplete, present = incomplete[:0], numbers[:, :0]
        groups = [lv.groups(c) for lv, c in zip(self.levels, table.categorical, strict=True)]
        levels = one_hot(groups, self.level_counts)[0] if groups else None
        return MixtureInputs(numbers, incomplete, present, levels)


def fit_encoder(
    metric: AutoMetric,
    table: FeatureTable,
    rng: np.random.Generator,
    column_weights: Floats | None = None,
) -> MixtureEncoder:
    reader = MixtureEncoder(metric.transform, metric.means, None, metric.levels)
    if len(metric.means) <= MOST_NUMBERS:
        return reader
    some = reader.read(table.sample(PROJECTED_ROWS, rng))
    weights = np.ones(len(metric.means)) if column_weights is None else column_weights
    scale = weights[: len(metric.means), None].astype(np.float32)
    axes = scale * principal_axes((scale * some.numbers).T, MOST_NUMBERS, rng)
    return MixtureEncoder(metric.transform, metric.means, axes, metric.levels)
