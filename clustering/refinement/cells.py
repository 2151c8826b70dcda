"""A table's cells in the form that the mixture reads."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers, Weights
from clustering.distances.auto import AutoMetric
from clustering.distances.euclidean import PROJECTED_ROWS, principal_axes
from clustering.distances.levels import Levels
from clustering.distances.relevance import one_hot
from clustering.distances.taming import Taming
from clustering.table.columns import Table

# More numeric columns than this are projected on their principal axes.
MOST_NUMBERS = 96


@dataclass(frozen=True)
class Cells:
    """Rows run along the last axis, so that sums over a few columns or clusters are vectorised."""

    # (p, n), centred, with 0 for a missing cell.
    numbers: Floats
    # The rows that lack a number, and a (p, len(gapped)) mask of the numbers that they have.
    gapped: Integers
    present: Floats
    # (n, L) indicators of the levels of all categorical columns, or None if there are none.
    levels: Weights | None


@dataclass(frozen=True)
class CellReader:
    taming: Taming
    means: Floats
    axes: Floats | None
    levels: tuple[Levels, ...]

    @property
    def level_counts(self) -> list[int]:
        """Each column's groups, and one more for an unseen level."""
        return [levels.count + 1 for levels in self.levels]

    def read(self, table: Table) -> Cells:
        numbers = self.taming.apply(table.numbers().T)
        numbers -= self.means
        missing = np.isnan(numbers)
        gapped = np.flatnonzero(missing.any(axis=0))
        if len(gapped):
            numbers[missing] = 0
        present = (~missing[:, gapped]).astype(np.float32)
        if self.axes is not None:
            numbers = self.axes.T @ numbers
            gapped, present = gapped[:0], numbers[:, :0]
        groups = [lv.groups(c) for lv, c in zip(self.levels, table.categorical, strict=True)]
        levels = one_hot(groups, self.level_counts)[0] if groups else None
        return Cells(numbers, gapped, present, levels)


def fit_reader(metric: AutoMetric, table: Table, rng: np.random.Generator) -> CellReader:
    reader = CellReader(metric.taming, metric.means, None, metric.levels)
    if len(metric.means) <= MOST_NUMBERS:
        return reader
    some = reader.read(table.sample(PROJECTED_ROWS, rng))
    axes = principal_axes(some.numbers.T, MOST_NUMBERS, rng)
    return CellReader(metric.taming, metric.means, axes, metric.levels)
