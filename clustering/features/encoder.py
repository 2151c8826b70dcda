"""The fitted step from a table's cells to centred numbers and groups of levels."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.data.table import FeatureTable
from clustering.features.levels import Levels, fit_levels, level_groups
from clustering.features.transform import RobustTransform, fit_robust_transform


@dataclass(frozen=True)
class FeatureEncoder:
    """Shared by the default distance and the mixture, so that both see the same features."""

    transform: RobustTransform
    # (p, 1), of the transformed numbers.
    means: Floats
    levels: tuple[Levels, ...]

    def numbers(self, table: FeatureTable) -> Floats:
        """(p, n) float32, with NaN for a missing cell."""
        numbers = self.transform.apply(table.numbers().T)
        numbers -= self.means
        return numbers

    def groups(self, table: FeatureTable) -> list[Integers]:
        return level_groups(self.levels, table)


def fit_feature_encoder(table: FeatureTable, sample: FeatureTable) -> tuple[FeatureEncoder, Floats]:
    """Numbers are fitted on `sample`, and levels on all of `table` so that none is unseen.

    Also gives the sample's transformed numbers, before centring.
    """
    columns = sample.numbers().T
    transform = fit_robust_transform(columns)
    numbers = transform.apply(columns)
    present = np.count_nonzero(numbers == numbers, axis=1, keepdims=True)
    means = (np.nansum(numbers, axis=1, keepdims=True) / np.maximum(present, 1)).astype(np.float32)
    return FeatureEncoder(transform, means, tuple(map(fit_levels, table.categorical))), numbers
