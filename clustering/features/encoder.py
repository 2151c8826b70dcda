"""The fitted step from a table's cells to centred numbers and groups of levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.data.categories import MISSING, UNSEEN
from clustering.data.table import Column, FeatureTable, Field
from clustering.features.transform import RobustTransform, fit_robust_transform

# Level-by-level tables grow with the square of this; rarer levels are pooled into one.
MOST_KEPT_LEVELS = 256


@dataclass(frozen=True)
class Levels:
    """Maps a column's codes to groups, and anything not seen in training to `n_groups`.

    The groups are the levels in order, then the pooled rare levels and the missing cells, if any.
    """

    # Indexed by code; the last two entries serve UNSEEN and MISSING.
    lookup: Integers
    n_groups: int

    def names(self, field: Field) -> list[str]:
        """A name for each group. Those that are not levels take brackets until they differ."""

        def apart(name: str) -> str:
            return apart(f"({name})") if name in field.levels else name

        names = [apart("(other)")] * (self.n_groups + 1)
        names[self.lookup[MISSING]] = apart("(missing)")
        groups = self.lookup[: len(field.levels)]
        # A pool of one level goes by that level's name.
        for code in np.flatnonzero(np.bincount(groups)[groups] == 1):
            names[groups[code]] = field.levels[code]
        return names[: self.n_groups]


def fit_levels(column: Column, most: int = MOST_KEPT_LEVELS) -> Levels:
    n_levels = len(column.field.levels)
    counts = np.bincount(column.values + 1, minlength=n_levels + 1)
    has_missing, counts = counts[0] > 0, counts[1:]
    # Levels tied at the cut are all pooled, so that their names do not decide.
    cut = np.sort(counts)[-most - 1] if n_levels > most else 0
    kept = counts > cut
    n_kept = int(kept.sum())
    n_groups = n_kept + bool(cut) + int(has_missing)
    lookup = np.full(n_levels + 2, n_kept if cut else n_groups, np.int32)
    lookup[:n_levels][kept] = np.arange(n_kept)
    lookup[UNSEEN] = n_groups
    lookup[MISSING] = n_groups - has_missing
    return Levels(lookup, n_groups)


def level_groups(levels: Sequence[Levels], table: FeatureTable) -> list[Integers]:
    """The group of each cell, for each categorical column."""
    return [own.lookup[c.values] for own, c in zip(levels, table.categorical, strict=True)]


def stratified(groups: Integers, order: Integers, quotas: Integers) -> Integers:
    """The first rows in `order` of each group, up to its quota, still in that order."""
    shuffled = groups[order].astype(np.int16)
    by_group = np.argsort(shuffled, kind="stable")
    counts = np.bincount(shuffled)
    limits = np.repeat(np.cumsum(counts) - counts + quotas, counts)
    return order[np.sort(by_group[np.arange(len(order)) < limits])]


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
